"""Tracks: the work done and the latency that log rows add up to, in bins of time."""

from dataclasses import dataclass, field
from functools import lru_cache
from math import ceil

import numpy as np
from numpy.typing import NDArray

from runs.fio.histogram import BIN_COUNT, bin_of
from runs.fio.records import Floats, Integers

DOUBLINGS = 40
MIN_STALL_MS = 490  # Half a second, less the jitter of fio's timer.
# Beyond the jitter of fio's timer, a tick is missing.
LATE_WINDOWS = 1.5
DIP = 0.85
# A row this far above its neighbours has the work that was held back in the window before it.
CATCH_UP = 1.5
# A late timer leaves a gap now and then. Gaps after this share of the rows are empty windows.
SPARSE_SHARE = 0.3
LEAST_SPARSE_GAPS = 5
# Histograms grow by this fraction ahead of need, as copying them costs as much as parsing.
SPARE_ROWS = 1 / 8


class Grid:
    """`fine_bins` bins of one step each; after those the step doubles whenever time has."""

    def __init__(self, step_ms: float, fine_bins: int) -> None:
        self.step_ms = step_ms
        doublings = np.arange(DOUBLINGS)
        self._times_ms = np.append(0, step_ms * fine_bins * 2.0**doublings)
        self._indexes = np.append(0, fine_bins + doublings * fine_bins / 2)

    def bin_at(self, times_ms: Floats) -> Integers:
        return np.asarray(np.interp(times_ms, self._times_ms, self._indexes), dtype=np.int64)

    def edges_between(self, start_ms: float, end_ms: float) -> tuple[int, Floats]:
        """The index of the first bin that the stretch touches, and the edges of all of them."""
        first, last = np.interp((start_ms, end_ms), self._times_ms, self._indexes)
        indexes = np.arange(int(first), max(ceil(last), int(first) + 1) + 1)
        return int(first), np.interp(indexes, self._indexes, self._times_ms)

    def ends_ms(self, bin_count: int) -> Floats:
        return np.asarray(np.interp(np.arange(1, bin_count + 1), self._indexes, self._times_ms))


@lru_cache(maxsize=64)
def curve_grid(step_ms: float) -> Grid:
    return Grid(step_ms, fine_bins=2**15)


# A histogram has hundreds of counts to a bin, so its bins widen sooner: to 1% of the time so far.
HISTOGRAM_GRID = Grid(step_ms=250, fine_bins=256)


def combine(into: Floats, values: Floats, first_bin: int = 0, how: np.ufunc = np.add) -> Floats:
    """Fold values into an array of bins, which grows to hold them."""
    end = first_bin + len(values)
    if end > len(into):
        grown = np.zeros((end, *values.shape[1:]))
        if len(into):
            grown[: len(into)] = into
        into = grown
    if len(values):
        how(into[first_bin:end], values, out=into[first_bin:end])
    return into


def _empty() -> Floats:
    return np.zeros(0)


