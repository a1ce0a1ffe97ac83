"""One fio process: its start, its progress, its stop and whether it succeeded."""

import errno
import json
import os
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import psutil

from runs.worker.benchmark.jobfile import UNTUNED, job_text, log_window_msec
from runs.worker.benchmark.tuning import Tuning, find_fio
from runs.worker.devices import scratch
from runs.worker.devices.platforms import native
from runs.worker.devices.scratch import Target
from runs.worker.devices.system import read_attribute
from runs.worker.errors import RunError
from runs.workloads.steps import Job

# Time for fio to finish the I/O in flight on a stalling drive and write its logs.
STOP_TIMEOUT_SECONDS = 60
# fio prints a line for each bad block: 300 MB for a fake 2 TB drive.
MAX_MESSAGE_BYTES = 16_384
LONGEST_HOLD_UP_MSEC = 5000
LOG_KINDS = ("bw", "lat", "clat_hist")


def require_fio() -> str:
    if path := find_fio():
        return path
    raise RunError("fio is not installed on the test host. Install the package fio and retry.")


@contextmanager
def running(
    job: Job, target: Target, folder: Path, tuning: Tuning = UNTUNED
) -> Iterator[subprocess.Popen[bytes]]:
    """fio at work on an open target. It inherits the descriptor, and with it the lock.

    Without a descriptor it is started in the test files' folder. Their path then appears in no
    report, and its colons and letters never meet fio, which reads neither well.
    """
    job_file = folder / f"{job.name}.fio"
    job_file.write_text(job_text(job, target, tuning), newline="\n")
    command = [require_fio(), "--output-format=json+", "--eta=never"]
    if not job.write_share:
        command.append("--readonly")
    works_in = target.folder if target.fd is None and target.folder else folder
    with ExitStack() as stack:
        # Not --output, with which fio copies every message into the report's file.
        with (folder / f"{job.name}.json").open("wb") as report, job_file.open("rb") as text:
            start = native.started(
                [*command, job_file.name if works_in == folder else "-"],
                cwd=works_in,
                stdin=text,
                stdout=report,
                stderr=subprocess.PIPE,
                pass_fds=() if target.fd is None else (target.fd,),
            )
            process = stack.enter_context(start)
        listener = threading.Thread(
            target=_keep_first_messages, args=(process.stderr, folder / f"{job.name}.stderr")
        )
        listener.start()
        try:
            yield process
        finally:
            _stop(process)
            listener.join()
            if works_in != folder:
                _fetch_logs(job, works_in, folder)


def _fetch_logs(job: Job, source: Path, folder: Path) -> None:
    for log in _logs(job, source):
        # A log that cannot be had is missed when the job is judged.
        with suppress(OSError):
            shutil.copyfile(log, folder / log.name)


def _keep_first_messages(messages: IO[bytes], path: Path) -> None:
    with messages:
        first = messages.read(MAX_MESSAGE_BYTES)
        while messages.read(MAX_MESSAGE_BYTES):
            pass
    # A full disk must not hide the fault that fio met.
    with suppress(OSError):
        path.write_bytes(first)


