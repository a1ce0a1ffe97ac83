"""Jobs that flush, check, trim or hold themselves back."""

import json
import re

import pytest

from runs.fio.records import InputError
from tests.logs import (
    FIO_OUTPUT,
    analyse,
    analyse_text,
    bandwidth_log,
    codes,
    fio_files,
    fio_text,
    json_job,
    json_report,
    read,
    steps,
    without_json,
    without_terse,
)


def measured(files=None, **job):
    (found,) = analyse({"r.json": json_report(json_job(**job))} | (files or {}))
    return found


@pytest.mark.parametrize("form", ["fsync", "fdatasync"])
def test_sync_figures_are_fios_own_in_json_and_in_text(form):
    both = fio_text(form)
    own = json.JSONDecoder().raw_decode(both, both.index("{"))[0]["jobs"][0]["sync"]["lat_ns"]
    for text in (both, without_terse(without_json(both))):
        (found,) = analyse_text(text)
        latency = found["sync"]["latency_seconds"]
        assert (found["test"], found["sync"]["count"]) == ("sync-write", own["N"])
        assert found["sync"]["iops"] == pytest.approx(found["write"]["iops"], rel=0.01)
        assert [latency["mean"], latency["p99"], latency["max"]] == pytest.approx(
            [own["mean"] / 1e9, own["percentile"]["99.000000"] / 1e9, own["max"] / 1e9], rel=0.01
        )


@pytest.mark.parametrize(
    "cut",
    [
        lambda text: re.search(r"(?m)^3;.*", text)[0],
        lambda text: re.sub(r"(?s)  fsync/.*?(?=  cpu)", "", without_terse(without_json(text))),
        lambda text: re.sub(r".*IO depths.*", "", without_terse(without_json(text))),
    ],
    ids=["terse", "no sync section", "no depths"],
)
def test_flushes_are_found_from_what_is_left(cut):
    (exact,), (found,) = (
        analyse_text(fio_text("fdatasync")),
        analyse_text(cut(fio_text("fdatasync"))),
    )
    wanted = exact["sync"]["latency_seconds"]["mean"]
    assert found["test"] == "sync-write"
    assert found["sync"]["latency_seconds"]["mean"] == pytest.approx(wanted, rel=0.02)


def test_windowsaio_does_not_time_its_flushes_so_the_time_left_over_is_taken():
    text = fio_text("fdatasync")
    report = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
    [job] = report["jobs"]
    true_seconds = job["sync"]["lat_ns"]["mean"] / 1e9
    job["job options"]["ioengine"] = "windowsaio"
    job["sync"]["lat_ns"] |= {"mean": 500, "max": 900, "percentile": {"99.000000": 800}}
    (found,) = analyse_text(json.dumps(report))
    latency = found["sync"]["latency_seconds"]
    assert (latency["mean"], latency["p99"]) == (pytest.approx(true_seconds, rel=0.02), None)


def test_a_ramp_that_doubles_the_table_of_depths_is_no_flush():
    text = fio_text("carry-bug").replace(
        "     issued",
        "IO depths : 1=200.0%, 2=0.0%, 4=0.0%, 8=0.0%, 16=0.0%, 32=0.0%, >=64=0.0%\nissued",
    )
    (found,) = analyse_text(text)
    assert (found["sync"], found["test"]) == (None, "sustained-write")


@pytest.mark.parametrize("mode", ["1", "sync", "dsync"])
def test_under_o_sync_the_write_is_the_flush(mode):
    job = json_job(bs="4k", mb=4.096, sync=mode)
    job["write"]["lat_ns"] = {"mean": 9e6, "max": 2e7}
    (found,) = analyse({"r.json": json_report(job)})
    assert (found["test"], found["sync"]["count"]) == ("sync-write", 1000)
    assert found["sync"]["latency_seconds"]["mean"] == pytest.approx(0.009)


@pytest.mark.parametrize(
    "options",
    [
        {"rate": "100m"},
        {"rate": ",100m"},
        {"rate": "$LIMIT"},
        {"rate_iops": "100"},
        {"thinktime": "5ms"},
        {"latency_target": "1000"},
    ],
    ids=str,
)
def test_a_job_that_holds_itself_back_is_flagged(options):
    found = measured(**options)
    assert (found["test"], codes(found["warnings"])) == ("other", {"rate_limited"})


@pytest.mark.parametrize(
    "options",
    [{"rate": "0"}, {"rate": "100m,"}, {"rate": "5g"}, {"thinktime": "0"}, {"rate_min": "90m"}],
    ids=str,
)
def test_a_limit_that_never_bites_is_not(options):
    found = measured(**options)
    assert (found["test"], found["warnings"]) == ("sustained-write", [])


