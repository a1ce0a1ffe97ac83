"""A report's jobs summed into reporting groups."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from posixpath import basename, dirname

from runs.fio.names import stem, workload_from_name
from runs.fio.observed import as_observed, bad_blocks, job_count, repeats, span_bytes, warnings_of
from runs.fio.options import (
    fill_unknown,
    opens_synchronously,
    workload_from_options,
)
from runs.fio.records import Job, Notice, Options, Report, Totals, Workload
from runs.fio.sources import printable
from runs.fio.sums import sum_totals

LOG_OPTIONS = ("write_bw_log", "write_lat_log", "write_iops_log", "write_hist_log")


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
    job_name: str = ""
    sync: Totals | None = None
    bad_blocks: int | None = None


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
            count = job_count([job for job in jobs if job.host == host])
            job_numbers[host] = range(numbered[host] + 1, numbered[host] + count + 1)
            numbered[host] += count
        if any(job.totals for job in jobs):
            groups.append(_group(report, jobs, job_numbers, alone=len(jobs_by_group) == 1))
    return groups


def total_jobs(report: Report) -> int:
    return sum(
        job_count([job for job in report.jobs if job.group_id == group_id])
        for group_id in {job.group_id for job in report.jobs}
    )


def _group(report: Report, jobs: list[Job], numbers: dict[str, range], *, alone: bool) -> Group:
    totals = {
        direction: sum_totals([job.totals[direction] for job in jobs if direction in job.totals])
        for direction in ("read", "write", "mixed")
        if any(direction in job.totals for job in jobs)
    }
    direction = "write" if "write" in totals else next(iter(totals))
    movers = [job for job in jobs if direction in job.totals]
    main_job = max(movers, key=lambda job: job.totals[direction].bytes)
    asked = workload_from_options(main_job.options, complete=main_job.options_complete)
    asked = replace(asked, jobs=sum(map(len, numbers.values())))
    if main_job.options_complete:
        reached_bytes = span_bytes(movers, direction)
        again = repeats(main_job, direction) or reached_bytes < totals[direction].bytes
        asked = replace(asked, span_bytes=reached_bytes, repeats=again)
    if alone:
        asked = fill_unknown(asked, workload_from_name(dirname(report.file), stem(report.file)))
    only_job = alone and asked.jobs == 1
    workload = as_observed(asked, main_job, totals[direction], only_job=only_job)
    return Group(
        name=stem(report.file) if alone else f"{stem(report.file)}: {printable(jobs[0].name)}",
        workload=workload,
        totals=totals,
        options=main_job.options,
        log_prefixes={prefix for job in jobs for prefix in log_prefixes(job.name, job.options)},
        job_numbers=numbers,
        warnings=warnings_of(report, jobs, asked, workload),
        job_name=printable(jobs[0].name),
        sync=_sync(jobs, totals),
        bad_blocks=bad_blocks(jobs),
    )


def _sync(jobs: list[Job], totals: dict[str, Totals]) -> Totals | None:
    if flushes := [job.sync for job in jobs if job.sync]:
        return sum_totals(flushes)
    return totals.get("write") if any(opens_synchronously(job.options) for job in jobs) else None