def _stop(process: subprocess.Popen[bytes]) -> None:
    native.interrupt(process)
    try:
        process.wait(STOP_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def bytes_moved(process: subprocess.Popen[bytes], job: Job, target: Target) -> int | None:
    """As the system counts them. fio's own status reports would disturb the run."""
    try:
        if target.fd is None:
            # macOS keeps no count for psutil, but such files always grow as they are filled.
            files = scratch.pieces(target) if job.fills else ()
            return sum(file.stat().st_size for file, _ in files)
        counters = psutil.Process(process.pid).io_counters()
    except (OSError, psutil.Error):
        return None
    return counters.read_bytes + counters.write_bytes


def published_files(job: Job, folder: Path) -> list[Path]:
    """Nothing if fio ended before it could report."""
    if _job_report(job, folder) is None:
        return []
    files = [folder / f"{job.name}.fio", folder / f"{job.name}.json", *_logs(job, folder)]
    return [file for file in files if file.exists() and file.stat().st_size]


def judge(
    job: Job, size_bytes: int, folder: Path, exit_code: int, tuning: Tuning = UNTUNED
) -> None:
    """fio exits 0 after some failures and reports error 0 after others, so weigh everything."""
    report = _job_report(job, folder)
    if report and report["error"] and not _found_bad_blocks(job, report):
        fault = f"stopped on an I/O error: {os.strerror(report['error'])}"
    elif exit_code < 0:
        fault = f"was killed by signal {-exit_code}"
    elif exit_code:
        fault = f"exited with code {exit_code}"
    elif report is None:
        fault = "wrote no report"
    else:
        window_msec = log_window_msec(job, size_bytes, tuning)
        fault = _shortfall(job, size_bytes, report) or _missing_logs(
            job, folder, report, window_msec
        )
    if fault:
        # fio does not know the target's path, so its messages are fit to publish.
        messages = read_attribute(folder / f"{job.name}.stderr")
        raise RunError(f"fio {fault} ({job.name}). {messages[:1000]}".strip())


def judge_ended_early(job: Job, folder: Path) -> int:
    """For a write that was stopped on purpose. Returns the bytes that it surely wrote."""
    report = _job_report(job, folder)
    if not report or report["error"]:
        cause = os.strerror(report["error"]) if report else "it wrote no report"
        raise RunError(f"fio failed as it was stopped ({job.name}): {cause}.")
    # Writes finish out of order, so the last queueful may have gaps.
    return max(int(report["write"]["io_bytes"]) - job.queue_depth * job.block_bytes, 0)


def write_iops(job: Job, folder: Path) -> float:
    report = _job_report(job, folder)
    return float(report["write"]["iops"]) if report else 0


def _found_bad_blocks(job: Job, report: dict[str, Any]) -> bool:
    """That is what the job is there to count, and no failure of it."""
    return job.verifies and not job.write_share and report["error"] == errno.EILSEQ


def _shortfall(job: Job, size_bytes: int, report: dict[str, Any]) -> str:
    moved_bytes = report["read"]["io_bytes"] + report["write"]["io_bytes"]
    covered = not job.repeats and moved_bytes >= job.span_bytes(size_bytes)
    timed_out = job.limit_seconds and _runtime_msec(report) >= 950 * job.limit_seconds
    if moved_bytes and (covered or timed_out):
        return ""
    return f"ended early, after {moved_bytes:,} bytes and {_runtime_msec(report) / 1000:g} s"


def _missing_logs(job: Job, folder: Path, report: dict[str, Any], window_msec: int) -> str:
    # A job that ends within its first windows leaves empty logs, through no fault.
    needs_rows = _runtime_msec(report) >= max(4 * window_msec, 1000)
    # So does one that fits in its queue: fio logs no speeds while it waits for the last blocks.
    moved_bytes = report["read"]["io_bytes"] + report["write"]["io_bytes"]
    needs_rows = needs_rows and moved_bytes > job.queue_depth * job.block_bytes
    bandwidth_log, latency_log, _ = logs = _logs(job, folder)
    if not all(log.exists() for log in logs):
        return "did not write its logs"
    # Another thread logs the speeds, and a busy host may hold it up until a short job has ended.
    was_held_up = latency_log.stat().st_size and _runtime_msec(report) < LONGEST_HOLD_UP_MSEC
    if bandwidth_log.stat().st_size or was_held_up or not needs_rows:
        return ""
    return "did not write its logs"


def _runtime_msec(report: dict[str, Any]) -> int:
    return int(max(report["read"]["runtime"], report["write"]["runtime"]))


def _logs(job: Job, folder: Path) -> list[Path]:
    return [folder / f"{job.name}_{kind}.1.log" for kind in LOG_KINDS]


def _job_report(job: Job, folder: Path) -> dict[str, Any] | None:
    try:
        output = (folder / f"{job.name}.json").read_text(errors="replace")
        # Lines such as "fio: terminating on signal 15" come before the document.
        start = f"\n{output}".index("\n{")
        report: dict[str, Any] = json.JSONDecoder().raw_decode(output, start)[0]["jobs"][0]
    except (OSError, ValueError, LookupError):
        return None
    return report
