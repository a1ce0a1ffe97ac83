"""Time bins that stay few however long a run is, yet keep full detail at its start."""

from functools import lru_cache
from math import ceil

import numpy as np

from runs.fio.records import Floats, Integers

DOUBLINGS = 40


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
