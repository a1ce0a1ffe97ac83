"""What the renderers share: an axis's range and ticks, and bars' names that fit a phone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from math import ceil, floor, inf, log2, log10

import numpy as np

from benchcatalog.charts.description import Axis, Bar, Chart, Line, Numbers
from drives.units import format_block, format_number, format_seconds
from runs.fio.records import Floats

# As many labels as fit side by side on a phone.
MAX_X_TICKS = 5
MAX_Y_TICKS = 7
DURATION_STEPS = (1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 14_400, 28_800)
DURATION_DECADES = (*(10.0**power for power in range(-7, 2)), 60, 600, 3600, 36_000, 360_000)
LOG_MARGIN = 1.3
ZERO_GAP_SHARE = 0.1
LEAST_TICKS = 3
PHONE_PLOT_PIXELS = 254
CHARACTER_PIXELS = 7
LABEL_GAP_PIXELS = 6
LINE_CHARACTERS = 44
# Of a name that must be cut, this much of the start and of the end always stays.
KEPT_CHARACTERS = 12


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    log: bool
    ticks: list[tuple[float, str]]

    def shares(self, values: Numbers) -> Floats:
        """From 0 at the low end to 1 at the high one. A log axis draws zero at its foot."""
        clipped = np.minimum(np.maximum(values, self.low), self.high)
        if self.log:
            return np.asarray(np.log(clipped / self.low) / np.log(self.high / self.low))
        return np.asarray((clipped - self.low) / (self.high - self.low))

    def placed_ticks(self) -> list[tuple[float, str]]:
        """Each tick's share and label."""
        shares = self.shares([value for value, _ in self.ticks]).tolist()
        return [(share, label) for share, (_, label) in zip(shares, self.ticks, strict=True)]


def scales_of(chart: Chart, x_axis: Axis) -> tuple[Scale, Scale]:
    across = [guide.value for guide in chart.guides if guide.axis == "y"]
    xs = np.array([*chain(*(line.x for line in chart.lines))], dtype=float)
    ys = np.array([*chain(*(line.y for line in chart.lines)), *across], dtype=float)
    peaks = np.array([*chain(*(line.high or () for line in chart.lines))], dtype=float)
    has_points = any("points" in line.shape for line in chart.lines if line.point_labels)
    y = _scale(chart.y, np.concatenate((ys, peaks[peaks > 0])), MAX_Y_TICKS, padded=True)
    return (
        _uncrowded(_scale(x_axis, xs, MAX_X_TICKS, padded=has_points)),
        _with_zero(y) if y.log and reaches_zero(chart.lines) else y,
    )


def reaches_zero(lines: Sequence[Line]) -> bool:
    return any(0 in line.y or 0 in (line.low or ()) for line in lines)


def _with_zero(scale: Scale) -> Scale:
    """A log axis has no zero, so its foot is set apart and named that. A freeze goes there."""
    foot = scale.low / (scale.high / scale.low) ** ZERO_GAP_SHARE
    return replace(scale, low=foot, ticks=[(foot, "0"), *scale.ticks])


def _uncrowded(scale: Scale) -> Scale:
    """Without any label that would touch the one before it on a phone."""
    kept, free_from = [], -inf
    for tick, (share, label) in zip(scale.ticks, scale.placed_ticks(), strict=True):
        middle = PHONE_PLOT_PIXELS * share
        half = (CHARACTER_PIXELS * len(label) + LABEL_GAP_PIXELS) / 2
        if middle - half >= free_from:
            kept.append(tick)
            free_from = middle + half
    return replace(scale, ticks=kept)


def _scale(axis: Axis, values: Floats, most_ticks: int, *, padded: bool) -> Scale:
    values = values[values > 0]
    low, high = (float(values.min()), float(values.max())) if len(values) else (1.0, 1.0)
    if axis.log:
        margin = LOG_MARGIN if padded or high < 3 * low else 1
        low, high = low / margin, high * margin
        ticks = _log_ticks(low, high, most_ticks, durations=axis.durations)
        if axis.blocks:
            ticks = _block_ticks(low, high, most_ticks) or ticks
        elif len(ticks) < LEAST_TICKS and high < 10 * low:
            ticks = _even_ticks(low, high, most_ticks)
    else:
        low, high = 0, high * (1.06 if padded else 1)
        ticks = _linear_ticks(high, most_ticks, durations=axis.durations)
    return Scale(low, high, axis.log, [(tick, _label(tick, axis, ticks)) for tick in ticks])


