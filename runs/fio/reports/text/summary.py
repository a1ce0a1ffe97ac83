"""The closing lines of fio's text output: each group's sum, and the disks that were busy."""

import re
from dataclasses import replace

from runs.fio.jobs.targets import DiskUse, drives_in_use
from runs.fio.records import Job, Totals
from runs.fio.reports.text.rounding import AMOUNT, bytes_and_seconds

# These patterns are for text in which each run of white space has become one space.
NEW_SUM = re.compile(
    rf"(?P<direction>READ|WRITE|MIXED): bw=(?P<speed>{AMOUNT})/s \((?P<other_speed>{AMOUNT})/s\),"
    rf".{{0,100}}? io=(?P<size>{AMOUNT}) .{{0,20}}?, run=\d{{1,15}}- ?(?P<ms>\d{{1,15}})msec"
)
OLD_SUM = re.compile(
    rf"(?P<direction>READ|WRITE|MIXED): io=(?P<size>{AMOUNT}) ?, aggrb=(?P<speed>{AMOUNT}) ?/s,"
    r".{0,100}? maxt=(?P<ms>\d{1,15})msec"
)
DISK = re.compile(
    r"(?P<name>[\w!-]{1,40}): ios=(?P<reads>\d{1,20})/(?P<writes>\d{1,20}),"
    r"(?P<is_layer>(?:(?!ios=).){0,200}aggrios=)?"
)
# Jobs and their sum are rounded apart from each other.
ROUNDING = 0.03

Sums = dict[str, Totals]


def parse_sums(text: str) -> Sums:
    text, sums = " ".join(text.split()), {}
    for match in (*NEW_SUM.finditer(text), *OLD_SUM.finditer(text)):
        size, seconds = bytes_and_seconds(match, old_units=match.re is OLD_SUM)
        sums[match["direction"].lower()] = Totals(round(size.value), seconds)
    return sums


def parse_disks(text: str) -> tuple[str, ...]:
    return drives_in_use(
        DiskUse(disk["name"], int(disk["reads"]) + int(disk["writes"]), bool(disk["is_layer"]))
        for disk in DISK.finditer(" ".join(text.split()))
    )


def exceed(jobs: list[Job], sums: Sums) -> bool:
    """If so, the jobs cannot all be of the run that printed these sums."""
    return any(_bytes_of(jobs, name) > (1 + ROUNDING) * sums[name].bytes for name in sums)


def left_out(jobs: list[Job], sums: Sums, blank: Job) -> Job | None:
    """One job for all that the sums hold beyond these jobs."""
    split = {"read", "write"} & sums.keys()
    missing = {
        name: _rest(jobs, name, total)
        for name, total in sorted(sums.items())
        if name in (split or {"mixed"}) and _bytes_of(jobs, name) < (1 - ROUNDING) * total.bytes
    }
    if not missing:
        return None
    shown_bytes = sum(_bytes_of(jobs, name) for name in missing)
    missing_bytes = sum(totals.bytes for totals in missing.values())
    clones = round(len(jobs) * missing_bytes / shown_bytes) if shown_bytes else 1
    return replace(blank, totals=missing, least_jobs=max(clones, 1), is_incomplete=True)


def _rest(jobs: list[Job], direction: str, total: Totals) -> Totals:
    shown_bytes = _bytes_of(jobs, direction)
    shown_ios = sum(job.totals[direction].io_count or 0 for job in jobs if direction in job.totals)
    rest_bytes = total.bytes - shown_bytes
    return Totals(rest_bytes, total.seconds, rest_bytes * shown_ios / (shown_bytes or 1) or None)


def _bytes_of(jobs: list[Job], direction: str) -> int:
    return sum(job.totals[direction].bytes for job in jobs if direction in job.totals)