@dataclass
class Flow:
    """Bytes completed in each bin (or I/Os, from an IOPS log), and when none were."""

    grid: Grid
    amounts: Floats = field(default_factory=_empty)
    idle_ms: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    end_ms: float = 0
    earliest_end_ms: float = np.inf
    io_count: int = 0
    # Waits of about two windows, which may be a late timer or a short stall.
    doubtful_gaps: int = 0
    doubtful_gaps_beside_dips: int = 0
    job_ends_ms: tuple[float, ...] = ()
    # From the start of the first window with work in it to the end of the last.
    start_ms: float = np.inf
    busy_until_ms: float = 0
    rows: int = 0
    gaps: int = 0

    @property
    def is_sparse(self) -> bool:
        return self.gaps >= max(SPARSE_SHARE * self.rows, LEAST_SPARSE_GAPS)

    def add_windows(
        self, ends_ms: Floats, rates: Floats, window_ms: float, gap_ms: float, held_bytes: int
    ) -> None:
        """A row that follows a gap covers only its own window; nothing completed before it.

        A shorter wait is a gap too if the row catches up on at most `held_bytes`.
        """
        previous_ms = np.concatenate(((self.end_ms,), ends_ms[:-1]))
        waits_ms = ends_ms - previous_ms
        starts_ms = previous_ms
        if waits_ms.max() > LATE_WINDOWS * window_ms:
            after_gap, late = waits_ms > gap_ms, waits_ms > LATE_WINDOWS * window_ms
            self.gaps += int(late.sum())
            after_gap[late] |= _catches_up(
                rates, np.flatnonzero(late), held_bytes * 1000 / window_ms
            )
            self._note_doubts(rates, np.flatnonzero(late & ~after_gap))
            starts_ms = np.where(after_gap, ends_ms - window_ms, previous_ms)
            self._note_idle(previous_ms, starts_ms)
        if rates.all():
            self._note_busy(starts_ms, ends_ms)
        else:
            # fio leaves such rows out, but a tool may have filled them in.
            changes = np.diff(rates == 0, prepend=False, append=False).nonzero()[0]
            self._note_idle(previous_ms[changes[::2]], ends_ms[changes[1::2] - 1])
            self._note_busy(starts_ms[rates > 0], ends_ms[rates > 0])
        self.rows += len(rates)
        self._spread(starts_ms, ends_ms, rates)

    def _spread(self, starts_ms: Floats, ends_ms: Floats, rates: Floats) -> None:
        """Share out each row's work among the bins that its window covers."""
        done = np.zeros(2 * len(rates))
        done[1::2] = (rates * (ends_ms - starts_ms) / 1000).cumsum()
        done[2::2] = done[1:-1:2]
        knots_ms = np.empty_like(done)
        knots_ms[::2], knots_ms[1::2] = starts_ms, ends_ms
        first_bin, edges_ms = self.grid.edges_between(starts_ms[0], ends_ms[-1])
        at_edges = np.interp(edges_ms, knots_ms, done)
        self.amounts = combine(self.amounts, at_edges[1:] - at_edges[:-1], first_bin)
        self.end_ms = float(ends_ms[-1])

    def add_ios(self, times_ms: Floats, sizes_bytes: Integers) -> None:
        first_bin, starts = _runs_of_bins(self.grid, times_ms)
        self.amounts = combine(self.amounts, _sum_runs(sizes_bytes, starts), first_bin)
        self._note_idle(np.concatenate(((self.end_ms,), times_ms[:-1])), times_ms)
        self.end_ms = float(times_ms[-1])
        self.io_count += len(times_ms)
        self._note_busy(times_ms, times_ms)

    def drop_idle_end(self) -> None:
        """Zeros at the end are padding, or the other direction's turn. They are no stall."""
        if self.busy_until_ms < self.end_ms:
            self.end_ms = self.busy_until_ms
            self.amounts = np.trim_zeros(self.amounts, "b")
            self.idle_ms = self.idle_ms[self.idle_ms[:, 0] < self.end_ms]

    def _note_busy(self, starts_ms: Floats, ends_ms: Floats) -> None:
        if len(starts_ms):
            self.start_ms = min(self.start_ms, float(starts_ms[0]))
            self.busy_until_ms = float(ends_ms[-1])

    def _note_doubts(self, rates: Floats, rows: Integers) -> None:
        """A stall starts and ends inside windows, so it lowers the rows on either side."""
        around = rates[(rows[:, None] + np.arange(-2, 2)).clip(0, len(rates) - 1)]
        dips = around[:, 1:3].min(axis=1) < DIP * around[:, ::3].mean(axis=1)
        self.doubtful_gaps += len(rows)
        self.doubtful_gaps_beside_dips += int(dips.sum())

    def _note_idle(self, starts_ms: Floats, ends_ms: Floats) -> None:
        if (long := ends_ms - starts_ms >= MIN_STALL_MS).any():
            stretches = np.column_stack((starts_ms[long], ends_ms[long]))
            merged = np.concatenate((self.idle_ms, stretches))
            self.idle_ms = merged[merged[:, 0].argsort()]

    def merge(self, other: "Flow") -> None:
        """Add a job that ran alongside. The drive stalled only while neither made progress."""
        self.amounts = combine(self.amounts, other.amounts)
        if len(self.idle_ms) or len(other.idle_ms):
            self.idle_ms = _overlaps(self._idle_for_ever(), other._idle_for_ever())[:-1]
        self.job_ends_ms = (*(self.job_ends_ms or (self.end_ms,)), other.end_ms)
        self.earliest_end_ms = min(self.earliest_end_ms, self.end_ms, other.end_ms)
        self.end_ms = max(self.end_ms, other.end_ms)
        self.start_ms = min(self.start_ms, other.start_ms)
        self.rows += other.rows
        self.gaps += other.gaps
        self.io_count += other.io_count
        self.doubtful_gaps += other.doubtful_gaps
        self.doubtful_gaps_beside_dips += other.doubtful_gaps_beside_dips

    def _idle_for_ever(self) -> Floats:
        return np.vstack((self.idle_ms, (self.end_ms, np.inf)))

    @property
    def points(self) -> int:
        return len(self.amounts) + self.idle_ms.size


