"""Real fio output in every form, against the totals that fio itself reported."""

import json
import re

import pytest

from tests.logs import FIO_OUTPUT, analyse, codes, fio_files, read

CASES = json.loads((FIO_OUTPUT / "cases.json").read_text())


def figure(name, found):
    first = found[0]
    if name.removesuffix("_bytes") in ("read", "write", "mixed"):
        direction = name.removesuffix("_bytes")
        return sum(each[direction]["bytes"] for each in found if each[direction])
    return {
        "measurements": lambda: len(found),
        "queue_depth": lambda: first["workload"]["queue_depth"],
        "write_latency_mean": lambda: first["write"]["latency_seconds"]["mean"],
        "cliff_bytes": lambda: first["curve"]["cliff"]["at_bytes"],
        "burst": lambda: first["curve"]["burst_bytes_per_second"],
        "sustained": lambda: first["curve"]["sustained_bytes_per_second"],
        "longest_stall_seconds": lambda: first["curve"]["longest_stall_seconds"],
    }[name]()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["path"])
def test_form(case):
    found, expected = analyse(FIO_OUTPUT / case["path"]), dict(case["expect"])
    warned = {code for each in found for code in codes(each["warnings"])}
    assert warned >= set(expected.pop("warns", []))
    assert not warned & set(expected.pop("never_warns", []))
    for name, wanted in expected.items():
        low, high = wanted if isinstance(wanted, list) else (wanted, wanted)
        assert low <= figure(name, found) <= high, name


@pytest.mark.parametrize(
    "form",
    [
        "avg-4col-v3.16",
        "avg-5col",
        "client-server",
        "device-stalls",
        "epoch",
        "mixed-rw",
        "numjobs-group",
        "per-io-qd32",
        "shared-log",
        "stall",
        "window-both-v3.42",
    ],
)
def test_logs_alone_give_the_reports_speed(form):
    logs = {name: text for name, text in fio_files(form).items() if ".log" in name}
    (bare,), (full,) = analyse(logs), analyse(FIO_OUTPUT / form)
    speed = full["write"]["bytes_per_second"]
    assert bare["write"]["bytes_per_second"] == pytest.approx(speed, rel=0.08)


def test_each_stonewalled_job_gets_its_own_log():
    fill, readback = analyse(FIO_OUTPUT / "stonewall")
    assert (fill["curve"]["direction"], readback["curve"]["direction"]) == ("write", "read")


def test_a_synchronous_engine_is_reported_at_the_depth_it_ran():
    (found,) = analyse(FIO_OUTPUT / "note-before-json")
    assert found["workload"]["queue_depth"] == 1
    assert "depth_ignored" in codes(found["warnings"])


def test_microsecond_logs_of_fio_2_are_converted():
    (recording,) = read(FIO_OUTPUT / "v2.2.10-stall").recordings
    assert recording.trace.latency.mean[0] == pytest.approx(0.004288)


def test_a_log_of_window_maxima_is_never_taken_for_means():
    (recording,) = read(FIO_OUTPUT / "max-value").recordings
    assert str(recording.trace.latency.mean[0]) == "nan"
    assert recording.trace.latency.maximum[0] > 0.004


def test_a_histogram_log_agrees_with_the_reports_percentiles():
    files = fio_files("jsonplus-hist")
    reported = analyse(files)[0]["write"]["latency_seconds"]
    del files["result.json"]
    logged = analyse(files)[0]["write"]["latency_seconds"]
    assert logged["p50"] == pytest.approx(reported["p50"], rel=0.03)
    assert (logged["percentile_source"], logged["mean_source"]) == ("clat", "windows")


def test_a_histogram_that_missed_nearly_all_of_the_wait_gives_no_figure():
    files = fio_files("jsonplus-hist")
    del files["result.json"]
    files["run_lat.1.log"] = re.sub(rb"(?m)^(\d+, \d+)", rb"\g<1>00", files["run_lat.1.log"])
    logged = analyse(files)[0]["write"]["latency_seconds"]
    assert logged["mean"] == pytest.approx(0.41, rel=0.1)
    assert (logged["p99"], logged["max"]) == (None, None)


def test_text_and_json_of_one_run_agree_and_count_once():
    before, _, rest = fio_files("normal-and-json")["result.txt"].partition(b"{")
    document, _, after = rest.rpartition(b"}")
    files = {"a.json": b"{" + document + b"}", "b.txt": before + after}
    (exact,), (rounded,) = (analyse({name: content}) for name, content in files.items())
    assert rounded["write"]["bytes"] == exact["write"]["bytes"]
    for name in ("mean", "p99", "max"):
        wanted = exact["write"]["latency_seconds"][name]
        assert rounded["write"]["latency_seconds"][name] == pytest.approx(wanted, rel=0.01)
    assert len(analyse(files)) == 1


def test_runs_appended_to_one_file_stay_separate():
    both = fio_files("avg-5col")["result.json"] + fio_files("epoch")["result.json"]
    assert [each["write"]["bytes"] for each in analyse({"all.json": both})] == [60751872, 60030976]


def test_a_status_stream_cut_short_counts_as_interrupted():
    (found,) = analyse({"result.json": fio_files("status-interval")["result.json"][:-900]})
    assert "interrupted" in codes(found["warnings"])


def test_the_job_file_supplies_options_that_json_drops():
    files = fio_files("avg-5col")
    files["job.fio"] += b"zero_buffers\n"
    assert analyse(files)[0]["workload"]["writes_zeros"]


def test_bare_nan_and_raw_tabs_in_json_are_tolerated():
    text = fio_files("avg-5col")["result.json"]
    text = text.replace(b'"bw_agg" : 100.000000', b'"bw_agg" : -nan').replace(b'"seq"', b'"a\tb"')
    assert analyse({"result.json": text})[0]["write"]["bytes"] == 60751872
