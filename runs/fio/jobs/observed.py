"""What a group of jobs really did, where that can differ from what its options say."""

import errno
import os
from collections import defaultdict
from dataclasses import replace
from math import inf, isclose

import numpy as np

from runs.fio.jobs.options import is_on, parse_seconds, whole_number, workload_from_options
from runs.fio.jobs.targets import several_targets
from runs.fio.records import MAX_JOBS, Job, Note, Report, Totals, Workload
from runs.fio.warnings import WarningCode, warning

MIN_TELLING_IOPS = 20
# Linux's EILSEQ, which fio reports for a block that fails its check.
BAD_BLOCK_ERROR = 84
# How far rounded IOPS can put the mean block from the one asked for, and from a power of two.
SAME_BLOCK = 0.1
NEAR_POWER_OF_TWO = 0.05
FULL_RUNTIME_SHARE = 0.9
INTERRUPTED = warning(WarningCode.INTERRUPTED, "fio was stopped before the end of the job.")


def job_count(jobs: list[Job]) -> int:
    """An entry may be one clone, or with group_reporting stand for all of them."""
    count = sum(
        max(sum(max(job.least_jobs, 1) for job in clones), _clones_asked(clones[0]))
        for clones in _by_name(jobs).values()
    )
    return min(count, MAX_JOBS)


def _by_name(jobs: list[Job]) -> dict[str, list[Job]]:
    by_name = defaultdict(list)
    for job in jobs:
        by_name[job.name].append(job)
    return by_name


def _clones_asked(job: Job) -> int:
    return whole_number(job.options, "numjobs") or 1


def span_bytes(jobs: list[Job], direction: str) -> int:
    """How many distinct bytes the jobs reached. Clones and loops may go over the same ones."""
    by_area: dict[tuple[str, str], float] = defaultdict(float)
    for name, clones in _by_name(jobs).items():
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
    # A synchronous engine ignores iodepth.
    synchronous = (job.usual_depth == 1 and job.percent_at_depth[1] >= 100) or (
        asked.engine or ""
    ).endswith(("sync", "sync2", "mmap"))
    mean_block_bytes = round(totals.bytes / totals.io_count) if totals.io_count else None
    # A job alone in its report ran as asked. Old reports round IOPS, so a low one says little.
    as_asked = asked.block_bytes and (
        only_job
        or (totals.io_count or 0) < MIN_TELLING_IOPS * totals.seconds
        or isclose(asked.block_bytes, mean_block_bytes or 0, rel_tol=SAME_BLOCK)
    )
    return replace(
        asked,
        queue_depth=1 if synchronous else asked.queue_depth or job.usual_depth,
        block_bytes=asked.block_bytes if as_asked else nearest_block_bytes(mean_block_bytes),
    )


def observed_pattern(asked: str | None, jobs: list[Job]) -> str | None:
    """A mix that only read or only wrote is no mix. Text may have lost the other's lines."""
    directions = {name for job in jobs for name in job.totals}
    is_whole = all(
        (job.options_complete or job.percent_at_depth) and not job.is_incomplete for job in jobs
    )
    if asked in ("rw", "randrw") and is_whole and directions in ({"read"}, {"write"}):
        return asked.replace("rw", directions.pop())
    return asked


def nearest_block_bytes(mean_bytes: int | None) -> int | None:
    """Rounded IOPS put the mean a little off the power of two that it really is."""
    if not mean_bytes:
        return None
    power: int = 2 ** round(float(np.log2(mean_bytes)))
    return power if abs(mean_bytes - power) < NEAR_POWER_OF_TWO * power else mean_bytes


def bad_blocks(jobs: list[Job]) -> int | None:
    """How many blocks failed their check. None unless the jobs only read and check."""
    if not all(_checks(job) and set(job.totals) == {"read"} for job in jobs):
        return None
    # Without continue_on_error, fio stops at the first bad block and counts none.
    failed = [job for job in jobs if job.error_number]
    if any(job.error_number != BAD_BLOCK_ERROR or not job.error_count for job in failed):
        return None
    return sum(job.error_count or 0 for job in failed)


def _checks(job: Job) -> bool:
    method = job.options.get("verify", "0")
    return method not in ("0", "none", "null") or job.error_number == BAD_BLOCK_ERROR


def warnings_of(report: Report, jobs: list[Job], asked: Workload, ran: Workload) -> list[Note]:
    warnings = []
    error_number = next((job.error_number for job in jobs if job.error_number), 0)
    if error_number and not (error_number == BAD_BLOCK_ERROR and bad_blocks(jobs)):
        warnings.append(warning(WarningCode.IO_ERROR, _describe_error(error_number)))
    if report.interrupted or (not error_number and any(map(_stopped_early, jobs))):
        warnings.append(INTERRUPTED)
    if asked.queue_depth and asked.queue_depth != ran.queue_depth:
        message = f"Queue depth {asked.queue_depth} was asked for, but the engine ran at depth 1."
        warnings.append(warning(WarningCode.DEPTH_IGNORED, message))
    if why := _unlike_options(jobs) or _unlike_totals(jobs, asked, ran):
        warnings.append(warning(WarningCode.UNLIKE_JOBS, why))
    if any(job.is_incomplete for job in jobs):
        message = (
            "Some jobs' sections were left out of the report. Where it has its closing sums, "
            "the speed is taken from those."
        )
        warnings.append(warning(WarningCode.REPORT_INCOMPLETE, message))
    if several := several_targets(report, jobs):
        warnings.append(several)
    return warnings


def _describe_error(number: int) -> str:
    if number == BAD_BLOCK_ERROR:
        return f"fio reported error {number}: data read back was not what had been written."
    cause = os.strerror(number) if number in errno.errorcode else "unknown error"
    return f"fio reported error {number} ({cause})."


def _unlike_options(jobs: list[Job]) -> str | None:
    """Why the group's sum is not one workload."""
    described = [options for job in jobs for options in job.all_options]
    if len({(options.get("rw"), options.get("bs")) for options in described}) > 1:
        return "Jobs with different workloads ran at the same time; the busiest is described."
    starts = {(options.get("wait_for"), options.get("startdelay", "0")) for options in described}
    if len(starts) > 1 or any(job.members_ran_in_turn for job in jobs):
        return "The jobs did not start together, so their summed speed is too high."
    return None


def _unlike_totals(jobs: list[Job], asked: Workload, ran: Workload) -> str | None:
    """group_reporting gives only one job's options, so the others show only in the totals."""
    pattern, directions = asked.pattern or "", {name for job in jobs for name in job.totals}
    stray_writes = pattern.endswith("read") and "write" in directions
    may_verify = "verify" in jobs[0].options or (
        not jobs[0].options_complete and len(jobs) == 1 and jobs[0].least_jobs == 1
    )
    stray_reads = pattern.endswith("write") and "read" in directions and not may_verify
    if stray_writes or stray_reads or asked.block_bytes not in (None, ran.block_bytes):
        return "The totals do not fit the options, so jobs with other options must have run too."
    return None


def _stopped_early(job: Job) -> bool:
    """The JSON has no marker for a signal, but a timed job that ends early was stopped."""
    planned_seconds = parse_seconds(job.options.get("runtime", "")) or 0
    may_end_early = {"steadystate", "exitall", "number_ios", "io_size"} & job.options.keys()
    if job.steady_state and not job.steady_state.attained:
        may_end_early -= {"steadystate"}
    ended_early = 0 < job.seconds < FULL_RUNTIME_SHARE * planned_seconds
    return is_on(job.options, "time_based") and ended_early and not may_end_early
