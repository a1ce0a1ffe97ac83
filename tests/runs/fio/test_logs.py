import json
import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.fio.logs import rows
from runs.fio.records import InputError
from tests.logs import (
    LOG_NAME,
    MB,
    analyse,
    bandwidth_log,
    cliff_log,
    codes,
    fio_files,
    read,
    steps,
)


def report(size_bytes, seconds, **options):
    totals = {"io_bytes": int(size_bytes), "io_kbytes": 0, "runtime": seconds * 1000, "iops": 1}
    options = {"rw": "write", "bs": "1m", "log_avg_msec": "1000", "write_bw_log": "run"} | options
    job = {"jobname": "w", "job options": options, "read": {"io_bytes": 0}, "write": totals}
    return json.dumps({"fio version": "fio-3.33", "jobs": [job]}).encode()


@given(st.lists(st.tuples(st.integers(8, 30), st.integers(2, 9)), min_size=1, max_size=10))
def test_gaps_are_stalls_and_add_no_bytes(stretches):
    speeds = steps(*[s for busy, idle in stretches for s in ((busy, 100), (idle, 0))], (5, 100))
    (found,) = analyse({LOG_NAME: bandwidth_log(speeds)})
    assert found["write"]["bytes"] == pytest.approx(speeds.sum() * MB, rel=1e-4)
    assert found["curve"]["stall_count"] == len(stretches)
    assert found["curve"]["longest_stall_seconds"] == max(idle for _, idle in stretches)


@pytest.mark.parametrize(("megabytes", "stalls"), [(8100, 20), (10_100, 0)])
def test_the_total_decides_between_an_empty_window_and_a_late_timer(megabytes, stalls):
    log = bandwidth_log([100, 100, 100, 100, 0] * 20 + [100])
    (found,) = analyse({"run_bw.1.log": log, "r.json": report(megabytes * MB, 101)})
    assert (found["curve"]["stall_count"], found["warnings"]) == (stalls, [])


@pytest.mark.parametrize(
    ("beside", "stalls", "warnings"), [((50, 70), 20, set()), ((100, 100), 0, {"log_ambiguous"})]
)
def test_without_a_report_the_rows_beside_a_missing_one_decide(beside, stalls, warnings):
    log = bandwidth_log([100, 100, 100, beside[0], 0, beside[1]] * 20 + [100])
    (found,) = analyse({LOG_NAME: log})
    assert (found["curve"]["stall_count"], codes(found["warnings"])) == (stalls, warnings)


def test_a_log_whose_windows_are_mostly_empty_keeps_its_window():
    (found,) = analyse({LOG_NAME: bandwidth_log([10, 0, 0, 0] * 20 + [10])})
    assert found["write"]["bytes"] == pytest.approx(210 * MB, rel=1e-3)


def test_jobs_are_summed_by_time_and_stall_only_together():
    first = bandwidth_log(steps((10, 100), (8, 0), (12, 100)))
    second = bandwidth_log(steps((30, 50), (12, 0), (18, 50)), window_ms=500)
    (found,) = analyse({"run_bw.1.log": first, "run_bw.2.log": second})
    assert found["write"]["bytes"] == pytest.approx((2200 + 1200) * MB, rel=1e-4)
    assert found["curve"]["longest_stall_seconds"] == 3


def test_a_stall_at_the_very_end_is_seen_from_the_report():
    files = {"run_bw.1.log": bandwidth_log([100] * 50), "r.json": report(5001 * MB, 60)}
    assert analyse(files)[0]["curve"]["longest_stall_seconds"] == pytest.approx(10, abs=0.6)


def test_the_missing_tail_is_never_drawn_faster_than_the_last_row():
    files = {"run_bw.1.log": bandwidth_log([500] * 10 + [50] * 10), "r.json": report(6000 * MB, 21)}
    trace = read(files).recordings[0].trace
    assert (np.diff(trace.bytes) / np.diff(trace.seconds))[-1] == pytest.approx(50 * MB, rel=1e-4)


def test_rows_left_by_an_earlier_run_in_a_shared_log_are_ignored():
    files = fio_files("shared-log")
    clean = analyse(files)
    files["run_bw.log"] = bandwidth_log([900] * 8, window_ms=500) + files["run_bw.log"]
    assert analyse(files) == clean


def test_a_missing_jobs_log_is_flagged():
    files = {f"write-iodepth-32-numjobs-4_bw.{job}.log": cliff_log() for job in (1, 2, 4)}
    assert "log_missing" in codes(analyse(files)[0]["warnings"])


