"""Job setups that fio's reports describe only in part, run on its null engine."""

import subprocess

import pytest

from runs.analysis.figures import is_sequential_write
from tests.logs import analyse, codes, fio_files
from tests.programs import require

MIB = 2**20
SHARED = "[global]\nioengine=null\nrw=write\nbs=128k\nsize=4m\nrate=16m\nlog_avg_msec=50\n"


@pytest.fixture
def fio(tmp_path):
    def run(jobs, output_format="json"):
        (tmp_path / "job.fio").write_text(SHARED + jobs.replace(" ", "\n"))
        command = [require("fio", "fio"), "--output=out", f"--output-format={output_format}"]
        subprocess.run([*command, "job.fio"], cwd=tmp_path, check=True)
        return analyse(tmp_path)

    return run


@pytest.mark.slow
@pytest.mark.parametrize(
    ("jobs", "span_mib"),
    [
        ("[a] filename=x numjobs=4", 4),
        ("[a] filename=x numjobs=4 group_reporting=1 offset_increment=4m", 16),
        ("[a] filename=x [b] filename=x", 4),
        ("[a] filename=x [b] filename=x offset=4m", 8),
        ("[a] loops=2", 4),
    ],
)
def test_only_distinct_bytes_count_as_covered(fio, jobs, span_mib):
    assert fio(jobs)[0]["workload"]["span_bytes"] == span_mib * MIB


@pytest.mark.slow
@pytest.mark.parametrize(
    "jobs",
    [
        "group_reporting=1 [a] rw=randwrite bs=4k [b]",
        "group_reporting=1 [a] [b] rw=read",
        "[a] [b] wait_for=a",
    ],
)
def test_a_group_that_is_not_one_workload_is_flagged(fio, jobs):
    assert "unlike_jobs" in codes(fio(jobs)[0]["warnings"])


def test_a_later_global_section_does_not_describe_an_earlier_job(fio):
    first, second = fio("[global] rw=randwrite [a] [global] rw=write zero_buffers=1 [b] stonewall")
    assert (first["workload"]["pattern"], first["workload"]["writes_zeros"]) == ("randwrite", False)
    assert (second["workload"]["pattern"], second["workload"]["writes_zeros"]) == ("write", True)


def test_text_tells_apart_groups_whose_jobs_share_a_name(fio):
    found = fio("[a] rw=randwrite [a] stonewall", "normal")
    assert [each["workload"]["pattern"] for each in found] == ["randwrite", "write"]


def test_a_servers_text_report_keeps_its_workload():
    text = b"<bench> " + fio_files("normal-text")["result.txt"]
    assert analyse({"out.txt": text})[0]["workload"]["pattern"] == "randrw"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("jobs", "output_format"),
    [
        ("[a] write_bw_log=one write_lat_log=two", "normal"),
        ("group_reporting=1 [a] write_bw_log=one [b] write_bw_log=two", "json"),
        ("write_bw_log=one [t] rw=trim size=6m [a] stonewall", "json"),
        ("[a] write_bw_log=one unified_rw_reporting=1", "json"),
    ],
)
def test_one_write_stays_one_measurement_with_a_curve(fio, jobs, output_format):
    # Paced by pauses. Under `rate` alone, fio makes up for a busy host's delay in one burst, which
    # can fall into the last window and so be missing from the log.
    (found,) = fio(f"thinktime=30ms log_avg_msec=200 {jobs}", output_format)
    assert is_sequential_write(found)
    assert found["curve"]["direction"] == "write"
