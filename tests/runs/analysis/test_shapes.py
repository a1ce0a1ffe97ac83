import pytest

from tests.logs import LOG_NAME, MB, analyse, bandwidth_log, codes, curve_of, steps
from tests.runs.analysis.shapes import SHAPES, faults, logged


@pytest.mark.parametrize("make", SHAPES, ids=lambda make: make.__name__)
def test_variants_of_each_shape_are_read_right(make):
    found = {seed: faults(*logged(make, seed)) for seed in range(1, 11)}
    assert {seed: wrong for seed, wrong in found.items() if wrong} == {}


@pytest.mark.parametrize("seed", range(20))
def test_noise_at_the_end_of_a_cache_does_not_raise_the_burst(seed):
    speeds = steps((30, 500), (400, 240), noise=0.2, seed=seed)
    burst = curve_of(speeds)["burst_bytes_per_second"]
    assert burst == pytest.approx(speeds[:30].mean() * MB, rel=0.04)


def test_a_fall_that_takes_25_seconds_is_one_cliff():
    way = [(1, 427 - 329 * second / 25) for second in range(25)]
    curve = curve_of(steps((40, 427), *way, (900, 98), noise=0.02))
    assert len(curve["phases"]) == 2
    assert curve["cliff"]["fall_fraction"] == pytest.approx(0.77, abs=0.02)
    assert curve["burst_bytes_per_second"] == pytest.approx(427 * MB, rel=0.02)


def test_a_long_stall_late_in_the_cache_changes_neither_cliff_nor_burst():
    curve = curve_of(steps((20, 500), (14, 0), (6, 500), (600, 300), noise=0.02))
    assert curve["cliff"]["at_seconds"] == pytest.approx(40, abs=1)
    assert curve["burst_bytes_per_second"] == pytest.approx(500 * MB, rel=0.02)


def test_waves_that_start_in_a_trough_have_no_cliff():
    assert curve_of(steps(*[(250, 95), (80, 190)] * 5, (250, 95), noise=0.03))["cliff"] is None


def test_one_return_of_the_opening_speed_is_not_waves():
    log = bandwidth_log(steps((30, 500), (400, 100), (30, 500), (400, 100), noise=0.03))
    figures = analyse({LOG_NAME: log})[0]
    assert figures["curve"]["cliff"]["at_seconds"] == pytest.approx(30, abs=1)
    assert "waves" not in codes(figures["warnings"])
