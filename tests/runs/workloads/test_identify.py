import pytest

from runs.workloads.definitions import WORKLOADS
from runs.workloads.steps import KIB, Job, Workload
from tests.logs import analyse, bandwidth_log, cliff_log, json_job, json_report


def measured(name="w", **options):
    direction = "read" if options.get("rw", "").endswith("read") else "write"
    job = json_job(name, direction=direction, **options)
    if options.get("rw", "").endswith("rw"):
        job["read"] = job["write"]
    (found,) = analyse({"r.json": json_report(job)})
    return found


def as_defined(job):
    flushes = {"fdatasync": "1"} if job.flushes else {}
    block, depth = str(job.block_bytes), str(job.queue_depth)
    return measured(job.name, rw=job.pattern, bs=block, iodepth=depth, **flushes)


@pytest.mark.parametrize("workload", WORKLOADS.values(), ids=WORKLOADS)
def test_every_job_of_a_workload_is_known_as_that_workload(workload):
    assert {as_defined(job)["test"] for job in workload.jobs} == {workload.name}


def test_a_new_workload_needs_only_its_definition(monkeypatch):
    large = Job("large", "randread", 256 * KIB, 8, limit_seconds=60)
    assert as_defined(large)["test"] == "random-read"
    monkeypatch.setitem(WORKLOADS, "large-read", Workload("large-read", "Large read", (large,)))
    assert as_defined(large)["test"] == "large-read"
    assert measured(rw="randread", bs="4k", iodepth="8")["test"] == "random-read"


@pytest.mark.parametrize(
    ("options", "test"),
    [
        ({"direct": "0"}, "other"),
        ({"ioengine": "null"}, "other"),
        ({"rw": "trimwrite"}, "other"),
        ({"fsync": "1"}, "other"),
        ({"sync": "1"}, "other"),
        ({"sync": "0", "fsync": "10000", "end_fsync": "1"}, "sustained-write"),
        ({"rw": "randwrite", "bs": "4k", "direct": "0"}, "other"),
        ({"rw": "randwrite", "bs": "4k", "fsync": "32"}, "other"),
        ({"rw": "randwrite", "bs": "4k", "fsync": "1", "iodepth": "32"}, "other"),
        ({"rw": "randwrite", "bs": "4k", "fsync": "1", "numjobs": "4"}, "other"),
        ({"rw": "randwrite", "bs": "4k", "fsync": "1"}, "sync-write"),
        ({"bs": "2300", "fdatasync": "1", "direct": "0"}, "sync-write"),
        ({"rw": "randread", "bs": "16k", "fsync": "1"}, "random-read"),
        ({"name": "verify-my-disk"}, "sustained-write"),
        ({"name": "verify-write", "direct": "0"}, "other"),
    ],
    ids=str,
)
def test_the_test_is_what_fio_really_did(options, test):
    assert measured(**options)["test"] == test


def test_a_log_is_taken_at_its_names_word():
    found = analyse({f"{name}_bw.1.log": bandwidth_log([9] * 9) for name in ("a", "randwrite")})
    assert [each["test"] for each in found] == ["sustained-write", "random-write"]


def test_a_staged_write_keeps_its_jobs_name_and_has_a_cliff():
    job = json_job("cache-by-fill-50", mb=20_000, seconds=220)
    (found,) = analyse({"out.json": json_report(job), "out_bw.1.log": cliff_log()})
    assert (found["name"], found["test"]) == ("cache-by-fill-50", "cache-by-fill")
    assert found["curve"]["cliff"]
