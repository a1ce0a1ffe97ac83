"""The cache of one part of a pass that is written in several parts.

A part can be too short for the rules of a cliff, and its cache shorter than a phase. So each
part is read against the fast and the slow speed of a part that shows both.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from runs.analysis.curves.cliff import DEEP_FALL, SHALLOW_FALL
from runs.analysis.curves.splitting import MIN_STRETCH_SECONDS
from runs.analysis.curves.waves import ALIKE_SHARE, CREST_PEAK, WAVE_CRESTS
from runs.analysis.figures import CurveFigures
from runs.fio.records import Floats

# Up to this length, a part may well end before a fall has lasted long enough to be a cliff.
BRIEF_PART_SECONDS = 30
# A speed must hold for this many windows to count. One fast window may be a RAM buffer.
LEAST_WINDOWS = 2
# In a brief part, the slow speed must take this share of the time to be told from a ragged end.
LEAST_SLOW_SHARE = 0.15
# The speed after a change is taken from this many windows.
SETTLING_WINDOWS = 8
# What a drive frees of its cache between two jobs is used up within this time.
RESTART_SECONDS = 2
# Counted from the slow speed (0) to the fast one (1), a mean in this range is neither.
BETWEEN_SPEEDS = 0.25, 0.75


class Bound(StrEnum):
    AT_LEAST = "at_least"
    AT_MOST = "at_most"


@dataclass(frozen=True)
class Speeds:
    """Bytes per second inside the cache and past it."""

    fast: float
    slow: float


@dataclass(frozen=True)
class PartCache:
    """A speed is None if the part never ran at it."""

    bytes: int
    bound: Bound | None
    fast_bytes_per_second: float | None
    slow_bytes_per_second: float | None


@dataclass(frozen=True)
class _Progress:
    """A curve rebuilt from its figures: window by window at first, then phase by phase."""

    seconds: Floats
    bytes: Floats
    window_count: int

    @property
    def speeds(self) -> Floats:
        return np.diff(self.bytes) / np.diff(self.seconds)

    @property
    def is_brief(self) -> bool:
        return bool(self.seconds[-1] <= BRIEF_PART_SECONDS)

    @property
    def is_all_opening(self) -> bool:
        """Whether no more than the unlogged end follows the windows."""
        after_seconds = self.seconds[-1] - self.seconds[self.window_count]
        return bool(self.window_count and after_seconds < MIN_STRETCH_SECONDS)

    def most_ahead_of(self, bytes_per_second: float) -> int:
        """The point with the greatest lead over a steady writer, which is where the part slows."""
        return int((self.bytes - bytes_per_second * self.seconds).argmax())

    def speed_from(self, seconds: float, done_bytes: float) -> float:
        return float((self.bytes[-1] - done_bytes) / (self.seconds[-1] - seconds))


def two_speeds(curve: CurveFigures) -> Speeds | None:
    """The speeds on either side of the part's fall, if it has one."""
    progress, cliff = _progress(curve), curve["cliff"]
    if progress.is_brief and (speeds := _brief_fall(progress)):
        return speeds
    if cliff and (burst := curve["burst_bytes_per_second"]):
        return Speeds(burst, curve["sustained_bytes_per_second"])
    return None


def speed_after_restart(curve: CurveFigures) -> float | None:
    """For a write on a drive whose cache was full a moment ago. None if it opens with no burst."""
    progress = _progress(curve)
    seconds = min(RESTART_SECONDS, float(progress.seconds[-1]) / 2)
    done_bytes = float(np.interp(seconds, progress.seconds, progress.bytes))
    later = progress.speed_from(seconds, done_bytes)
    return later if 0 < later < (1 - SHALLOW_FALL) * done_bytes / seconds else None


def part_cache(curve: CurveFigures, speeds: Speeds) -> PartCache:
    progress, cliff = _progress(curve), curve["cliff"]
    burst, sustained = curve["burst_bytes_per_second"], curve["sustained_bytes_per_second"]
    # A fall from the slow speed to a slower one is not the end of a cache.
    if (
        cliff
        and cliff["at_bytes"] is not None
        and burst
        and speeds.slow <= (1 - SHALLOW_FALL) * burst
    ):
        if cliff["at_seconds"] > progress.seconds[progress.window_count]:
            return PartCache(cliff["at_bytes"], None, burst, sustained)
        if cliff["at_seconds"] > LEAST_WINDOWS * curve["window_seconds"]:
            speeds = two_speeds(curve) or speeds
    change = progress.most_ahead_of((speeds.fast + speeds.slow) / 2)
    if progress.is_all_opening and change > max(0, progress.window_count - LEAST_WINDOWS):
        return _from_totals(progress, speeds)
    change_seconds, change_bytes = float(progress.seconds[change]), float(progress.bytes[change])
    if change and progress.seconds[-1] - change_seconds < LEAST_WINDOWS * curve["window_seconds"]:
        return PartCache(round(change_bytes), Bound.AT_LEAST, change_bytes / change_seconds, None)
    if change < progress.window_count:
        change_seconds, change_bytes = _within_windows(progress, change, speeds)
    slow = progress.speed_from(change_seconds, change_bytes)
    if not change_bytes:
        # A cache smaller than the first window would not have shown.
        first_window_bytes = np.interp(curve["window_seconds"], progress.seconds, progress.bytes)
        return PartCache(round(first_window_bytes), Bound.AT_MOST, None, slow)
    return PartCache(round(change_bytes), None, change_bytes / change_seconds, slow)


