"""Speeds over a stretch of a trace, in bytes per second."""

from typing import NamedTuple

import numpy as np

from runs.fio.records import Floats, Trace


class Point(NamedTuple):
    seconds: float
    bytes: float


def point_at(trace: Trace, edge: int) -> Point:
    return Point(float(trace.seconds[edge]), float(trace.bytes[edge]))


def mean_speed(trace: Trace, start_seconds: float, end_seconds: float) -> float:
    start_bytes, end_bytes = np.interp((start_seconds, end_seconds), trace.seconds, trace.bytes)
    return float((end_bytes - start_bytes) / (end_seconds - start_seconds))


def speed_between_edges(trace: Trace, start: int, end: int) -> float:
    done_bytes = trace.bytes[end] - trace.bytes[start]
    return float(done_bytes / (trace.seconds[end] - trace.seconds[start]))


def bin_speeds(trace: Trace, start_seconds: float, end_seconds: float) -> Floats:
    """The speeds of the bins that lie mostly within the stretch."""
    middles = (trace.seconds[:-1] + trace.seconds[1:]) / 2
    inside = (middles >= start_seconds) & (middles <= end_seconds)
    return (np.diff(trace.bytes) / np.diff(trace.seconds))[inside]


def stalled_seconds(trace: Trace, start_seconds: float, end_seconds: float) -> Floats:
    """How much of each stall lies within the stretch."""
    return np.diff(trace.stalls.clip(start_seconds, end_seconds)).ravel()


def speed_without_stalls(trace: Trace, start: Point, end: Point) -> float:
    """A stall begins and ends inside the windows beside its gap, so those are left out too."""
    seconds, done_bytes = end.seconds - start.seconds, end.bytes - start.bytes
    if not len(trace.stalls):
        return done_bytes / seconds
    stalls = trace.stalls[stalled_seconds(trace, start.seconds, end.seconds) > 0]
    # Where stalls crowd so that nothing would be left, only their gaps are left out.
    for margin in (trace.window_seconds, 0):
        left_out = np.add(stalls, (-margin, margin)).clip(start.seconds, end.seconds)
        left_out[1:, 0] = np.maximum(left_out[1:, 0], left_out[:-1, 1])
        if (busy_seconds := seconds - np.diff(left_out).sum()) >= trace.window_seconds:
            left_out_bytes = np.diff(np.interp(left_out, trace.seconds, trace.bytes)).sum()
            return float((done_bytes - left_out_bytes) / busy_seconds)
    return done_bytes / seconds
