"""The segmentation of a trace wherever its speed clearly changes. Edges are indexes into it."""

from math import log

import numpy as np

from runs.analysis.curves.speeds import speed_between_edges
from runs.fio.records import Floats, Trace

MIN_STRETCH_SECONDS = 2
MIN_STRETCH_WINDOWS = 2
# fio's windows are never exactly as long as asked, so a stretch may fall a little short.
WINDOW_JITTER = 0.05
# Later on, a stretch must also last this share of the time before it, which keeps cuts few.
MIN_STRETCH_SHARE = 0.01
# The price of a cut, times the logarithm of the number of bins, as in the BIC.
CUT_PENALTY = 3
# Differences below this share of the speed are treated as noise, however steady the log.
NOISE_FLOOR = 0.02


def split(trace: Trace) -> list[int]:
    """Binary segmentation. Returns the edges between stretches, both ends included."""
    last = len(trace.seconds) - 1
    # Each bin's squared speed times its length, from which any stretch's variance follows.
    squares = np.diff(trace.bytes) ** 2 / np.diff(trace.seconds)
    edges, open_stretches = [0, last], [(0, last)]
    while open_stretches:
        start, end = open_stretches.pop()
        if cut := _best_cut(trace, squares, start, end):
            edges.append(cut)
            open_stretches += [(start, cut), (cut, end)]
    return sorted(edges)


def shortest_stretch_seconds(trace: Trace) -> float:
    seconds = max(MIN_STRETCH_SECONDS, MIN_STRETCH_WINDOWS * trace.window_seconds)
    return (1 - WINDOW_JITTER) * seconds


def _best_cut(trace: Trace, squares: Floats, start: int, end: int) -> int | None:
    """The edge at which two steady speeds fit best, if they fit clearly better than one."""
    seconds = trace.seconds[start : end + 1] - trace.seconds[start]
    done = trace.bytes[start : end + 1] - trace.bytes[start]
    shortest = max(shortest_stretch_seconds(trace), MIN_STRETCH_SHARE * trace.seconds[start])
    cuts = np.flatnonzero((seconds >= shortest) & (seconds <= seconds[-1] - shortest))
    if not len(cuts) or not done[-1]:
        return None
    mean = done[-1] / seconds[-1]
    lead_bytes = done[cuts] - mean * seconds[cuts]
    gains = lead_bytes**2 * seconds[-1] / (seconds[cuts] * (seconds[-1] - seconds[cuts]))
    cut = start + int(cuts[gains.argmax()])

    def cost(first: int, last: int) -> float:
        """Gaussian, each stretch with its own variance, so a steady burst stands out."""
        mean_square = squares[first:last].sum() / (trace.seconds[last] - trace.seconds[first])
        variance = mean_square - speed_between_edges(trace, first, last) ** 2
        return (last - first) * log(variance + (NOISE_FLOOR * mean) ** 2)

    gain = cost(start, end) - cost(start, cut) - cost(cut, end)
    return cut if gain > CUT_PENALTY * log(len(trace.seconds)) else None
