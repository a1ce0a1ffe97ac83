from hypothesis import given
from hypothesis import strategies as st

from runs.worker.benchmark.progress import Progress, thin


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
