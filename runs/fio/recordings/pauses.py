"""Gaps in a log in which the drive went on working, and which are therefore no stalls.

A file system's journal holds back finished writes until the whole queue has drained, and then
reports them at once. A slow drive needs several windows for one block. Either way, the work done in
the gap shows just after it. After a real freeze, there is nothing to catch up.
"""

from dataclasses import replace

import numpy as np

from runs.fio.logs.tracks import MIN_STALL_MS
from runs.fio.records import Floats, Integers, Totals, Trace, Workload

# What was held back can fall into two windows.
CATCH_UP_WINDOWS = 2
# A pace is told from this many busy bins, less the longest waits and the largest bursts.
PACE_BINS = 16
OUTLIERS = 2
# It is known only to about this share, and so is the time that a queue takes at it.
PACE_ERROR = 0.25


def queue_bytes_of(workload: Workload) -> int:
    """Zero if the block size is unknown."""
    return (workload.queue_depth or 1) * (workload.block_bytes or 0) * (workload.jobs or 1)


def held_bytes_of(workload: Workload) -> int:
    """The most that can be done unseen. A raw device has no file system to hold a queue back."""
    held = replace(workload, queue_depth=1) if workload.target == "device" else workload
    return queue_bytes_of(held)


def without_lag(trace: Trace, totals: Totals | None, workload: Workload) -> Trace:
    """Where submitting a block waits for the drive, as on USB, fio counts a whole queue late.

    The log then lacks that queue at its end, with no time left for it. It was done at the start,
    and would else count towards the speed after a cliff.
    """
    if not totals or not totals.io_count or (workload.queue_depth or 1) == 1:
        return trace
    if not (mean := totals.latency.mean) or not (clat_mean := totals.latency.clat_mean):
        return trace
    submitting_seconds = (mean - clat_mean) * totals.io_count / (workload.jobs or 1)
    queue_bytes = queue_bytes_of(workload)
    lag_bytes = min(totals.bytes - trace.bytes[-1], queue_bytes)
    if submitting_seconds < totals.seconds / 2 or lag_bytes <= queue_bytes / 2:
        return trace
    first_report = trace.seconds[trace.bytes.searchsorted(0, side="right")]
    return replace(
        trace,
        bytes=trace.bytes + np.interp(trace.seconds, (0, first_report), (0, lag_bytes)),
        stalls=trace.stalls[trace.stalls[:, 0] > 0],
    )


def without_explained_pauses(trace: Trace, workload: Workload) -> Trace:
    """Draws held-back work where it was done, and shortens each stall by that time."""
    if not len(trace.stalls) or not (queue_bytes := held_bytes_of(workload)):
        return trace
    starts, ends = trace.stalls.T
    next_starts = np.append(starts[1:], np.inf)
    reach = np.minimum(ends + CATCH_UP_WINDOWS * trace.window_seconds, next_starts)
    first, last = _edge_from(trace, starts), _edge_from(trace, reach)
    before, after = pace_before(trace, first), _pace_after(trace, last)
    paces = np.fmin(before, after)
    catch_up_seconds = np.minimum(trace.seconds[last], next_starts) - ends
    surplus = trace.bytes[last] - trace.bytes[first] - paces * catch_up_seconds
    noise_bytes = paces * np.minimum(trace.window_seconds, PACE_ERROR * (ends - starts))
    # More than a queue is the drive's own burst.
    was_held = (surplus > noise_bytes) & (surplus < (1 + PACE_ERROR) * queue_bytes)
    worked_seconds = np.where(was_held, surplus / paces, 0)
    resumed = ends - worked_seconds
    stalled = resumed - starts >= least_stall_seconds(worked_seconds)
    # fio first reports once its queue is full, and each submission may wait for the drive.
    if starts[0] == 0 and ends[0] < (1 + PACE_ERROR) * queue_bytes / paces[0]:
        stalled[0] = False
    # The holding back began within the last row before the gap.
    held_from = _edge_from(trace, starts - CATCH_UP_WINDOWS * trace.window_seconds)
    first = np.where(stalled, _edge_from(trace, resumed), np.maximum(held_from, [0, *last[:-1]]))
    return replace(
        trace,
        bytes=_spread(trace, *(each[was_held] for each in (first, last, before, after))),
        stalls=np.column_stack((starts, resumed))[stalled],
    )


def least_stall_seconds(worked_seconds: Floats | float) -> Floats:
    """What must be left of a gap, once the work done in it is allowed for."""
    return np.asarray(np.maximum(MIN_STALL_MS / 1000, PACE_ERROR * worked_seconds))


def pace_before(trace: Trace, edges: Integers) -> Floats:
    """The drive's usual speed just before each of these edges. NaN if it did too little."""
    return _pace(trace, edges, np.arange(-PACE_BINS, 0))


def _pace_after(trace: Trace, edges: Integers) -> Floats:
    return _pace(trace, edges, np.arange(PACE_BINS))


def _pace(trace: Trace, edges: Integers, steps: Integers) -> Floats:
    amounts = np.diff(trace.bytes)
    if not len(busy := np.flatnonzero(amounts > 0)):
        return np.full(len(edges), np.nan)
    waits = np.diff(trace.seconds[busy + 1], prepend=0)
    near = busy.searchsorted(edges)[:, None] + steps
    counts = (near >= 0) & (near < len(busy))
    done, waited = (each.take(near, mode="clip") * counts for each in (amounts[busy], waits))
    for values in (done, waited):
        np.put_along_axis(counts, values.argsort(axis=1)[:, -OUTLIERS:], values=False, axis=1)
    seconds = np.where(counts.sum(axis=1) > OUTLIERS, (waited * counts).sum(axis=1), np.nan)
    return np.asarray((done * counts).sum(axis=1) / seconds)


def _edge_from(trace: Trace, seconds: Floats) -> Integers:
    """The first edge between bins at or after each time."""
    return np.minimum(trace.seconds.searchsorted(seconds), len(trace.seconds) - 1)


def _spread(
    trace: Trace, firsts: Integers, lasts: Integers, paces_before: Floats, paces_after: Floats
) -> Floats:
    """The trace's bytes, at an even speed between each pair of edges.

    If a cliff lies between them, the two paces tell where: the first holds until it meets the last.
    """
    spread = trace.bytes.copy()
    for first, last, before, after in zip(firsts, lasts, paces_before, paces_after, strict=True):
        seconds, ends = trace.seconds[first : last + 1], trace.bytes[[first, last]]
        even = np.interp(seconds, seconds[[0, -1]], ends)
        from_start = ends[0] + before * (seconds - seconds[0])
        to_end = ends[1] - after * (seconds[-1] - seconds)
        spread[first : last + 1] = np.fmax(even, np.minimum(from_start, to_end))
    return spread
