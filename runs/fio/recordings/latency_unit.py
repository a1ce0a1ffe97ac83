"""The unit of a latency log that nothing dates: fio 2 logged microseconds, and fio 3 nanoseconds.

By Little's law, mean latency times IOPS is the number of I/Os in flight. In the wrong unit, that
number comes out a thousand times off.
"""

from dataclasses import replace
from math import isclose, log2

import numpy as np

from runs.fio.histogram import BIN_COUNT, BIN_SECONDS, bin_of
from runs.fio.logs.reader import OLD_COLUMN_COUNT
from runs.fio.pairing import Pairing
from runs.fio.records import Floats, Totals, Trace, Workload
from runs.fio.warnings import WarningCode, warning

MICROSECOND_NS = 1000
# As microseconds, this many I/Os in flight would be a queue of hundreds.
LEAST_IN_FLIGHT = 0.3
SAME_DEPTH = 0.25
# Logs of latency and of bandwidth do not tick together, which adds this much noise.
NOISE = 0.03
UNKNOWN_UNIT = warning(
    WarningCode.LATENCY_UNIT_ASSUMED,
    "Nothing says if the latency log is in microseconds or nanoseconds, so it is left out. "
    "Add the report.",
)


def may_be_microseconds(pairing: Pairing) -> bool:
    """The column for a priority, which every log has had since fio 3.18, rules that out."""
    return any(
        log.layout.column_count - log.layout.has_offsets <= OLD_COLUMN_COUNT
        for log in pairing.logs
        if log.name.kind in ("lat", "clat")
    )


def latency_unit_ns(
    trace: Trace, io_count: float | None, workload: Workload, jobs: int
) -> int | None:
    """`trace` holds the log's values as if they were nanoseconds. None if nothing tells."""
    if not (mean_seconds := _logged_mean(trace)) or not io_count:
        return None
    in_flight = float(mean_seconds * io_count / trace.seconds[-1]) / jobs
    depth = workload.queue_depth
    if depth and isclose(in_flight * MICROSECOND_NS, depth, rel_tol=SAME_DEPTH):
        return MICROSECOND_NS
    if in_flight >= LEAST_IN_FLIGHT:
        return 1
    # A job that waits between its I/Os has few in flight too, but seldom a steady power of two.
    if depth or not _keeps_its_queue_full(trace):
        return None
    usual_depth = 2 ** max(0, round(log2(in_flight * MICROSECOND_NS)))
    fits = isclose(in_flight * MICROSECOND_NS, usual_depth, rel_tol=SAME_DEPTH / 2)
    return MICROSECOND_NS if fits else None


def reported_unit_ns(trace: Trace, totals: Totals, workload: Workload) -> int | None:
    """For a report without fio's version: the unit in which the log has the report's mean."""
    logged, reported = _logged_mean(trace), totals.latency.mean or totals.latency.clat_mean
    if not (logged and reported):
        return latency_unit_ns(trace, totals.io_count, workload, workload.jobs or 1)
    return MICROSECOND_NS if reported / logged > MICROSECOND_NS**0.5 else 1


def _logged_mean(trace: Trace) -> float | None:
    if not trace.latency:
        return None
    logged, done_bytes = ~np.isnan(trace.latency.mean), np.diff(trace.bytes)
    if not done_bytes[logged].any():
        return None
    return float(np.average(trace.latency.mean[logged], weights=done_bytes[logged]))


def _keeps_its_queue_full(trace: Trace) -> bool:
    """Then its speed falls as its latency rises. A job that paces itself keeps its speed."""
    rates = np.diff(trace.bytes) / np.diff(trace.seconds)
    queued = rates * (trace.latency.mean if trace.latency else 0)
    busy = queued > 0
    return _spread(queued[busy]) <= _spread(rates[busy]) + NOISE


def _spread(values: Floats) -> float:
    low, middle, high = np.percentile(values, [25, 50, 75])
    return float((high - low) / middle)


def with_latency_in(trace: Trace, unit_ns: int | None) -> Trace:
    if unit_ns == 1 or not (latency := trace.latency):
        return trace
    # A histogram log tells its unit by its number of columns. One made of single I/Os cannot.
    histograms = trace.histograms
    if not unit_ns:
        return replace(trace, latency=None, histograms=None if latency.per_io else histograms)
    if histograms and latency.per_io:
        counts = np.zeros((BIN_COUNT, len(histograms.counts)))
        np.add.at(counts, bin_of(BIN_SECONDS * 1e9 * unit_ns), histograms.counts.T)
        histograms = replace(histograms, counts=counts.T)
    latency = replace(latency, mean=latency.mean * unit_ns, maximum=latency.maximum * unit_ns)
    return replace(trace, latency=latency, histograms=histograms)
