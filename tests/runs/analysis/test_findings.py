import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.analysis.copy_time import CopyTime, part_full_copy_time
from runs.analysis.curves.series import Series
from runs.analysis.findings import find
from tests.logs import LOG_NAME, MB, analyse, bandwidth_log, read, steps

MIB = 2**20
FILL_PARTS = {0: 0.5, 50: 0.25, 75: 0.15, 90: 0.1}
NOTHING = dict.fromkeys(
    ["cache_by_fill", "cache_recovery", "verify", "steady_state", "block_sizes"]
)
seeds = st.integers(0, 2**32 - 1)


def named(name, mb_per_second, window_ms=250, warnings=()):
    figures = analyse({LOG_NAME: bandwidth_log(mb_per_second, window_ms)})[0]
    return figures | {"name": name, "warnings": [{"code": c, "message": ""} for c in warnings]}


def part(name, size_mb, cache_mb, fast=200, slow=50, noise=0.0, seed=0, warnings=()):
    cache_mb = min(cache_mb, size_mb)
    end = cache_mb / fast + (size_mb - cache_mb) / slow
    done = np.interp(np.arange(0, end, 0.25), [0, cache_mb / fast, end], [0, cache_mb, size_mb])
    speeds = np.diff(done) * 4 * steps((len(done) - 1, 1), noise=noise, seed=seed)
    return named(name, speeds, warnings=warnings)


def fill_parts(size_mb, cache_share, **drive):
    return [
        part(f"cache-by-fill-{p}", size_mb * share, cache_share * size_mb * (1 - p / 100), **drive)
        for p, share in FILL_PARTS.items()
    ]


def caches(findings):
    return [(pytest.approx(each["cache_bytes"] / MB, rel=0.08), each["bound"]) for each in findings]


def test_a_plain_run_has_no_findings():
    assert find([part("sustained-write", 2000, 600)]) == NOTHING


@given(st.sampled_from([1000, 1500, 3000, 60_000]), st.integers(25, 70), seeds)
def test_a_cache_that_shrinks_is_sized_at_each_fill_however_brief_the_parts(size_mb, slow, seed):
    found = find(fill_parts(size_mb, 0.3, slow=slow, noise=0.02, seed=seed))["cache_by_fill"]
    assert [each["fill_fraction"] for each in found] == [0, 0.5, 0.75, 0.9]
    assert caches(found) == [(0.3 * size_mb * free, None) for free in (1, 0.5, 0.25, 0.1)]
    assert found[1]["fast_bytes_per_second"] == pytest.approx(200 * MB, rel=0.1)
    assert found[1]["slow_bytes_per_second"] == pytest.approx(slow * MB, rel=0.1)


def test_parts_are_found_in_any_order_and_point_to_their_measurements():
    found = find(fill_parts(2000, 0.3)[::-1])["cache_by_fill"]
    assert [each["measurement_index"] for each in found] == [3, 2, 1, 0]


def test_a_part_without_a_fall_gives_a_bound():
    found = find(
        [
            part("cache-recovery-start", 10_000, 4000),
            part("cache-recovery-1-rewrite-after-10s", 2000, 0),
            part("cache-recovery-2-rewrite-after-60s", 2000, 600),
            part("cache-recovery-3-rewrite-after-300s", 2000, 3000),
        ]
    )["cache_recovery"]
    assert [each["pause_seconds"] for each in found] == [10, 60, 300]
    assert caches(found) == [(12.5, "at_most"), (600, None), (2000, "at_least")]
    assert (found[0]["fast_bytes_per_second"], found[2]["slow_bytes_per_second"]) == (None, None)


def test_cache_left_over_from_a_longer_pause_is_not_credited_to_a_short_one():
    found = find(
        [
            part("cache-recovery-start", 10_000, 4000),
            part("cache-recovery-1-rewrite-after-300s", 2000, 3000),
            part("cache-recovery-2-rewrite-after-10s", 2000, 1100),
            part("cache-recovery-3-rewrite-after-60s", 2000, 600),
        ]
    )["cache_recovery"]
    assert [each["pause_seconds"] for each in found] == [300, 60]


def test_a_run_that_filled_the_drive_as_it_went_keeps_only_its_first_pause():
    parts = [
        part("cache-recovery-start", 10_000, 4000),
        part("cache-recovery-1-after-60s", 2000, 600),
        part("cache-recovery-2-after-1800s", 2000, 400),
    ]
    found = find(parts)["cache_recovery"]
    assert ([each["pause_seconds"] for each in found], caches(found)) == ([60], [(600, None)])


def test_cache_left_over_from_the_trim_is_no_recovery():
    parts = [
        part("cache-recovery-start", 5000, 6000),
        part("cache-recovery-1-rewrite-after-0s", 2000, 900),
    ]
    assert find(parts) == NOTHING


def test_a_fall_in_the_last_queue_of_blocks_shows_in_the_totals():
    last = named("cache-recovery-1-rewrite-after-18s", [200] * 8, window_ms=100)
    last["curve"]["phases"][-1] |= {"end_bytes": 200 * MB, "end_seconds": 180 / 200 + 20 / 50}
    found = find([part("cache-recovery-start", 1000, 600), last])["cache_recovery"]
    assert caches(found) == [(180, None)]


