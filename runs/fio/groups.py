"""A report's jobs summed into reporting groups."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from math import isclose
from posixpath import basename, dirname

import numpy as np

from runs.fio.histogram import percentile_seconds
from runs.fio.names import stem, workload_from_name
from runs.fio.options import (
    fill_unknown,
    is_on,
    parse_seconds,
    whole_number,
    workload_from_options,
)
from runs.fio.records import Job, Latency, Notice, Options, Report, Totals, Workload
from runs.fio.sources import printable

LOG_OPTIONS = ("write_bw_log", "write_lat_log", "write_iops_log", "write_hist_log")
MIN_TELLING_IOPS = 20


@dataclass(frozen=True)
class Group:
    name: str
    workload: Workload
    totals: dict[str, Totals]
    options: Options
    log_prefixes: set[str]
    # fio numbers its logs across all the jobs that one host ran.
    job_numbers: dict[str, range]
    warnings: list[Notice]


def log_prefixes(job_name: str, options: Options) -> set[str]:
    paths = [options[name] or job_name for name in LOG_OPTIONS if name in options]
    return {basename(path.replace("\\", "/")).lower() for path in paths}


def with_job_file(report: Report, job_file: dict[str, Options]) -> Report:
    """Add what the report lacks: all options, or those without a value, which JSON drops."""
    jobs = []
    for job in report.jobs:
        written = job_file.get(job.name, {})
        # JSON merges all [global] sections, so it gives a job options that only later ones had.
        leaked = {
            name
            for name, value in job.options.items()
            if written.get(name) != value and any(o.get(name) == value for o in job_file.values())
        }
        reported = {name: value for name, value in job.options.items() if name not in leaked}
        if job.options_complete:
            written = {n: value for n, value in written.items() if not value or n in leaked}
        complete = job.options_complete or bool(written)
        jobs.append(replace(job, options=written | reported, options_complete=complete))
    return replace(report, jobs=jobs)


def groups_of(report: Report) -> list[Group]:
    jobs_by_group: dict[int, list[Job]] = defaultdict(list)
    for job in report.jobs:
        jobs_by_group[job.group_id].append(job)
    numbered: Counter[str] = Counter()
    groups = []
    for jobs in jobs_by_group.values():
        job_numbers = {}
        for host in dict.fromkeys(job.host for job in jobs):
            count = _job_count([job for job in jobs if job.host == host])
            job_numbers[host] = range(numbered[host] + 1, numbered[host] + count + 1)
            numbered[host] += count
        if any(job.totals for job in jobs):
            groups.append(_group(report, jobs, job_numbers, alone=len(jobs_by_group) == 1))
    return groups


def total_jobs(report: Report) -> int:
    return sum(
        _job_count([job for job in report.jobs if job.group_id == group_id])
        for group_id in {job.group_id for job in report.jobs}
    )


def _job_count(jobs: list[Job]) -> int:
    """An entry may be one clone, or with group_reporting stand for all of them."""
    return sum(
        max(sum(max(job.least_jobs, 1) for job in clones), _clones_asked(clones[0]))
        for name in {job.name for job in jobs}
        for clones in [[job for job in jobs if job.name == name]]
    )


def _clones_asked(job: Job) -> int:
    return whole_number(job.options, "numjobs") or 1


def _group(report: Report, jobs: list[Job], numbers: dict[str, range], *, alone: bool) -> Group:
    totals = {
        direction: _sum([job.totals[direction] for job in jobs if direction in job.totals])
        for direction in ("read", "write", "mixed")
        if any(direction in job.totals for job in jobs)
    }
    direction = "write" if "write" in totals else next(iter(totals))
    movers = [job for job in jobs if direction in job.totals]
    main_job = max(movers, key=lambda job: job.totals[direction].bytes)
    asked = workload_from_options(main_job.options, complete=main_job.options_complete)
    asked = replace(asked, jobs=sum(map(len, numbers.values())))
    if main_job.options_complete:
        asked = replace(asked, span_bytes=_span_bytes(movers, direction))
    if alone:
        asked = fill_unknown(asked, workload_from_name(dirname(report.file), stem(report.file)))
    workload = _as_observed(asked, main_job, totals[direction])
    return Group(
        name=stem(report.file) if alone else f"{stem(report.file)}: {printable(jobs[0].name)}",
        workload=workload,
        totals=totals,
        options=main_job.options,
        log_prefixes={prefix for job in jobs for prefix in log_prefixes(job.name, job.options)},
        job_numbers=numbers,
        warnings=_warnings(report, jobs, asked, workload),
    )


def _span_bytes(jobs: list[Job], direction: str) -> int:
    """How many distinct bytes the jobs reached. Clones and loops may go over the same ones."""
    by_area: dict[tuple[str, str], float] = defaultdict(float)
    for name in {job.name for job in jobs}:
        clones = [job for job in jobs if job.name == name]
        options, count = clones[0].options, _job_count(clones)
        passes = 1 if is_on(options, "time_based") else whole_number(options, "loops") or 1
        reached = sum(job.totals[direction].bytes for job in clones) / passes
        apart = "filename" not in options or "offset_increment" in options
        reached /= 1 if apart else _clones_asked(clones[0]) if "offset" in options else count
        limit = workload_from_options(options, complete=True).span_bytes or reached
        area = (options.get("filename", name), options.get("offset", "0"))
        by_area[area] = max(by_area[area], min(reached, limit))
    return round(sum(by_area.values()))


def _as_observed(asked: Workload, job: Job, totals: Totals) -> Workload:
    depths = job.percent_at_depth
    usual_depth = max(depths, key=depths.__getitem__) if any(depths.values()) else None
    # A synchronous engine ignores iodepth.
    synchronous = depths.get(1, 0) >= 100 or (asked.engine or "").endswith(
        ("sync", "sync2", "mmap")
    )
    mean_block_bytes = round(totals.bytes / totals.io_count) if totals.io_count else None
    # Old reports round IOPS to a whole number, so a low one says little.
    as_asked = asked.block_bytes and (
        (totals.io_count or 0) < MIN_TELLING_IOPS * totals.seconds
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


def _warnings(report: Report, jobs: list[Job], asked: Workload, ran: Workload) -> list[Notice]:
    warnings = []
    error_number = next((job.error_number for job in jobs if job.error_number), 0)
    if error_number:
        cause = os.strerror(error_number) if 0 < error_number < 256 else "unknown error"
        warnings.append(Notice("io_error", f"fio reported error {error_number} ({cause})."))
    if report.interrupted or (not error_number and any(map(_stopped_early, jobs))):
        warnings.append(Notice("interrupted", "fio was stopped before the end of the job."))
    if asked.queue_depth and asked.queue_depth != ran.queue_depth:
        message = f"Queue depth {asked.queue_depth} was asked for, but the engine ran at depth 1."
        warnings.append(Notice("depth_ignored", message))
    if why := _unlike_jobs(jobs, asked, ran):
        warnings.append(Notice("unlike_jobs", why))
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


def _sum(parts: list[Totals]) -> Totals:
    if len(parts) == 1:
        return parts[0]
    return Totals(
        bytes=sum(part.bytes for part in parts),
        seconds=max(part.seconds for part in parts),
        io_count=sum(part.io_count or 0 for part in parts),
        latency=_merge([part.latency for part in parts], [part.io_count or 1 for part in parts]),
    )


def _merge(parts: list[Latency], io_counts: list[float]) -> Latency:
    means = [part.mean for part in parts if part.mean is not None]
    merged = Latency(
        mean=float(np.average(means, weights=io_counts)) if len(means) == len(parts) else None,
        maximum=max(part.maximum or 0 for part in parts) or None,
    )
    if not all(part.percentiles for part in parts):
        return merged
    percents = sorted(parts[0].percentiles)
    merged = replace(merged, percentile_source=parts[0].percentile_source)
    histograms = [part.histogram for part in parts if part.histogram is not None]
    if len(histograms) == len(parts):
        counts = np.sum(histograms, axis=0)
        percentiles = {percent: percentile_seconds(counts, percent) for percent in percents}
        return replace(merged, percentiles=percentiles, histogram=counts)
    # Percentiles do not average. Mix the jobs' distributions and read them off the mixture.
    tables = [np.array(sorted(part.percentiles.items())) for part in parts]
    values = np.unique(np.concatenate([table[:, 1] for table in tables]))
    shares = [np.interp(values, table[:, 1], table[:, 0], left=0) for table in tables]
    mixture = np.average(shares, axis=0, weights=io_counts)
    percentiles = {percent: float(np.interp(percent, mixture, values)) for percent in percents}
    return replace(merged, percentiles=percentiles, percentiles_estimated=True)
