"""What people's own fio runs have and ours do not. Each also keeps its figures in a public copy."""

import re

import numpy as np
import pytest

from runs.analysis.findings import doubts_of
from tests.logs import (
    MB,
    analyse,
    bandwidth_log,
    cliff_log,
    codes,
    fio_text,
    json_job,
    json_report,
    read,
    speeds_mb,
    without_json,
)
from tests.runs.ingest.test_cleaning import require_a_true_copy


def figures(files):
    files = {name: each.encode() if isinstance(each, str) else each for name, each in files.items()}
    require_a_true_copy(files)
    return analyse(files)


def text_report(*names, rw="write", depth=1, jobs=1, ms=10_000, blocks=1000, issued=None):
    """Simulated jobs with blocks of 1 MB, at 100 MB/s while they run."""
    size = "1000kB-1000kB"
    direction = "read" if rw.endswith(("read", "rw")) else "write"
    counts = f"{issued or blocks},0" if direction == "read" else f"0,{issued or blocks}"
    opening = "".join(
        f"{name}: (g={group}): rw={rw}, bs=(R) {size}, (W) {size}, (T) {size}, ioengine=libaio, "
        f"iodepth={depth}\n"
        for group, name in enumerate(names)
    )
    return opening + "".join(
        f"{name}: (groupid={group}, jobs={jobs}): err= 0: pid={group + 1}\n"
        f"  {direction}: IOPS={(issued or blocks) * 1000 // ms}, "
        f"BW={blocks / ms * 953.67:.1f}MiB/s "
        f"({blocks / ms * 1000:.1f}MB/s)({blocks * MB / 2**20:.0f}MiB/{ms}msec)\n"
        f"     lat (msec): min=1, max=900, avg={10 * depth * jobs}.00, stdev=1.00\n"
        "  cpu          : usr=0.00%, sys=0.62%, ctx=180, majf=0, minf=12\n"
        "  IO depths    : 1=1.0%, 2=0.0%, 4=0.0%, 8=0.0%, 16=0.0%, 32=0.0%, >=64=0.0%\n"
        f"     issued rwts: total={counts},0,0 short=0,0,0,0 dropped=0,0,0,0\n"
        for group, name in enumerate(names)
    )


def per_io_log(latencies_ms, *, unit_ns=1, spacing_ms=None, offsets=None, priority=False):
    times = np.cumsum(latencies_ms if spacing_ms is None else [spacing_ms] * len(latencies_ms))
    return "".join(
        f"{times[at]:.0f}, {ms * 1e6 / unit_ns:.0f}, 1, 4096"
        + ("" if offsets is None else f", {offsets[at] * 4096}")
        + (", 0\n" if priority else "\n")
        for at, ms in enumerate(latencies_ms)
    )


@pytest.mark.parametrize("runtime_ms", [5000, 5400], ids=["without the drain", "with it"])
def test_a_ramp_adds_no_queue_to_the_speed(runtime_ms):
    job = json_job(mb=564, ramp_time="2", runtime="5", iodepth="64")
    job["write"] |= {"runtime": runtime_ms, "iops": 500 / runtime_ms * 1000}
    text = text_report("w", depth=64, ms=runtime_ms, blocks=564, issued=500)
    for files, warnings in (
        ({"w.json": json_report(job), "w_bw.1.log": bandwidth_log([100] * 5)}, []),
        # Nothing in the text says that time ended the job, and not its size.
        ({"w.txt": text}, ["short_after_ramp"]),
    ):
        [found] = figures(files)
        assert (speeds_mb([found]), round(found["write"]["iops"])) == ([100], 100)
        assert ([*codes(found["warnings"])], found["workload"]["ramp"]) == (warnings, True)


def test_the_time_allowed_for_a_ramps_queue_is_no_stall():
    job = json_job(mb=2400, seconds=20, ramp_time="2", runtime="20", iodepth="512")
    job["write"]["iops"] = 100
    log = bandwidth_log([500] + [100] * 19)
    [found] = read({"w.json": json_report(job), "w_bw.1.log": log}).recordings
    assert (found.totals["write"].seconds, len(found.trace.stalls)) == (24, 0)


def ramped(mb, counted, seconds, **options):
    job = json_job(mb=mb, ramp_time="2", iodepth="64", **options)
    job["write"] |= {"runtime": round(1000 * seconds), "iops": counted / seconds}
    return figures({"w.json": json_report(job)})[0]


