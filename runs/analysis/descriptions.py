"""Figures in words, for the terminal and the pages alike: a workload, a latency, a verdict."""

from drives.units import format_block, format_bytes, format_number, format_seconds, format_speed
from runs.analysis.figures import (
    Cause,
    CliffFigures,
    CurveFigures,
    LatencyFigures,
    MeasurementFigures,
    cache_bytes,
    is_sequential_write,
    left_cache,
    may_be_heat,
)
from runs.fio.records import Tool

TOOL_NAMES: dict[str, str] = {
    Tool.FIO: "fio",
    Tool.CRYSTALDISKMARK: "CrystalDiskMark",
    Tool.DD: "dd",
    Tool.F3: "f3",
    Tool.H2TESTW: "H2testw",
    Tool.TABLE: "an unnamed tool",
}
PATTERN_NAMES = {
    "write": "sequential write",
    "read": "sequential read",
    "randwrite": "random write",
    "randread": "random read",
    "rw": "sequential mixed",
    "randrw": "random mixed",
    "other": "with trims",
}
# A histogram gives its mean no more exactly than this.
ALIKE_SHARE = 0.95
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
COOLING_MAY_HELP = "Cooling may help."


def describe_workload(
    figures: MeasurementFigures, *, with_depth: bool = True, with_block: bool = True
) -> str:
    workload = figures["workload"]
    # Only a log is taken to be sequential. A report that gives no pattern could be of any.
    is_assumed = is_sequential_write(figures) and figures["curve"]
    assumed = "sequential write (assumed)" if is_assumed else "unknown pattern"
    parts = [PATTERN_NAMES.get(workload["pattern"] or "", assumed)]
    if not with_block:
        parts = ["sequential"]
    elif workload["block_bytes"]:
        parts.append(format_block(workload["block_bytes"]))
    if workload["queue_depth"] and with_depth:
        parts.append(f"queue depth {workload['queue_depth']}")
    if (workload["jobs"] or 1) > 1:
        parts.append(f"{workload['jobs']} jobs")
    if workload.get("flushes"):
        parts.append("each block flushed")
    if workload["direct"] is False:
        parts.append("buffered")
    parts.append(f"with {TOOL_NAMES[figures['tool']]}")
    return ", ".join(parts)


def describe_tool(figures: MeasurementFigures) -> str:
    return " ".join(filter(None, (TOOL_NAMES[figures["tool"]], figures["fio_version"])))


def describe_cache(curve: CurveFigures) -> str:
    if not (cliff := curve["cliff"]):
        return "No cliff"
    if may_be_heat(cliff) or cliff["in_waves"]:
        return "Unknown"
    return "Not recorded" if cliff["at_bytes"] is None else format_bytes(cliff["at_bytes"])


def cache_title(curve: CurveFigures) -> str:
    """What `describe_cache` gives the size of."""
    return "Likely cache" if _is_presumed(curve) else "Cache"


def cache_cell(curve: CurveFigures) -> str:
    """For a column of several drives, under the one heading “Cache”."""
    return describe_cache(curve) + (" (likely)" if _is_presumed(curve) else "")


def _is_presumed(curve: CurveFigures) -> bool:
    return bool(cache_bytes(curve) and curve["cliff"] and curve["cliff"]["cause"] != Cause.CACHE)


def cache_remark(curve: CurveFigures) -> str:
    """A few words to go with `describe_cache`."""
    if not (cliff := curve["cliff"]):
        return ""
    if may_be_heat(cliff):
        return "heat came first" if cliff["cause"] == Cause.HEAT else "it may have been heat"
    if cliff["in_waves"]:
        return "its speed comes in waves"
    if cliff["at_bytes"] is None:
        return "the test skipped its start"
    return f"lasts {format_seconds(cliff['at_seconds'])}"


def describe_cause(cliff: CliffFigures) -> str:
    if cliff["in_waves"] and not cliff["was_hot"]:
        return "The cause is unknown: the speed before the cliff keeps coming back."
    if cliff["celsius"] is None:
        return "The cause is unknown without a usable temperature, but is likely a full cache."
    at = f"at {cliff['celsius']:.0f} °C"
    if cliff["cause"] == Cause.HEAT:
        return f"Heat caused the cliff: the drive began to throttle there, {at}."
    if cliff["cause"] == Cause.CACHE:
        why = "but heat does not explain the fall" if cliff["was_hot"] else "too cool to throttle"
        return f"Its cache ended: the drive was {at}, {why}."
    if cliff["was_hot"]:
        return f"The cause is unknown: {at}, the cliff may be heat or the end of a cache."
    return f"The cause is unknown: the drive was cool, {at}, but its speed came back."


def describe_percentile(latency: LatencyFigures) -> str:
    """The 99th, with a mean of its own where it is of another quantity than the usual mean."""
    percentile = format_seconds(latency["p99"])
    if not latency["p99"] or not leaves_out_submitting(latency):
        return percentile
    mean = latency.get("clat_mean")
    return f"{percentile} once sent to the drive" + (
        f" (mean {format_seconds(mean)})" if mean else ""
    )


def leaves_out_submitting(latency: LatencyFigures) -> bool:
    """Whether its percentiles are of `clat`, and that is not known to be as good as `lat`."""
    is_alike = (latency.get("clat_mean") or 0) >= ALIKE_SHARE * (latency["mean"] or 0)
    return latency["percentile_source"] == "clat" and not is_alike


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
    may_be_cache = not (covered_drive or left_cache(curve) or (waves and not curve["cliff"]))
    if baseline_bytes_per_second and not may_be_cache:
        sentence += f": {relative_speed(speed / baseline_bytes_per_second)}"
    if curve["stall_count"]:
        sentence += f", with freezes of up to {format_seconds(curve['longest_stall_seconds'])}"
    if may_be_cache:
        sentence += ", but may never have left its cache"
    if (slowest := curve["slowest_phase_bytes_per_second"]) < NOTABLY_SLOWER * speed:
        sentence += f"; its slowest stretch runs at {format_speed(slowest)}"
    is_heat = curve["cliff"] and curve["cliff"]["cause"] == Cause.HEAT
    return f"{sentence}. {COOLING_MAY_HELP}" if is_heat else f"{sentence}."


def _course(curve: CurveFigures, *, waves: bool) -> str:
    written = format_bytes(curve["phases"][-1]["end_bytes"])
    sustained = format_speed(curve["sustained_bytes_per_second"])
    if waves:
        return f"{written} in waves, at {format_speed(curve['mean_bytes_per_second'])} on average"
    if not (cliff := curve["cliff"]):
        return f"{written} at {sustained} with no cliff"
    burst = curve["burst_bytes_per_second"]
    if cliff["cause"] == Cause.HEAT:
        opening = f"at {format_speed(burst)} " if burst else ""
        return f"{opening}until it overheats, then {sustained}"
    if not cliff["at_bytes"]:
        return f"at {sustained} past a cliff, whose place was not recorded"
    if not burst:
        return f"{format_bytes(cliff['at_bytes'])} before a cliff, then at {sustained}"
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
