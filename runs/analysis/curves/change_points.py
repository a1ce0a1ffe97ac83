"""The exact moments at which one phase changes into the next. Edges are indexes into the trace."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from runs.analysis.curves.speeds import (
    Point,
    mean_speed,
    point_at,
    speed_between_edges,
    speed_without_stalls,
)
from runs.analysis.curves.splitting import shortest_stretch_seconds
from runs.fio.records import Trace

# A fall may take this long, or this share of a long run, and still be one change.
SLOW_FALL_SECONDS = 90
SLOW_FALL_SHARE = 0.04
# One that takes more of the run than this is a decline, like a hard drive's.
DECLINE_SHARE = 0.25
# So is one after which the speed goes on falling at more than this share of the same rate.
LEVEL_SLOPE_SHARE = 0.25
# A smaller drop than this is lost in the noise, and has no top or bottom to find.
LEAST_DROP = 0.15
# A slow fall begins and ends where the speed is within this share of the way from either side.
FALL_MARGIN = 0.1
# It is clear of both sides by this share of the way for more windows than a sharp fall can touch,
MIDWAY_MARGIN = 0.2
LEAST_MIDWAY_WINDOWS = 3
# and for this share of its time.
LEAST_MIDWAY_SHARE = 0.35
# The top is searched for, so noise alone often gives a sag of two standard errors.
SAG_STANDARD_ERRORS = 3.5
# The speeds on either side and the fall's extent depend on each other, and settle in a few rounds.
SETTLING_ROUNDS = 3
# The speed after a change is taken from this many windows, as later stalls lower the phase's mean.
WINDOWS_AFTER_CHANGE = 3


@dataclass(frozen=True)
class ChangePoint:
    """A slow fall's is halfway down. Any other change begins and ends at its own moment."""

    begins: Point
    at: Point
    ends: Point

    @classmethod
    def sharp(cls, at: Point) -> "ChangePoint":
        return cls(at, at, at)


def is_one_fall(trace: Trace, top: int, bottom: int, end: int, drop: float) -> bool:
    """Whether a `drop` in speed from `top` to `bottom` is quick, and levels off until `end`."""
    top_seconds, bottom_seconds, end_seconds = trace.seconds[[top, bottom, end]]
    fall_seconds, level_seconds = bottom_seconds - top_seconds, end_seconds - bottom_seconds
    if fall_seconds > min(_longest_fall_seconds(trace), level_seconds):
        return False
    middle = bottom_seconds + level_seconds / 2
    later_drop = mean_speed(trace, bottom_seconds, middle) - mean_speed(trace, middle, end_seconds)
    return bool(later_drop / (level_seconds / 2) <= LEVEL_SLOPE_SHARE * drop / fall_seconds)


def _longest_fall_seconds(trace: Trace) -> float:
    run_seconds = float(trace.seconds[-1])
    return min(max(SLOW_FALL_SECONDS, SLOW_FALL_SHARE * run_seconds), DECLINE_SHARE * run_seconds)


def place_change_points(trace: Trace, edges: list[int]) -> list[ChangePoint]:
    """A change for each edge, the two ends of the trace included."""
    changes, start = [ChangePoint.sharp(Point(0, 0))], 0
    for edge, end in pairwise(edges[1:]):
        if not (fall := _slow_fall(trace, start, edge, end)):
            changes.append(ChangePoint.sharp(_within_its_bin(trace, start, edge, end)))
            start = edge
            continue
        top, halfway, bottom = fall
        begins, at = point_at(trace, top), point_at(trace, halfway)
        # Some drives drop at once, and only then settle slowly.
        if halfway <= top + 1 and halfway < bottom:
            begins = at = _within_its_bin(trace, start, halfway, end)
        changes.append(ChangePoint(begins, at, point_at(trace, bottom)))
        start = bottom
    return [*changes, ChangePoint.sharp(point_at(trace, -1))]


