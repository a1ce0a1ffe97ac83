import json

import pytest

from runs.analysis.findings import find
from tests.invented_reports import block_sweep, job, report
from tests.logs import MB, analyse, bandwidth_log, steps

RISING = {4: 30, 64: 200, 1024: 450}


def speeds(files, direction="write"):
    rows = find(analyse(files))["block_sizes"] or []
    found = {row["block_bytes"] // 1024: row[f"{direction}_bytes_per_second"] for row in rows}
    return {size: pytest.approx(speed / MB, rel=0.02) for size, speed in found.items() if speed}


def logged(curves):
    return {
        f"sdz/{size}k/write-iodepth-1-numjobs-1_bw.1.log": bandwidth_log(steps(*curve))
        for size, curve in curves.items()
    }


def test_a_bench_fio_sweep_gives_reads_and_writes_by_size():
    files = block_sweep("write", RISING) | block_sweep("read", {4: 40, 64: 300, 1024: 520})
    assert speeds(files) == RISING
    assert speeds(files, "read") == {4: 40, 64: 300, 1024: 520}
    assert not find(analyse(files))["block_sizes"][0]["past_cache"]


def test_only_one_queue_depth_is_drawn():
    files = block_sweep("write", {4: 300, 64: 440, 1024: 450}, 32) | block_sweep("write", RISING)
    assert speeds(files) == RISING


@pytest.mark.parametrize(
    "files",
    [
        block_sweep("write", {4: 30, 1024: 450}),
        block_sweep("randwrite", RISING),
        block_sweep("write", RISING, direct=0),
    ],
    ids=["two sizes", "random", "buffered"],
)
def test_what_is_no_sweep(files):
    assert find(analyse(files))["block_sizes"] is None


@pytest.mark.parametrize(
    "at_256k",
    [[(20, 450), (40, 90)], [(16, 450), (4, 90)], [(60, 90)]],
    ids=["a cliff", "a late fall", "between two jobs"],
)
def test_sizes_inside_the_cache_are_left_out_beside_those_past_it(at_256k):
    files = logged(
        {4: [(60, 30)], 64: [(60, 300)], 256: at_256k, 1024: [(60, 95)], 4096: [(60, 99)]}
    )
    assert speeds(files) == {256: 90, 1024: 95, 4096: 99}
    assert find(analyse(files))["block_sizes"][0]["past_cache"]


def test_a_cache_that_ended_at_an_unknown_moment_leaves_only_the_reads():
    files = block_sweep("write", {**RISING, 4096: 200}) | block_sweep("read", RISING)
    assert (speeds(files), speeds(files, "read")) == ({}, RISING)


def dated(files):
    """As run in the order given, a minute apart."""
    return {
        name: json.dumps(json.loads(content) | {"timestamp": 1_700_000_000 + 60 * turn}).encode()
        for turn, (name, content) in enumerate(files.items())
    }


def in_one_report(by_size):
    jobs = (
        job(f"{kib}k", "write", iops=mb * MB / (1024 * kib), bs=1024 * kib) | {"groupid": turn}
        for turn, (kib, mb) in enumerate(by_size.items())
    )
    return {"sweep.json": report(*jobs)} | block_sweep("read", RISING)


def as_text(by_size):
    return {
        f"{kib}k.txt": (
            f"w: (g=0): rw=write, bs=(R) {kib}KiB-{kib}KiB, (W) {kib}KiB-{kib}KiB, "
            "ioengine=psync, iodepth=1\n"
            f"w: (groupid=0, jobs=1): err= 0: pid={turn + 1}: Fri Mar  1 10:0{turn}:00 2024\n"
            f"  write: IOPS={mb * MB // (1024 * kib)}, BW={mb * MB / 2**20:.1f}MiB/s ({mb}MB/s)"
            f"({10 * mb * MB // 2**20}MiB/10000msec)\n"
        ).encode()
        for turn, (kib, mb) in enumerate(by_size.items())
    }


@pytest.mark.parametrize(
    "files_of", [lambda by_size: dated(block_sweep("write", by_size)), in_one_report, as_text]
)
def test_from_large_to_small_a_slower_size_may_be_the_end_of_the_cache(files_of):
    assert speeds(files_of(RISING)) == RISING
    assert speeds(files_of(dict(reversed(RISING.items())))) == {}


def test_from_large_to_small_all_that_follows_a_logged_fall_is_kept():
    files = dated(block_sweep("write", {4096: 450, 1024: 210, 64: 80, 4: 30}))
    files |= logged({1024: [(4, 390), (6, 90)]})
    assert speeds(files) == {1024: 90, 64: 80, 4: 30}


def test_cache_that_came_back_between_two_of_our_jobs_is_not_counted():
    curves = {4: [(8, 50)], 64: [(1, 200), (7, 50)], 1024: [(2, 200), (6, 50)]}
    files = {
        f"{size}_bw.1.log": bandwidth_log(steps(*curve), 250) for size, curve in curves.items()
    }
    parts = [
        each
        | {
            "test": "block-sizes",
            "workload": each["workload"] | {"pattern": "write", "block_bytes": 1024 * size},
        }
        for size, each in zip(curves, analyse(files), strict=True)
    ]
    rows = find(parts)["block_sizes"]
    assert [row["write_bytes_per_second"] for row in rows] == pytest.approx([50 * MB] * 3, rel=0.05)
