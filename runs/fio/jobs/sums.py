"""The totals and latencies of jobs that ran together, as one."""

from dataclasses import replace

import numpy as np

from runs.fio.histogram import percentile_seconds
from runs.fio.records import Latency, Totals


def sum_totals(parts: list[Totals]) -> Totals:
    if len(parts) == 1:
        return parts[0]
    counts = [part.io_count or 0 for part in parts]
    return Totals(
        bytes=sum(part.bytes for part in parts),
        seconds=max(part.seconds for part in parts),
        io_count=sum(counts) if all(counts) else None,
        latency=_merge([part.latency for part in parts], [part.io_count or 1 for part in parts]),
    )


def _mean(means: list[float | None], io_counts: list[float]) -> float | None:
    known = [mean for mean in means if mean is not None]
    return float(np.average(known, weights=io_counts)) if len(known) == len(means) else None


def _merge(parts: list[Latency], io_counts: list[float]) -> Latency:
    merged = Latency(
        mean=_mean([part.mean for part in parts], io_counts),
        clat_mean=_mean([part.clat_mean for part in parts], io_counts),
        maximum=max(part.maximum or 0 for part in parts) or None,
    )
    # A percentile that is unknown for one job is unknown for all of them together.
    percents = sorted(set.intersection(*(set(part.percentiles) for part in parts)))
    if not percents:
        return merged
    merged = replace(merged, percentile_source=parts[0].percentile_source)
    histograms = [part.histogram for part in parts if part.histogram is not None]
    if len(histograms) == len(parts):
        counts = np.sum(histograms, axis=0)
        percentiles = {percent: percentile_seconds(counts, percent) for percent in percents}
        return replace(merged, percentiles=percentiles, histogram=counts)
    # Percentiles do not average. Mix the jobs' distributions and read them off the mixture.
    tables = [np.array(sorted(part.percentiles.items())) for part in parts]
    values = np.unique(np.concatenate([table[:, 1] for table in tables]))
    shares = [np.interp(values, table[:, 1], table[:, 0], left=0) for table in tables]
    mixture = np.average(shares, axis=0, weights=io_counts)
    percentiles = {percent: float(np.interp(percent, mixture, values)) for percent in percents}
    return replace(merged, percentiles=percentiles, percentiles_estimated=True)
