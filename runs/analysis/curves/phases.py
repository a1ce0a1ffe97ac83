"""A trace as a few stretches of distinct speed: split while it helps, then merge what is minor."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, groupby, pairwise

import numpy as np

from runs.analysis.curves.change_points import is_one_fall, place_change_points
from runs.analysis.curves.speeds import Point, speed_between_edges, stalled_seconds
from runs.analysis.curves.splitting import shortest_stretch_seconds, split
from runs.fio.records import Floats, Trace

# Neighbours whose speeds differ by less than this are one phase.
MIN_SPEED_STEP = 0.15
# After a dip or a crest, the speed has gone back if it is this close to what it was.
GONE_BACK_STEP = 0.3
MAX_DIP_SHARE = 0.1
# A phase lasts at least this share of the time before it: 4 s matter at the start, not an hour in.
MIN_PHASE_SHARE = 0.05
# A stretch this short, between a faster and a slower one, is only the way from one to the other.
TRANSITION_SECONDS = 5
TRANSITION_WINDOWS = 3
# The slope of a stretch is the difference between its halves, over the smaller jump to a
# neighbour. It is about 0.5 inside an even fall and 0 on a level step.
EVEN_SLOPE = 0.5
LEAST_FALL_SLOPE = 0.25
# A stall starts and ends inside windows that show some speed, so it fills only part of a stretch.
STALL_SHARE = 0.4
# A stall is a lone one if there is no other within this many times its length.
LONE_STALL_LENGTHS = 4


@dataclass(frozen=True)
class Phase:
    start_seconds: float
    end_seconds: float
    start_bytes: float
    end_bytes: float
    # What is left of it without its share of the slow falls at either end.
    level_part: "Phase | None" = None

    @classmethod
    def between(cls, start: Point, end: Point, level_part: "Phase | None" = None) -> "Phase":
        return cls(start.seconds, end.seconds, start.bytes, end.bytes, level_part)

    @property
    def start(self) -> Point:
        return Point(self.start_seconds, self.start_bytes)

    @property
    def end(self) -> Point:
        return Point(self.end_seconds, self.end_bytes)

    @property
    def seconds(self) -> float:
        return self.end_seconds - self.start_seconds

    @property
    def bytes_per_second(self) -> float:
        return (self.end_bytes - self.start_bytes) / self.seconds

    @property
    def level(self) -> "Phase":
        return self.level_part or self


def find_phases(trace: Trace) -> list[Phase]:
    edges, lone_stalls = split(trace), _lone_stalls(trace)
    while dropped := _next_merge(_Stretches(trace, edges, lone_stalls)):
        edges = [edge for edge in edges if edge not in dropped]
    return [
        Phase.between(start.at, end.at, Phase.between(start.ends, end.begins))
        for start, end in pairwise(place_change_points(trace, edges))
    ]


def _lone_stalls(trace: Trace) -> Floats:
    starts, ends = trace.stalls.T
    gaps = np.concatenate(([np.inf], starts[1:] - ends[:-1], [np.inf]))
    nearest_other = np.minimum(gaps[:-1], gaps[1:])[: len(starts)]
    return trace.stalls.compress(nearest_other > LONE_STALL_LENGTHS * (ends - starts), axis=0)


def _seconds_in_lone_stalls(trace: Trace, edges: list[int], lone_stalls: Floats) -> Floats:
    """For each stretch. Such a stall in its middle says nothing about the drive's speed there."""
    seconds = np.zeros(len(edges) - 1)
    if len(lone_stalls):
        margin = shortest_stretch_seconds(trace)
        first, last = trace.seconds[edges].searchsorted(np.add(lone_stalls, (-margin, margin))).T
        inside = first == last
        np.add.at(seconds, first[inside] - 1, np.diff(lone_stalls[inside]).ravel())
    return seconds


