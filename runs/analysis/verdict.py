"""A drive's figures as one plain sentence."""

from drives.units import format_bytes, format_number, format_seconds, format_speed
from runs.analysis.figures import CurveFigures

FRACTIONS = {
    1 / 10: "a tenth",
    1 / 8: "an eighth",
    1 / 6: "a sixth",
    1 / 5: "a fifth",
    1 / 4: "a quarter",
    1 / 3: "a third",
    1 / 2: "half",
    2 / 3: "two thirds",
    3 / 4: "three quarters",
}
CLOSE = 0.05
# A phase this much slower than the sustained speed is worth a warning.
NOTABLY_SLOWER = 0.8


def verdict(
    curve: CurveFigures,
    baseline_bytes_per_second: float | None,
    *,
    from_empty: bool = True,
    covered_drive: bool = True,
    waves: bool = False,
) -> str:
    """`from_empty` and `covered_drive` say what is known of the run; `waves` is its warning."""
    speed = curve["mean_bytes_per_second"] if waves else curve["sustained_bytes_per_second"]
    sentence = f"{'When empty, writes' if from_empty else 'Writes'} {_course(curve, waves=waves)}"
    # Such a run says nothing about sustained speed, so it is not held against the hard drive.
    may_be_cache = not (covered_drive or waves or curve["cliff"])
    if baseline_bytes_per_second and not may_be_cache:
        sentence += f": {relative_speed(speed / baseline_bytes_per_second)}"
    if curve["stall_count"]:
        sentence += f", with freezes of up to {format_seconds(curve['longest_stall_seconds'])}"
    if may_be_cache:
        sentence += ", but may never have left its cache"
    if (slowest := curve["slowest_phase_bytes_per_second"]) < NOTABLY_SLOWER * speed:
        sentence += f". Its slowest stretch runs at {format_speed(slowest)}"
    return f"{sentence}."


def _course(curve: CurveFigures, *, waves: bool) -> str:
    written = format_bytes(curve["phases"][-1]["end_bytes"])
    sustained = format_speed(curve["sustained_bytes_per_second"])
    if waves:
        return f"{written} in waves, at {format_speed(curve['mean_bytes_per_second'])} on average"
    if not (cliff := curve["cliff"]):
        return f"{written} at {sustained} with no cliff"
    if not (cliff["at_bytes"] and (burst := curve["burst_bytes_per_second"])):
        return f"at {sustained} past its cache, whose size was not recorded"
    # The burst is the fastest phase, and there may have been slower ones before the cliff.
    steady = cliff["at_bytes"] / cliff["at_seconds"] > (1 - CLOSE) * burst
    opening = format_speed(burst) if steady else f"up to {format_speed(burst)}"
    return f"{format_bytes(cliff['at_bytes'])} at {opening}, then {sustained}"


def relative_speed(ratio: float) -> str:
    if abs(ratio - 1) <= CLOSE:
        return "about the hard drive's speed"
    if ratio > 1:
        return f"{format_number(round(ratio, 1))} times the hard drive's speed"
    words = (words for fraction, words in FRACTIONS.items() if abs(ratio / fraction - 1) <= CLOSE)
    return (
        f"{next(words, f'{ratio:.0%}' if ratio >= 0.01 else 'under 1%')} of the hard drive's speed"
    )
