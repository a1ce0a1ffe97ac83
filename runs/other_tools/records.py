"""What the readers of all tools share."""

from typing import NamedTuple

import numpy as np

from runs.fio.records import (
    COARSEST_STEP_SECONDS,
    MAX_COUNT,
    BadFileError,
    Floats,
    Recording,
    Totals,
    Trace,
)

# Bounded, so that no text makes a pattern slow or a number infinite.
NUMBER = r"\d{1,15}(?:[.,]\d{1,12})?"
SECTOR_BYTES = 512
# Fewer points than this make no curve.
MIN_POINTS = 5
# A longer curve is thinned, but keeps this many of its first points, where a small cache would be.
OPENING_POINTS = 4000
LATER_POINTS = 16_000
SHORTEST_STALL_SECONDS = 0.5
SHORTEST_SECONDS = 1e-6


class ToolResult(NamedTuple):
    recordings: list[Recording]
    # The same result written anew from its numbers, with no prompt, path or name.
    public_text: str


def number(text: str) -> float:
    return float(text.replace(",", "."))


def binary_bytes(amount: str, prefix: str) -> float:
    """For the tools whose KB, MB and GB are powers of 1,024."""
    return number(amount) * 2.0 ** (10 * " KMGT".index(prefix.upper() or " "))


def totals_of(size_bytes: float, seconds: float, io_count: float | None = None) -> Totals:
    if not (1 <= size_bytes < MAX_COUNT and SHORTEST_SECONDS <= seconds < MAX_COUNT):
        raise BadFileError(f"says {size_bytes:g} bytes in {seconds:g} s, which no drive does")
    return Totals(round(size_bytes), float(seconds), io_count)


def at_speed(bytes_per_second: float, size_bytes: float | None) -> Totals:
    if size_bytes and bytes_per_second:
        return totals_of(size_bytes, size_bytes / bytes_per_second)
    return Totals(totals_of(bytes_per_second, 1).bytes, 1, speed_only=True)


def trace_of(
    direction: str, end_seconds: Floats, done_bytes: Floats, idle_seconds: Floats | None = None
) -> Trace:
    """From running totals. `idle_seconds` is each step's time without progress, if that is known.

    Otherwise only a step that moved nothing is idle.
    """
    seconds, done = np.append(0.0, end_seconds), np.append(0.0, done_bytes)
    steps = np.diff(seconds)
    if steps.min() < SHORTEST_SECONDS:
        raise BadFileError("has steps of less than a microsecond; check its units")
    if idle_seconds is None:
        idle_seconds = np.where(np.diff(done) > 0, 0, steps)
    stride = len(seconds) // LATER_POINTS + 1
    indexes = np.arange(len(seconds))
    kept = (indexes < OPENING_POINTS) | (indexes % stride == 0) | (indexes == len(steps))
    stalls = _joined(np.column_stack((end_seconds - idle_seconds, end_seconds))[idle_seconds > 0])
    # Steps of equal size are shortest in the cache, and those say how fine the curve is.
    window_seconds = float(np.median(steps[:MIN_POINTS]))
    # A long step may hide a stall of its own length, which matters unless a longer one is known.
    usual, longest = np.median(steps), (steps - idle_seconds).max()
    known_seconds = np.diff(stalls).max(initial=0)
    is_fine = usual <= COARSEST_STEP_SECONDS and longest <= 2 * COARSEST_STEP_SECONDS
    shows_stalls = bool(is_fine or longest <= known_seconds)
    return Trace(
        direction, seconds[kept], done[kept], stalls, window_seconds, shows_stalls=shows_stalls
    )


def _joined(idle: Floats) -> Floats:
    """Idle stretches that touch are one stall."""
    if not len(idle):
        return idle
    apart = idle[1:, 0] - idle[:-1, 1] > SHORTEST_SECONDS
    stalls = np.column_stack((idle[np.append(True, apart), 0], idle[np.append(apart, True), 1]))
    return stalls.compress(stalls[:, 1] - stalls[:, 0] >= SHORTEST_STALL_SECONDS, axis=0)