@dataclass
class Delays:
    """Latencies in nanoseconds: of windows, of single I/Os, or counted in a histogram."""

    grid: Grid
    sums: Floats = field(default_factory=_empty)
    counts: Floats = field(default_factory=_empty)
    maxima: Floats = field(default_factory=_empty)
    histograms: Floats = field(default_factory=_empty)

    def add_means(self, times_ms: Floats, nanoseconds: Floats) -> None:
        first_bin, starts = _runs_of_bins(self.grid, times_ms)
        self.sums = combine(self.sums, _sum_runs(nanoseconds, starts), first_bin)
        self.counts = combine(self.counts, (starts[1:] - starts[:-1]).astype(float), first_bin)

    def add_maxima(self, times_ms: Floats, nanoseconds: Floats) -> None:
        first_bin, starts = _runs_of_bins(self.grid, times_ms)
        maxima = np.where(
            starts[1:] > starts[:-1], np.maximum.reduceat(nanoseconds, starts[:-1]), 0
        )
        self.maxima = combine(self.maxima, maxima, first_bin, np.maximum)

    def add_ios(self, times_ms: Floats, nanoseconds: Floats) -> None:
        self.add_means(times_ms, nanoseconds)
        self.add_maxima(times_ms, nanoseconds)
        self._count(HISTOGRAM_GRID.bin_at(times_ms), bin_of(nanoseconds), None)

    def add_histograms(self, ends_ms: Floats, counts: Integers, latency_bins: Integers) -> None:
        rows, columns = counts.nonzero()
        if len(rows):
            time_bins = HISTOGRAM_GRID.bin_at(ends_ms[rows])
            self._count(time_bins, latency_bins[columns], counts[rows, columns])

    def _count(self, time_bins: Integers, latency_bins: Integers, counts: Integers | None) -> None:
        first_bin, rows = int(time_bins[0]), int(time_bins[-1] - time_bins[0]) + 1
        cells = (time_bins - first_bin) * BIN_COUNT + latency_bins
        table = np.bincount(cells, counts, rows * BIN_COUNT).reshape(rows, BIN_COUNT)
        if first_bin + rows > len(self.histograms):
            spare = np.zeros((int(SPARE_ROWS * first_bin), BIN_COUNT))
            table = np.vstack((table, spare))
        self.histograms = combine(self.histograms, table.astype(float), first_bin)

    def merge(self, other: "Delays") -> None:
        self.sums = combine(self.sums, other.sums)
        self.counts = combine(self.counts, other.counts)
        self.maxima = combine(self.maxima, other.maxima, how=np.maximum)
        self.histograms = combine(self.histograms, other.histograms)

    @property
    def points(self) -> int:
        return 2 * len(self.sums) + len(self.maxima) + self.histograms.size


def _catches_up(rates: Floats, rows: Integers, most_extra_rate: float) -> NDArray[np.bool_]:
    """After a late timer, a row has the usual speed. After held-back work, it stands out."""
    usual = rates[(rows[:, None] + (-2, -1, 1, 2)).clip(0, len(rates) - 1)].max(axis=1)
    return np.asarray((CATCH_UP * usual < rates[rows]) & (rates[rows] <= usual + most_extra_rate))


def _runs_of_bins(grid: Grid, times_ms: Floats) -> tuple[int, Integers]:
    """The first bin of these sorted times, and the row at which each bin from there starts."""
    first_bin, edges_ms = grid.edges_between(times_ms[0], times_ms[-1])
    starts = times_ms.searchsorted(edges_ms)
    starts[0], starts[-1] = 0, len(times_ms)
    return first_bin, starts


def _sum_runs(values: Floats | Integers, starts: Integers) -> Floats:
    sums: Floats = np.where(
        starts[1:] > starts[:-1], np.add.reduceat(values, starts[:-1], dtype=float), 0
    )
    return sums


def _overlaps(first: Floats, second: Floats) -> Floats:
    """Where two lists of stretches, each without overlaps of its own, both apply."""
    both = np.concatenate((first, second))
    starts, ends = np.sort(both[:, 0])[1:], np.sort(both[:, 1])[:-1]
    shared = ends - starts >= MIN_STALL_MS
    return np.column_stack((starts[shared], ends[shared]))