def test_a_part_a_little_faster_than_the_slow_speed_has_no_cache():
    parts = [part("cache-by-fill-0", 10_000, 4000), part("cache-by-fill-50", 5000, 0, slow=65)]
    assert find(parts)["cache_by_fill"][1]["bound"] == "at_most"


def test_a_fall_from_slow_to_slower_is_not_the_end_of_a_cache():
    falling = named("cache-by-fill-50", steps((400, 50), (400, 20)))
    assert falling["curve"]["cliff"]
    found = find([part("cache-by-fill-0", 10_000, 4000), falling])["cache_by_fill"]
    assert found[1]["bound"] == "at_most"


@given(st.sampled_from([1000, 3000, 30_000]), st.floats(0, 0.1), seeds)
def test_a_drive_without_a_fall_has_no_cache_to_report(size_mb, noise, seed):
    assert find(fill_parts(size_mb, 0, slow=120, noise=noise, seed=seed))["cache_by_fill"] == []


def test_an_unfinished_run_does_not_claim_that_there_is_no_cache():
    assert find(fill_parts(2000, 0)[:2]) == NOTHING
    assert find([part("cache-by-fill-0", 400, 600, warnings=["interrupted"])]) == NOTHING
    assert find([part("cache-recovery-start", 1000, 600)]) == NOTHING


@pytest.mark.parametrize("code", ["interrupted", "io_error", "log_truncated"])
def test_an_unsound_part_is_left_out(code):
    parts = [*fill_parts(2000, 0.3)[:2], part("cache-by-fill-75", 100, 150, warnings=[code])]
    assert [each["fill_fraction"] for each in find(parts)["cache_by_fill"]] == [0, 0.5]


def waves(name, crest_seconds, trough_seconds, count):
    return named(name, steps(*[(4 * crest_seconds, 200), (4 * trough_seconds, 50)] * count))


@pytest.mark.parametrize("shape", [(5, 25), (15, 30), (3, 3), (1, 2)], ids=str)
@pytest.mark.parametrize(
    "names",
    [
        [f"cache-by-fill-{percent}" for percent in FILL_PARTS],
        ["cache-recovery-start", "cache-recovery-1-rewrite-after-60s"],
    ],
    ids=["by fill", "recovery"],
)
def test_waves_give_no_cache_even_in_a_part_too_short_to_show_them(names, shape):
    first, *shorter = names
    parts = [waves(first, *shape, 8), *(waves(name, *shape, 1) for name in shorter)]
    assert find(parts) == NOTHING


def test_a_cache_that_is_much_larger_than_the_waves_still_counts():
    found = find(
        [
            part("cache-recovery-start", 10_000, 4000),
            waves("cache-recovery-1-rewrite-after-10s", 5, 25, 4),
            waves("cache-recovery-2-rewrite-after-60s", 6, 25, 1),
            part("cache-recovery-3-rewrite-after-300s", 8000, 4000),
        ]
    )["cache_recovery"]
    assert ([each["pause_seconds"] for each in found], caches(found)) == ([300], [(4000, None)])


def test_a_copy_to_a_half_full_drive_is_read_off_that_part():
    half_full = find(fill_parts(4000, 0.3))["cache_by_fill"][1]
    log = bandwidth_log(steps((3, 200), (8, 50)))
    series = Series.from_trace(read({LOG_NAME: log}).recordings[0].trace, [])

    def copy(size_mb):
        return part_full_copy_time(series, size_mb * MB, part=half_full, capacity_bytes=4000 * MB)

    assert copy(800) == CopyTime(pytest.approx(3 + 4, rel=0.01), estimated=False)
    assert copy(1600) == CopyTime(pytest.approx(3 + 20, rel=0.01), estimated=True)
    assert copy(2100) is None


def verify(bad_blocks, *, read_blocks=953, write_warnings=(), read_warnings=(), **read_as):
    write = named("verify-write", [100] * 4, warnings=write_warnings)
    write["write"]["bytes"], write["workload"]["block_bytes"] = 953 * MIB, MIB
    read = named("verify-read", [100] * 4, warnings=read_warnings) | {"bad_blocks": bad_blocks}
    read["read"], read["write"] = read["write"] | {"bytes": read_blocks * MIB}, None
    read["workload"] |= {"block_bytes": MIB, "direct": True} | read_as
    return find([write, read])["verify"]


def test_verify_gives_the_real_size():
    assert verify(0) == {"good_bytes": 953 * MIB, "bad_bytes": 0}
    assert verify(715) == {
        "good_bytes": 249561088,
        "bad_bytes": 749731840,
    }


@pytest.mark.parametrize(
    "fault",
    [
        {"bad_blocks": None},
        {"bad_blocks": 0, "read_blocks": 400},
        {"bad_blocks": 300, "read_blocks": 400},
        {"bad_blocks": 0, "read_warnings": ["interrupted"]},
        {"bad_blocks": 1, "read_warnings": ["io_error"]},
        {"bad_blocks": 0, "direct": False},
        {"bad_blocks": 1906, "block_bytes": MIB // 2},
        {"bad_blocks": 500, "write_warnings": ["interrupted"]},
    ],
    ids=str,
)
def test_a_verify_that_is_not_whole_neither_passes_nor_fails(fault):
    assert verify(**fault) is None
