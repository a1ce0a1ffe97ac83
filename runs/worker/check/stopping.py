"""When a cliff has lasted so clearly that writing on would only cost time and wear."""

from collections.abc import Sequence

import numpy as np

from runs.analysis.curves.cliff import DEEP_FALL
from runs.analysis.curves.curve import measure_curve
from runs.fio.records import Latency, Totals, Trace
from runs.fio.warnings import WarningCode
from runs.worker.benchmark.progress import SAMPLE_SECONDS, Point

LASTED_SECONDS = 30
# An erratic drive needs longer to give a fair mean, but may never settle.
LASTED_ERRATIC_SECONDS = 120
STEADY_SHARE = 0.1


def cliff_has_lasted(live_curve: Sequence[Point]) -> bool:
    """By the same analysis that will judge the logs, which fio writes only at its end."""
    if not live_curve or live_curve[-1][0] < LASTED_SECONDS:
        return False
    trace = _trace_of(live_curve)
    end_seconds = float(trace.seconds[-1])
    if not (done_bytes := round(trace.bytes[-1])):
        return False
    totals = Totals(done_bytes, end_seconds, None, Latency())
    curve, warnings = measure_curve(trace, totals, may_have_cliff=True)
    cliff = curve["cliff"]
    # A deeper fall may follow a shallow one, and would then be the cliff.
    if not cliff or cliff["fall_fraction"] < DEEP_FALL:
        return False
    lasted_seconds = end_seconds - cliff["at_seconds"]
    if lasted_seconds < max(LASTED_SECONDS, cliff["at_seconds"]):
        return False
    if any(each["code"] == WarningCode.WAVES for each in warnings):
        return False
    return lasted_seconds >= LASTED_ERRATIC_SECONDS or _is_steady(trace, cliff["at_seconds"])


def _is_steady(trace: Trace, start_seconds: float) -> bool:
    """Whether each third of the time since then wrote about as much."""
    marks = np.linspace(start_seconds, trace.seconds[-1], 4)
    thirds = np.diff(np.interp(marks, trace.seconds, trace.bytes))
    return bool(thirds.min() > (1 - STEADY_SHARE) * thirds.max())


def _trace_of(live_curve: Sequence[Point]) -> Trace:
    """In even windows, as in a log. The opening is sampled more often."""
    ends, speeds = np.array(live_curve, dtype=float).T
    done_bytes = np.cumsum(speeds * np.diff(ends, prepend=0))
    seconds = np.arange(0, ends[-1], SAMPLE_SECONDS)
    even_bytes = np.interp(seconds, np.append(0, ends), np.append(0, done_bytes))
    idle = np.diff(even_bytes) == 0
    stalls = seconds[np.flatnonzero(np.diff(idle, prepend=False, append=False))].reshape(-1, 2)
    return Trace("write", seconds, even_bytes, stalls, SAMPLE_SECONDS)
