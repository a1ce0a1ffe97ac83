"""A trace as a few stretches of distinct speed: split while it helps, then merge what is minor."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from runs.fio.records import Trace

MIN_PHASE_SECONDS = 2
MIN_PHASE_WINDOWS = 2
# A phase lasts at least this share of the time before it: 4 s matter at the start, not an hour in.
MIN_PHASE_SHARE = 0.05
# The price of a split, times the logarithm of the number of bins, as in the BIC.
SPLIT_PENALTY = 3
# Differences below this share of the speed are treated as noise, however steady the log.
NOISE_FLOOR = 0.02
MIN_SPEED_STEP = 0.15
MAX_DIP_SHARE = 0.1
# A stretch this short, between a faster and a slower one, is only the way from one to the other.
TRANSITION_SECONDS = 5
TRANSITION_WINDOWS = 3
# A stall starts and ends inside windows that show some speed, so it fills only part of a stretch.
STALL_SHARE = 0.4

Rank = tuple[int, float]


@dataclass(frozen=True)
class Phase:
    start_seconds: float
    end_seconds: float
    start_bytes: float
    end_bytes: float

    @property
    def seconds(self) -> float:
        return self.end_seconds - self.start_seconds

    @property
    def bytes_per_second(self) -> float:
        return (self.end_bytes - self.start_bytes) / self.seconds


def find_phases(trace: Trace) -> list[Phase]:
    edges = _merge_minor(trace, _split(trace))
    points = [
        (0.0, 0.0),
        *(_exact_turn(trace, *edges[i - 1 : i + 2]) for i in range(1, len(edges) - 1)),
        (float(trace.seconds[-1]), float(trace.bytes[-1])),
    ]
    return [Phase(start[0], end[0], start[1], end[1]) for start, end in pairwise(points)]


def _split(trace: Trace) -> list[int]:
    """Binary segmentation. Returns the indexes of the edges between stretches, ends included."""
    last = len(trace.seconds) - 1
    edges, open_stretches = [0, last], [(0, last)]
    while open_stretches:
        start, end = open_stretches.pop()
        if cut := _best_cut(trace, start, end):
            edges.append(cut)
            open_stretches += [(start, cut), (cut, end)]
    return sorted(edges)


def _best_cut(trace: Trace, start: int, end: int) -> int | None:
    """The edge at which two steady speeds fit best, if they fit clearly better than one."""
    seconds = trace.seconds[start : end + 1] - trace.seconds[start]
    done = trace.bytes[start : end + 1] - trace.bytes[start]
    shortest = max(
        0.95 * max(MIN_PHASE_SECONDS, MIN_PHASE_WINDOWS * trace.window_seconds),
        MIN_PHASE_SHARE / 5 * trace.seconds[start],
    )
    cuts = np.flatnonzero((seconds >= shortest) & (seconds <= seconds[-1] - shortest))
    if not len(cuts) or not done[-1]:
        return None
    mean = done[-1] / seconds[-1]
    lead_bytes = done[cuts] - mean * seconds[cuts]
    gains = lead_bytes**2 * seconds[-1] / (seconds[cuts] * (seconds[-1] - seconds[cuts]))
    cut = int(cuts[gains.argmax()])

    durations = np.diff(seconds)
    rates = np.diff(done) / durations

    def cost(bins: slice) -> float:
        """Gaussian, each stretch with its own variance, so a steady burst stands out."""
        weights = durations[bins] / durations[bins].sum()
        variance = weights @ (rates[bins] - weights @ rates[bins]) ** 2
        return float(len(weights) * np.log(variance + (NOISE_FLOOR * mean) ** 2))

    gain = cost(slice(None)) - cost(slice(cut)) - cost(slice(cut, None))
    return start + cut if gain > SPLIT_PENALTY * np.log(len(trace.seconds)) else None


def _merge_minor(trace: Trace, edges: list[int]) -> list[int]:
    while merges := list(_possible_merges(trace, edges)):
        _, dropped = min(merges)
        edges = [edge for edge in edges if edge not in dropped]
    return edges


def _possible_merges(trace: Trace, edges: list[int]) -> Iterator[tuple[Rank, list[int]]]:
    """Edges that a reviewer would not draw, each with a rank: the lowest goes first."""
    starts = trace.seconds[edges]
    durations = np.diff(starts).tolist()
    speeds = (np.diff(trace.bytes[edges]) / durations).tolist()
    steps = [_step(before, after) for before, after in pairwise(speeds)]
    for i, step in enumerate(steps):
        if step < MIN_SPEED_STEP:
            yield (0, step), [edges[i + 1]]
    # From the end backwards, so that a beat is whole before it is compared with the cache.
    jumps = np.abs(np.diff(speeds))
    longest_transition = max(TRANSITION_SECONDS, TRANSITION_WINDOWS * trace.window_seconds)
    longest_dip = MAX_DIP_SHARE * starts[-1]
    for i, seconds in enumerate(durations):
        inner = 0 < i < len(steps)
        goes_back = inner and _step(speeds[i - 1], speeds[i + 1]) < min(
            2 * MIN_SPEED_STEP, steps[i - 1], steps[i]
        )
        on_the_way = inner and (speeds[i - 1] - speeds[i]) * (speeds[i] - speeds[i + 1]) > 0
        nearer_edge = edges[i] if i == len(steps) or jumps[i - 1] < jumps[i] else edges[i + 1]
        if on_the_way and seconds <= longest_transition:
            yield (0, 1), [nearer_edge]
        elif goes_back and seconds <= min(durations[i - 1], durations[i + 1], longest_dip):
            yield (1, -starts[i]), edges[i : i + 2]  # A dip or a beat.
        elif seconds < MIN_PHASE_SHARE * starts[i]:
            yield (1, -starts[i]), [nearer_edge]
        elif i < len(steps) and _is_one_stall(trace, starts[i], starts[i + 1]):
            # A stall is no phase. It belongs to what follows, unless the drive just carries on.
            carries_on = goes_back and (i + 1 == len(steps) or durations[i + 1] > seconds)
            yield (1, -starts[i]), edges[i : i + 2] if carries_on else [edges[i + 1]]


def _is_one_stall(trace: Trace, start_seconds: float, end_seconds: float) -> bool:
    stalled_seconds = np.diff(trace.stalls.clip(start_seconds, end_seconds)).max(initial=0)
    return bool(stalled_seconds >= STALL_SHARE * (end_seconds - start_seconds))


def _step(first: float, second: float) -> float:
    return abs(first - second) / (max(first, second) or 1)


def _exact_turn(trace: Trace, start: int, edge: int, end: int) -> tuple[float, float]:
    """The speed changes inside a bin. Find the moment at which the two steady speeds meet."""
    seconds, done = trace.seconds, trace.bytes
    if edge - start >= 2 and end - edge >= 2:
        before = (done[edge - 1] - done[start]) / (seconds[edge - 1] - seconds[start])
        # Only the next few bins, as the phase's mean may be lowered by stalls further on.
        near = min(end, edge + 1 + TRANSITION_WINDOWS)
        after = (done[near] - done[edge + 1]) / (seconds[near] - seconds[edge + 1])
        span_seconds = seconds[edge + 1] - seconds[edge - 1]
        extra_bytes = done[edge + 1] - done[edge - 1] - after * span_seconds
        if before != after and 0 < (into := extra_bytes / (before - after)) < span_seconds:
            return float(seconds[edge - 1] + into), float(done[edge - 1] + before * into)
    return float(seconds[edge]), float(done[edge])
