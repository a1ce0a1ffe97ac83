"""What fio's text output says of one job. Any line may be left out, wrapped or unindented."""

import re
from dataclasses import replace

from runs.fio.jobs.observed import nearest_block_bytes
from runs.fio.jobs.options import parse_size
from runs.fio.records import BadFileError, Job, Latency, SteadyState, Totals
from runs.fio.reports.text.rounding import (
    AMOUNT,
    COUNT,
    NUMBER,
    Rounded,
    bytes_and_seconds,
    printed_bytes,
    printed_count,
)

# These patterns are for text in which each run of white space has become one space.
DIRECTION = re.compile(r"(?<![A-Za-z])(read|write|mixed|trim) ?: (?=IOPS=|io=)")
NEW_TOTALS = re.compile(
    rf"IOPS=(?P<iops>{COUNT}), BW=(?P<speed>{AMOUNT})(?:/s)? \((?P<other_speed>{AMOUNT})(?:/s)?\)"
    rf" ?\((?P<size>{AMOUNT})/(?P<ms>\d{{1,15}})msec\)"
)
OLD_TOTALS = re.compile(
    rf"io= ?(?P<size>{AMOUNT}) ?, bw= ?(?P<speed>{AMOUNT}) ?/s, iops= ?(?P<iops>{COUNT}) ?, "
    r"runt= ?(?P<ms>\d{1,15})msec"
)
SYNC_SECTION = re.compile(r"fsync/fdatasync/sync_file_range:|(?=\bsync (?:percentiles )?\(.sec\))")
LATENCY_FIGURES = (
    rf"\((?P<unit>[num]sec)\) ?: min= ?{COUNT} ?, "
    rf"max= ?(?P<max>{COUNT}) ?, avg= ?(?P<mean>{NUMBER}),"
)
LATENCY = re.compile(rf"\b(?:lat|sync) {LATENCY_FIGURES}")
COMPLETION_LATENCY = re.compile(rf"\bclat {LATENCY_FIGURES}")
PERCENTILE_TABLE = re.compile(r"\b(lat|clat|sync) percentiles \(([num]sec)\):")
PERCENTILE = re.compile(rf"({NUMBER})th=\[ ?(\d{{1,15}})\]")
SAMPLED_SPEED = re.compile(rf"\bbw \( ?([kKMG]i?B) ?/s\) ?:.{{0,80}}?avg= ?({NUMBER}),")
CPU = re.compile(rf"\bcpu ?: usr=({NUMBER})%, sys=({NUMBER})%")
DEPTHS = re.compile(rf"IO depths ?:((?: (?:>=)?\d{{1,2}}={NUMBER}%,?){{7}})")
ISSUED = re.compile(
    r"issued.{0,12}total=(?:r=)?(?P<read>\d{1,15})(?:,|/w=)(?P<write>\d{1,15})[,/]"
    r"(?:\d{1,15},(?P<sync>\d{1,15}) )?"
)
ERRORS = re.compile(r"\berrors ?: total=(\d{1,15}), first_error=(\d{1,9})")
STEADY_STATE = re.compile(r"\bsteadystate ?: attained=(yes|no), bw=[^=]{1,60}iops=(\d{1,15}),")
SECONDS_PER_UNIT = {"nsec": 1e-9, "usec": 1e-6, "msec": 1e-3}


def with_figures(job: Job, body: str) -> Job:
    """The job, with what the lines under its heading say."""
    body = " ".join(body.split()) + " "
    # Latencies come before the line on the CPU. Any after it are a scrap of another report.
    directions_text, *sync_texts = SYNC_SECTION.split(CPU.split(body, maxsplit=1)[0], maxsplit=1)
    _, *parts = DIRECTION.split(directions_text)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    # unified_rw_reporting=both repeats the sum of the two as "mixed".
    names = [name for name in ("read", "write") if name in sections] or {"mixed"} & sections.keys()
    issued = match.groupdict("0") if (match := ISSUED.search(body)) else {}
    block_bytes = parse_size(job.options.get("bs", ""))
    totals = {
        name: _totals(sections[name], int(issued.get(name, 0)), block_bytes) for name in names
    }
    job = replace(
        job,
        totals={name: found for name, found in totals.items() if found.bytes},
        trims="trim" in sections,
        sampled_bytes_per_second=sum(_sampled_speed(sections[name]) for name in names) or None,
    )
    if sync_texts and job.totals and (latency := _latency(sync_texts[0])) != Latency():
        job = replace(job, sync=Totals(0, job.seconds, int(issued.get("sync", 0)) or None, latency))
    return _with_closing_lines(job, body)


def _with_closing_lines(job: Job, body: str) -> Job:
    if cpu := CPU.search(body):
        job = replace(job, cpu_percent=float(cpu[1]) + float(cpu[2]))
    if depths := DEPTHS.search(body):
        shares = re.findall(rf"(\d+)=({NUMBER})%", depths[1])
        job = replace(job, percent_at_depth={int(depth): float(share) for depth, share in shares})
    if errors := ERRORS.search(body):
        first_error = job.error_number or int(errors[2])
        job = replace(job, error_count=int(errors[1]), error_number=first_error)
    if steady := STEADY_STATE.search(body):
        job = replace(job, steady_state=SteadyState(steady[1] == "yes", int(steady[2])))
    return job


def _totals(section: str, issued_count: int, block_bytes: int | None) -> Totals:
    match = NEW_TOTALS.match(section) or OLD_TOTALS.match(section)
    if not match:
        raise BadFileError(f"has a line of totals that is cut short or unknown: {section[:80]!r}")
    size, seconds = bytes_and_seconds(match, old_units=match.re is OLD_TOTALS)
    size_bytes, io_count = round(size.value), printed_count(match["iops"]) * seconds
    if issued_count:
        block_bytes = block_bytes or nearest_block_bytes(round(size.value / issued_count)) or 0
        # After an error, more I/Os were issued than the totals hold. After a ramp, fewer.
        if size.allows(Rounded(issued_count * block_bytes, 0)):
            size_bytes, io_count = issued_count * block_bytes, issued_count
        elif issued_count * block_bytes < size_bytes:
            io_count = issued_count
    return Totals(size_bytes, seconds, io_count or None, _latency(section))


def _latency(section: str) -> Latency:
    latency = Latency()
    if total := LATENCY.search(section):
        unit_seconds = SECONDS_PER_UNIT[total["unit"]]
        latency = Latency(
            mean=float(total["mean"]) * unit_seconds or None,
            maximum=printed_count(total["max"]) * unit_seconds or None,
        )
    if completion := COMPLETION_LATENCY.search(section):
        seconds = float(completion["mean"]) * SECONDS_PER_UNIT[completion["unit"]]
        latency = replace(latency, clat_mean=seconds or None)
    # As in JSON, lat goes before clat. Later tables of the same name are of one priority only.
    if table := min(PERCENTILE_TABLE.finditer(section), key=lambda t: t[1] != "lat", default=None):
        rows = section[table.end() :].partition("percentiles")[0]
        percentiles = {
            float(percent): int(value) * SECONDS_PER_UNIT[table[2]]
            for percent, value in PERCENTILE.findall(rows)
            if int(value)
        }
        source = table[1] if percentiles else None
        latency = replace(latency, percentiles=percentiles, percentile_source=source)
    return latency


def _sampled_speed(section: str) -> float:
    match = SAMPLED_SPEED.search(section)
    return printed_bytes(match[2] + match[1], old_units=match[1] == "KB").value if match else 0
