import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.logs import FIO_OUTPUT, MB, analyse, curve_of, steps

seeds = st.integers(0, 2**32 - 1)
noises = st.floats(0, 0.08)


def with_stalls(speeds, *, after, every, seconds, seed):
    generator = np.random.default_rng(seed)
    at = after + generator.integers(1, every)
    while at < len(speeds) - seconds - 2:
        speeds[at : at + generator.integers(2, seconds + 1)] = 0
        at += seconds + generator.integers(2, 2 * every)
    return speeds


@given(st.integers(4, 600), st.integers(100, 4000), st.floats(0.05, 0.68), noises, seeds)
def test_a_step_down_is_found_where_it_is(cache, rest, ratio, noise, seed):
    speeds = steps((cache, 500), (rest, 500 * ratio), noise=noise * (1 - ratio), seed=seed)
    curve = curve_of(speeds)
    assert curve["cliff"]["at_seconds"] == pytest.approx(cache, abs=1.01)
    assert curve["burst_bytes_per_second"] == pytest.approx(speeds[:cache].mean() * MB, rel=0.05)
    assert curve["sustained_bytes_per_second"] == pytest.approx(
        speeds[cache:].mean() * MB, rel=0.02
    )
    assert len(curve["phases"]) == 2


@given(st.integers(4, 100), st.integers(4, 60), st.integers(3, 20), seeds)
def test_an_erratic_rest_with_stalls_counts_them_in_the_sustained_speed(cache, every, stall, seed):
    rest = with_stalls(
        steps((2000, 45), noise=0.35, seed=seed), after=0, every=every, seconds=stall, seed=seed
    )
    curve = curve_of(np.append(steps((cache, 450), noise=0.03, seed=seed), rest))
    assert curve["cliff"]["at_seconds"] == pytest.approx(cache, abs=1.01)
    assert curve["sustained_bytes_per_second"] == pytest.approx(rest.mean() * MB, rel=0.02)
    assert 2 <= curve["longest_stall_seconds"] <= stall


@given(st.integers(40, 100), st.integers(2, 12), st.integers(3, 12), seeds)
def test_a_cliff_made_only_of_stalls_is_a_cliff(cache, burst, stall, seed):
    burst = min(burst, stall)
    curve = curve_of(steps((cache, 450), *[(stall, 0), (burst, 450)] * 60, noise=0.02, seed=seed))
    assert cache - 1 <= curve["cliff"]["at_seconds"] <= cache + 2 * (stall + burst)


@given(st.integers(30, 5000), st.floats(0, 0.2), seeds)
def test_noise_alone_makes_no_cliff(seconds, noise, seed):
    assert curve_of(steps((seconds, 300), noise=noise, seed=seed))["cliff"] is None


@given(st.floats(4, 120), st.floats(0.1, 0.6), st.floats(0, 6.3), seeds)
def test_a_beat_is_no_cliff_wherever_it_starts(period, depth, start, seed):
    beat = 1 + depth * np.sin(start + np.arange(1700) * 2 * np.pi / period)
    assert curve_of(steps((1700, 300), noise=0.05, seed=seed) * beat)["cliff"] is None


