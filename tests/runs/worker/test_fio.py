import json

import pytest

from runs.worker.errors import RunError
from runs.worker.fio import judge
from runs.worker.jobfile import job_text
from runs.workloads.definitions import WORKLOADS
from runs.workloads.steps import MIB

[FILL] = WORKLOADS["sustained-write"].jobs
[READ] = WORKLOADS["sequential-read"].jobs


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
        (FILL, {"log": ""}, 0, "did not write its logs"),
    ],
)
def test_any_one_sign_of_failure_fails_the_job(tmp_path, job, output, exit_code, fault):
    write_output(tmp_path, job, **output)
    with pytest.raises(RunError, match=f"{fault}.*fio's own words"):
        judge(job, 8 * MIB, tmp_path, exit_code)


@pytest.mark.parametrize("size_bytes", [120 * 10**9, 8 * 10**12])
def test_histograms_stay_few_however_large_the_drive(size_bytes):
    lines = job_text(FILL, "target", size_bytes).splitlines()[1:]
    options = dict(line.split("=") for line in lines)
    assert size_bytes / 100e6 / (int(options["log_hist_msec"]) / 1000) <= 4000
    assert options["log_avg_msec"] == "250"
    assert "runtime" not in options
