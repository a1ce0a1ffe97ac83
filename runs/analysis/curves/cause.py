"""Why a drive fell off its cliff: the end of its cache, or heat."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from runs.analysis.figures import Cause, MeasurementFigures, TemperatureFigures
from runs.fio.records import Heat, HeatReading

# Where drives tend to start throttling, unless they name a limit of their own.
HOT_CELSIUS = 70
# Some drives name a limit that is far above where they throttle.
HIGHEST_LIMIT_CELSIUS = 80
# The hottest chip is warmer than the sensor says.
MARGIN_CELSIUS = 5
# The readings' clock starts a moment before fio's, and a fall is placed only to within a window.
EARLY_SECONDS, LATE_SECONDS = 5, 2
# A reading further from the fall than this says nothing about it.
NEAR_SECONDS = 90
# To blame heat, throttling must be known to have begun this close to the fall.
ONSET_SECONDS = 15
# A drive that throttles stays near its limit. One that is this much cooler has stopped.
COOLED_CELSIUS = 10
# A drive warms in a write this long, so a sensor that never moves is not a real one.
STUCK_SECONDS = 300


@dataclass(frozen=True)
class Fall:
    start_seconds: float
    end_seconds: float
    # Whether the speed before it never comes back.
    is_final: bool


@dataclass(frozen=True)
class Diagnosis:
    cause: Cause = Cause.UNKNOWN
    # The highest reading around the fall.
    celsius: float | None = None
    # Whether the drive was then throttling, or hot enough to.
    was_hot: bool = False


def diagnose(readings: Sequence[HeatReading], fall: Fall) -> Diagnosis:
    if not (bracket := _around(readings, fall)):
        return Diagnosis()
    first, last = bracket
    signs, before, after = _signs(readings), readings[first], readings[last]
    recent = bisect_left([each.seconds for each in readings], fall.start_seconds - NEAR_SECONDS)
    earlier, new = (
        set().union(*signs[recent : first + 1]),
        set().union(*signs[first + 1 : last + 1]),
    )
    celsius = max(each.heat.celsius for each in readings[first : last + 1])
    if not (earlier or new or celsius >= _hot_from_celsius(before.heat)):
        if _is_stuck(readings):
            return Diagnosis()
        return Diagnosis(Cause.CACHE if fall.is_final else Cause.UNKNOWN, celsius)
    # Heat cannot keep a drive slow once it has cooled.
    is_slow_when_cool = fall.is_final and any(
        _has_cooled(each.heat, celsius) and not found
        for each, found in zip(readings[last:], signs[last:], strict=True)
        if each.seconds <= fall.end_seconds + NEAR_SECONDS
    )
    is_vouched_for = _counts_throttling(before.heat) and not any(signs[: last + 1])
    if new - earlier and _gap_seconds(before, fall, after) <= ONSET_SECONDS:
        # If it then stays slow though cool, the cache ended too, at that moment or a later one.
        cause = Cause.UNKNOWN if is_slow_when_cool else Cause.HEAT
    elif is_slow_when_cool or (is_vouched_for and fall.is_final):
        cause = Cause.CACHE
    else:
        cause = Cause.UNKNOWN
    return Diagnosis(cause, celsius, was_hot=True)


def temperature_figures(readings: Sequence[HeatReading]) -> TemperatureFigures | None:
    if not readings:
        return None
    return TemperatureFigures(
        start_celsius=readings[0].heat.celsius,
        highest_celsius=max(each.heat.celsius for each in readings),
        overheated=any(_signs(readings)),
    )


def with_noted_heat(
    figures: MeasurementFigures, temperatures: Sequence[Sequence[float]]
) -> MeasurementFigures:
    """For a write without a temperature log, whose run has pairs of seconds and °C.

    Those are not among its raw files, so they can put a cache size in doubt but prove nothing.
    """
    curve = figures["curve"]
    is_part = figures["test"] in ("cache-by-fill", "cache-recovery")
    if not (is_part or figures["test"] == "sustained-write") or figures["temperature"]:
        return figures
    if not curve or not (cliff := curve["cliff"]):
        return figures
    # When a part began is not known, so any reading of the run may be of its cliff.
    reach_seconds = inf if is_part else NEAR_SECONDS
    near = [c for seconds, c in temperatures if abs(seconds - cliff["at_seconds"]) <= reach_seconds]
    if not near or max(near) < HOT_CELSIUS - MARGIN_CELSIUS:
        return figures
    return figures | {"curve": curve | {"cliff": cliff | {"celsius": max(near), "was_hot": True}}}


def _around(readings: Sequence[HeatReading], fall: Fall) -> tuple[int, int] | None:
    """The indexes of the last reading before the fall and the first after it."""
    start, end = fall.start_seconds, fall.end_seconds
    before = [i for i, each in enumerate(readings) if each.seconds <= max(start - EARLY_SECONDS, 0)]
    after = [i for i, each in enumerate(readings) if each.seconds >= end + LATE_SECONDS]
    if not before or not after:
        return None
    is_near = _gap_seconds(readings[before[-1]], fall, readings[after[0]]) <= NEAR_SECONDS
    return (before[-1], after[0]) if is_near else None


def _gap_seconds(before: HeatReading, fall: Fall, after: HeatReading) -> float:
    return max(fall.start_seconds - before.seconds, after.seconds - fall.end_seconds)


def _signs(readings: Sequence[HeatReading]) -> list[set[str]]:
    """For each reading, the drive's own signs that it has been too hot since the one before."""
    heats = [each.heat for each in readings]
    return [_signs_between(*pair) for pair in zip([heats[0], *heats], heats, strict=False)]


def _signs_between(earlier: Heat, now: Heat) -> set[str]:
    def rose(*counters: str) -> bool:
        pairs = ((getattr(earlier, name), getattr(now, name)) for name in counters)
        return any(old is not None and new is not None and new > old for old, new in pairs)

    is_over_limit = bool(now.warning_celsius and now.celsius >= now.warning_celsius)
    signs = {
        "light": rose("light_throttles", "light_throttle_seconds"),
        "heavy": rose("heavy_throttles", "heavy_throttle_seconds"),
        "warning": is_over_limit or rose("warning_minutes", "critical_minutes"),
    }
    return {name for name, is_there in signs.items() if is_there}


def _hot_from_celsius(heat: Heat) -> float:
    return min(heat.warning_celsius or HOT_CELSIUS, HIGHEST_LIMIT_CELSIUS) - MARGIN_CELSIUS


def _has_cooled(heat: Heat, from_celsius: float) -> bool:
    return heat.celsius <= from_celsius - COOLED_CELSIUS and heat.celsius < _hot_from_celsius(heat)


def _counts_throttling(heat: Heat) -> bool:
    """Many drives never fill these counters in, so only one that has can vouch by their silence."""
    return bool(heat.light_throttles or heat.heavy_throttles)


def _is_stuck(readings: Sequence[HeatReading]) -> bool:
    is_long = readings[-1].seconds - readings[0].seconds >= STUCK_SECONDS
    return is_long and len({each.heat.celsius for each in readings}) == 1
