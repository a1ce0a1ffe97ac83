"""Logs that are padded, sparse, empty, or hold more than one stage."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.fio.records import InputError
from tests.logs import (
    FIO_OUTPUT,
    MB,
    analyse,
    bandwidth_log,
    cliff_log,
    codes,
    fio_files,
    read,
    speeds_mb,
)

SUMS_OF_ALL_JOBS = {
    "agg-read_bw.log": b"506, 0, 0, 0, 0\n4000, 0, 0, 0, 0\n",
    "agg-write_bw.log": b"506, 9766, 1, 0, 0\n4000, 9766, 1, 0, 0\n",
    "agg-trim_bw.log": b"506, 0, 2, 0, 0\n4000, 0, 2, 0, 0\n",
}


def rows(seconds, mb_per_second, direction):
    kib = round(mb_per_second * MB / 1024)
    return "".join(f"{at * 1000}, {kib}, {direction}, 0, 0\n" for at in seconds).encode()


def log_of_blocks(seconds_per_block, window_ms, count=300):
    """What fio logs for 1 MiB blocks at an even pace: no row for a window without one."""
    windows, blocks = np.unique(
        np.ceil(np.arange(1, count + 1) * seconds_per_block * 1000 / window_ms), return_counts=True
    )
    return "".join(
        f"{window * window_ms + row % 3:.0f}, {done * 1024 * 1000 // window_ms}, 1, 0, 0\n"
        for row, (window, done) in enumerate(zip(windows, blocks, strict=True))
    ).encode()


@pytest.mark.parametrize(
    "tail",
    [b"0, 0, 0, 0, 0\n" * 3, b"0, 0, 0, 0, 0\n" * 50_000, rows(range(221, 300), 0, 1)],
    ids=["a few", "more than a block", "with times"],
)
def test_a_tail_of_zeros_changes_nothing(tail):
    assert analyse({"w_bw.1.log": cliff_log() + tail}) == analyse({"w_bw.1.log": cliff_log()})


@pytest.mark.parametrize("form", ["stall", "shared-log", "per-io-qd32", "avg-4col-v3.16"])
def test_a_tail_of_zeros_changes_nothing_beside_a_report(form):
    files = fio_files(form)
    padded = {
        name: text + (b"0" + b", 0" * text.partition(b"\n")[0].count(b",") + b"\n") * 5
        for name, text in files.items()
        if name.endswith(".log") and text
    }
    assert analyse(files | padded) == analyse(files)


def later(log, seconds):
    lines = (line.partition(b",") for line in log.splitlines(True))
    return b"".join(b"%d,%s" % (int(at) + seconds * 1000, rest) for at, _, rest in lines)


@pytest.mark.parametrize(
    "files",
    [
        {"w_bw.1.log": cliff_log() + rows(range(221, 241), 900, 0)},
        {"w_bw.1.log": rows(range(1, 21), 900, 0) + later(cliff_log(), 20)},
        {"w_bw.log": cliff_log() + rows(range(1, 21), 900, 0)},
        {"w_bw.1.log": cliff_log(), "w_bw.2.log": rows(range(1, 21), 900, 0)},
    ],
    ids=["reads after", "reads before", "a shared log", "a second job"],
)
def test_reads_in_their_own_turn_leave_the_writes_curve_alone(files):
    (found,), (alone,) = analyse(files), analyse({"w_bw.1.log": cliff_log()})
    assert found["curve"]["cliff"] == pytest.approx(alone["curve"]["cliff"])
    assert (found["write"], found["curve"]["stall_count"]) == (alone["write"], 0)
    assert (found["test"], speeds_mb([found], "read")) == ("sustained-write", [900])


def test_reads_among_the_writes_still_mean_no_cliff():
    mixed = b"".join(
        row + rows([at], 10, 0) for at, row in enumerate(cliff_log().splitlines(True), start=1)
    )
    (found,) = analyse({"w_bw.1.log": mixed})
    assert (found["test"], found["curve"]["cliff"]) == ("other", None)


@given(st.integers(1, 8), st.floats(0.05, 0.95), st.sampled_from([250, 500, 1000]))
def test_a_slow_card_comes_out_right_or_in_doubt(whole_windows, part, window_ms):
    seconds_per_block = (whole_windows + part) * window_ms / 1000
    (found,) = analyse({"w_bw.1.log": log_of_blocks(seconds_per_block, window_ms)})
    speed = pytest.approx(2**20 / seconds_per_block, rel=0.03)
    assert found["write"]["bytes_per_second"] == speed or whole_windows + part < 1.35
    assert "log_ambiguous" in codes(found["warnings"])


def test_a_job_file_that_states_the_window_ends_the_doubt():
    job_file = b"[w]\nrw=write\nbs=1m\nwrite_bw_log=w\nlog_avg_msec=250\n"
    (found,) = analyse({"w_bw.1.log": log_of_blocks(0.58, 250), "job.fio": job_file})
    assert found["write"]["bytes_per_second"] == pytest.approx(2**20 / 0.58, rel=0.01)
    assert found["warnings"] == []


def test_starved_jobs_come_out_right_and_in_doubt():
    generator = np.random.default_rng(5)
    busy = generator.random((16, 240)) < 0.17
    logs = {f"w_bw.{job}.log": bandwidth_log(each, 250) for job, each in enumerate(busy, start=1)}
    (found,) = analyse(logs)
    assert found["write"]["bytes"] == pytest.approx(busy.sum() * MB / 4, rel=0.03)
    assert "log_ambiguous" in codes(found["warnings"])


def test_a_few_late_rows_do_not_shrink_the_window():
    times = np.cumsum([1250 if row % 10 == 5 else 1000 for row in range(100)])
    (found,) = analyse({"w_bw.1.log": b"".join(b"%d, 97656, 1, 0, 0\n" % at for at in times)})
    assert (speeds_mb([found]), found["warnings"]) == ([100], [])


@pytest.mark.parametrize("keep", ["", ".json", ".log"])
def test_the_files_of_bandwidth_log_add_no_measurement(keep):
    files = {name: text for name, text in fio_files("avg-5col").items() if keep in name}
    assert analyse(files | SUMS_OF_ALL_JOBS) == analyse(files)
    assert "--bandwidth-log" in read(files | SUMS_OF_ALL_JOBS).skipped[-1].reason


def test_alone_they_make_one_measurement_in_doubt():
    (found,) = analyse(SUMS_OF_ALL_JOBS)
    assert (speeds_mb([found]), found["read"]) == ([10], None)
    assert codes(found["warnings"]) == {"log_ambiguous"}


def test_a_run_too_short_to_log_is_told_so():
    (warning,) = analyse(FIO_OUTPUT / "short-empty-log")[0]["warnings"]
    assert warning["code"] == "log_empty"
    with pytest.raises(InputError, match=r"w_bw.1.log: is empty; .* shorter than log_avg_msec"):
        read({"w_bw.1.log": b""})