@given(st.integers(500, 50_000), st.integers(10, 40), noises, seeds)
def test_a_hard_drives_slow_decline_is_no_cliff(seconds, zones, noise, seed):
    zone_speeds = [(seconds // zones, speed) for speed in np.linspace(210, 100, zones)]
    assert curve_of(steps(*zone_speeds, noise=noise, seed=seed))["cliff"] is None


@given(st.integers(20, 300), st.integers(1, 6), st.integers(0, 150), seeds)
def test_dips_make_no_phase(every, dip, speed, seed):
    stretches = [(every, 500), (min(dip, every // 8), speed)] * 8
    curve = curve_of(steps(*stretches, (every, 500), noise=0.02, seed=seed))
    assert curve["cliff"] is None
    assert len(curve["phases"]) == 1


@given(st.integers(8, 40), st.integers(1, 5), st.integers(8, 40), seeds)
def test_a_dip_inside_the_cache_is_not_the_cliff(before, dip, after, seed):
    speeds = steps((before, 500), (dip, 60), (after, 500), (900, 80), noise=0.02, seed=seed)
    assert curve_of(speeds)["cliff"]["at_seconds"] == pytest.approx(before + dip + after, abs=1)


@given(st.integers(4, 12), st.floats(3, 8), seeds)
def test_a_cache_that_keeps_recovering_has_its_cliff_at_the_first_fall(burst, ratio, seed):
    stretches = [(burst, 6000), (round(burst * ratio), 1400)] * 12
    curve = curve_of(steps(*stretches, noise=0.03, seed=seed))
    assert curve["cliff"]["at_seconds"] == pytest.approx(burst, abs=1)


@given(st.integers(10, 200), st.floats(0, 5), st.floats(0.3, 0.55), st.sampled_from([1, 2]), seeds)
def test_a_fall_that_takes_a_moment_is_one_cliff_even_before_a_second(
    cache, fall, ratio, window, seed
):
    start = cache + seed % 100 / 100
    moments = np.arange(0, 3000, 0.05)
    exact = np.interp(moments, [start, start + fall + 0.01, 900, 900.1], [1, ratio, ratio, 0.08])
    speeds = exact.reshape(-1, 20 * window).mean(axis=1) * steps(
        (3000 // window, 5000), noise=0.02, seed=seed
    )
    cliff = curve_of(speeds, 1000 * window)["cliff"]
    assert cliff["at_seconds"] == pytest.approx(start + fall / 2, abs=window + fall / 2)


def test_a_deep_fall_wins_over_an_earlier_shallow_one():
    curve = curve_of(steps((12, 5000), (100, 3500), (3000, 170), noise=0.02))
    assert curve["cliff"]["at_seconds"] == pytest.approx(112, abs=1)
    assert curve["burst_bytes_per_second"] == pytest.approx(5000 * MB, rel=0.02)


def test_a_second_fall_shows_as_the_slowest_phase():
    curve = curve_of(steps((70, 400), (2700, 100), (4500, 40), noise=0.05))
    assert curve["cliff"]["at_seconds"] == pytest.approx(70, abs=1)
    assert curve["slowest_phase_bytes_per_second"] == pytest.approx(40 * MB, rel=0.02)


def test_a_slow_start_is_neither_burst_nor_slowest_phase():
    curve = curve_of(steps((8, 1000), (30, 5200), (500, 1700), noise=0.02))
    assert curve["burst_bytes_per_second"] == pytest.approx(5200 * MB, rel=0.02)
    assert curve["slowest_phase_bytes_per_second"] == pytest.approx(1700 * MB, rel=0.02)


@pytest.mark.parametrize(
    "stretches",
    [
        pytest.param([(1, 420), (600, 200)], id="one window of RAM buffer"),
        pytest.param([(1000, 500), (40, 100)], id="under 5% of the run"),
        pytest.param([(20, 500), (4, 100)], id="under 5 s"),
        pytest.param([(100, 500), (900, 400)], id="a fall of 20%"),
    ],
)
def test_what_is_not_a_cliff(stretches):
    assert curve_of(steps(*stretches))["cliff"] is None


def test_the_cliff_is_placed_inside_its_window():
    curve = curve_of([500] * 4 + [0.4 * 500 + 0.6 * 100] + [100] * 3600)
    assert curve["cliff"]["at_bytes"] == pytest.approx(4.4 * 500 * MB, rel=0.001)


def test_later_stalls_do_not_move_the_cliff_of_a_paced_device():
    cliff = analyse(FIO_OUTPUT / "device-stalls")[0]["curve"]["cliff"]
    assert cliff["at_bytes"] == pytest.approx(512 * 2**20, rel=0.005)


def test_a_four_second_cache_survives_a_log_of_200_000_rows():
    curve = curve_of(steps((16, 500), (200_000, 100), noise=0.05), window_ms=250)
    assert curve["cliff"]["at_seconds"] == pytest.approx(4, abs=0.25)


@pytest.mark.parametrize("form", ["stall", "v2.2.10-stall", "window-both-v3.42"])
def test_one_long_stall_is_neither_cliff_nor_phase(form):
    curve = analyse(FIO_OUTPUT / form)[0]["curve"]
    assert (curve["cliff"], len(curve["phases"]), curve["stall_count"]) == (None, 1, 1)


@given(st.lists(st.sampled_from([0, 0.01, 1, 40, 500, 9000]), min_size=1, max_size=80).filter(any))
def test_phases_always_cover_the_run_without_gaps(speeds):
    phases = curve_of(speeds)["phases"]
    assert phases[0]["start_bytes"] == 0
    assert [p["start_bytes"] for p in phases[1:]] == [p["end_bytes"] for p in phases[:-1]]
    assert all(p["end_seconds"] > p["start_seconds"] and p["bytes_per_second"] >= 0 for p in phases)