def is_in_waves(curve: CurveFigures, cache: PartCache, speeds: Speeds) -> bool:
    """Waves too dense or brief for a cliff show as crests, or as a mean between the two speeds."""
    if curve["cliff"] and curve["cliff"]["in_waves"]:
        return True
    progress = _progress(curve)
    is_high = progress.speeds >= speeds.slow + CREST_PEAK * (speeds.fast - speeds.slow)
    edges = np.flatnonzero(np.diff(is_high, prepend=False, append=False))
    crests = progress.bytes[edges].reshape(-1, 2)
    later_bytes = np.diff(crests[crests[:, 0] >= cache.bytes])
    if not cache.bound and np.sum(later_bytes >= ALIKE_SHARE * cache.bytes) >= WAVE_CRESTS:
        return True
    if curve["cliff"] or progress.is_brief:
        return False
    means = filter(None, (cache.fast_bytes_per_second, cache.slow_bytes_per_second))
    heights = ((mean - speeds.slow) / (speeds.fast - speeds.slow) for mean in means)
    return any(BETWEEN_SPEEDS[0] < height < BETWEEN_SPEEDS[1] for height in heights)


def _progress(curve: CurveFigures) -> _Progress:
    opening = curve.get("opening_bytes") or []
    window_seconds = curve["window_seconds"]
    points = [(index * window_seconds, done) for index, done in enumerate(opening, start=1)]
    ends = [(phase["end_seconds"], phase["end_bytes"]) for phase in curve["phases"]]
    # No sliver of time is kept, as its speed would mean nothing.
    windows = [each for each in points if each[0] < ends[-1][0] - window_seconds / 2]
    later = [each for each in ends[:-1] if each[0] > (len(windows) + 1) * window_seconds]
    seconds, done_bytes = np.array([(0, 0), *windows, *later, ends[-1]], dtype=float).T
    return _Progress(seconds, done_bytes, len(windows))


def _brief_fall(progress: _Progress) -> Speeds | None:
    """A deep fall within the opening windows, however soon the part ends after it."""
    change = progress.most_ahead_of(progress.speed_from(0, 0))
    if not LEAST_WINDOWS <= change <= progress.window_count - LEAST_WINDOWS:
        return None
    if progress.seconds[change] > (1 - LEAST_SLOW_SHARE) * progress.seconds[-1]:
        return None
    # The change may lie inside the window on either side of its point.
    fast = float(np.median(progress.speeds[: change - 1]))
    slow = progress.speed_from(progress.seconds[change + 1], progress.bytes[change + 1])
    usual_slow = float(np.median(progress.speeds[change:]))
    return Speeds(fast, slow) if max(slow, usual_slow) <= (1 - DEEP_FALL) * fast else None


def _from_totals(progress: _Progress, speeds: Speeds) -> PartCache:
    """A log lacks its last queue of blocks, so a fall there shows only in the time taken."""
    seconds, done_bytes = float(progress.seconds[-1]), float(progress.bytes[-1])
    fast = float(np.median(progress.speeds[: progress.window_count]))
    if fast > speeds.slow:
        slow_seconds = (fast * seconds - done_bytes) / (fast - speeds.slow)
        if LEAST_SLOW_SHARE * seconds <= slow_seconds < seconds:
            return PartCache(round(fast * (seconds - slow_seconds)), None, fast, speeds.slow)
    return PartCache(round(done_bytes), Bound.AT_LEAST, done_bytes / seconds, None)


def _within_windows(progress: _Progress, change: int, speeds: Speeds) -> tuple[float, float]:
    """The windows around the change mix both speeds, and their bytes tell for how long each ran."""
    first, last = max(change - 1, 0), change + 1
    settled = progress.speeds[last : last + SETTLING_WINDOWS]
    slow = min(float(np.median(settled)), speeds.fast / 2) if len(settled) else speeds.slow
    if not change and slow >= (1 - SHALLOW_FALL) * progress.speeds[0]:
        return 0, 0
    span_seconds = progress.seconds[last] - progress.seconds[first]
    extra_bytes = progress.bytes[last] - progress.bytes[first] - slow * span_seconds
    fast_seconds = np.clip(extra_bytes / (speeds.fast - slow), 0, span_seconds)
    done_bytes = min(progress.bytes[first] + speeds.fast * fast_seconds, progress.bytes[last])
    return float(progress.seconds[first] + fast_seconds), float(done_bytes)