def test_a_ramp_before_a_long_write_that_ends_by_its_size():
    found = ramped(2064, 2000, 20.64)
    assert (speeds_mb([found]), round(found["write"]["iops"])) == ([100], 100)
    assert not found["warnings"]


@pytest.mark.parametrize(
    ("mb", "counted", "seconds", "options"),
    [
        (564, 500, 5.2, {}),
        (564, 500, 5.2, {"runtime": "60"}),
        (520, 456, 5.2, {"runtime": "5", "size": str(720 * MB)}),
        (60, 0, 0.001, {}),
    ],
    ids=["by its size", "before its limit", "while past its limit", "all issued in the ramp"],
)
def test_a_short_write_that_runs_out_after_a_ramp_shows_no_speed(mb, counted, seconds, options):
    [doubt] = doubts_of(ramped(mb, counted, seconds, **options))
    assert doubt["code"] == "short_after_ramp"


def test_iops_that_were_rounded_down_are_no_ramp():
    text = re.sub(r".*issued.*", "", text_report("w", depth=32, ms=10_200, blocks=60))
    [found] = figures({"w.txt": text})
    assert found["write"]["seconds"] == 10.2
    assert not (found["warnings"] or found["workload"]["ramp"])


@pytest.mark.parametrize(
    "job_file", ["", "[global]\nrw=${RW}\n[sda]\nwrite_bw_log=${RW}-sda\n[sdb]\n"]
)
def test_logs_whose_names_end_in_their_jobs_go_with_the_right_report(job_file):
    files = {"all.fio": job_file} if job_file else {}
    for rw, direction in (("write", b", 1,"), ("read", b", 0,")):
        files[f"{rw}-big.out"] = text_report("sda", "sdb", rw=rw)
        for disk, speeds in (("sda", [100] * 10), ("sdb", [150] * 5 + [50] * 5)):
            files[f"{rw}-big-{disk}_bw.log"] = bandwidth_log(speeds).replace(b", 1,", direction)
    found = [(each["curve"]["direction"], bool(each["curve"]["cliff"])) for each in figures(files)]
    assert found == [("read", False), ("read", False), ("write", False), ("write", True)]


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        ("fio --name=w --rw=write --numjobs=2 --group_reporting --rate=50m", "rate_limited"),
        ("fio --name=w --rw=write --numjobs=2 --filename=/dev/sda:/dev/sdb", "several_targets"),
        ("[global]\nrw=write\ngroup_reporting\n[w]\n[x]\nthinktime=5", "rate_limited"),
        ("[global]\nrw=write\n[w]\nfilename=/dev/sda\n[x]\nfilename=/dev/sdb", "several_targets"),
    ],
)
def test_pasted_options_hold_for_a_group_of_jobs(typed, code):
    report = text_report("w", jobs=2)
    if "[x]" in typed:
        first, rest = report.split("\n", 1)
        report = f"{first}\nx{first[1:]}\n{rest}"
    assert code in codes(figures({"paste.txt": f"{typed}\n\n{report}"})[0]["warnings"])


@pytest.mark.parametrize(
    ("rw", "share", "direction", "test"),
    [
        ("randrw", {"rwmixread": "100"}, "read", "random-read"),
        ("randrw", {"rwmixread": "0"}, "write", "random-write"),
        ("rw", {"rwmixwrite": "100"}, "write", "sustained-write"),
        ("readwrite", {"rwmixwrite": "0"}, "read", "sequential-read"),
    ],
)
def test_a_one_sided_mix_is_a_plain_test(rw, share, direction, test):
    report = json_report(json_job(direction=direction, rw=rw, **share))
    assert figures({"w.json": report})[0]["test"] == test


def test_a_one_sided_mix_without_options():
    assert figures({"w.txt": text_report("w", rw="randrw")})[0]["test"] == "random-read"
    log = {"sda/randrw0/4k/randrw-iodepth-1-numjobs-1_bw.1.log": cliff_log()}
    assert figures(log)[0]["test"] == "random-write"


LATENCIES_MS = np.repeat(np.random.default_rng(0).uniform(5, 15, 40), 50)


@pytest.mark.parametrize("unit_ns", [1, 1000])
@pytest.mark.parametrize("offsets", [None, range(2000)])
def test_the_spacing_of_rows_tells_a_latency_logs_unit(unit_ns, offsets):
    [found] = figures({"w_lat.1.log": per_io_log(LATENCIES_MS, unit_ns=unit_ns, offsets=offsets)})
    assert found["write"]["latency_seconds"]["mean"] == pytest.approx(0.01, rel=0.1)


