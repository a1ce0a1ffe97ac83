"""One set of latency bins for every source of per-I/O data: 16 to each doubling."""

from functools import cache

import numpy as np

from runs.fio.records import BadFileError, Floats, Integers

BINS_PER_DOUBLING = 16
LOWEST_POWER, HIGHEST_POWER = 7, 38  # 128 ns to 275 s
BIN_COUNT = (HIGHEST_POWER - LOWEST_POWER) * BINS_PER_DOUBLING
BIN_SECONDS: Floats = 2 ** (LOWEST_POWER + (np.arange(BIN_COUNT) + 0.5) / BINS_PER_DOUBLING) / 1e9
# How many bins fio's own histograms have, and the nanoseconds in their unit.
FIO_NANOSECONDS_PER_UNIT = {1856: 1, 1216: 1000}


def bin_of(nanoseconds: Floats) -> Integers:
    powers = np.log2(np.maximum(nanoseconds, 2.0**LOWEST_POWER)) - LOWEST_POWER
    bins: Integers = np.minimum((powers * BINS_PER_DOUBLING).astype(np.int64), BIN_COUNT - 1)
    return bins


def count_into_bins(nanoseconds: Floats, counts: Floats) -> Floats:
    return np.bincount(bin_of(nanoseconds), counts, BIN_COUNT).astype(np.float64)


@cache
def bins_of_log_columns(column_count: int) -> Integers:
    """Our bin for each column of a histogram log, which log_hist_coarseness may have halved."""
    for fio_bins, nanoseconds_per_unit in FIO_NANOSECONDS_PER_UNIT.items():
        if column_count in [fio_bins >> coarseness for coarseness in range(7)]:
            index = np.arange(fio_bins)
            values = np.where(index < 128, index, 2.0 ** (index // 64 - 1) * (64.5 + index % 64))
            return bin_of(values.reshape(column_count, -1).mean(axis=1) * nanoseconds_per_unit)
    raise BadFileError(f"has {column_count} bins, which no fio histogram log has")


def percentile_seconds(counts: Floats, percent: float) -> float:
    running = np.cumsum(counts)
    return float(BIN_SECONDS[np.searchsorted(running, running[-1] * percent / 100 - 1e-9)])
