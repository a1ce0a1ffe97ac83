"""A group's summed logs as one trace, checked against the report's totals."""

from dataclasses import replace

import numpy as np

from drives.units import format_bytes, format_seconds
from runs.fio.logs.tracks import HISTOGRAM_GRID, Flow
from runs.fio.logs.window import MERGED_WINDOWS
from runs.fio.recordings.log_set import GroupLogs, Summed
from runs.fio.recordings.pauses import least_stall_seconds, pace_before, queue_bytes_of
from runs.fio.records import Floats, Histograms, LatencyTrace, Note, Totals, Trace, Workload
from runs.fio.warnings import WarningCode, warning

GROSS_MISMATCH = 0.1
ROUNDING = 0.02
# fio drops the last partial window, and often a full one that ends with the job.
LOST_WINDOWS = 2
FEWEST_BINS_TO_TRIM = 3
PARTIAL_SHARE = 0.9


def throughput_logs(logs: GroupLogs, block_bytes: int | None) -> tuple[Summed, int] | None:
    """The logs that best tell the work done, and the bytes in their unit."""
    for kind in ("bw", "lat", "clat", "iops"):
        if (summed := logs.by_kind.get(kind)) and summed.flows:
            unit_bytes = block_bytes if kind == "iops" and not summed.per_io else 1
            return (summed, unit_bytes) if unit_bytes else None
    return None


def trace_of(direction: str, flow: Flow, unit_bytes: int) -> Trace:
    end_ms = max(flow.end_ms, 1)
    edges_ms = np.append(0, flow.grid.ends_ms(len(flow.amounts)))
    done = np.append(0, flow.amounts.cumsum()) * unit_bytes
    # The last bin ends with the last row. A sliver of one joins the bin before it.
    kept = max(1, int(edges_ms.searchsorted(end_ms - flow.grid.step_ms / 2)))
    return Trace(
        direction=direction,
        seconds=np.append(edges_ms[:kept], end_ms) / 1000,
        bytes=np.append(done[:kept], done[-1]),
        stalls=flow.idle_ms / 1000,
        window_seconds=flow.grid.step_ms / 1000,
        job_ends_seconds=tuple(ended_ms / 1000 for ended_ms in flow.job_ends_ms),
    )


def without_ragged_end(trace: Trace, flow: Flow) -> Trace:
    """Only some jobs' logs keep their last window, which would look like a fall."""
    lost_seconds = (flow.end_ms - flow.earliest_end_ms) / 1000
    if (
        len(trace.seconds) > FEWEST_BINS_TO_TRIM
        and trace.bytes[-2]
        and abs(lost_seconds - trace.window_seconds) < trace.window_seconds / 2
    ):
        return replace(trace, seconds=trace.seconds[:-1], bytes=trace.bytes[:-1])
    return trace


def with_partial_end_shortened(trace: Trace) -> Trace:
    """fio stops counting within its last window, which would look like a fall.

    That bin keeps its bytes, and lasts as long as they took at the speed before it.
    """
    if len(trace.seconds) <= FEWEST_BINS_TO_TRIM + 1:
        return trace
    amounts = np.diff(trace.bytes[-4:])
    *earlier, last = amounts / np.diff(trace.seconds[-4:])
    if not 0 < last < PARTIAL_SHARE * min(earlier):
        return trace
    end_seconds = trace.seconds[-2] + amounts[-1] / min(earlier)
    # A stall in that bin is why it is slow.
    if end_seconds <= trace.stalls.max(initial=trace.seconds[-2]):
        return trace
    return replace(trace, seconds=np.append(trace.seconds[:-1], end_seconds))


def starting_at(trace: Trace, start_seconds: float) -> Trace:
    """Without the bins that end before this, in which nothing was done."""
    first = int(trace.seconds[1:-1].searchsorted(start_seconds, side="right"))
    origin, latency, histograms = float(trace.seconds[first]), trace.latency, trace.histograms
    if latency:
        latency = replace(latency, mean=latency.mean[first:], maximum=latency.maximum[first:])
    if histograms:
        histograms = replace(histograms, end_seconds=histograms.end_seconds - origin)
    return replace(
        trace,
        seconds=trace.seconds[first:] - origin,
        bytes=trace.bytes[first:],
        stalls=trace.stalls[trace.stalls[:, 0] >= start_seconds] - origin,
        latency=latency,
        histograms=histograms,
        job_ends_seconds=tuple(ended - origin for ended in trace.job_ends_seconds),
    )


