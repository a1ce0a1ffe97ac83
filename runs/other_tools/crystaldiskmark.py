"""The text that CrystalDiskMark 5 to 8 saves or copies. Each row is a recording."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import reduce

from runs.fio.records import BadFileError, Latency, Recording, Tool, Workload
from runs.fio.warnings import WarningCode, warning
from runs.other_tools.records import NUMBER, ToolResult, at_speed, binary_bytes, number

ROW = (
    r"\b(?P<kind>SEQ|RND|Sequential|Random) {1,9}(?:(?P<direction>Read|Write) {0,9})?"
    r"(?:(?P<block>\d{1,4})(?P<prefix>[KM])iB {0,9})?"
    r"\((?:Q= {0,4}(?P<depth>\d{1,4}), {0,4})?T= {0,4}(?P<threads>\d{1,3})\) {0,20}: {0,20}"
    rf"(?P<speed>{NUMBER}) ?MB/s(?: {{0,9}}\[ {{0,12}}(?P<iops>{NUMBER}) IOPS\])?"
    rf"(?: {{0,9}}< {{0,12}}(?P<latency>{NUMBER}) [uµ]s>)?(?P<beside> {{1,40}}{NUMBER} MB/s)?"
)
PIECE = re.compile(
    rf"{ROW}|\[(?P<heading>Read|Write|Mix)\]"
    r"|\bTest ?: {1,4}(?P<size>\d{1,6}) ?(?P<size_prefix>[MG])iB"
    r"|(?P<zeros>\b[01]Fill\b)"
    r"|\bDate ?: {1,4}(?P<date>20\d\d/\d\d?/\d\d? \d\d?:\d\d:\d\d)"
)
DIRECTIONS = {"Read": "read", "Write": "write", "Mix": "mixed"}
BURST_ONLY = warning(
    WarningCode.BURST_ONLY,
    "CrystalDiskMark gives the best of a few passes of some seconds over a small file. "
    "That shows a drive's cache, and says nothing about what it sustains.",
)


def read_crystaldiskmark(file: str, text: str) -> ToolResult | None:
    # A report's closing lines are about the rows above them. One file may hold several reports.
    reports: list[tuple[list[Recording], dict[str | None, re.Match[str]]]] = [([], {})]
    heading, public = "", ["CrystalDiskMark"]
    for piece in PIECE.finditer(text):
        rows, closing_lines = reports[-1]
        if piece["heading"]:
            heading = piece["heading"]
        elif piece["kind"]:
            if closing_lines:
                reports.append((rows := [], {}))
            if number(piece["speed"]):  # A test that was not run is printed as zeros.
                rows.append(_row(file, piece, piece["direction"] or heading))
        elif rows:
            closing_lines[piece.lastgroup] = piece
        public.append(piece[0])
    recordings = [
        reduce(_with_closing_line, lines.values(), row) for rows, lines in reports for row in rows
    ]
    return ToolResult(recordings, "\n".join(public) + "\n") if recordings else None


def _row(file: str, row: re.Match[str], heading: str) -> Recording:
    if row["beside"]:
        raise BadFileError("has CrystalDiskMark results side by side; send each by itself")
    if not heading:
        raise BadFileError("has CrystalDiskMark's rows without the [Read] or [Write] above them")
    direction, is_random = DIRECTIONS[heading], row["kind"] in ("RND", "Random")
    # Versions 5 and 6 leave out the size of sequential blocks.
    block_bytes = round(binary_bytes(row["block"], row["prefix"])) if row["block"] else None
    workload = Workload(
        pattern=("rand" if is_random else "") + ("rw" if direction == "mixed" else direction),
        block_bytes=block_bytes or None,
        queue_depth=int(row["depth"] or 1) or None,
        jobs=int(row["threads"]) or None,
        direct=True,
        target="file",
    )
    totals = replace(
        at_speed(number(row["speed"]) * 1e6, None),
        io_count=number(row["iops"] or "0") or None,
        latency=Latency(mean=number(row["latency"] or "0") / 1e6 or None),
    )
    size = f"{row['block']}{row['prefix']}" if row["block"] else ""
    setup = f"{'RND' if is_random else 'SEQ'}{size} Q{workload.queue_depth}T{workload.jobs}"
    return Recording(
        f"{setup} {direction}",
        workload,
        {direction: totals},
        None,
        [BURST_ONLY],
        file=file,
        tool=Tool.CRYSTALDISKMARK,
    )


def _with_closing_line(row: Recording, line: re.Match[str]) -> Recording:
    if line["size"]:
        span_bytes = round(binary_bytes(line["size"], line["size_prefix"]))
        return replace(row, workload=replace(row.workload, span_bytes=span_bytes or None))
    if line["zeros"]:
        return replace(row, workload=replace(row.workload, writes_zeros=True))
    with suppress(ValueError):
        moment = datetime.strptime(line["date"], "%Y/%m/%d %H:%M:%S").replace(tzinfo=UTC)
        return replace(row, unix_seconds=int(moment.timestamp()))
    return row