def test_an_iops_log_gives_bare_logs_their_block_size():
    logs = {name: text for name, text in fio_files("avg-5col").items() if ".log" in name}
    assert analyse(logs)[0]["workload"]["block_bytes"] == 65536


@pytest.mark.parametrize("name", ["randwrite-iodepth-1-numjobs-1", "SSD_RandWrite", "random-write"])
def test_a_log_named_random_gets_no_cliff(name):
    assert analyse({f"{name}_bw.1.log": cliff_log()})[0]["curve"]["cliff"] is None


def test_bench_fio_folders_keep_equal_names_apart():
    files = {f"out/sda/{size}/{LOG_NAME}": cliff_log() for size in ("4k", "1m")}
    assert {each["workload"]["block_bytes"] for each in analyse(files)} == {4096, 2**20}


SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "blank lines": lambda text: text.replace("\n", "\n\n").encode(),
}
LOG_SAVED_AS = {
    "semicolons": lambda text: text.replace(", ", ";").encode(),
    "tabs": lambda text: text.replace(", ", "\t").encode(),
    "title and header": lambda text: f"My drive\n\ntime, value, dir, bs, prio\n{text}".encode(),
    "empty rows": lambda text: text.replace("\n", "\n,,,,\n", 3).encode(),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize("form", ["stall", "normal-text", "status-interval"])
def test_files_saved_elsewhere_read_like_clean_ones(form, save):
    files = fio_files(form)
    assert analyse({name: save(text.decode()) for name, text in files.items()}) == analyse(files)


@pytest.mark.parametrize("save", LOG_SAVED_AS.values(), ids=LOG_SAVED_AS)
def test_logs_that_went_through_a_spreadsheet_read_like_clean_ones(save):
    assert analyse({LOG_NAME: save(cliff_log().decode())}) == analyse({LOG_NAME: cliff_log()})


def test_a_log_cut_in_mid_line_keeps_its_whole_rows_and_says_so():
    (found,) = analyse({LOG_NAME: cliff_log()[:-12]})
    assert "cut short in line 220" in found["warnings"][0]["message"]
    assert found["write"]["seconds"] == 219


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("3000, 12x, 1, 0, 0", "line 3 has '12x' where a whole number belongs"),
        ("3000, -5, 1, 0, 0", "line 3 has '-5'"),
        ("3000, 5, 7, 0, 0", "line 3 has direction 7"),
        ("3000, 5, 1, 0, 04000, 5, 1, 0, 0", "line 3 has 9 columns, not 5"),
        ("3000, 5, 1, 0\n4000, 5, 1, 0, 0, 0", "line 3 has 4 columns, not 5"),
        ("9" * 70_000, "line 3 is longer than 65,536"),
        ("99999999999, 5, 1, 0, 0", "spans more than 2,592,000 s"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_row_is_named(row, cause):
    with pytest.raises(InputError, match=re.escape(f"{LOG_NAME}: {cause}")):
        read({LOG_NAME: bandwidth_log([5, 5]) + row.encode() + b"\n"})


@pytest.mark.parametrize("form", ["shared-log", "per-io-qd32", "mixed-rw", "device-stalls"])
def test_block_boundaries_do_not_change_the_trace(form, monkeypatch):
    whole = read(fio_files(form)).recordings[0].trace
    monkeypatch.setattr(rows, "BLOCK_CHARACTERS", 37)
    pieces = read(fio_files(form)).recordings[0].trace
    assert pieces.bytes == pytest.approx(whole.bytes)
    assert pieces.stalls.tolist() == whole.stalls.tolist()


def test_memory_does_not_grow_with_the_rows():
    def peak_bytes(rows):
        log = b"".join(b"%d, 9000, 1, 4096, 0\n" % ms * 100 for ms in range(rows // 100))
        tracemalloc.start()
        assert read({"run_lat.1.log": log}).recordings[0].totals["write"].bytes == rows * 4096
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_bytes(400_000) < 1.3 * peak_bytes(80_000)


@given(st.sampled_from(["stall", "normal-text", "client-server", "text-v2.2.10"]), st.data())
def test_damaged_files_give_figures_or_a_message(form, data):
    files = fio_files(form)
    name = data.draw(st.sampled_from([name for name in files if files[name]]))
    at = data.draw(st.integers(0, len(files[name]) - 1))
    junk = data.draw(
        st.sampled_from([b"", b"0", b"9" * 12, b"-", b",", b"\n", b'"', b"[", b"\xff"])
    )
    files[name] = (
        files[name][:at] + junk + files[name][at + data.draw(st.sampled_from([0, 1, 10**6])) :]
    )
    try:
        assert json.dumps(analyse(files), allow_nan=False)
    except InputError as error:
        assert name in str(error)
