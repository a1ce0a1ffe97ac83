"""Latency for a whole direction, and before and after the cliff."""

import numpy as np

from runs.analysis.figures import HistogramBar, LatencyFigures
from runs.fio.histogram import BIN_SECONDS, BINS_PER_DOUBLING, percentile_seconds
from runs.fio.records import Floats, Latency, Trace

BINS_PER_BAR = 8
HALF_BIN_RATIO = 2 ** (0.5 / BINS_PER_DOUBLING)
# A coarse histogram's bin may lie this far below the I/O that it counts.
BIN_SLACK = 1.2
# fio counts every slower I/O in its top bin, at 17.1 s. A coarse histogram's is a little lower.
TOP_BIN_SECONDS = (16, 17.5)
LEAST_CLAT_SHARE = 0.1
PERCENTS = (50, 95, 99, 99.9)
NO_LATENCY = LatencyFigures(
    mean=None,
    mean_source=None,
    clat_mean=None,
    p50=None,
    p95=None,
    p99=None,
    p99_9=None,
    max=None,
    percentile_source=None,
    percentiles_estimated=False,
)


def whole_latency(reported: Latency, trace: Trace | None) -> LatencyFigures:
    """The report's figures, with the logs standing in where it has none."""
    figures = _logged(trace, 0, np.inf) if trace else NO_LATENCY.copy()
    if reported.mean is not None:
        figures["mean"], figures["mean_source"] = reported.mean, "report"
    figures["clat_mean"] = reported.clat_mean or figures["clat_mean"]
    if reported.percentiles:
        _set_percentiles(figures, reported.percentiles, reported.percentile_source)
        figures["percentiles_estimated"] = reported.percentiles_estimated
    figures["max"] = reported.maximum or figures["max"]
    return _capped(figures)


def latency_around_cliff(
    reported: Latency, trace: Trace, cliff_seconds: float, share_before: float
) -> tuple[LatencyFigures | None, LatencyFigures | None]:
    before, after = _logged(trace, 0, cliff_seconds), _logged(trace, cliff_seconds, np.inf)
    if reported.mean and before["mean"] and before["mean_source"] == "windows":
        # Window means are usable while the speed is steady but blur stalls. What the report's
        # exact mean leaves over after the steady part is the better figure for the rest.
        rest = (reported.mean - share_before * before["mean"]) / (1 - share_before)
        if rest > before["mean"]:
            after["mean"], after["mean_source"] = rest, "report"
    if reported.maximum and before["max"] and after["max"]:
        # A histogram only brackets the slowest I/O, and its top bin ends at 17 s.
        in_before = before["max"] > after["max"] and reported.maximum < BIN_SLACK * before["max"]
        (before if in_before else after)["max"] = reported.maximum
        before["max"] = min(before["max"] or 0, reported.maximum)
        after["max"] = min(after["max"] or 0, reported.maximum)
    return (
        _capped(before) if before != NO_LATENCY else None,
        _capped(after) if after != NO_LATENCY else None,
    )


def _capped(figures: LatencyFigures) -> LatencyFigures:
    """A percentile is the middle of a histogram bin, which may lie above the slowest I/O."""
    bottom, top = TOP_BIN_SECONDS
    for name in ("p50", "p95", "p99", "p99_9"):
        if (seconds := figures[name]) and (slowest := figures["max"]):
            is_off_the_scale = bottom <= seconds <= top < slowest
            figures[name] = None if is_off_the_scale else min(seconds, slowest)
    return figures


def latency_of_bytes(trace: Trace) -> Floats:
    """Each bin's mean latency. A bin with no row of its own is covered by the next row."""
    if not trace.latency or not len(logged := np.flatnonzero(~np.isnan(trace.latency.mean))):
        return np.full(len(trace.seconds) - 1, np.nan)
    following = np.minimum(logged.searchsorted(np.arange(len(trace.latency.mean))), len(logged) - 1)
    return trace.latency.mean[logged[following]]


def _logged(trace: Trace, start_seconds: float, end_seconds: float) -> LatencyFigures:
    """A bin counts where it ends, so the one that holds the cliff does not taint the burst."""
    figures = NO_LATENCY.copy()
    if trace.histograms:
        ends = trace.histograms.end_seconds
        counts = trace.histograms.counts[(ends > start_seconds) & (ends <= end_seconds)].sum(axis=0)
        if counts.any():
            found = {percent: percentile_seconds(counts, percent) for percent in PERCENTS}
            _set_percentiles(figures, found, trace.histograms.source)
            figures["max"] = percentile_seconds(counts, 100)
            if trace.histograms.source == "clat" and (figures["max"] or 0) < TOP_BIN_SECONDS[0]:
                figures["clat_mean"] = float(np.average(BIN_SECONDS, weights=counts))
    if trace.latency:
        inside = (trace.seconds[1:] > start_seconds) & (trace.seconds[1:] <= end_seconds)
        means, weights = latency_of_bytes(trace)[inside], np.diff(trace.bytes)[inside]
        if weights.any() and not np.isnan(means).any():
            figures["mean"] = float(np.average(means, weights=weights))
            figures["mean_source"] = "per_io" if trace.latency.per_io else "windows"
            if trace.latency.source == "clat":
                figures["clat_mean"] = figures["mean"]
        _drop_histogram_that_missed_the_wait(figures)
        if not np.isnan(maxima := trace.latency.maximum[inside]).all():
            figures["max"] = float(np.nanmax(maxima))
    return figures


def _drop_histogram_that_missed_the_wait(figures: LatencyFigures) -> None:
    """A write that makes a file longer can be over before it counts as sent, as on Windows."""
    mean, clat_mean = figures["mean"], figures["clat_mean"]
    if mean and clat_mean and clat_mean < LEAST_CLAT_SHARE * mean:
        _set_percentiles(figures, {}, None)
        figures["max"] = None


def _set_percentiles(
    figures: LatencyFigures, seconds_by_percent: dict[float, float], source: str | None
) -> None:
    figures["p50"] = seconds_by_percent.get(50)
    figures["p95"] = seconds_by_percent.get(95)
    figures["p99"] = seconds_by_percent.get(99)
    figures["p99_9"] = seconds_by_percent.get(99.9)
    figures["percentile_source"] = source


def histogram_bars(reported: Latency, trace: Trace | None) -> list[HistogramBar]:
    counts = reported.histogram
    if counts is None and trace and trace.histograms:
        counts = trace.histograms.counts.sum(axis=0)
    if counts is None:
        return []
    shares = counts.reshape(-1, BINS_PER_BAR).sum(axis=1) / counts.sum()
    middles = BIN_SECONDS.reshape(-1, BINS_PER_BAR)
    used = np.flatnonzero(shares)
    return [
        HistogramBar(
            from_seconds=float(middles[bar, 0] / HALF_BIN_RATIO),
            to_seconds=float(middles[bar, -1] * HALF_BIN_RATIO),
            share=float(shares[bar]),
        )
        for bar in range(used[0], used[-1] + 1)
    ]
