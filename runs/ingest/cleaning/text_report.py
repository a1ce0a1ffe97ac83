"""Text and terse reports written anew from the pieces that runs.fio reads, in their order."""

import re
from collections.abc import Iterator

from runs.fio.reports import terse_report
from runs.fio.reports.formats import as_printed
from runs.fio.reports.json_report import SIGNAL_LINE, parse_version
from runs.fio.reports.text import job, summary
from runs.fio.reports.text.opening import SERVER_LABEL, Opening, parse_opening
from runs.fio.reports.text.printouts import ends_in_remark
from runs.fio.reports.text.rounding import COUNT, NUMBER
from runs.fio.reports.text.sections import Kind, Section, sections_of
from runs.ingest.cleaning.aliases import Aliases
from runs.ingest.cleaning.json_report import STOPPED, version_text
from runs.ingest.cleaning.options import clean_options, option_lines

# A remark between two jobs tells that they are of different runs.
REMOVED_REMARK = "(A remark was removed.)\n"
DATE = re.compile(
    r": (Mon|Tue|Wed|Thu|Fri|Sat|Sun) (Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) \d\d? "
    r"\d\d:\d\d:\d\d( \d{4}\b)?"
)
# Each of these begins a line.
JOB_LINES = [
    job.DIRECTION,
    re.compile(
        rf"\b([cs]?lat|sync) \([num]sec\) ?: min= ?{COUNT} ?, max= ?{COUNT} ?, avg= ?{NUMBER},"
    ),
    re.compile(r"\b([cs]?lat|sync) percentiles \([num]sec\):|fsync/fdatasync/sync_file_range:"),
    job.PERCENTILE,
    job.SAMPLED_SPEED,
    job.CPU,
    job.DEPTHS,
    job.ISSUED,
    job.ERRORS,
    job.STEADY_STATE,
]
# These go on after a direction's name.
JOB_TOTALS = [job.NEW_TOTALS, job.OLD_TOTALS]
SUM_LINES = [summary.NEW_SUM, summary.OLD_SUM]
# Some of the patterns above skip a few characters, which must be fio's too.
FIO_WORD = re.compile(
    r"(?i)read|write|trim|mixed|iops|bw|io|runt?|[num]sec|[cs]?lat|f?(data)?sync|file|range|min|max"
    r"|avg|per|percentiles|th|cpu|usr|sys|depths|issued|rwts?|total|errors?|first|aggrb|min[bt]"
    r"|max[bt]|steadystate|attained|yes|no|[rwds]|[kmgtp]?i?(b|bit)?"
)
TERSE_FIGURE = re.compile(r"[\d.]+(%(=\d+)?)?|slaves")


def clean_text(text: str, aliases: Aliases) -> str:
    text = as_printed(text)
    return "".join([*_terse_lines(text, aliases), *_text_lines(text, aliases)])


def _text_lines(text: str, aliases: Aliases) -> Iterator[str]:
    sections = [each for each in sections_of(text) if each.kind is not Kind.REMARK]
    position = 0
    for section in sections:
        before, position = text[position : section.start], section.start
        opening = parse_opening(before)
        yield from _opening_lines(opening, aliases)
        if section.kind is Kind.JOB and not opening.starts_fio and ends_in_remark(before):
            yield REMOVED_REMARK
        if servers := SERVER_LABEL.findall(before):
            yield f"<{aliases.host(servers[-1])}> "
        body = " ".join(text[section.start : section.end].split()) + " "
        yield f"{_section(section, body, aliases)}\n"
    if sections and SIGNAL_LINE in text[position:]:
        yield STOPPED


def _opening_lines(opening: Opening, aliases: Aliases) -> Iterator[str]:
    if opening.written:
        words = (
            word
            for name, options in opening.written.items()
            for word in (f"name={aliases.name(name)}", *option_lines(options, aliases))
        )
        yield f"fio --{' --'.join(words)}\n"
    for each in opening.announcements:
        server = f"<{aliases.host(each.server)}> " if each.server else ""
        options = clean_options(each.options, aliases)
        block = f"{options['bs']}B-{options['bs']}B" if "bs" in options else "various"
        yield (
            f"{server}{aliases.name(each.name)}: (g={each.group_id}): rw={options['rw']}, "
            f"bs=(R) {block}, (W) {block}, ioengine={options['ioengine']}, "
            f"iodepth={options['iodepth']}\n"
        )
    if opening.version:
        yield f"{version_text(opening.version)}\n"
    if opening.started_jobs is not None:
        yield f"Starting {opening.started_jobs} process(es)\n"
    if opening.interrupted:
        yield STOPPED


def _section(section: Section, body: str, aliases: Aliases) -> str:
    if section.kind is Kind.DISKS:
        return "Disk stats (read/write):" + "".join(
            f"\n  {aliases.disk(disk['name'])}: ios={disk['reads']}/{disk['writes']},"
            + (" aggrios=(removed)" if disk["is_layer"] else "")
            for disk in summary.DISK.finditer(body)
        )
    has_heading = section.group_id is not None
    if section.kind is Kind.SUMS:
        heading = f"Run status group {section.group_id} (all jobs):" if has_heading else ""
        return heading + _pieces(body, SUM_LINES)
    heading = _job_heading(section, body, aliases) if has_heading else ""
    return heading + _pieces(body, JOB_LINES + JOB_TOTALS)


def _job_heading(section: Section, body: str, aliases: Aliases) -> str:
    date = DATE.search(body) if section.clock_seconds is not None else None
    return (
        f"{aliases.name(section.name)}: (groupid={section.group_id}, jobs={section.jobs}): "
        f"err={section.error_number:2}: {section.pid and f'pid={section.pid}'}"
        f"{date[0] if date else ''}"
    )


def _pieces(body: str, patterns: list[re.Pattern[str]]) -> str:
    found = sorted((m for each in patterns for m in each.finditer(body)), key=re.Match.start)
    return "".join(
        match[0] if match.re in JOB_TOTALS else f"\n  {match[0]}"
        for match in found
        if all(map(FIO_WORD.fullmatch, re.findall(r"[^\W\d_]+", match[0])))
    )


def _terse_lines(text: str, aliases: Aliases) -> Iterator[str]:
    position = 0
    for line in terse_report.LINE.finditer(text):
        if SIGNAL_LINE in text[position : line.start()]:
            yield STOPPED
        position = line.end()
        # The job's description may follow the last percentage. Other words are disks' names.
        fields = line["fields"][: line["fields"].rindex("%") + 1].split(";")
        figures = [each if TERSE_FIGURE.fullmatch(each) else aliases.disk(each) for each in fields]
        form = (
            f"{line['form']};{version_text(parse_version(line['version']))}"
            if line["form"]
            else "2"
        )
        heading = [form, aliases.name(line["name"]), line["group"], line["error"]]
        yield ";".join(heading + figures) + "\n"
