"""The length of a log's window, told from its rows when no option states it."""

import numpy as np
from numpy.typing import NDArray

from runs.fio.records import Integers

# A first row later than this counts from another clock, such as Unix time.
LATEST_FIRST_ROW_MS = 60_000
# A wait of up to this many windows is two ticks of a busy timer in one row, not a stall.
MERGED_WINDOWS = 2.5
JITTER_WINDOWS = 1.4
ASSUMED_WINDOW_MS = 1000
MOST_EMPTY_WINDOWS = 10
# For a drive so slow that no two windows in a row have a block in them:
MOST_WINDOWS_PER_ROW = 40
SHORTEST_GUESSED_WINDOW_MS = 95
ON_BEAT = 0.05
LEAST_OFF_BEAT_ROWS = 3
MANY_OFF_BEAT = 0.3
MOST_FIT = 0.8
ONE_BLOCK = 0.03


def window_ms_of(times_ms: Integers, rates: Integers | None) -> float:
    """Stalls only lengthen the waits between rows, so the short ones show the window."""
    waits_ms = np.diff(times_ms, prepend=0 if times_ms[0] <= LATEST_FIRST_ROW_MS else times_ms[0])
    waits_ms = np.sort(waits_ms[waits_ms > 0])
    if not len(waits_ms):
        return ASSUMED_WINDOW_MS
    usual_ms = waits_ms[(len(waits_ms) - 1) // 4]
    # A very slow drive leaves most windows empty, but its first row may still come after just one.
    if MERGED_WINDOWS * times_ms[0] < usual_ms < MOST_EMPTY_WINDOWS * times_ms[0]:
        usual_ms = times_ms[0]
    near_ms = waits_ms[waits_ms <= JITTER_WINDOWS * usual_ms]
    finer_ms = None if rates is None else _finer_window_ms(waits_ms, float(usual_ms), rates)
    return float(f"{finer_ms or np.median(near_ms):.3g}")


def _finer_window_ms(waits_ms: Integers, usual_ms: float, rates: Integers) -> float | None:
    """Waits of 500 and 750 ms are two and three windows of 250."""
    off_beat_ms = waits_ms[~_on_beat(waits_ms, usual_ms)]
    if len(off_beat_ms) < LEAST_OFF_BEAT_ROWS:
        return None
    most_windows = min(MOST_WINDOWS_PER_ROW, int(usual_ms / SHORTEST_GUESSED_WINDOW_MS))
    for windows in range(2, most_windows + 1):
        counts = np.maximum(np.round(off_beat_ms * windows / usual_ms), 1)
        window_ms = float(np.median(off_beat_ms / counts))
        fits = abs(windows * window_ms - usual_ms) <= ON_BEAT * window_ms
        if fits and _on_beat(off_beat_ms, window_ms).mean() >= MOST_FIT:
            many = len(off_beat_ms) >= MANY_OFF_BEAT * len(waits_ms)
            return window_ms if many or _is_one_block(rates, window_ms) else None
    return None


def _on_beat(waits_ms: Integers, window_ms: float) -> NDArray[np.bool_]:
    windows = waits_ms / window_ms
    return np.asarray(np.abs(windows - np.round(windows)) <= ON_BEAT)


def _is_one_block(rates: Integers, window_ms: float) -> bool:
    """Whether the usual row comes to a power of two, as a single block does."""
    power = np.log2(max(float(np.median(rates)), 1) * window_ms / 1000)
    return bool(abs(power - round(power)) <= ONE_BLOCK)
