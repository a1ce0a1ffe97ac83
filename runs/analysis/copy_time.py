"""How long a copy to the empty or part-full drive takes, read off its curve."""

from dataclasses import dataclass

import numpy as np

from runs.analysis.curves.series import Series
from runs.analysis.findings import FillFinding
from runs.fio.records import Floats


@dataclass(frozen=True)
class CopyTime:
    seconds: float
    estimated: bool


def copy_time(
    series: Series, size_bytes: float, *, capacity_bytes: int, final_bytes_per_second: float
) -> CopyTime | None:
    """None if it does not fit. Past the bytes measured, an estimate at the last phase's speed."""
    beyond_bytes = size_bytes - series.done_bytes[-1]
    if size_bytes > capacity_bytes or (beyond_bytes > 0 and not final_bytes_per_second):
        return None
    if beyond_bytes > 0:
        seconds = series.seconds[-1] + beyond_bytes / final_bytes_per_second
        return CopyTime(float(seconds), estimated=True)
    return CopyTime(float(_seconds_to_write(series, np.array([size_bytes]))[0]), estimated=False)


def part_full_copy_time(
    series: Series, size_bytes: float, *, part: FillFinding, capacity_bytes: int
) -> CopyTime | None:
    """From the curve of the part of `cache-by-fill` that began at that fill.

    Past its end, an estimate at its slow speed; None if the part never left the cache.
    """
    return copy_time(
        series,
        size_bytes,
        capacity_bytes=round(capacity_bytes * (1 - part["fill_fraction"])),
        final_bytes_per_second=part["slow_bytes_per_second"] or 0,
    )


def break_even_bytes(drive: Series, baseline: Series) -> float | None:
    """The copy size from which the baseline stays ahead, within what both have written."""
    most_bytes = min(drive.done_bytes[-1], baseline.done_bytes[-1])
    sizes = np.union1d(drive.done_bytes, baseline.done_bytes)
    sizes = sizes[(sizes > 0) & (sizes <= most_bytes)]
    lead_seconds = _seconds_to_write(baseline, sizes) - _seconds_to_write(drive, sizes)
    if not len(sizes) or lead_seconds[-1] >= 0:
        return None
    if not len(ahead := np.flatnonzero(lead_seconds >= 0)):
        return 0
    crossing = slice(ahead[-1], ahead[-1] + 2)
    return float(np.interp(0, -lead_seconds[crossing], sizes[crossing]))


def _seconds_to_write(series: Series, sizes_bytes: Floats) -> Floats:
    done_bytes, seconds = np.append(0, series.done_bytes), np.append(0, series.seconds)
    return np.asarray(np.interp(sizes_bytes, done_bytes, seconds))
