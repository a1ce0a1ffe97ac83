"""A job file's options, added to the report that it made."""

from dataclasses import replace
from itertools import takewhile

from runs.fio.options import is_on
from runs.fio.records import Job, Options, Report

STARTS_GROUP = ("stonewall", "wait_for_previous", "new_group")


def with_job_file(report: Report, job_file: dict[str, Options]) -> Report:
    """Add what the report lacks: all options, or those without a value, which JSON drops."""
    reported_names = {job.name for job in report.jobs}
    jobs = [
        replace(_with_options(job, job_file), members=_members(job, job_file, reported_names))
        for job in report.jobs
    ]
    return replace(report, jobs=jobs)


def _with_options(job: Job, job_file: dict[str, Options]) -> Job:
    written = job_file.get(job.name, {})
    # JSON merges all [global] sections, so it gives a job options that only later ones had.
    leaked = {
        name
        for name, value in job.options.items()
        if written.get(name) != value and any(o.get(name) == value for o in job_file.values())
    }
    reported = {name: value for name, value in job.options.items() if name not in leaked}
    if job.options_complete:
        written = {name: value for name, value in written.items() if not value or name in leaked}
    complete = job.options_complete or bool(written)
    return replace(job, options=written | reported, options_complete=complete)


def _members(job: Job, job_file: dict[str, Options], reported_names: set[str]) -> list[Options]:
    """With group_reporting, an entry also stands for the sections that follow its own."""
    if not is_on(job_file.get(job.name, {}), "group_reporting"):
        return job.members
    names = list(job_file)
    following = takewhile(
        lambda name: name not in reported_names and not _starts_group(job_file[name]),
        names[names.index(job.name) + 1 :],
    )
    members = [job_file[name] for name in (job.name, *following)]
    # --section may have left some out.
    return members if 1 < len(members) <= job.least_jobs else job.members


def _starts_group(options: Options) -> bool:
    return any(is_on(options, name) for name in STARTS_GROUP)
