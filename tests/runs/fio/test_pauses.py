"""Gaps that are no stalls, and the end of a log."""

import json

import numpy as np
import pytest

from tests.logs import FIO_OUTPUT, MB, analyse, bandwidth_log, json_job, json_report, read

STEADY = [12] * 40
# In windows of 250 ms: 2.5 s in which 30 MB are written unseen, and then reported.
GAP, CATCH_UP = [0] * 10, [12 + 120]


def files_of(speeds, *, drained_mb=0, drain_seconds=0, **options):
    options = {"iodepth": "32", "ioengine": "libaio", "log_avg_msec": "250"} | options
    job = json_job(
        mb=sum(speeds) / 4 + drained_mb, seconds=len(speeds) / 4 + drain_seconds, **options
    )
    return {"w.json": json_report(job), "w_bw.1.log": bandwidth_log(speeds, 250)}


def speeds_of(files):
    trace = read(files).recordings[0].trace
    return np.diff(trace.bytes) / np.diff(trace.seconds) / MB


@pytest.mark.parametrize(
    ("middle", "options", "stall_seconds"),
    [
        (GAP + CATCH_UP, {}, 0),
        (GAP + CATCH_UP + [12] * 4 + GAP + CATCH_UP, {}, 0),
        (GAP, {}, 2.5),
        ([0] * 12 + GAP + CATCH_UP, {}, 3),
        ([*GAP, 400], {}, 2.5),
        (GAP + CATCH_UP, {"iodepth": "1"}, 2.5),
        (GAP + CATCH_UP, {"filename": "/dev/sdx"}, 2.5),
    ],
    ids=["journal", "twice", "freeze", "both", "own burst", "no queue", "no file system"],
)
def test_a_stall_is_the_part_of_a_gap_that_is_not_caught_up(middle, options, stall_seconds):
    [write] = analyse(files_of(STEADY + middle + STEADY, **options))
    assert write["curve"]["longest_stall_seconds"] == pytest.approx(stall_seconds, abs=0.1)


def test_held_back_work_is_drawn_where_it_was_done():
    files = files_of([*STEADY, 4, *GAP, 12 + 120 + 8, *STEADY])
    assert speeds_of(files) == pytest.approx(12, rel=0.01)


@pytest.mark.parametrize("held_mb", [10, 20, 32])
@pytest.mark.parametrize("seconds_to_cliff", [2, 1.25, 1, 0.75, 0.5, 0.25, 0, -0.5])
def test_work_held_back_at_the_cliff_moves_neither_the_cliff_nor_a_speed(held_mb, seconds_to_cliff):
    # 24 MB/s for 8 s, then 6 MB/s. The last queue is not in the log.
    seconds = np.arange(0, 20.25, 0.25)
    done_mb = np.interp(seconds, (0, 8, 20), (0, 192, 264))
    held_from = done_mb[seconds == 8 - seconds_to_cliff][0]
    done_mb[(held_from < done_mb) & (done_mb < held_from + held_mb)] = held_from
    [write] = analyse(files_of((4 * np.diff(done_mb)).tolist(), drained_mb=30, drain_seconds=5))
    curve = write["curve"]
    assert curve["cliff"]["at_bytes"] == pytest.approx(192 * MB, rel=0.02)
    assert curve["burst_bytes_per_second"] == pytest.approx(24 * MB, rel=0.02)
    assert curve["sustained_bytes_per_second"] == pytest.approx(6 * MB, rel=0.02)
    assert curve["stall_count"] == 0


@pytest.mark.parametrize(
    ("burst", "options"),
    [(40, {"filename": "/dev/sdx"}), (40, {"iodepth": "1"}), (200, {})],
    ids=["no file system", "no queue", "more than a queue"],
)
def test_a_late_timer_over_a_drives_own_burst_loses_nothing(burst, options):
    files = files_of([*STEADY, burst, burst, *STEADY], **options)
    rows = files["w_bw.1.log"].splitlines(keepends=True)
    del rows[len(STEADY)]
    speeds = speeds_of(files | {"w_bw.1.log": b"".join(rows)})
    assert speeds == pytest.approx([*STEADY, burst, burst, *STEADY], rel=0.01)


@pytest.mark.parametrize("frozen", [0, 16])
def test_the_time_that_a_slow_drive_takes_for_a_block_is_no_stall(frozen):
    blocks = [0, 0, 0, 0, 4] * 30
    files = files_of(blocks + [0] * frozen + blocks, drained_mb=32, drain_seconds=40)
    curve = analyse(files)[0]["curve"]
    assert curve["stall_count"] == bool(frozen)
    assert curve["longest_stall_seconds"] == pytest.approx(frozen / 4, abs=0.3)


@pytest.mark.parametrize("last_rows", [[], [3], [17], GAP + CATCH_UP])
@pytest.mark.parametrize("frozen_seconds", [0, 5])
def test_the_draining_of_the_queue_is_no_stall_but_a_freeze_in_it_is(last_rows, frozen_seconds):
    files = files_of(STEADY + last_rows, drained_mb=30, drain_seconds=2.5 + frozen_seconds)
    longest_seconds = analyse(files)[0]["curve"]["longest_stall_seconds"]
    assert longest_seconds == pytest.approx(frozen_seconds, abs=0.3)


def test_a_partial_last_row_is_no_final_drop():
    assert speeds_of(FIO_OUTPUT / "device-cliff")[-3:] == pytest.approx(52.4, rel=0.03)
    bare = {"w_bw.1.log": bandwidth_log([*STEADY, 3])}
    assert speeds_of(bare) == pytest.approx(12, rel=0.001)
    assert analyse(bare)[0]["write"]["bytes"] == pytest.approx(483 * MB, rel=0.001)


def test_a_real_fall_near_the_end_is_drawn():
    assert speeds_of({"w_bw.1.log": bandwidth_log([*STEADY, 3, 3])})[-1] == pytest.approx(3, 0.01)


@pytest.mark.parametrize(("submit_share", "sustained"), [(0.95, 4), (0.01, 5.1)])
def test_a_log_that_runs_a_queue_late_does_not_raise_the_sustained_speed(submit_share, sustained):
    files = files_of([0] * 8 + [16] * 32 + [4] * 120, drained_mb=32)
    report = json.loads(files["w.json"])
    write = report["jobs"][0]["write"]
    submit_ns = submit_share * 1e9 / write["iops"]
    write |= {"clat_ns": {"mean": 4e9}, "lat_ns": {"mean": 4e9 + submit_ns}}
    curve = analyse(files | {"w.json": json.dumps(report).encode()})[0]["curve"]
    assert curve["sustained_bytes_per_second"] == pytest.approx(sustained * MB, rel=0.02)
    assert curve["stall_count"] == 0