def test_a_limit_that_only_caps_the_burst_is_flagged():
    log = {"w_bw.1.log": bandwidth_log(steps((10, 400), (190, 20)))}
    assert codes(measured(log, mb=7800, seconds=200, rate="400m")["warnings"]) == {"rate_limited"}


def test_a_job_file_shows_the_limit_behind_bare_logs():
    job_file = b"[w]\nrw=write\ndirect=1\nrate=50m\nwrite_bw_log=w\n"
    (found,) = analyse({"w_bw.1.log": bandwidth_log([52] * 20), "job.fio": job_file})
    assert codes(found["warnings"]) == {"rate_limited"}


def test_a_text_report_shows_a_limit_by_its_empty_queue():
    text = fio_text("text-status")
    assert codes(analyse_text(text)[0]["warnings"]) == {"rate_limited"}
    # Fast samples mean that the time went into a flush at the end.
    flushed = re.sub(r"(bw \(.*avg=)[\d.]+", r"\g<1>900000.00", text)
    assert analyse_text(flushed)[0]["warnings"] == []


@pytest.mark.parametrize(("slowest_us", "warned"), [(9010, {"rate_limited"}), (5_100_000, set())])
def test_gaps_that_no_slow_write_explains_are_pauses(slowest_us, warned):
    text = fio_text("carry-bug").replace("max=9010", f"max={slowest_us}")
    log = bandwidth_log(steps(*[(10, 262), (5, 0)] * 3, (15, 262)))
    (found,) = analyse({"r.txt": text.encode(), "job_bw.1.log": log})
    assert (found["curve"]["stall_count"], codes(found["warnings"])) == (3, warned)


@pytest.mark.parametrize(
    ("cpu", "options", "warned"),
    [(97, {}, {"cpu_bound"}), (60, {}, set()), (97, {"hipri": 1}, set())],
)
def test_a_busy_cpu_is_a_caveat(cpu, options, warned):
    found = measured(fields={"usr_cpu": cpu - 10, "sys_cpu": 10}, **options)
    assert (found["test"], codes(found["warnings"])) == ("sustained-write", warned)


def test_grouped_jobs_that_ran_in_turn_are_flagged():
    assert "unlike_jobs" in codes(analyse(FIO_OUTPUT / "wait-for-grouped")[0]["warnings"])


@pytest.mark.parametrize(
    ("elapsed", "options", "warned"),
    [
        (21, {}, {"unlike_jobs"}),
        (16, {"startdelay": "5"}, {"unlike_jobs"}),
        (11, {}, set()),
        (21, {"numjobs": "2"}, set()),
    ],
)
def test_the_clock_or_the_last_jobs_options_show_grouped_jobs_apart(elapsed, options, warned):
    found = measured(fields={"job_runtime": 20_000, "elapsed": elapsed}, **options)
    assert codes(found["warnings"]) == warned


def test_a_grouped_text_report_shows_unlike_jobs_in_its_opening_lines():
    opening = "two: (g=1): rw=read, bs=4K-4K/4K-4K, ioengine=libaio, iodepth=4\n"
    assert codes(analyse_text(opening + fio_text("text-groups"))[1]["warnings"]) == {"unlike_jobs"}


@pytest.mark.parametrize(
    ("fields", "bad_blocks", "warned"),
    [
        ({"error": 0, "total_err": 0}, 0, set()),
        ({"error": 84, "total_err": 715}, 715, set()),
        ({"error": 84}, None, {"io_error"}),
        ({"error": 5, "total_err": 1}, None, {"io_error"}),
    ],
)
def test_bad_blocks_are_counted_and_are_no_io_error(fields, bad_blocks, warned):
    found = measured(name="verify-read", direction="read", verify="crc32c", fields=fields)
    assert (found["bad_blocks"], codes(found["warnings"])) == (bad_blocks, warned)


def test_only_a_read_that_checks_has_bad_blocks():
    assert measured(direction="read")["bad_blocks"] is None
    assert measured(verify="crc32c")["bad_blocks"] is None


def test_the_lines_for_bad_blocks_do_not_count_against_the_size_of_a_report():
    noise = (
        b"verify: bad magic header 0, wanted acca at file /dev/sdx offset 5242880, length 1048576\n"
        b"crc32c: verify failed at file /dev/sdx offset 0, length 1048576\n"
        b"       Expected CRC: 1a2b3c4d\n       Received CRC: 0\n"
    )
    job = json_job(direction="read", verify="crc32c", fields={"error": 84, "total_err": 6000})
    reading = read({"r.json": noise * 3000 + json_report(job)}, json_bytes=10_000)
    assert reading.recordings[0].bad_blocks == 6000


@pytest.mark.parametrize("name", ["r.json", "w_bw.1.log"])
def test_a_run_of_trims_is_called_that(name):
    with pytest.raises(InputError, match=f"{name}: (reports|logs) only trims"):
        read({name: fio_files("trim-only")[name]})
