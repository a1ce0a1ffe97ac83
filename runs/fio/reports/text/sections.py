"""fio's text output as a row of sections: a job's figures, a group's sums, or the disks'."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from runs.fio.reports.text.opening import name_before

MARK = re.compile(
    r"(?P<heading>:\s+\(groupid=(?P<group>\d{1,9}),\s+jobs=(?P<jobs>\d{1,9})\):"
    r"\s+err=\s*(?P<error>\d{1,9})(?:[^\n]{0,500}?\n?pid=\s*(?P<pid>\d{1,12})"
    r"(?::\s+\w{3}\s+\w{3}\s+\d\d?\s+(?P<clock>\d\d:\d\d:\d\d))?)?)"
    r"|(?<![A-Za-z])(?P<direction>read|write|trim|mixed) ?:\s+(?=IOPS=|io=)"
    r"|Run\s+status\s+group\s+(?P<summed_group>\d{1,9})"
    r"|(?P<summed>READ|WRITE|TRIM|MIXED):\s+(?=bw=|io=)"
    r"|(?P<disks>Disk\s+stats)"
)
DIRECTION_ORDER = ("read", "write", "trim", "mixed")
# A job's directions all come before its line on the CPU.
END_OF_DIRECTIONS = re.compile(r"\bcpu\s*:\s+usr=")
RUNTIME = re.compile(r"(\d{1,15})msec")
LONGEST_LINE = 200


class Kind(Enum):
    JOB = auto()
    SUMS = auto()
    DISKS = auto()
    # Someone's sentence that quotes the start of a line of totals.
    REMARK = auto()


@dataclass
class Section:
    kind: Kind
    start: int
    end: int = 0
    # None where the line that gives it was left out.
    group_id: int | None = None
    name: str = ""
    jobs: int = 1
    error_number: int = 0
    pid: str = ""
    # The time of day at which it was printed.
    clock_seconds: int | None = None


def sections_of(text: str) -> list[Section]:
    sections: list[Section] = []
    previous = None
    for mark in MARK.finditer(text):
        if not (previous and _carries_on(sections[-1], previous, mark)):
            sections.append(_section(mark))
        previous = mark
    for section, following in pairwise([*sections, Section(Kind.JOB, len(text))]):
        section.end = following.start
    return sections


def _carries_on(section: Section, previous: re.Match[str], mark: re.Match[str]) -> bool:
    """Whether a direction's line belongs to the section before it, or has lost its own heading."""
    if mark["summed"]:
        return section.kind is Kind.SUMS and _follows(previous["summed"], mark["summed"])
    if not mark["direction"] or section.kind is not Kind.JOB:
        return False
    if END_OF_DIRECTIONS.search(mark.string, previous.end(), mark.start()):
        return False
    same_job = section.group_id is not None or _runtime(previous) == _runtime(mark)
    return same_job and _follows(previous["direction"], mark["direction"])


def _follows(earlier: str | None, later: str) -> bool:
    place = DIRECTION_ORDER.index
    return earlier is None or place(earlier.lower()) < place(later.lower())


def _runtime(mark: re.Match[str]) -> list[str]:
    """The runtime that ends this line of totals, if it has one."""
    following = mark.string[mark.end() : mark.end() + LONGEST_LINE]
    return RUNTIME.findall(following.partition(":")[0])[:1]


def _section(mark: re.Match[str]) -> Section:
    if mark["disks"]:
        return Section(Kind.DISKS, mark.start())
    if mark["summed_group"]:
        return Section(Kind.SUMS, mark.start(), group_id=int(mark["summed_group"]))
    if not mark["heading"] and not _runtime(mark):
        return Section(Kind.REMARK, mark.start())
    if not mark["heading"]:
        return Section(Kind.SUMS if mark["summed"] else Kind.JOB, mark.start())
    hours, minutes, seconds = map(int, (mark["clock"] or "0:0:0").split(":"))
    return Section(
        Kind.JOB,
        mark.start(),
        group_id=int(mark["group"]),
        name=name_before(mark.string, mark.start()),
        jobs=int(mark["jobs"]),
        error_number=int(mark["error"]),
        pid=mark["pid"] or "",
        clock_seconds=(hours * 60 + minutes) * 60 + seconds if mark["clock"] else None,
    )