def test_a_job_that_waits_is_not_taken_for_a_slow_drive():
    [found] = figures({"w_lat.1.log": per_io_log(LATENCIES_MS / 1000, spacing_ms=10)})
    assert "latency_unit_assumed" in codes(found["warnings"])
    assert not (found["write"]["latency_seconds"] or {}).get("mean")


@pytest.mark.parametrize("logged", [10_000, 10_000_000])
def test_a_report_without_its_version_tells_the_unit_by_its_mean(logged):
    files = {"w.txt": text_report("w").encode(), "w_bw.1.log": bandwidth_log([100] * 10)}
    files["w_lat.1.log"] = b"".join(b"%d000, %d, 1, 0\n" % (at, logged) for at in range(1, 11))
    [found] = read(files).recordings
    assert np.nanmean(found.trace.latency.mean) == pytest.approx(0.01)


@pytest.mark.parametrize("priority", [False, True])
def test_offsets_tell_random_writes_from_sequential_ones(priority):
    random = np.random.default_rng(0)
    latencies_ms = [2] * 3000 + [20] * 1000
    out_of_order = np.argsort(np.arange(4000) + random.uniform(0, 32, 4000))
    for offsets, test in (
        (random.permutation(10**5), "random-write"),
        (out_of_order, "sustained-write"),
        (np.arange(4000) * 2, "sustained-write"),
    ):
        log = per_io_log(latencies_ms, offsets=offsets, priority=priority)
        [found] = figures({"job_lat.1.log": log})
        assert (found["test"], bool(found["curve"]["cliff"])) == (test, test == "sustained-write")


@pytest.mark.parametrize(
    ("targets", "several"),
    [
        (r"E\:\a.dat:e\:\folder\b.dat", False),
        (r"\\.\E\::E\:/b.dat:/cygdrive/e/c/d", False),
        (r"\\.\PhysicalDrive1:\\.\physicaldrive1", False),
        ("/dev/rdisk4s1:/dev/disk4s2:/dev/disk4s3s1", False),
        ("/dev/ada0p2:/dev/ada0s1a:/dev/ada0", False),
        ("/dev/rsd0c:/dev/sd0a", False),
        (r"E\:\a.dat:F\:\a.dat", True),
        (r"\\.\PhysicalDrive1:\\.\PhysicalDrive2", True),
        ("/dev/rdisk4s1:/dev/rdisk5s1", True),
        ("/dev/da0p1:/dev/ada0p1", True),
    ],
)
def test_drives_as_other_systems_name_them(targets, several):
    [found] = figures({"w.json": json_report(json_job(filename=targets))})
    assert ("several_targets" in codes(found["warnings"])) == several


@pytest.mark.parametrize(
    ("folders", "drives"),
    [
        (["2021-03-04", "2021-03-05_14-30-00", "20210306T1200", "4-Mar-2021", "1614816000"], 1),
        (["1", "02", "007", "run4", "Test_5", "2021/03/04"], 1),
        (["ssd-2021-03-04/4k", "ssd (2)/4k", "ssd_run3/4k", "ssd/4k/2022"], 1),
        (["disk1", "disk2", "860", "870"], 4),
        (["cheap/1", "cheap/2", "2021/good", "2022/good"], 2),
    ],
)
def test_dated_or_numbered_folders_are_repeats_on_one_drive(folders, drives):
    found = figures({f"all/{each}/w_bw.1.log": bandwidth_log([100] * 9) for each in folders})
    assert len({each["drive_label"] for each in found}) == drives


def test_a_percentile_of_zero_is_unknown():
    job = json_job()
    job["write"] |= {"lat_ns": {}, "clat_ns": {"percentile": {"50.000000": 9000, "99.000000": 0}}}
    text = text_report("w").replace(
        "  cpu", "    clat percentiles (usec):\n     | 50.00th=[ 9], 99.00th=[    0]\n  cpu"
    )
    terse = re.sub(r"(99\.0+%=)\d+", r"\g<1>0", without_json(fio_text("terse-v3")))
    whole = json_job()
    whole["write"] |= {"lat_ns": {}, "clat_ns": {"percentile": {"50.0": 9000, "99.0": 9900}}}
    for report in (json_report(job), json_report(whole, job), text.encode(), terse.encode()):
        for totals in read({"w.txt": report}).recordings[0].totals.values():
            assert 50 in totals.latency.percentiles
            assert 99 not in totals.latency.percentiles
