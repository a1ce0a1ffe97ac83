from subprocess import TimeoutExpired
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from runs.worker.benchmark import fio
from runs.worker.benchmark.progress import Progress, samples, thin
from runs.worker.devices.scratch import Target
from runs.workloads.definitions import WORKLOADS
from runs.workloads.steps import MIB


@given(st.integers(0, 5000), st.integers(0, 5000))
def test_thinning_keeps_the_opening_and_a_single_stall(count, stall):
    points = [(second, 0 if second == stall else 100 + second % 7) for second in range(count)]
    thinned = thin(points, 300)
    assert len(thinned) <= 300 and thinned == sorted(set(thinned))
    assert thinned[:100] == points[:100]
    assert ((stall, 0) in thinned) == (stall < count)


def test_fraction_and_time_left_span_all_steps():
    progress = Progress(planned_seconds=100)
    progress.begin("Resting", 20)
    progress.advance(0.5, 10)
    assert (progress.fraction, progress.seconds_left) == (0.1, 90)
    progress.begin("Writing", 80)
    progress.advance(0.5, 400)
    assert (progress.fraction, progress.seconds_left) == (0.6, 400)


def test_a_job_of_one_second_draws_a_curve(monkeypatch):
    def wait(seconds):
        clock.seconds += seconds
        if clock.seconds < 1:
            raise TimeoutExpired("fio", seconds)

    clock = SimpleNamespace(seconds=0, monotonic=lambda: clock.seconds)
    monkeypatch.setattr("runs.worker.benchmark.progress.time", clock)
    monkeypatch.setattr(fio, "bytes_moved", lambda *_: round(clock.seconds * MIB))
    [job] = WORKLOADS["sync-write"].jobs
    found = samples(SimpleNamespace(wait=wait), job, Target(None, 40 * MIB))
    assert sum(bool(each.bytes_per_second) for each in found) >= 3
