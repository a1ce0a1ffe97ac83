"""What dd prints: GNU's in any language, BusyBox's, and that of macOS and the BSDs.

The speed in a line is the mean so far, so a curve comes from the differences between the totals.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from runs.fio.records import Floats, Latency, Recording, Tool, Trace, Workload
from runs.fio.warnings import WarningCode, warning
from runs.other_tools.dd_command import COMMAND, Command
from runs.other_tools.records import MIN_POINTS, NUMBER, ToolResult, number, totals_of, trace_of

# Every language keeps this order: bytes, the same in round units, seconds, speed.
TOTAL = (
    r"(?<![\d.,+])(?P<bytes>\d{1,18}) ?[^\d\n(（+]{1,30}+(?:[(（][^()\n]{3,40}[)）][^\d\n]{1,30}+)?"
    rf"(?P<seconds>{NUMBER}(?:e-\d\d?)?) ?(?:[sScс][^\W\d]{{0,9}}|秒|초|mp|giây|detik|�{{1,3}})"
    rf"\.?[,，、]? {{0,4}}\(?{NUMBER} ?[^\d\s/]{{1,8}}/"
)
PIECE = re.compile(
    rf"(?P<command>{COMMAND.pattern})|{TOTAL}|(?P<records>\b\d{{1,18}}\+\d{{1,18}} ?[^\W\d])"
    r"|(?P<stopped>\^C)|(?P<message>\bg?dd ?: [^\n]{1,300})"
)
IO_ERROR = re.compile(
    r"(?i)input/output|i/o error|ausgabefehler|entr.e/sortie|entrada/sa[lí]|invoer-/uitvoer"
    r"|ввода/вывода|wej.cia/wyj.cia|输入/输出|入力/出力"
)
# dd rounds its seconds, so a shorter pause may be none.
SHORTEST_PAUSE_SECONDS = 1.5
PAUSE_SHARE = 0.25
PACE_STEPS = 3
# If the first line came this many steps late, the lines before it are missing.
LATE_START_STEPS = 10
WARNINGS = {
    "^C": warning(WarningCode.INTERRUPTED, "dd was stopped early."),
    "dd: Input/output error": warning(WarningCode.IO_ERROR, "dd reported an input/output error."),
}
COMMAND_MISSING = warning(
    WarningCode.COMMAND_MISSING,
    "Nothing says whether dd read or wrote, or only filled the computer's memory, as it does "
    "unless told otherwise. Paste the dd command above its output.",
)


class Line(NamedTuple):
    size_bytes: int
    seconds: float
    # It follows the counts of records, which dd prints at its end or on a signal.
    is_summary: bool


@dataclass
class Copying:
    """One start of dd."""

    lines: list[Line] = field(default_factory=list)
    # Keys of WARNINGS.
    mishaps: set[str] = field(default_factory=set)

    def goes_on_with(self, line: Line) -> bool:
        last = self.lines[-1]
        has_ended = last.is_summary and not (self.lines[0].is_summary and line.is_summary)
        # A progress line's seconds are rounded, perhaps up.
        slack_seconds = 0 if last.is_summary else 0.5
        is_later = line.seconds + slack_seconds >= last.seconds
        is_further = line.size_bytes >= last.size_bytes + last.is_summary
        return is_later and is_further and not has_ended


def read_dd(file: str, text: str) -> ToolResult | None:
    recordings: list[Recording] = []
    public: list[str] = []
    for commands, copyings in _batches(text):
        for command, copying in zip(_one_each(commands, len(copyings)), copyings, strict=True):
            if copying.lines[-1].size_bytes and copying.lines[-1].seconds:
                recordings.append(_recording(file, command, copying))
                public += _public_lines(command, copying)
    return ToolResult(recordings, "\n".join(public) + "\n") if recordings else None


def _batches(text: str) -> Iterator[tuple[list[re.Match[str]], list[Copying]]]:
    """Commands that stand together, and the output below them."""
    commands: list[re.Match[str]] = []
    copyings: list[Copying] = []
    mishaps: set[str] = set()
    after_records = False
    for piece in PIECE.finditer(text):
        if piece["command"]:
            if copyings:
                copyings[-1].mishaps |= mishaps
                yield commands, _apart(copyings)
                commands, copyings = [], []
            commands.append(piece)
            mishaps, after_records = set(), False
        elif piece["bytes"]:
            line = Line(int(piece["bytes"]), number(piece["seconds"]), after_records)
            if not (copyings and copyings[-1].goes_on_with(line)):
                copyings.append(Copying())
            copyings[-1].lines.append(line)
            copyings[-1].mishaps |= mishaps
            mishaps, after_records = set(), False
        elif piece["records"]:
            after_records = True
        elif piece["stopped"]:
            mishaps.add("^C")
        elif IO_ERROR.search(piece["message"]):
            mishaps.add("dd: Input/output error")
    if copyings:
        copyings[-1].mishaps |= mishaps
        yield commands, _apart(copyings)


def _apart(copyings: list[Copying]) -> list[Copying]:
    """Many rising summaries are one dd that was signalled. A few are separate starts."""
    parted = []
    for each in copyings:
        if len(each.lines) < MIN_POINTS and each.lines[0].is_summary:
            parted += [Copying([line], each.mishaps) for line in each.lines]
        else:
            parted.append(each)
    return parted


def _one_each(found: list[re.Match[str]], count: int) -> list[Command | None]:
    """The command of each of `count` outputs, where that is certain."""
    commands: list[Command | None] = [Command.of(each) for each in found]
    if len(commands) == count:
        return commands
    if count == 1 and commands:
        return commands[-1:]  # Those before it failed.
    if len(commands) == 1:
        is_loop = re.search(r"\bdo\s", found[0].string[: found[0].start()][-40:])
        return commands * count if is_loop else commands + [None] * (count - 1)
    return [None] * count


def _recording(file: str, command: Command | None, copying: Copying) -> Recording:
    direction = command.direction if command else "write"
    workload = command.workload if command else Workload(queue_depth=1, jobs=1)
    size_bytes, seconds, _ = copying.lines[-1]
    io_count = size_bytes / workload.block_bytes if workload.block_bytes else None
    totals, sync = totals_of(size_bytes, seconds, io_count), None
    if workload.flushes and io_count:
        totals = sync = replace(totals, latency=Latency(mean=seconds / io_count))
    is_memory = command and command.flushes_only_at_end
    warnings = command.warnings if command else [COMMAND_MISSING]
    return Recording(
        f"dd {direction}" if command else "dd",
        workload,
        {direction: totals},
        None if is_memory else _trace(direction, copying.lines),
        [*warnings, *(WARNINGS[each] for each in sorted(copying.mishaps))],
        file=file,
        device=command.device if command else "",
        sync=sync,
        tool=Tool.DD,
    )


def _trace(direction: str, lines: list[Line]) -> Trace | None:
    *progress, last = lines
    # After a pause dd prints several lines for one second. A sliver at the end is no step.
    done = {each.seconds: each.size_bytes for each in progress if each.seconds < last.seconds - 0.5}
    done = {at: size for at, size in sorted(done.items()) if at} | {last.seconds: last.size_bytes}
    if len(done) < MIN_POINTS:
        return None
    seconds, done_bytes = np.array(list(done), float), np.array(list(done.values()), float)
    # A terminal shows only the last progress line, and a paste may lack the first ones.
    if seconds[0] > LATE_START_STEPS * np.median(np.diff(seconds)):
        return None
    done_bytes = np.maximum.accumulate(done_bytes)
    return trace_of(direction, seconds, done_bytes, _idle_seconds(seconds, done_bytes))


def _idle_seconds(seconds: Floats, done_bytes: Floats) -> Floats:
    """dd prints nothing while it waits, so a stall is a long step that moved too little."""
    steps, moved = np.diff(seconds, prepend=0), np.diff(done_bytes, prepend=0)
    speeds = np.pad(moved / steps, PACE_STEPS, mode="reflect")
    usual = np.median(sliding_window_view(speeds, PACE_STEPS), axis=1)
    # The slower of the speeds before and after it.
    pace = np.minimum(usual[: len(steps)], usual[-len(steps) :]).clip(1)
    idle = steps - moved / pace
    is_long = steps >= 2 * np.median(steps)
    is_pause = is_long & (idle >= np.maximum(SHORTEST_PAUSE_SECONDS, PAUSE_SHARE * steps))
    return np.where(is_pause | (moved == 0), idle, 0)


def _public_lines(command: Command | None, copying: Copying) -> Iterator[str]:
    if command:
        yield command.public_text
    yield from sorted(copying.mishaps)
    for size_bytes, seconds, is_summary in copying.lines:
        if is_summary:
            yield "0+0 records out"
        speed = size_bytes / seconds / 1e6 if seconds else 0
        shown = np.format_float_positional(seconds, trim="-")
        yield f"{size_bytes} bytes copied, {shown} s, {speed:.1f} MB/s"
