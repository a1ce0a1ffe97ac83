"""A report's jobs summed into measurements: one for each reporting group on each drive."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from itertools import groupby
from math import inf
from posixpath import basename, dirname

from runs.fio.jobs.flushes import flushes_each_block
from runs.fio.jobs.names import LogName, stem, workload_from_name
from runs.fio.jobs.observed import (
    as_observed,
    job_count,
    observed_pattern,
    repeats,
    span_bytes,
    warnings_of,
)
from runs.fio.jobs.options import fill_unknown, workload_from_options
from runs.fio.jobs.ramp import ramp_warnings, with_ramp_allowed_for
from runs.fio.jobs.sums import sum_totals
from runs.fio.jobs.targets import by_drive, device_of, places_of
from runs.fio.records import Job, Note, Options, Report, Totals, Workload
from runs.fio.sources import printable

LOG_OPTIONS = ("write_bw_log", "write_lat_log", "write_iops_log", "write_hist_log")


@dataclass(frozen=True)
class Group:
    name: str
    workload: Workload
    totals: dict[str, Totals]
    options: Options
    log_prefixes: set[str]
    # fio numbers its logs across all the jobs that one host ran.
    job_numbers: dict[str, list[int]]
    warnings: list[Note]
    jobs: list[Job] = field(default_factory=list)
    device: str = ""
    # As fio gave it, and as long as its logs are. After a ramp, the totals may be for longer.
    runtime_seconds: float = inf

    @property
    def host(self) -> str:
        return self.jobs[0].host if self.jobs else ""

    @property
    def job_names(self) -> set[str]:
        """As the prefixes of logs, which fio names after their job unless told otherwise."""
        return {basename(job.name).lower() for job in self.jobs}

    def may_log_as(self, name: LogName) -> bool:
        numbers = self.job_numbers[self.host]
        return name.job_number is None or name.job_number in numbers


def log_prefixes(job_name: str, options: Options) -> set[str]:
    """Without those that a job file builds from variables, whose values are unknown."""
    paths = [options[name] or job_name for name in LOG_OPTIONS if name in options]
    prefixes = {basename(path.replace("\\", "/")).lower() for path in paths}
    return {prefix for prefix in prefixes if "$" not in prefix}


def groups_of(report: Report) -> list[Group]:
    jobs_by_group: dict[int, list[Job]] = defaultdict(list)
    for job in report.jobs:
        jobs_by_group[job.group_id].append(job)
    parts = [part for jobs in jobs_by_group.values() for part in by_drive(report, jobs)]
    numbers = _job_numbers(report)
    return [
        _group(report, jobs, [n for job in jobs for n in numbers[id(job)]], alone=len(parts) == 1)
        for jobs in parts
        if any(job.totals for job in jobs)
    ]


def total_jobs(report: Report) -> int:
    return sum(map(len, _job_numbers(report).values()))


def _job_numbers(report: Report) -> dict[int, range]:
    """The numbers in the names of each entry's logs. Of clones, the first entry gets them all."""
    numbered: Counter[tuple[str, int]] = Counter()
    numbers = {id(job): range(0) for job in report.jobs}
    for _, entries in groupby(report.jobs, key=_what_clones_share):
        clones = list(entries)
        server = clones[0].host, clones[0].port
        first = numbered[server] + 1
        numbered[server] += job_count(clones)
        numbers[id(clones[0])] = range(first, numbered[server] + 1)
    return numbers


def _what_clones_share(job: Job) -> object:
    return job.host, job.port, job.group_id, job.name, places_of([job])


def _group(report: Report, jobs: list[Job], numbers: list[int], *, alone: bool) -> Group:
    runtime_seconds = max(job.seconds for job in jobs)
    of_ramp, jobs = ramp_warnings(jobs), list(map(with_ramp_allowed_for, jobs))
    totals = {
        direction: sum_totals([job.totals[direction] for job in jobs if direction in job.totals])
        for direction in ("read", "write", "mixed")
        if any(direction in job.totals for job in jobs)
    }
    direction = "write" if "write" in totals else next(iter(totals))
    movers = [job for job in jobs if direction in job.totals]
    main_job = max(movers, key=lambda job: (not job.is_incomplete, job.totals[direction].bytes))
    asked = replace(_asked(main_job, movers, direction), jobs=len(numbers))
    if alone:
        asked = fill_unknown(asked, workload_from_name(dirname(report.file), stem(report.file)))
    asked = replace(asked, pattern=observed_pattern(asked.pattern, jobs))
    only_job = alone and asked.jobs == 1
    workload = as_observed(asked, main_job, totals[direction], only_job=only_job)
    return Group(
        name=stem(report.file) if alone else f"{stem(report.file)}: {printable(jobs[0].name)}",
        workload=workload,
        totals=totals,
        options=main_job.options,
        log_prefixes={
            prefix
            for job in jobs
            for options in job.all_options
            for prefix in log_prefixes(job.name, options)
        },
        job_numbers={jobs[0].host: numbers},
        warnings=warnings_of(report, jobs, asked, workload) + of_ramp,
        jobs=jobs,
        device=device_of(report, jobs),
        runtime_seconds=runtime_seconds,
    )


def _named_pattern(job: Job) -> str | None:
    """What a name such as "4k-randwrite" says, if the job's directions bear it out."""
    pattern = workload_from_name("", job.name).pattern or ""
    directions = {name for name in ("read", "write") if pattern.endswith((name, "rw"))}
    return pattern if directions == job.totals.keys() else None


def _asked(main_job: Job, movers: list[Job], direction: str) -> Workload:
    asked = workload_from_options(main_job.options, complete=main_job.options_complete)
    if main_job.trims:
        asked = replace(asked, pattern="other")
    if not main_job.options_complete:
        asked = fill_unknown(asked, Workload(pattern=_named_pattern(main_job)))
        return replace(
            asked, flushes=flushes_each_block(main_job), ramp=main_job.shows_ramp or None
        )
    reached_bytes = span_bytes(movers, direction)
    moved_bytes = sum(job.totals[direction].bytes for job in movers)
    within_size = moved_bytes <= (asked.span_bytes or 0)
    return replace(
        asked,
        span_bytes=reached_bytes,
        repeats=repeats(main_job, direction) and not within_size,
    )
