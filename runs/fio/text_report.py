"""fio's normal text output. Its figures are rounded, except the counts of issued I/Os."""

import re

from runs.fio.json_report import SIGNAL_LINE, parse_version
from runs.fio.options import parse_size
from runs.fio.records import BadFileError, Job, Latency, Options, Report, Totals

NUMBER = r"\d{1,15}(?:\.\d+)?"
ANNOUNCEMENT = re.compile(
    r"^(?:<\S{1,200}> )?(?P<name>.{1,200}): \(g=(?P<group>\d+)\): "
    r"rw=(?P<rw>\w+), bs=(?P<bs>.{1,200}), "
    r"ioengine=(?P<ioengine>\S+), iodepth=(?P<iodepth>\d+)",
    re.MULTILINE,
)
HEADING = re.compile(
    r"^(?P<name>.{1,200}): \(groupid=(?P<group>\d{1,9}), jobs=(?P<jobs>\d{1,9})\): "
    r"err= *(?P<error>\d{1,9}).{0,500}?pid=(?P<pid>\d+)",
    re.MULTILINE,
)
BANNER = re.compile(r"^fio-\d\S*", re.MULTILINE)
DIRECTION = re.compile(r"^ {1,8}(read|write|mixed|trim) ?: (?=IOPS=|io=)", re.MULTILINE)
NEW_TOTALS = re.compile(
    rf"IOPS=(?P<iops>{NUMBER}[kM]?),.*\((?P<size>{NUMBER} ?\w+)/(?P<ms>\d{{1,15}})msec\)"
)
OLD_TOTALS = re.compile(
    rf"io=(?P<size>{NUMBER} ?\w+),.*iops=(?P<iops>{NUMBER}[kKM]?) ?, runt= *(?P<ms>\d{{1,15}})msec"
)
TOTAL_LATENCY = re.compile(
    rf" lat \((?P<unit>[num]sec)\): min=.*max= *(?P<max>{NUMBER}[kKM]?) ?, avg= *(?P<mean>{NUMBER})"
)
PERCENTILES = re.compile(r" (c?lat) percentiles \(([num]sec)\):((?:\s*\|.*)+)")
ISSUED = re.compile(r"issued.{0,12}total=(?:r=)?(\d{1,15})(?:,|/w=)(\d{1,15})")
SECONDS_PER_UNIT = {"nsec": 1e-9, "usec": 1e-6, "msec": 1e-3}
ROUNDING = 0.01


def parse_text_reports(file: str, text: str) -> list[Report]:
    """A report for each start of fio in the text. Empty if it is not fio's text output."""
    headings = list(HEADING.finditer(text))
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    starts: list[tuple[str, dict[tuple[str, ...], Job]]] = []
    announced: dict[tuple[str, ...], re.Match[str]] = {}
    position = 0
    for heading, end in zip(headings, ends, strict=False):
        preamble, position = text[position : heading.start()], heading.start()
        announced |= {each.group("name", "group"): each for each in ANNOUNCEMENT.finditer(preamble)}
        if BANNER.search(preamble) or not starts:
            starts.append((preamble, {}))
        if heading["name"] != "All clients":
            job = _job(
                heading, text[heading.end() : end], announced.get(heading.group("name", "group"))
            )
            # --status-interval repeats a job with running totals; the last one counts.
            starts[-1][1][heading.group("name", "group", "pid")] = job
    return [
        Report(
            file=file,
            version=parse_version("".join(BANNER.findall(preamble)[-1:])),
            jobs=list(jobs.values()),
            is_json=False,
            interrupted=SIGNAL_LINE in (preamble if len(starts) > 1 else text),
        )
        for preamble, jobs in starts
    ]


def _job(heading: re.Match[str], body: str, announcement: re.Match[str] | None) -> Job:
    options = _announced_options(announcement) if announcement else {}
    issued = ISSUED.search(body)
    counts = {"read": int(issued[1]), "write": int(issued[2])} if issued else {}
    _, *parts = DIRECTION.split(body)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    block_bytes = parse_size(options.get("bs", ""))
    return Job(
        name=heading["name"],
        group_id=int(heading["group"]),
        totals={
            name: _totals(sections[name], counts.get(name), block_bytes)
            for name in [name for name in ("read", "write") if name in sections] or ["mixed"]
            if name in sections
        },
        options=options,
        options_complete=False,
        error_number=int(heading["error"]),
        least_jobs=int(heading["jobs"]),
    )


def _announced_options(match: re.Match[str]) -> Options:
    options = {name: match[name] for name in ("rw", "ioengine", "iodepth")}
    ranges = re.findall(rf"({NUMBER}[A-Za-z]*)-({NUMBER}[A-Za-z]*)", match["bs"])
    if len(ranges) >= 2:
        smallest, largest = ranges[0 if match["rw"].endswith("read") else 1]
        if smallest == largest:
            options["bs"] = str(_printed_bytes(smallest))
    return options


def _totals(section: str, issued_count: int | None, block_bytes: int | None) -> Totals:
    line = section.partition("\n")[0][:500]
    match = NEW_TOTALS.match(line) or OLD_TOTALS.match(line)
    if not match:
        raise BadFileError(f"has a line of totals that is cut short or unknown: {line[:80]!r}")
    seconds = max(int(match["ms"]), 1) / 1000
    size_bytes = _printed_bytes(match["size"])
    io_count = _printed_count(match["iops"]) * seconds
    # After a ramp or an error, more I/Os were issued than the totals hold.
    exact_bytes = (issued_count or 0) * (block_bytes or 0)
    if issued_count and abs(exact_bytes - size_bytes) <= ROUNDING * size_bytes:
        size_bytes, io_count = exact_bytes, issued_count
    return Totals(size_bytes, seconds, io_count, _latency(section))


def _latency(section: str) -> Latency:
    total = TOTAL_LATENCY.search(section)
    source, unit, table = (PERCENTILES.findall(section) or [(None, "", "")])[-1]
    return Latency(
        mean=float(total["mean"]) * SECONDS_PER_UNIT[total["unit"]] if total else None,
        maximum=_printed_count(total["max"]) * SECONDS_PER_UNIT[total["unit"]] if total else None,
        percentiles={
            float(percent): int(value) * SECONDS_PER_UNIT[unit]
            for percent, value in re.findall(rf"({NUMBER})th=\[ *(\d{{1,15}})\]", table)
        },
        percentile_source=source,
    )


def _printed_count(text: str) -> float:
    return float(text.rstrip("kKM")) * {"k": 1e3, "K": 1e3, "M": 1e6}.get(text[-1], 1)


def _printed_bytes(text: str) -> int:
    """Both the old "KB" and the new "KiB" mean 1024 bytes here; only "kB" is decimal."""
    match = re.fullmatch(rf"({NUMBER}) ?([kKMGTP]?)i?B?", text)
    if not match:
        raise BadFileError(f"has a size that fio never prints: {text[:40]!r}")
    base = 1000 if text.endswith("kB") else 1024
    return round(float(match[1]) * float(base) ** " KMGTP".index(match[2].upper() or " "))