def reconcile(
    trace: Trace, logged_bytes: float, totals: Totals, workload: Workload
) -> tuple[Trace | None, list[Note]]:
    """fio drops the last window and the last queue of blocks; any more is a mismatch."""
    share = trace.bytes[-1] / logged_bytes if logged_bytes else 1
    rates = np.diff(trace.bytes) / np.diff(trace.seconds)
    queue_bytes = queue_bytes_of(workload)
    allowed_bytes = LOST_WINDOWS * rates.max() / (share or 1) * trace.window_seconds + queue_bytes
    missing_bytes = totals.bytes - logged_bytes
    unexplained = max(missing_bytes - allowed_bytes, -missing_bytes) / max(totals.bytes, 1)
    longest_seconds = (1 + GROSS_MISMATCH) * totals.seconds + LOST_WINDOWS * trace.window_seconds
    too_long = trace.seconds[-1] > longest_seconds
    comparison = (
        f"The logs add up to {format_bytes(logged_bytes)} in {format_seconds(trace.seconds[-1])}, "
        f"but the report says {format_bytes(totals.bytes)} in {format_seconds(totals.seconds)}"
    )
    if unexplained > GROSS_MISMATCH or too_long or not trace.bytes[-1]:
        return None, [
            warning(WarningCode.LOG_UNUSABLE, f"{comparison}. The totals stand; there is no curve.")
        ]
    warnings = (
        [warning(WarningCode.LOG_MISMATCH, f"{comparison}.")] if unexplained > ROUNDING else []
    )
    if missing_bytes < 0:
        trace = replace(trace, bytes=trace.bytes * totals.bytes / logged_bytes)
    trace = with_partial_end_shortened(trace)
    if missing_bytes <= allowed_bytes + ROUNDING * totals.bytes:
        trace = _with_tail(trace, max(missing_bytes, 0) * share, totals.seconds)
    return trace, warnings


def _with_tail(trace: Trace, missing_bytes: float, end_seconds: float) -> Trace:
    """Draw what the log lacks, such as the queue's draining, never faster than its last row."""
    start_seconds, window_seconds = float(trace.seconds[-1]), trace.window_seconds
    tail_seconds = end_seconds - start_seconds
    if tail_seconds < window_seconds / 2:
        return trace
    last_rate = (trace.bytes[-1] - trace.bytes[-2]) / (start_seconds - trace.seconds[-2])
    [pace] = np.fmin(last_rate, pace_before(trace, np.array([len(trace.seconds)])))
    tail_bytes = min(missing_bytes, last_rate * tail_seconds)
    busy_seconds = min(tail_bytes / pace, tail_seconds) if pace else 0
    least_seconds = max(MERGED_WINDOWS * window_seconds, float(least_stall_seconds(busy_seconds)))
    edges, stalls = [start_seconds + busy_seconds], trace.stalls
    # A stall at the very end only shortens the log.
    if tail_seconds - busy_seconds > least_seconds:
        stall_start = start_seconds + max(busy_seconds, window_seconds / 2)
        edges, stalls = [stall_start, end_seconds], np.vstack((stalls, (stall_start, end_seconds)))
    elif edges[0] <= start_seconds:
        return trace
    return replace(
        trace,
        seconds=np.append(trace.seconds, edges),
        bytes=np.append(trace.bytes, [trace.bytes[-1] + tail_bytes] * len(edges)),
        stalls=stalls,
    )


def with_latency(trace: Trace, logs: GroupLogs) -> Trace:
    bin_count = len(trace.seconds) - 1
    for kind in ("hist", "clat", "lat"):
        summed = logs.by_kind.get(kind)
        if not summed or not (delays := summed.delays.get(trace.direction)):
            continue
        source = "lat" if kind == "lat" else "clat"
        if delays.histograms.any():
            ends = HISTOGRAM_GRID.ends_ms(len(delays.histograms)) / 1000
            trace = replace(trace, histograms=Histograms(ends, delays.histograms, source))
        if kind != "hist":
            counts = _fit(delays.counts, bin_count, np.add)
            maxima = _fit(delays.maxima, bin_count, np.maximum)
            means = _fit(delays.sums, bin_count, np.add) / np.where(counts, counts, np.nan)
            maxima = np.where(maxima, maxima, np.nan)
            latency = LatencyTrace(means / 1e9, maxima / 1e9, summed.per_io, source)
            trace = replace(trace, latency=latency)
    return trace


def _fit(values: Floats, bin_count: int, how: np.ufunc) -> Floats:
    """Pad to the trace's bins, or fold into its last bin what lies past it."""
    fitted = np.zeros(bin_count)
    fitted[: len(values)] = values[:bin_count]
    if len(values) > bin_count:
        fitted[-1] = how.reduce(values[bin_count - 1 :])
    return fitted
