"""The write cliff: the first abrupt, lasting fall from one phase to the next."""

from dataclasses import dataclass

import numpy as np

from runs.analysis.phases import Phase
from runs.fio.records import Floats, Trace

DEEP_FALL = 0.4
SHALLOW_FALL = 0.25
# A fall is abrupt if it shows within this long on either side of the turn.
ABRUPT_SECONDS = 15
ABRUPT_SHARE = 0.02
LASTING_SPEED = 0.8
LASTING_SECONDS = 5
LASTING_SHARE = 0.05
# A rest that is back up this much of the time, in crests like the first, is one long beat.
BEAT_TIME_SHARE = 0.3
BEAT_CRESTS = 3
BEAT_CREST_LENGTH = 1 / 2


@dataclass(frozen=True)
class Cliff:
    first_slow_phase: int
    fall_fraction: float


def find_cliff(trace: Trace, phases: list[Phase]) -> Cliff | None:
    falls = [
        Cliff(index, _fall(trace, phases[index - 1], phases[index]))
        for index in range(1, len(phases))
        if _lasts(trace, phases[index - 1])
    ]
    deep_first = (
        f for least in (DEEP_FALL, SHALLOW_FALL) for f in falls if f.fall_fraction >= least
    )
    return next(deep_first, None)


def _fall(trace: Trace, before: Phase, after: Phase) -> float:
    """The fall between the phases, as far as it also shows right at the turn."""
    reach = max(ABRUPT_SECONDS, ABRUPT_SHARE * trace.seconds[-1])
    turn = before.end_seconds
    # The median, so that a stall just before the turn does not hide the fall.
    approach = _speeds(trace, max(turn - reach, before.start_seconds), turn)
    just_before = float(np.median(approach)) if len(approach) else before.bytes_per_second
    just_after = _mean_speed(trace, turn, min(turn + reach, after.end_seconds))
    if not just_before:
        return 0
    return 1 - max(just_after / just_before, after.bytes_per_second / before.bytes_per_second)


def _lasts(trace: Trace, before: Phase) -> bool:
    end_seconds = float(trace.seconds[-1])
    if end_seconds - before.end_seconds < max(LASTING_SECONDS, LASTING_SHARE * end_seconds):
        return False
    speed = before.bytes_per_second
    earlier = _speeds(trace, before.start_seconds, before.end_seconds)
    if 0 < len(earlier) < 2 * LASTING_SECONDS:
        # One fast window is the drive's RAM buffer filling, not a cache.
        speed = min(speed, float(np.quantile(earlier, 0.5, method="lower")))
    if _mean_speed(trace, before.end_seconds, end_seconds) >= LASTING_SPEED * speed:
        return False
    back_up = _speeds(trace, before.end_seconds, end_seconds) >= LASTING_SPEED * speed
    crest_edges = np.flatnonzero(np.diff(back_up, prepend=False, append=False))
    like_crests = np.diff(crest_edges)[::2] >= BEAT_CREST_LENGTH * len(earlier)
    return bool(back_up.sum() < BEAT_TIME_SHARE * len(back_up) or like_crests.sum() < BEAT_CRESTS)


def _mean_speed(trace: Trace, start_seconds: float, end_seconds: float) -> float:
    start_bytes, end_bytes = np.interp((start_seconds, end_seconds), trace.seconds, trace.bytes)
    return float((end_bytes - start_bytes) / (end_seconds - start_seconds))


def _speeds(trace: Trace, start_seconds: float, end_seconds: float) -> Floats:
    """The speeds of the bins that lie mostly within the stretch."""
    middles = (trace.seconds[:-1] + trace.seconds[1:]) / 2
    inside = (middles >= start_seconds) & (middles <= end_seconds)
    return (np.diff(trace.bytes) / np.diff(trace.seconds))[inside]