def _slow_fall(trace: Trace, start: int, edge: int, end: int) -> tuple[int, int, int] | None:
    """The top, the halfway point and the bottom of the fall at this edge, if it is gradual."""
    first, last = _room_for_fall(trace, start, edge, end)
    if last - first < LEAST_MIDWAY_WINDOWS:
        return None
    seconds, done = trace.seconds[first : last + 1], trace.bytes[first : last + 1]

    def falls_below(speed: float) -> int:
        # A run's lead over a steady writer peaks there, and noise hardly moves that peak.
        return first + int((done - speed * seconds).argmax())

    top = bottom = edge
    for _ in range(SETTLING_ROUNDS):
        fast = speed_without_stalls(trace, point_at(trace, start), point_at(trace, top))
        slow = speed_without_stalls(trace, point_at(trace, bottom), point_at(trace, end))
        if (drop := fast - slow) <= LEAST_DROP * fast:
            return None
        top, bottom = falls_below(fast - FALL_MARGIN * drop), falls_below(slow + FALL_MARGIN * drop)
    speeds = np.diff(trace.bytes[top : bottom + 1]) / np.diff(trace.seconds[top : bottom + 1])
    midway = (speeds < fast - MIDWAY_MARGIN * drop) & (speeds > slow + MIDWAY_MARGIN * drop)
    gradual = midway.sum() >= max(LEAST_MIDWAY_WINDOWS, LEAST_MIDWAY_SHARE * len(speeds))
    if gradual and is_one_fall(trace, top, bottom, end, drop):
        halfway = falls_below((fast + slow) / 2)
        return top if _sags(trace, start, top, halfway) else halfway, halfway, bottom
    return None


def _sags(trace: Trace, start: int, top: int, halfway: int) -> bool:
    """Whether the speed from `top` on is lower than noise explains. If not, it is still burst."""
    if top == halfway:
        return False
    speeds = np.diff(trace.bytes[start : halfway + 1]) / np.diff(trace.seconds[start : halfway + 1])
    # From neighbouring bins, so that the fall itself is not taken for noise.
    noise = np.sqrt(np.mean(np.diff(speeds) ** 2) / 2)
    standard_error = noise * np.sqrt(1 / (top - start) + 1 / (halfway - top))
    sag = speed_between_edges(trace, start, top) - speed_between_edges(trace, top, halfway)
    return bool(sag > SAG_STANDARD_ERRORS * standard_error)


def _room_for_fall(trace: Trace, start: int, edge: int, end: int) -> tuple[int, int]:
    """The edges between which a fall must lie: near the change, and leaving both phases."""
    at, reach = trace.seconds[edge], _longest_fall_seconds(trace)
    kept = shortest_stretch_seconds(trace)
    # The search would take a stall for the bottom of the fall.
    earlier_stall_ends = trace.stalls[trace.stalls[:, 0] < at, 1]
    later_stall_starts = trace.stalls[trace.stalls[:, 0] >= at, 0]
    earliest = earlier_stall_ends.max(initial=max(at - reach, trace.seconds[start] + kept))
    latest = later_stall_starts.min(initial=min(at + reach, trace.seconds[end] - kept))
    first = trace.seconds.searchsorted(earliest)
    return int(first), int(trace.seconds.searchsorted(latest, side="right")) - 1


def _within_its_bin(trace: Trace, start: int, edge: int, end: int) -> Point:
    """The speed changes inside a bin beside the edge. Find the moment at which it does."""
    seconds, done = trace.seconds, trace.bytes
    if start < edge - 1 and edge + 1 < end:
        before = speed_between_edges(trace, start, edge - 1)
        after = speed_between_edges(trace, edge + 1, min(end, edge + 1 + WINDOWS_AFTER_CHANGE))
        span_seconds = seconds[edge + 1] - seconds[edge - 1]
        extra_bytes = done[edge + 1] - done[edge - 1] - after * span_seconds
        if before != after and 0 < (into := extra_bytes / (before - after)) < span_seconds:
            return Point(float(seconds[edge - 1] + into), float(done[edge - 1] + before * into))
    return point_at(trace, edge)
