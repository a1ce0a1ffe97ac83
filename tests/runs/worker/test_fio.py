import json
from contextlib import nullcontext

import pytest

from runs.worker.benchmark.fio import judge
from runs.worker.errors import RunError
from runs.workloads.definitions import WORKLOADS
from runs.workloads.steps import MIB

[FILL] = WORKLOADS["sustained-write"].jobs
[READ] = WORKLOADS["sequential-read"].jobs
VERIFY_WRITE, VERIFY_READ = WORKLOADS["verify"].jobs


def write_output(folder, job, io_bytes=8 * MIB, runtime=60_000, error=0, log="250, 1, 1, 0, 0\n"):
    idle = {"io_bytes": 0, "runtime": 0}
    report = {"error": error, "read": idle, "write": {"io_bytes": io_bytes, "runtime": runtime}}
    (folder / f"{job.name}.json").write_text("fio: a note\n" + json.dumps({"jobs": [report]}))
    (folder / f"{job.name}.stderr").write_text("fio's own words")
    for kind in ("bw", "lat", "clat_hist") if log is not None else ():
        (folder / f"{job.name}_{kind}.1.log").write_text(log)


@pytest.mark.parametrize(
    "job, output, exit_code, fault",
    [
        (FILL, {}, 128, "exited with code 128"),
        (FILL, {}, -9, "killed by signal 9"),
        (FILL, {"error": 5}, 0, "I/O error"),
        (FILL, {"io_bytes": 7 * MIB}, 0, "ended early"),
        (READ, {"runtime": 30_000}, 0, "ended early"),
        (READ, {"io_bytes": 0}, 0, "ended early"),
        (FILL, {"log": None}, 0, "did not write its logs"),
        (FILL, {"log": "", "io_bytes": 64 * MIB}, 0, "did not write its logs"),
    ],
)
def test_any_one_sign_of_failure_fails_the_job(tmp_path, job, output, exit_code, fault):
    write_output(tmp_path, job, **output)
    with pytest.raises(RunError, match=f"{fault}.*fio's own words"):
        judge(job, 8 * MIB, tmp_path, exit_code)


def test_a_job_that_the_host_held_up_may_log_only_latencies(tmp_path):
    write_output(tmp_path, FILL, io_bytes=64 * MIB, runtime=1300)
    (tmp_path / f"{FILL.name}_bw.1.log").write_text("")
    assert judge(FILL, 64 * MIB, tmp_path, 0) is None


def test_a_long_job_must_log_its_speeds(tmp_path):
    write_output(tmp_path, FILL, io_bytes=64 * MIB, runtime=60_000)
    (tmp_path / f"{FILL.name}_bw.1.log").write_text("")
    with pytest.raises(RunError, match="did not write its logs"):
        judge(FILL, 64 * MIB, tmp_path, 0)


def test_a_write_that_fits_in_its_queue_may_log_no_speed(tmp_path):
    write_output(tmp_path, FILL, log="")
    assert judge(FILL, 8 * MIB, tmp_path, 0) is None


@pytest.mark.parametrize(
    "job, error, passes",
    [
        (VERIFY_READ, 84, True),
        (VERIFY_READ, 5, False),
        (VERIFY_WRITE, 84, False),
        (FILL, 84, False),
    ],
)
def test_only_wrong_data_in_a_verifying_read_is_no_failure(tmp_path, job, error, passes):
    write_output(tmp_path, job, error=error)
    with nullcontext() if passes else pytest.raises(RunError, match="I/O error"):
        judge(job, 8 * MIB, tmp_path, 0)
