"""What f3write and f3read print. Their KB, MB and GB are binary."""

import re
from collections.abc import Iterator

import numpy as np

from runs.fio.records import BadFileError, Recording, Tool, Trace, Verified, Workload
from runs.fio.warnings import PARTIAL_VERIFY, WarningCode, warning
from runs.other_tools.records import (
    MIN_POINTS,
    NUMBER,
    SECTOR_BYTES,
    ToolResult,
    at_speed,
    binary_bytes,
    trace_of,
)

AMOUNT = rf"({NUMBER}) ?(?:([KMGT])i?B|Bytes?)"
LINES = {
    "free": rf"Free space: {AMOUNT}",
    "file": rf"Creating file (\d{{1,7}})\.h2w \.\.\. OK!(?: {{1,4}}\(?(?:Avg:? )?{AMOUNT}/s)?",
    "failure": r"Write failure",
    "kept": rf"Data OK: {AMOUNT} \((\d{{1,14}}) sectors?\)",
    "lost": rf"Data LOST: {AMOUNT} \((\d{{1,14}}) sectors?\)",
    "gap": r"Missing file \d{1,7}\.h2w|Not all (?:F3 files|data has been read)",
    "range": r"\bf3(?:write|read) [^\n]{0,200}?(?<= )(?:--(?:start|end)-at|-[se] ?\d)",
    "limit": r"\bf3(?:write|read) [^\n]{0,200}?(?<= )(?:--max-(?:write|read)-rate|-[wr] ?\d)",
    "write": rf"(?:Average (?:sequential )?)?writ(?:ing|e) speed: {AMOUNT}/s",
    "read": rf"(?:Average (?:sequential )?)?read(?:ing)? speed: {AMOUNT}/s",
}
PATTERNS = {name: re.compile(pattern, re.IGNORECASE) for name, pattern in LINES.items()}
SIGN = re.compile(r"(?i)\.h2w \.\.\.|Data LOST: |Average (?:writing|reading) speed")
LAST_LINE = re.compile(f"{LINES['write']}|{LINES['read']}", re.IGNORECASE)
# On a terminal f3 shows its progress, and rubs it out again with backspaces.
PROGRESS = re.compile(r"(?m)^(?>(.*?\.h2w \.\.\. )).*\x08")
# The public copy says these in its own words.
PUBLIC = {"range": "f3{} --end-at", "limit": "f3{0} --max-{0}-rate"}
FILE_BYTES = 2**30
# It leaves a little space free even when it fills the drive.
MOST_LEFT_FREE = 0.1
WRITE_FAILED = warning(WarningCode.IO_ERROR, "f3write could not write all of its files.")
RATE_LIMITED = warning(WarningCode.RATE_LIMITED, "f3 was told to keep below a speed.")

Found = dict[str, list[re.Match[str]]]


def read_f3(file: str, text: str) -> ToolResult | None:
    if not SIGN.search(text):
        return None
    recordings, public = [], []
    for part in _parts(PROGRESS.sub(r"\1", text)):
        found = {name: list(pattern.finditer(part)) for name, pattern in PATTERNS.items()}
        direction = "write" if found["write"] else "read"
        if found[direction]:
            recordings.append(_recording(file, direction, found))
            public += _public_lines(direction, found)
        elif found["lost"]:
            raise BadFileError("is f3read's output without its last line, the average speed")
    if not recordings:
        raise BadFileError("is f3's output without its last line, the average speed")
    return ToolResult(recordings, "\n".join(public) + "\n")


def _parts(text: str) -> Iterator[str]:
    """Each start of f3write or f3read ends with its speed."""
    start = 0
    for line in LAST_LINE.finditer(text):
        yield text[start : line.end()]
        start = line.end()
    yield text[start:]


def _recording(file: str, direction: str, found: Found) -> Recording:
    speed = _amount(found[direction][0])
    is_partial, verified, trace = bool(found["range"] or found["gap"]), None, None
    if direction == "write":
        free = [_amount(each) for each in found["free"][-2:]]
        size_bytes = max(free[0] - free[1], 0) if len(free) > 1 else 0
        if size_bytes:
            is_partial = free[1] > MOST_LEFT_FREE * free[0]
            trace = _trace(found["file"], size_bytes)
    elif found["kept"] and found["lost"]:
        verified = Verified(*(int(found[name][-1][3]) * SECTOR_BYTES for name in ("kept", "lost")))
        size_bytes = (verified.good_bytes or 0) + verified.bad_bytes
        verified = verified if size_bytes else None
    else:
        size_bytes = 0
    totals = at_speed(speed, size_bytes)
    if trace:
        # The mean leaves out the time between files, which the curve has.
        totals = at_speed(size_bytes / trace.seconds[-1], size_bytes)
    faults = (is_partial, PARTIAL_VERIFY), (found["failure"], WRITE_FAILED)
    return Recording(
        f"f3{direction}",
        Workload(direction, queue_depth=1, jobs=1, direct=True, writes_zeros=False, target="file"),
        {direction: totals},
        trace,
        [note for applies, note in (*faults, (found["limit"], RATE_LIMITED)) if applies],
        file=file,
        tool=Tool.F3,
        verified=verified,
    )


def _amount(line: re.Match[str]) -> float:
    return binary_bytes(line[1], line[2] or "")


def _trace(files: list[re.Match[str]], size_bytes: float) -> Trace | None:
    """Newer versions print each file's speed. People often leave some of those lines out."""
    speeds = np.array([binary_bytes(each[2] or "0", each[3] or "") for each in files])
    last_bytes = size_bytes - (len(files) - 1) * FILE_BYTES
    # The free space is rounded, and the file system takes some of it.
    is_whole = abs(last_bytes - FILE_BYTES / 2) < FILE_BYTES / 2 + 0.01 * size_bytes
    if len(files) < MIN_POINTS or not speeds.all() or not is_whole:
        return None
    sizes = np.full(len(files), float(FILE_BYTES))
    sizes[-1] = np.clip(last_bytes, FILE_BYTES / 100, FILE_BYTES)
    sizes *= size_bytes / sizes.sum()
    return trace_of("write", (sizes / speeds).cumsum(), sizes.cumsum())


def _public_lines(direction: str, found: Found) -> list[str]:
    lines = sorted(
        (line.start(), PUBLIC[name].format(direction) if name in PUBLIC else line[0])
        for name, matches in found.items()
        for line in matches
    )
    return [text for _, text in lines]