def _linear_ticks(high: float, most: int, *, durations: bool) -> list[float]:
    power = 10.0 ** floor(log10(high / most))
    steps = [
        *(DURATION_STEPS if durations and high > 2 else ()),
        *(m * power for m in (1, 2, 5, 10)),
    ]
    step = next(step for step in steps if high / step < most)
    return [n * step for n in range(floor(high / step * 1.0001) + 1)]


def _even_ticks(low: float, high: float, most: int) -> list[float]:
    """For a log axis too narrow to hold round multiples."""
    power = 10.0 ** floor(log10((high - low) / most))
    step = next(m * power for m in (1, 2, 5, 10) if (high - low) / (m * power) <= most)
    return [n * step for n in range(ceil(low / step), floor(high / step) + 1)]


def _log_ticks(low: float, high: float, most: int, *, durations: bool) -> list[float]:
    powers = [10.0**power for power in range(floor(log10(low)), ceil(log10(high)) + 1)]
    decades = list(DURATION_DECADES) if durations else powers
    for multiples in ((1, 2, 5), (1, 3), (1,)):
        ticks = sorted({m * d for d in decades for m in multiples if low <= m * d <= high})
        crowded = len(ticks) > 1 and np.diff(np.log(ticks)).min() < np.log(high / low) / (
            most + 1.5
        )
        if len(ticks) <= most + 1 and not crowded:
            return ticks or [(low * high) ** 0.5]
    return ticks[:: max(2, ceil(len(ticks) / most))]


def _block_ticks(low: float, high: float, most: int) -> list[float]:
    sizes = [2.0**power for power in range(ceil(log2(low)), floor(log2(high)) + 1)]
    return sizes[:: ceil(len(sizes) / most) or 1]


def _label(value: float, axis: Axis, ticks: list[float]) -> str:
    if not value:
        return "0"
    if axis.blocks:
        return format_block(round(1024 * value))
    if axis.durations:
        if not axis.log and 1 <= ticks[1] < 60:
            return f"{value:g} s"
        label = "1 min" if value == 60 else format_seconds(value)
        return f"{value / 60:g} min" if " h " in label else label
    if value >= 1e6:
        return f"{format_number(value / 1e6)}M"
    if value >= 1e3 and ticks[-1] >= 1e4:
        return f"{format_number(value / 1e3)}k"
    return format_number(value)


def label_lines(bars: Sequence[Bar], width: int = LINE_CHARACTERS) -> list[list[str]]:
    """One line for each bar, or two if its notes, such as "(simulated)", do not fit."""
    parts = [_name_and_notes(bar.label) for bar in bars]
    names = [name for name, _ in parts]
    return [
        [bar.label]
        if len(bar.label) <= width
        else [_cut(name, names, width), *([_cut(notes, [], width)] if notes else [])]
        for bar, (name, notes) in zip(bars, parts, strict=True)
    ]


def _name_and_notes(label: str) -> tuple[str, str]:
    name, bracket, notes = label.rpartition(" (")
    return (name, f"({notes}") if bracket and label.endswith(")") else (label, "")


def _cut(name: str, names: Sequence[str], width: int) -> str:
    """Keeps its start, its end, and the place where it first differs from the name most like it."""
    if len(name) <= width:
        return name
    start, end = name[:KEPT_CHARACTERS], name[-KEPT_CHARACTERS:]
    room = width - 2 * KEPT_CHARACTERS - 2
    differs_at = max((_shared_start(name, n) for n in names if n != name), default=0)
    if not KEPT_CHARACTERS + room <= differs_at < len(name) - KEPT_CHARACTERS:
        return f"{name[: width - KEPT_CHARACTERS - 1]}…{end}"
    middle_end = min(differs_at + room // 2, len(name) - KEPT_CHARACTERS)
    return f"{start}…{name[middle_end - room : middle_end]}…{end}"


def _shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))
