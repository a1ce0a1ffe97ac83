"""What a group of jobs really did, where that can differ from what its options say."""

import os
from collections import defaultdict
from dataclasses import replace
from math import inf, isclose

import numpy as np

from runs.fio.options import is_on, parse_seconds, whole_number, workload_from_options
from runs.fio.records import Job, Notice, Report, Totals, Workload
from runs.fio.warnings import WarningCode

MIN_TELLING_IOPS = 20
# Linux's EILSEQ, which fio reports for a block that fails its check.
BAD_BLOCK_ERROR = 84


def job_count(jobs: list[Job]) -> int:
    """An entry may be one clone, or with group_reporting stand for all of them."""
    return sum(
        max(sum(max(job.least_jobs, 1) for job in clones), _clones_asked(clones[0]))
        for name in {job.name for job in jobs}
        for clones in [[job for job in jobs if job.name == name]]
    )


def _clones_asked(job: Job) -> int:
    return whole_number(job.options, "numjobs") or 1


def span_bytes(jobs: list[Job], direction: str) -> int:
    """How many distinct bytes the jobs reached. Clones and loops may go over the same ones."""
    by_area: dict[tuple[str, str], float] = defaultdict(float)
    for name in {job.name for job in jobs}:
        clones = [job for job in jobs if job.name == name]
        options, count = clones[0].options, job_count(clones)
        passes = 1 if is_on(options, "time_based") else whole_number(options, "loops") or 1
        reached = sum(job.totals[direction].bytes for job in clones) / passes
        if "filename" in options and "offset_increment" not in options:
            # Sections that group_reporting merged are taken to overlap unless they set offsets.
            reached /= _clones_asked(clones[0]) if "offset" in options else count
        limit = workload_from_options(options, complete=True).span_bytes or reached
        area = (options.get("filename", name), options.get("offset", "0"))
        by_area[area] = max(by_area[area], min(reached, limit))
    return round(sum(by_area.values()))


def repeats(job: Job, direction: str) -> bool:
    """Whether the job may have started over at the end of its target."""
    # JSON before 3.39 drops a bare time_based, so a job that ran to its time limit may have had it.
    limit_seconds = parse_seconds(job.options.get("runtime", "")) or inf
    return (
        is_on(job.options, "time_based")
        or job.totals[direction].seconds >= limit_seconds
        or (whole_number(job.options, "loops") or 1) > 1
        or "io_size" in job.options
    )


def as_observed(asked: Workload, job: Job, totals: Totals, *, only_job: bool) -> Workload:
    depths = job.percent_at_depth
    usual_depth = max(depths, key=depths.__getitem__) if any(depths.values()) else None
    # A synchronous engine ignores iodepth.
    synchronous = depths.get(1, 0) >= 100 or (asked.engine or "").endswith(
        ("sync", "sync2", "mmap")
    )
    mean_block_bytes = round(totals.bytes / totals.io_count) if totals.io_count else None
    # A job alone in its report ran as asked. Old reports round IOPS, so a low one says little.
    as_asked = asked.block_bytes and (
        only_job
        or (totals.io_count or 0) < MIN_TELLING_IOPS * totals.seconds
        or isclose(asked.block_bytes, mean_block_bytes or 0, rel_tol=0.1)
    )
    return replace(
        asked,
        queue_depth=1 if synchronous else asked.queue_depth or usual_depth,
        block_bytes=asked.block_bytes if as_asked else nearest_block_bytes(mean_block_bytes),
    )


def nearest_block_bytes(mean_bytes: int | None) -> int | None:
    """Rounded IOPS put the mean a little off the power of two that it really is."""
    if not mean_bytes:
        return None
    power: int = 2 ** round(float(np.log2(mean_bytes)))
    return power if abs(mean_bytes - power) < 0.05 * power else mean_bytes


def bad_blocks(jobs: list[Job]) -> int | None:
    """How many blocks failed their check. None unless the jobs only read and check."""
    if not all("verify" in job.options and set(job.totals) == {"read"} for job in jobs):
        return None
    if any(job.error_number and job.error_count is None for job in jobs):
        return None  # fio stopped at the first one.
    return sum(job.error_count or 0 for job in jobs)


def warnings_of(report: Report, jobs: list[Job], asked: Workload, ran: Workload) -> list[Notice]:
    warnings = []
    error_number = next((job.error_number for job in jobs if job.error_number), 0)
    if error_number and not (error_number == BAD_BLOCK_ERROR and bad_blocks(jobs)):
        cause = os.strerror(error_number) if 0 < error_number < 256 else "unknown error"
        warnings.append(
            Notice(WarningCode.IO_ERROR, f"fio reported error {error_number} ({cause}).")
        )
    if report.interrupted or (not error_number and any(map(_stopped_early, jobs))):
        warnings.append(
            Notice(WarningCode.INTERRUPTED, "fio was stopped before the end of the job.")
        )
    if asked.queue_depth and asked.queue_depth != ran.queue_depth:
        message = f"Queue depth {asked.queue_depth} was asked for, but the engine ran at depth 1."
        warnings.append(Notice(WarningCode.DEPTH_IGNORED, message))
    if why := _unlike_jobs(jobs, asked, ran):
        warnings.append(Notice(WarningCode.UNLIKE_JOBS, why))
    return warnings


def _unlike_jobs(jobs: list[Job], asked: Workload, ran: Workload) -> str | None:
    """Why the group's sum is not one workload. With group_reporting only the totals can show it."""
    if len({(job.options.get("rw"), job.options.get("bs")) for job in jobs}) > 1:
        return "Jobs with different workloads ran at the same time; the busiest is described."
    if len({(job.options.get("wait_for"), job.options.get("startdelay")) for job in jobs}) > 1:
        return "The jobs did not start together, so their summed speed is too high."
    pattern, directions = asked.pattern or "", {name for job in jobs for name in job.totals}
    stray_writes = pattern.endswith("read") and "write" in directions
    stray_reads = (
        pattern.endswith("write") and "read" in directions and "verify" not in jobs[0].options
    )
    if stray_writes or stray_reads or asked.block_bytes not in (None, ran.block_bytes):
        return "The totals do not fit the options, so jobs with other options must have run too."
    return None


def _stopped_early(job: Job) -> bool:
    """The JSON has no marker for a signal, but a timed job that ends early was stopped."""
    planned_seconds = parse_seconds(job.options.get("runtime", "")) or 0
    may_end_early = {"steadystate", "exitall", "number_ios", "io_size"} & job.options.keys()
    seconds = max((totals.seconds for totals in job.totals.values()), default=planned_seconds)
    return (
        is_on(job.options, "time_based") and not may_end_early and seconds < 0.9 * planned_seconds
    )
