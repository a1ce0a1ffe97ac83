"""The figures of a curve: its phases, cliff and stalls."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

import numpy as np

from runs.analysis.curves.cause import Fall, diagnose
from runs.analysis.curves.cliff import LASTING_SPEED, Cliff, find_cliff, steady_speed
from runs.analysis.curves.latency import latency_around_cliff
from runs.analysis.curves.phases import Phase, find_phases
from runs.analysis.figures import (
    Cause,
    CliffFigures,
    CurveFigures,
    LatencyFigures,
    PhaseFigures,
    StallFigures,
)
from runs.fio.records import COARSEST_STEP_SECONDS, HeatReading, Note, Totals, Trace
from runs.fio.warnings import WarningCode, warning

MAX_STALLS_LISTED = 50
# The opening is this long, in no fewer and no more windows than these.
OPENING_SECONDS = 10
OPENING_WINDOWS = (10, 100)
WAVES_MESSAGE = (
    "The opening speed keeps coming back in waves, so the cliff may not be the end of a cache. "
    "Some SSDs refill their cache as they write; some hard drives write in waves and have none."
)


def measure_curve(
    trace: Trace, totals: Totals, *, may_have_cliff: bool, heat: Sequence[HeatReading] = ()
) -> tuple[CurveFigures, list[Note]]:
    """The figures, and warnings about the curve's shape."""
    phases = find_phases(trace)
    cliff = find_cliff(trace, phases) if may_have_cliff else None
    # The report knows the end better than the log, which lacks its last moments.
    if totals.seconds > phases[-1].start_seconds and totals.bytes > phases[-1].start_bytes:
        phases[-1] = replace(phases[-1], end_seconds=totals.seconds, end_bytes=totals.bytes)
    first_slow = cliff.first_slow_phase if cliff else 0
    rest = Phase.between(phases[first_slow].start, phases[-1].end)
    bursts = [steady_speed(trace, phase) for phase in phases[:first_slow]]
    stall_seconds = np.diff(trace.stalls).ravel()
    shows_stalls = _shows_stalls(trace, totals, phases)
    before, after = _latencies(trace, totals, rest) if cliff else (None, None)
    figures = CurveFigures(
        direction=trace.direction,
        window_seconds=trace.window_seconds,
        cliff=_cliff(cliff, phases, heat) if cliff else None,
        burst_bytes_per_second=max(bursts, default=None),
        sustained_bytes_per_second=rest.bytes_per_second,
        slowest_phase_bytes_per_second=min(p.bytes_per_second for p in phases[first_slow:]),
        mean_bytes_per_second=totals.bytes / totals.seconds,
        phases=[_phase(phase) for phase in phases],
        longest_stall_seconds=float(stall_seconds.max(initial=0)) if shows_stalls else None,
        stall_count=len(stall_seconds) if shows_stalls else None,
        stalled_seconds=float(stall_seconds.sum()) if shows_stalls else None,
        longest_stalls=_longest_stalls(trace) if shows_stalls else [],
        latency_before_cliff_seconds=before,
        latency_after_cliff_seconds=after,
        opening_bytes=_opening_bytes(trace) if may_have_cliff else None,
    )
    waves = warning(WarningCode.WAVES, WAVES_MESSAGE)
    return figures, [waves] if cliff and cliff.in_waves else []


def _shows_stalls(trace: Trace, totals: Totals, phases: list[Phase]) -> bool:
    """In long windows a stall may be only a dip. But none is longer than the slowest I/O."""
    if min(trace.window_seconds, totals.latency.maximum or inf) <= COARSEST_STEP_SECONDS:
        return trace.shows_stalls
    is_level = _longest_dip_seconds(trace, phases) <= COARSEST_STEP_SECONDS
    return trace.shows_stalls and (is_level or len(trace.stalls) > 0)


def _longest_dip_seconds(trace: Trace, phases: list[Phase]) -> float:
    """The most time that two windows in a row lost. One between phases is held to the slower."""
    in_phase = np.searchsorted([phase.start_seconds for phase in phases[1:]], trace.seconds)
    speeds = np.array([phase.bytes_per_second for phase in phases])[in_phase]
    usual = np.minimum(speeds[:-1], speeds[1:]).clip(1)
    lost_seconds = (np.diff(trace.seconds) - np.diff(trace.bytes) / usual).clip(0)
    return float(np.convolve(lost_seconds, (1, 1)).max())


def _cliff(cliff: Cliff, phases: list[Phase], heat: Sequence[HeatReading]) -> CliffFigures:
    fast, slow, *later = phases[cliff.first_slow_phase - 1 :]
    comes_back = cliff.in_waves or any(
        each.bytes_per_second >= LASTING_SPEED * fast.bytes_per_second for each in later
    )
    found = diagnose(heat, Fall(fast.level.end_seconds, slow.level.start_seconds, not comes_back))
    return CliffFigures(
        at_bytes=None if found.cause == Cause.HEAT else round(slow.start_bytes),
        at_seconds=slow.start_seconds,
        fall_fraction=cliff.fall_fraction,
        cause=found.cause.value,
        celsius=found.celsius,
        was_hot=found.was_hot,
        in_waves=cliff.in_waves,
    )


def _latencies(
    trace: Trace, totals: Totals, rest: Phase
) -> tuple[LatencyFigures | None, LatencyFigures | None]:
    """Before the cliff, and in the rest of the run."""
    if rest.start_bytes >= rest.end_bytes:
        return None, None
    share_before = rest.start_bytes / rest.end_bytes
    return latency_around_cliff(totals.latency, trace, rest.start_seconds, share_before)


def _longest_stalls(trace: Trace) -> list[StallFigures]:
    """In the order in which they came."""
    longest = np.diff(trace.stalls).ravel().argsort()[-MAX_STALLS_LISTED:]
    return [
        StallFigures(
            at_seconds=float(start),
            at_bytes=round(np.interp(start, trace.seconds, trace.bytes)),
            seconds=float(end - start),
        )
        for start, end in trace.stalls[np.sort(longest)]
    ]


def _opening_bytes(trace: Trace) -> list[int]:
    """Phases last 2 s or more, so a shorter cache shows only here."""
    count = np.clip(round(OPENING_SECONDS / trace.window_seconds), *OPENING_WINDOWS)
    # The last bins may be of another width, as they stand in for what the log lacks.
    widths = np.diff(trace.seconds[: count + 1])
    regular = np.logical_and.accumulate(np.isclose(widths, trace.window_seconds))
    return [round(each) for each in trace.bytes[1 : regular.sum() + 1]]


def _phase(phase: Phase) -> PhaseFigures:
    return PhaseFigures(
        start_bytes=round(phase.start_bytes),
        end_bytes=round(phase.end_bytes),
        start_seconds=phase.start_seconds,
        end_seconds=phase.end_seconds,
        bytes_per_second=phase.bytes_per_second,
    )
