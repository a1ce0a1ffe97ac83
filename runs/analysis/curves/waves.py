"""The detection of waves, in which the speed before a fall keeps coming back."""

from dataclasses import dataclass

import numpy as np

from runs.analysis.curves.speeds import stalled_seconds
from runs.fio.records import Floats, Trace

# Heights count from the slow speed (0) to the fast one (1). A crest is a stretch above the foot
# that reaches the peak somewhere; two heights keep noise from cutting it into pieces.
CREST_PEAK = 0.75
CREST_FOOT = 0.4
# Speeds are averaged over this share of the fast phase, but over no more than these seconds.
SMOOTHING_SHARE = 0.25
MOST_SMOOTHING_SECONDS = 10
# One crest or trough is like another if it lasts at least this share of it.
ALIKE_SHARE = 0.5
WAVE_CRESTS = 2
BEAT_CRESTS = 3
BEAT_TIME_SHARE = 0.3


@dataclass(frozen=True)
class Waves:
    # Crests after the fall that are like the longest one before it.
    like_crests: int = 0
    # The share of the time after the fall that is spent in crests.
    crest_share: float = 0
    # Whether the run was as slow, for about as long, before this fall.
    was_down_before: bool = False

    @property
    def keep_coming(self) -> bool:
        return self.like_crests >= WAVE_CRESTS

    @property
    def are_a_beat(self) -> bool:
        """Whether the fall is only one of the run's ups and downs."""
        mostly_up = self.like_crests >= BEAT_CRESTS and self.crest_share >= BEAT_TIME_SHARE
        return mostly_up or self.was_down_before


def find_waves(
    trace: Trace, change_seconds: float, *, fast: float, slow: float, fast_seconds: float
) -> Waves:
    """Around a fall at `change_seconds`, from a phase that held `fast` for `fast_seconds`."""
    smoothing_seconds = min(SMOOTHING_SHARE * fast_seconds, MOST_SMOOTHING_SECONDS)
    crests = _crests(trace, fast, slow, smoothing_seconds)
    earlier, later = crests[crests[:, 0] < change_seconds], crests[crests[:, 0] >= change_seconds]
    if not len(earlier):
        return Waves()
    end_seconds, later_seconds = trace.seconds[-1], np.diff(later).ravel()
    next_trough_seconds = (later[0, 0] if len(later) else end_seconds) - earlier[-1, 1]
    earlier_troughs = np.append(0, earlier.ravel()[:-1]).reshape(-1, 2)
    # A stall inside the cache is no trough.
    longest_trough_seconds = max(
        end - start - stalled_seconds(trace, start, end).sum() for start, end in earlier_troughs
    )
    return Waves(
        like_crests=int(np.count_nonzero(later_seconds >= ALIKE_SHARE * np.diff(earlier).max())),
        crest_share=float(later_seconds.sum() / (end_seconds - change_seconds)),
        was_down_before=bool(longest_trough_seconds > ALIKE_SHARE * next_trough_seconds),
    )


def _crests(trace: Trace, fast: float, slow: float, smoothing_seconds: float) -> Floats:
    """A row for each crest: its start and its end in seconds."""
    middles = (trace.seconds[:-1] + trace.seconds[1:]) / 2
    reach = max(smoothing_seconds, trace.window_seconds) / 2
    spans = np.clip((middles - reach, middles + reach), 0, trace.seconds[-1])
    done = np.interp(spans, trace.seconds, trace.bytes)
    heights = ((done[1] - done[0]) / (spans[1] - spans[0]) - slow) / (fast - slow)
    changes = np.flatnonzero(np.diff(heights >= CREST_FOOT, prepend=False, append=False))
    rises = changes.reshape(-1, 2)
    high_bins_so_far = np.append(0, np.cumsum(heights >= CREST_PEAK))
    return trace.seconds[rises[np.diff(high_bins_so_far[rises]).ravel() > 0]]