class _Stretches:
    """Stretch i lies between `edges[i]` and `edges[i + 1]`, which are indexes into the trace."""

    def __init__(self, trace: Trace, edges: list[int], lone_stalls: Floats) -> None:
        self.trace, self.edges, self.last = trace, edges, len(edges) - 2
        self.lone_stalls = lone_stalls
        self.starts: list[float] = trace.seconds[edges].tolist()
        durations = np.diff(trace.seconds[edges])
        self.durations: list[float] = durations.tolist()
        busy_seconds = durations - _seconds_in_lone_stalls(trace, edges, lone_stalls)
        self.speeds: list[float] = (np.diff(trace.bytes[edges]) / busy_seconds).tolist()
        self.steps = list(map(_step, self.speeds, self.speeds[1:]))

    def both_edges(self, i: int) -> list[int]:
        return self.edges[i : i + 2]

    def edge_to_nearer_speed(self, i: int) -> list[int]:
        joins_earlier = i == self.last or self.jump_into(i) < self.jump_into(i + 1)
        return [self.edges[i if joins_earlier else i + 1]]

    def jump_into(self, i: int) -> float:
        return abs(self.speeds[i] - self.speeds[i - 1])

    def is_transient(self, i: int) -> bool:
        window_seconds = self.trace.window_seconds
        return self.durations[i] <= max(TRANSITION_SECONDS, TRANSITION_WINDOWS * window_seconds)

    def goes_back(self, i: int) -> bool:
        """Whether its neighbours are more like each other than like it."""
        return 0 < i < self.last and _step(self.speeds[i - 1], self.speeds[i + 1]) < min(
            GONE_BACK_STEP, self.steps[i - 1], self.steps[i]
        )

    def is_on_the_way_down(self, i: int) -> bool:
        return self.speeds[i - 1] > self.speeds[i] > self.speeds[i + 1]

    def slope(self, i: int) -> float:
        if self.is_transient(i):
            return EVEN_SLOPE
        # Its outer bins may hold some of a neighbour's speed.
        first, last = self.edges[i] + 1, self.edges[i + 1] - 1
        if not first < (middle := (first + last) // 2) < last:
            return 0
        first_half = speed_between_edges(self.trace, first, middle)
        second_half = speed_between_edges(self.trace, middle, last)
        return min(1, (first_half - second_half) / min(self.jump_into(i), self.jump_into(i + 1)))

    def are_one_fall(self, first: int, after: int) -> bool:
        """Whether the stretches from `first` up to `after` slope down, rather than step down."""
        drop = self.speeds[first - 1] - self.speeds[after]
        bottom, end = self.both_edges(after)
        if not is_one_fall(self.trace, self.edges[first], bottom, end, drop):
            return False
        slopes = [self.slope(i) for i in range(first, after)]
        # Several level steps in so short a time are unlikely, so they need less of a slope.
        least_slope = LEAST_FALL_SLOPE / len(slopes)
        return bool(np.average(slopes, weights=self.durations[first:after]) >= least_slope)


# A merge rule returns the edges that a reviewer would not draw, or none if it does not apply.
StretchRule = Callable[[_Stretches, int], list[int]]


def _next_merge(stretches: _Stretches) -> list[int]:
    for whole_rule in (_similar_neighbours, _slow_fall, _short_transition):
        if dropped := whole_rule(stretches):
            return dropped
    rules: tuple[StretchRule, ...] = (_dip_or_crest, _brief_for_its_place, _single_stall)
    # From the end backwards, so that later waves have become one phase before the cache's change.
    merges = (rule(stretches, i) for i in range(stretches.last, -1, -1) for rule in rules)
    return next(filter(None, merges), [])


def _similar_neighbours(stretches: _Stretches) -> list[int]:
    """The two neighbours that are closest in speed are one, if they are close."""
    if (smallest := min(stretches.steps, default=1)) >= MIN_SPEED_STEP:
        return []
    return [stretches.edges[stretches.steps.index(smallest) + 1]]


def _slow_fall(stretches: _Stretches) -> list[int]:
    """Sloping stretches that lead down from one speed to another leave one change, halfway."""
    speeds = stretches.speeds
    for falls, group in groupby(range(1, stretches.last), stretches.is_on_the_way_down):
        way = list(group)
        if not falls or all(map(stretches.is_transient, way)):
            continue
        spans = combinations(range(way[0], way[-1] + 2), 2)
        for first, after in sorted(spans, key=lambda span: span[0] - span[1]):
            if stretches.are_one_fall(first, after):
                halfway = (speeds[first - 1] + speeds[after]) / 2
                kept = next(i for i in range(first, after + 1) if speeds[i] < halfway)
                return [stretches.edges[i] for i in range(first, after + 1) if i != kept]
    return []


def _short_transition(stretches: _Stretches) -> list[int]:
    """A few seconds on the way up or down join the neighbour that is nearer in speed."""
    speeds = stretches.speeds
    for i in range(1, stretches.last):
        on_the_way = (speeds[i - 1] - speeds[i]) * (speeds[i] - speeds[i + 1]) > 0
        if on_the_way and stretches.is_transient(i):
            return stretches.edge_to_nearer_speed(i)
    return []


def _dip_or_crest(stretches: _Stretches, i: int) -> list[int]:
    """A stretch after which the speed goes back joins both neighbours, if it is the shortest."""
    if not stretches.goes_back(i):
        return []
    before, seconds, after = stretches.durations[i - 1 : i + 2]
    is_short = seconds <= min(before, after, MAX_DIP_SHARE * stretches.starts[-1])
    return stretches.both_edges(i) if is_short else []


def _brief_for_its_place(stretches: _Stretches, i: int) -> list[int]:
    """A stretch that is brief beside the time before it joins the neighbour nearer in speed."""
    is_brief = stretches.durations[i] < MIN_PHASE_SHARE * stretches.starts[i]
    return stretches.edge_to_nearer_speed(i) if is_brief else []


def _single_stall(stretches: _Stretches, i: int) -> list[int]:
    """A stall joins what follows it, and also what went before if the drive just carries on."""
    if i == stretches.last or not len(stretches.trace.stalls):
        return []
    trace, seconds, (start, end) = (
        stretches.trace,
        stretches.durations[i],
        stretches.starts[i : i + 2],
    )
    if stalled_seconds(trace, start, end).max() < STALL_SHARE * seconds:
        return []
    is_lone = np.diff(stretches.lone_stalls.clip(start, end)).any()
    stays_back = is_lone or i + 1 == stretches.last or stretches.durations[i + 1] > seconds
    carries_on = stretches.goes_back(i) and stays_back
    return stretches.both_edges(i) if carries_on else [stretches.edges[i + 1]]


def _step(first: float, second: float) -> float:
    """The difference between two speeds as a share of the faster."""
    return abs(first - second) / (max(first, second) or 1)
