"""fio's normal text output as reports. Its figures are rounded, but for the counts of I/Os."""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise, starmap
from math import isclose

from runs.fio.jobs.options import with_job_file
from runs.fio.records import Job, Options, Report, Totals
from runs.fio.reports.json_report import SIGNAL_LINE
from runs.fio.reports.repeats import are_running_totals
from runs.fio.reports.text.job import with_figures
from runs.fio.reports.text.opening import Opening
from runs.fio.reports.text.printouts import Entry, Printout, printouts_of
from runs.fio.reports.text.summary import left_out

CLOCK_ROUNDING_SECONDS = 2
SAME_SIZE = 0.005


def parse_text_reports(file: str, text: str) -> list[Report]:
    """A report for each start of fio in the text. Empty if it is not fio's text output."""
    finals: list[Printout] = []
    for printout in printouts_of(text):
        if finals and not printout.opening.starts_fio:
            if _continues(finals[-1], printout):
                earlier = finals.pop()
                printout.opening = printout.opening.after(earlier.opening)
                printout.server = earlier.server
            elif finals[-1].opening.has_servers:
                printout.opening = printout.opening.after(finals[-1].opening)
        if printout.entries or any(printout.sums.values()):
            finals.append(printout)
    reports = _reports(file, _without_quotations(finals))
    if len(reports) == 1 and SIGNAL_LINE in text:
        return [replace(reports[0], interrupted=True)]
    return reports


def _without_quotations(printouts: list[Printout]) -> list[Printout]:
    """People often repeat a report's line of totals in the text around it."""
    if all(each.has_headings for each in printouts):
        return printouts
    sizes_bytes: dict[tuple[str, float], list[int]] = defaultdict(list)
    for direction, totals in (
        t for each in printouts if each.has_headings for t in each.all_totals
    ):
        sizes_bytes[direction, totals.seconds].append(totals.bytes)

    def is_quoted(direction: str, totals: Totals) -> bool:
        known = sizes_bytes[direction, totals.seconds]
        return any(isclose(totals.bytes, size, rel_tol=SAME_SIZE) for size in known)

    return [p for p in printouts if p.has_headings or not all(starmap(is_quoted, p.all_totals))]


def _continues(earlier: Printout, later: Printout) -> bool:
    """True for the running totals of --status-interval, false for runs pasted together."""
    pids = [[entry.section.pid for entry in each.entries] for each in (earlier, later)]
    if not pids[0] or not all(pids[0]) or pids[0] != pids[1][: len(pids[0])]:
        return False
    before, after = ([entry.bare_job for entry in each.entries] for each in (earlier, later))
    # In a container every run has the same pids. But a new run needs all its time since the last.
    ran_seconds = _seconds(before)
    spare_seconds = max(ran_seconds / 2, CLOCK_ROUNDING_SECONDS)
    waited_seconds = earlier.seconds_until(later.clock_seconds) or 0
    in_time = waited_seconds <= _seconds(after) - ran_seconds + spare_seconds
    return in_time and are_running_totals(before, after)


def _seconds(jobs: list[Job]) -> float:
    by_group = {job.group_id: job.seconds for job in sorted(jobs, key=lambda job: job.seconds)}
    return sum(by_group.values())


def _reports(file: str, printouts: list[Printout]) -> list[Report]:
    """What several servers printed for one start of fio is one report, as in JSON."""
    reports: list[Report] = []
    for previous, printout in pairwise([Printout(Opening()), *printouts]):
        report, opening = _report(file, printout), printout.opening
        if not opening.has_servers:
            reports.append(report)
            continue
        joins = opening.announcements is previous.opening.announcements
        earlier = reports.pop().jobs if joins else []
        # Servers go by their host's name, which several may share.
        port = len({job.port for job in earlier if job.host == printout.server})
        jobs = [replace(job, host=printout.server, port=port) for job in report.jobs]
        reports.append(replace(report, jobs=earlier + jobs, disks=() if joins else report.disks))
    return reports


def _report(file: str, printout: Printout) -> Report:
    jobs = [_job(printout, entry) for entry in printout.entries]
    jobs = _with_left_out(printout, jobs)
    report = Report(
        file=file,
        version=printout.opening.version,
        jobs=jobs,
        is_json=False,
        interrupted=printout.opening.interrupted,
        disks=printout.disks or (),
        clock_seconds=printout.clock_seconds,
    )
    written = printout.opening.written
    if all(job.name in written and _agrees(job.options, written[job.name]) for job in jobs):
        return with_job_file(report, written)
    return report


def _agrees(announced: Options, written: Options) -> bool:
    """A pasted command may be that of another run."""
    pattern = written.get("rw", "read").partition(":")[0].replace("readwrite", "rw")
    return announced.get("rw", pattern) == pattern or "$" in pattern


def _job(printout: Printout, entry: Entry) -> Job:
    section = entry.section
    job = _announced(printout, section.name, entry.group_id, stands_for_all=section.jobs > 1)
    job = replace(job, error_number=section.error_number, least_jobs=section.jobs)
    return with_figures(job, entry.body)


def _announced(printout: Printout, name: str, group_id: int, *, stands_for_all: bool) -> Job:
    announced = printout.opening.announced(group_id, printout.server)
    first_name = next(iter(announced), f"group {group_id}")
    name = name or first_name
    options = announced.get(name) or announced.get(first_name, {})
    members = list(announced.values()) if stands_for_all else []
    return Job(name, group_id, {}, options, options_complete=False, members=members)


def _with_left_out(printout: Printout, shown: list[Job]) -> list[Job]:
    """The closing sums, or without them the opening count, tell if jobs were left out."""
    jobs = list(shown)
    for group_id, sums in printout.sums.items():
        group = [job for job in shown if job.group_id == group_id]
        blank = _announced(printout, group[0].name if group else "", group_id, stands_for_all=True)
        if rest := left_out(group, sums, blank):
            jobs.append(rest)
    opening = printout.opening
    one_group = len({each.group_id for each in opening.announcements}) == 1
    too_few = sum(job.least_jobs for job in jobs) < (opening.started_jobs or 0)
    if too_few and one_group and not opening.has_servers and not any(printout.sums.values()):
        jobs = [replace(job, is_incomplete=True) for job in jobs]
    return sorted(jobs, key=lambda job: job.group_id)
