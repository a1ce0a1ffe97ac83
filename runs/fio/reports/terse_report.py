"""fio's terse output, versions 2 to 5: a line for each job, with no options and no patterns."""

import re
from dataclasses import dataclass
from math import isclose

from runs.fio.jobs.targets import DiskUse, drives_in_use
from runs.fio.records import BadFileError, Job, Latency, Report, Totals
from runs.fio.reports.json_report import SIGNAL_LINE, parse_version
from runs.fio.reports.repeats import are_running_totals

LINE = re.compile(
    r"(?<![\d;.])(?:(?P<form>[345]);(?P<version>fio-[^;\n]{1,60})|2);(?P<name>[^;\n]{1,200});"
    r"(?P<group>\d{1,9});(?P<error>\d{1,9});(?P<fields>(?:[\d.]{1,30};){12}[\d.]{1,30}%=.*)"
)
NUMBER = re.compile(r"\d{1,16}(?:\.\d{1,15})?")
# Where each figure stands among a direction's fields. Latencies are in microseconds.
KIB, IOPS, RUNTIME_MS, PERCENTILES = 0, 2, 3, slice(12, 32)
CLAT_MEAN = 10
LATENCY_MAX, LATENCY_MEAN, SHARE_OF_GROUP, SAMPLED_KIB_PER_SECOND = 33, 34, 38, 39
DIRECTION_FIELDS = 41
# Version 5 adds statistics of the samples.
DIRECTION_FIELDS_IN_5 = 47
# And among the fields after the last direction.
USER_CPU, SYSTEM_CPU, DEPTH_SHARES, FIRST_DISK = 0, 1, slice(5, 12), 34
DEPTHS = (1, 2, 4, 8, 16, 32, 64)
DISK = re.compile(
    r";(?P<name>[\w!-]{1,40});(?P<reads>\d{1,20});(?P<writes>\d{1,20})(?:;\d{1,20}){5};[\d.]{1,20}%"
    r"(?P<is_layer>;slaves(?:;\d{1,20}){7};[\d.]{1,20}%)?"
)
SUM_OF_SERVERS = "All clients"
# The jobs of one group work out its speed alike, to within their rounding.
SAME_GROUP_SPEED = 0.001


@dataclass(frozen=True)
class _Line:
    job: Job
    version: tuple[int, ...]
    disks: tuple[DiskUse, ...]
    # The group's speed in each direction, worked out from this job's share. None if it was alone.
    group_speeds: dict[str, float | None]
    follows_signal: bool


def parse_terse_reports(file: str, text: str) -> list[Report]:
    """A report for each start of fio in the text. Empty if it is not fio's terse output."""
    finals: list[Report] = []
    for lines in _printed_together(_lines(text)):
        report = Report(
            file=file,
            version=lines[0].version,
            jobs=[line.job for line in lines],
            is_json=False,
            interrupted=lines[0].follows_signal,
            disks=drives_in_use(lines[0].disks),
        )
        if finals and are_running_totals(finals[-1].jobs, report.jobs):
            finals.pop()
        finals.append(report)
    return finals


def _lines(text: str) -> list[_Line]:
    lines, position = [], 0
    for match in LINE.finditer(text):
        follows_signal = SIGNAL_LINE in text[position : match.start()]
        position = match.end()
        if match["name"] == SUM_OF_SERVERS:
            continue
        try:
            lines.append(_line(match, follows_signal=follows_signal))
        except (IndexError, ValueError) as error:
            number = text.count("\n", 0, match.start()) + 1
            raise BadFileError(f"is terse output, cut short or broken in line {number}") from error
    return lines


def _printed_together(lines: list[_Line]) -> list[list[_Line]]:
    printouts: list[list[_Line]] = []
    for line in lines:
        if printouts and _is_of_same_printout(printouts[-1][-1], line):
            printouts[-1].append(line)
        else:
            printouts.append([line])
    return printouts


