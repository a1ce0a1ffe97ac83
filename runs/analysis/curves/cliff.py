"""The write cliff: the first abrupt, lasting fall from one phase to the next."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

import numpy as np

from runs.analysis.curves.phases import Phase
from runs.analysis.curves.speeds import bin_speeds, mean_speed, point_at, speed_without_stalls
from runs.analysis.curves.waves import find_waves
from runs.fio.records import Trace

DEEP_FALL = 0.4
SHALLOW_FALL = 0.25
# A fall is abrupt if it shows within this long, or this share of the run, on either side of it.
ABRUPT_SECONDS = 15
ABRUPT_SHARE = 0.02
# A fall lasts if the rest of the run averages under this share of the speed before it,
LASTING_SPEED = 0.8
# and that rest is at least this long and this share of the run.
LASTING_SECONDS = 5
LASTING_SHARE = 0.05
# In a phase of fewer windows than this, a single fast one would raise the mean too much.
FEW_WINDOWS = 10


@dataclass(frozen=True)
class Cliff:
    first_slow_phase: int
    fall_fraction: float
    # The speed before it keeps coming back, so it may not be the end of a cache.
    in_waves: bool = False


def find_cliff(trace: Trace, phases: list[Phase]) -> Cliff | None:
    shallow = None
    for index in range(1, len(phases)):
        if cliff := _cliff_between(trace, phases[index - 1], phases[index], index):
            if cliff.fall_fraction >= DEEP_FALL:
                return cliff
            shallow = shallow or cliff
    return shallow


def steady_speed(trace: Trace, phase: Phase) -> float:
    """A phase's speed without its stalls, and without its share of a slow fall."""
    return speed_without_stalls(trace, phase.level.start, phase.level.end)


def _speed_with_stalls(_trace: Trace, phase: Phase) -> float:
    return phase.level.bytes_per_second


def _cliff_between(trace: Trace, before: Phase, after: Phase, index: int) -> Cliff | None:
    # Stalls can make a fall, or hide one if they come before it, so look both ways.
    if not any(_lasts(trace, before, after, way) for way in (_speed_with_stalls, steady_speed)):
        return None
    if trace.a_job_ends_in(before.level.end_seconds, after.level.start_seconds):
        return None
    abrupt_fall = _abrupt_fall(trace, before.level, after.level)
    fast, slow = steady_speed(trace, before), after.level.bytes_per_second
    if abrupt_fall < SHALLOW_FALL or slow >= fast:
        return None
    waves = find_waves(trace, before.end_seconds, fast=fast, slow=slow, fast_seconds=before.seconds)
    if waves.are_a_beat:
        return None
    return Cliff(index, min(abrupt_fall, 1 - slow / fast), waves.keep_coming)


def _lasts(
    trace: Trace, before: Phase, after: Phase, speed_of: Callable[[Trace, Phase], float]
) -> bool:
    """Whether the speed falls far enough, and the rest of the run stays down."""
    rest = Phase.between(before.end, point_at(trace, -1))
    if rest.seconds < max(LASTING_SECONDS, LASTING_SHARE * rest.end_seconds):
        return False
    fast = speed_of(trace, before)
    if speed_of(trace, after) > (1 - SHALLOW_FALL) * fast:
        return False
    if before.seconds < FEW_WINDOWS * trace.window_seconds and len(
        earlier := bin_speeds(trace, before.start_seconds, before.end_seconds)
    ):
        # One fast window is the drive's RAM buffer filling, not a cache, so the median counts.
        fast = min(fast, float(np.sort(earlier)[(len(earlier) - 1) // 2]))
    return speed_of(trace, rest) < LASTING_SPEED * fast


def _abrupt_fall(trace: Trace, before: Phase, after: Phase) -> float:
    """The fall from just before the change to just after it."""
    reach = max(ABRUPT_SECONDS, ABRUPT_SHARE * trace.seconds[-1])
    top, bottom = before.end_seconds, after.start_seconds
    approach = bin_speeds(trace, max(top - reach, before.start_seconds), top)
    # The median of the busy bins, so that a dip or stall just before the change hides no fall.
    busy = approach[approach > 0]
    just_before = median(busy.tolist()) if len(busy) else before.bytes_per_second
    just_after = mean_speed(trace, bottom, min(bottom + reach, after.end_seconds))
    return 1 - just_after / just_before if just_before else 0
