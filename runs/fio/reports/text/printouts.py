"""Which sections of a text fio printed in one go. Pasted runs often lack the lines between them."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise

from runs.fio.records import MAX_JOBS, BadFileError, Job, Totals
from runs.fio.reports.text.job import with_figures
from runs.fio.reports.text.opening import SERVER_LABEL, Opening, parse_opening
from runs.fio.reports.text.sections import Kind, Section, sections_of
from runs.fio.reports.text.summary import Sums, exceed, parse_disks, parse_sums

SAME_MOMENT_SECONDS = 2
DAY_SECONDS = 86_400
SUM_OF_SERVERS = "All clients"
# Each of fio's lines about a job holds a "=". A word or a code fence after them is someone's own.
REMARK = re.compile(r"[A-Za-z]|```")


@dataclass(frozen=True)
class Entry:
    section: Section
    body: str
    follows_remark: bool

    @property
    def group_id(self) -> int:
        return self.section.group_id or 0

    @cached_property
    def bare_job(self) -> Job:
        """Its figures, without what the opening lines say of it."""
        return with_figures(Job(self.section.name, self.group_id, {}, {}, False), self.body)


@dataclass
class Printout:
    opening: Opening
    server: str = ""
    entries: list[Entry] = field(default_factory=list)
    sums: dict[int, Sums] = field(default_factory=dict)
    disks: tuple[str, ...] | None = None
    pids: set[str] = field(default_factory=set)

    @property
    def clock_seconds(self) -> int | None:
        return self.entries[0].section.clock_seconds if self.entries else None

    @property
    def has_headings(self) -> bool:
        return any(entry.section.group_id is not None for entry in self.entries)

    @property
    def all_totals(self) -> list[tuple[str, Totals]]:
        parts = (*(entry.bare_job.totals for entry in self.entries), *self.sums.values())
        return [item for part in parts for item in part.items()]

    def seconds_until(self, clock_seconds: int | None) -> int | None:
        if self.clock_seconds is None or clock_seconds is None:
            return None
        return (clock_seconds - self.clock_seconds) % DAY_SECONDS

    def takes_job(self, new: Section) -> bool:
        if not self.entries or self.disks is not None or new.group_id in self.sums:
            return False
        if len(self.entries) == MAX_JOBS:
            raise BadFileError(
                f"has more than {MAX_JOBS:,} jobs in one run, which fio never starts"
            )
        last = self.entries[-1].section
        if new.group_id is None or last.group_id is None or new.group_id < last.group_id:
            return False
        if (self.seconds_until(new.clock_seconds) or 0) > SAME_MOMENT_SECONDS:
            return False
        # With group_reporting a group has one entry. Without it, each job has a pid of its own.
        single_jobs = new.jobs == last.jobs == 1 and not (new.pid and new.pid in self.pids)
        return new.group_id > last.group_id or single_jobs

    def group_of_sums(self, new: Section) -> int:
        groups = (each.group_id for each in self.entries if each.group_id not in self.sums)
        return next(groups, 0) if new.group_id is None else new.group_id


def printouts_of(text: str) -> list[Printout]:
    printouts: list[Printout] = []
    position = 0
    for section in sections_of(text):
        if section.kind is Kind.REMARK:
            continue
        before, body = text[position : section.start], text[section.start : section.end]
        position = section.start
        opening = parse_opening(before)
        if not printouts or opening.starts_fio or not _takes(printouts[-1], section):
            servers = SERVER_LABEL.findall(before)
            printouts.append(Printout(opening, servers[-1] if servers else ""))
        printout = printouts[-1]
        if section.kind is Kind.JOB:
            printout.entries.append(Entry(section, body, ends_in_remark(before)))
            printout.pids.add(section.pid)
        elif section.kind is Kind.SUMS:
            printout.sums[printout.group_of_sums(section)] = parse_sums(body)
        else:
            printout.disks = parse_disks(body)
    wanted = (p for p in printouts if all(e.section.name != SUM_OF_SERVERS for e in p.entries))
    return [part for printout in wanted for part in _split(printout)]


def _takes(printout: Printout, section: Section) -> bool:
    if section.kind is Kind.JOB:
        return printout.takes_job(section) and section.name != SUM_OF_SERVERS
    if printout.disks is not None:
        return False
    return section.kind is Kind.DISKS or printout.group_of_sums(section) not in printout.sums


def ends_in_remark(before: str) -> bool:
    between = before.rpartition("\n")[0].rpartition("=")[2].partition("\n")[2]
    return REMARK.search(between) is not None


def _split(printout: Printout) -> list[Printout]:
    cuts, start = [], 0
    for group_id, members in groupby(printout.entries, key=lambda entry: entry.group_id):
        group = list(members)
        cuts += [start + index for index in _starts_of_runs(group, printout.sums.get(group_id))]
        start += len(group)
    if not cuts:
        return [printout]
    parts = [printout.entries[first:end] for first, end in pairwise([0, *cuts, start])]
    return [
        Printout(printout.opening, printout.server, parts[0]),
        *(Printout(Opening(), printout.server, entries) for entries in parts[1:-1]),
        replace(printout, opening=Opening(), entries=parts[-1]),
    ]


def _starts_of_runs(group: list[Entry], sums: Sums | None) -> list[int]:
    """The sums tell where their own run starts. Before that, a remark between two jobs does."""
    last = len(group) - 1
    if not sums or not last:
        return [index for index in range(1, len(group)) if group[index].follows_remark]
    jobs = [entry.bare_job for entry in group]
    summed_from = bisect_left(range(last), True, key=lambda first: not exceed(jobs[first:], sums))
    return [*_starts_of_runs(group[:summed_from], None), summed_from] if summed_from else []