def _is_of_same_printout(last: _Line, line: _Line) -> bool:
    """Clones and repeated runs look alike. The disks' counts or the shares of the group tell."""
    if line.disks != last.disks or line.job.group_id < last.job.group_id:
        return False
    if line.job.group_id > last.job.group_id or any(disk.ios for disk in line.disks):
        return True
    pairs = (
        (speed, last.group_speeds[name])
        for name, speed in line.group_speeds.items()
        if name in last.group_speeds
    )
    same_kind = line.job.totals.keys() == last.job.totals.keys() or line.job.name == last.job.name
    return same_kind and all(a and b and isclose(a, b, rel_tol=SAME_GROUP_SPEED) for a, b in pairs)


def _line(match: re.Match[str], *, follows_signal: bool) -> _Line:
    fields = match["fields"].split(";")
    width = DIRECTION_FIELDS_IN_5 if match["form"] == "5" else DIRECTION_FIELDS
    blocks = []
    while "%=" in fields[PERCENTILES.start]:
        blocks.append(fields[:width])
        fields = fields[width:]
    # unified_rw_reporting=1 leaves one block. Version 3 has no trims, but may end in the sum.
    names = (
        ("mixed",)
        if len(blocks) == 1
        else ("read", "write", "sum" if match["form"] == "3" else "trim")
    )
    used = {name: block for name, block in zip(names, blocks, strict=False) if _number(block[KIB])}
    moved = {name: block for name, block in used.items() if name not in ("trim", "sum")}
    job = Job(
        name=match["name"],
        group_id=int(match["group"]),
        totals={name: _totals(block) for name, block in moved.items()},
        options={},
        options_complete=False,
        error_number=int(match["error"]),
        percent_at_depth=dict(zip(DEPTHS, map(_number, fields[DEPTH_SHARES]), strict=True)),
        cpu_percent=_number(fields[USER_CPU]) + _number(fields[SYSTEM_CPU]),
        trims="trim" in used,
        sampled_bytes_per_second=sum(map(_sampled_speed, moved.values())) or None,
    )
    disks = tuple(
        DiskUse(disk["name"], int(disk["reads"]) + int(disk["writes"]), bool(disk["is_layer"]))
        for disk in DISK.finditer(";".join(["", *fields[FIRST_DISK:]]))
    )
    speeds = {name: _group_speed(block) for name, block in moved.items() if _sampled_speed(block)}
    return _Line(job, parse_version(match["version"] or ""), disks, speeds, follows_signal)


def _totals(block: list[str]) -> Totals:
    seconds = max(_number(block[RUNTIME_MS]), 1) / 1000
    percentiles = {
        _number(percent): _number(microseconds) / 1e6
        for percent, microseconds in (cell.split("=") for cell in block[PERCENTILES])
        if _number(percent) and _number(microseconds)
    }
    latency = Latency(
        mean=_number(block[LATENCY_MEAN]) / 1e6 or None,
        maximum=_number(block[LATENCY_MAX]) / 1e6 or None,
        percentiles=percentiles,
        percentile_source="clat" if percentiles else None,
        clat_mean=_number(block[CLAT_MEAN]) / 1e6 or None,
    )
    io_count = _number(block[IOPS]) * seconds or None
    return Totals(round(_number(block[KIB]) * 1024), seconds, io_count, latency)


def _sampled_speed(block: list[str]) -> float:
    return _number(block[SAMPLED_KIB_PER_SECOND]) * 1024


def _group_speed(block: list[str]) -> float | None:
    share = _number(block[SHARE_OF_GROUP]) / 100
    if not 0 < share < 1:
        return None
    speed, totals = _sampled_speed(block) / share, _totals(block)
    # fio works the share out in whole KiB/s.
    alone = isclose(speed, totals.bytes / totals.seconds, rel_tol=SAME_GROUP_SPEED, abs_tol=1024)
    return None if alone else speed


def _number(field: str) -> float:
    if not NUMBER.fullmatch(digits := field.removesuffix("%")):
        raise ValueError(field)
    return float(digits)
