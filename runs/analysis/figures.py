"""The figures of one measurement, as `analyze --json`, the database and the API all hold them."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NotRequired, TypedDict, cast

from runs.fio.records import Note, Tool
from runs.fio.warnings import Effect, WarningCode

# Raise this when a change to reading or analysis alters figures; `reanalyse` then redoes old runs.
ANALYSIS_VERSION = 4
EFFECTS = {code.value: code.effect for code in WarningCode}
LINK_BOUND = "link_bound"
# A fall from above this is the end of a buffer, as no platter is so fast.
FASTEST_PLATTER_BYTES_PER_SECOND = 320e6
# A file that goes on at a platter's inner tracks loses up to this share of its speed.
INNER_TRACKS_FALL = 0.6


class WorkloadFigures(TypedDict):
    pattern: str | None
    block_bytes: int | None
    queue_depth: int | None
    jobs: int | None
    direct: bool | None
    writes_zeros: bool | None
    engine: str | None
    target: str | None
    span_bytes: int | None
    span_fraction: float | None
    area_bytes: int | None
    ramp: bool | None
    flushes: bool | None
    repeats: bool | None


class LatencyFigures(TypedDict):
    """`mean_source` is report, per_io or windows; the other figures are always of single I/Os.

    `mean` is of fio's `lat`. Percentiles whose source is `clat` belong with `clat_mean`.
    """

    mean: float | None
    mean_source: str | None
    clat_mean: NotRequired[float | None]
    p50: float | None
    p95: float | None
    p99: float | None
    p99_9: float | None
    max: float | None
    percentile_source: str | None
    percentiles_estimated: bool


class DirectionFigures(TypedDict):
    """Some tools give a speed without a size or a time."""

    bytes: int | None
    seconds: float | None
    bytes_per_second: float
    iops: float | None
    latency_seconds: LatencyFigures


class SyncFigures(TypedDict):
    """How long a write takes to be safe: the flushes, or the writes under O_SYNC or O_DSYNC."""

    count: int | None
    iops: float | None
    latency_seconds: LatencyFigures


class PhaseFigures(TypedDict):
    start_bytes: int
    end_bytes: int
    start_seconds: float
    end_seconds: float
    bytes_per_second: float


class Cause(StrEnum):
    """Why a drive fell off its cliff. Stored and printed as plain strings."""

    CACHE = "cache"
    HEAT = "heat"
    UNKNOWN = "unknown"


class CliffFigures(TypedDict):
    """`at_bytes` was written before the fall. It is null after a ramp, and if heat was the cause.

    `cause` is cache, heat or unknown. If it is unknown and `was_hot`, `at_bytes` is no cache size.
    Nor is it if `in_waves`, where the speed before the fall keeps coming back.
    """

    at_bytes: int | None
    at_seconds: float
    fall_fraction: float
    cause: str
    # The highest reading around the fall.
    celsius: float | None
    # Whether the drive was then throttling, or hot enough to.
    was_hot: bool
    in_waves: bool


class TemperatureFigures(TypedDict):
    """`overheated` is the drive's own word: it throttled, or passed its warning temperature."""

    start_celsius: float
    highest_celsius: float
    overheated: bool


class StallFigures(TypedDict):
    at_seconds: float
    at_bytes: int
    seconds: float


class HistogramBar(TypedDict):
    from_seconds: float
    to_seconds: float
    share: float


class CurveFigures(TypedDict):
    direction: str
    window_seconds: float
    cliff: CliffFigures | None
    burst_bytes_per_second: float | None
    sustained_bytes_per_second: float
    slowest_phase_bytes_per_second: float
    mean_bytes_per_second: float
    phases: list[PhaseFigures]
    # These three are None if the curve's steps could hide a stall.
    longest_stall_seconds: float | None
    stall_count: int | None
    stalled_seconds: float | None
    longest_stalls: list[StallFigures]
    latency_before_cliff_seconds: LatencyFigures | None
    latency_after_cliff_seconds: LatencyFigures | None
    # Bytes done at the end of each of a sequential write's first windows.
    opening_bytes: NotRequired[list[int] | None]


class VerifyFigures(TypedDict):
    """H2testw gives no size when all of a drive passes."""

    good_bytes: int | None
    bad_bytes: int


class SteadyFigures(TypedDict):
    """By the rule that the job gave fio. The figures are None unless it was met."""

    reached: bool
    iops: float | None
    latency_seconds: float | None


class MeasurementFigures(TypedDict):
    name: str
    # A workload's name, or "other".
    test: str
    # fio, crystaldiskmark, dd, f3, h2testw or table.
    tool: str
    file: str | None
    # Set only if the run's files seem to be of several drives.
    drive_label: str | None
    fio_version: str | None
    # When fio reported, to tell the order of runs: Unix time, or from text the time of day.
    reported_at_seconds: int | None
    workload: WorkloadFigures
    read: DirectionFigures | None
    write: DirectionFigures | None
    mixed: DirectionFigures | None
    sync: SyncFigures | None
    # Set only for a read that checks what it finds.
    bad_blocks: int | None
    # What f3read or H2testw counted.
    verified: VerifyFigures | None
    # Set only for a job with fio's `steadystate` option.
    steady_state: SteadyFigures | None
    curve: CurveFigures | None
    temperature: TemperatureFigures | None
    latency_histogram: list[HistogramBar]
    warnings: list[Note]


def main_direction(figures: MeasurementFigures) -> DirectionFigures:
    """The writes, or the reads if there are none. Every measurement has one."""
    return next(filter(None, (figures["write"], figures["read"], figures["mixed"])))


def moved_bytes(figures: MeasurementFigures) -> int:
    """In its main direction. Zero if the tool does not say."""
    return main_direction(figures)["bytes"] or 0


def has_warning(figures: MeasurementFigures, code: WarningCode) -> bool:
    return any(each["code"] == code for each in figures["warnings"])


def is_sequential_write(figures: MeasurementFigures) -> bool:
    """A write that nothing describes counts as sequential."""
    pattern = figures["workload"]["pattern"]
    if pattern is None:
        return figures["write"] is not None and figures["read"] is None
    return pattern == "write" and bool(figures["write"] or figures["mixed"])


def phases_past_cliff(curve: CurveFigures) -> list[PhaseFigures]:
    """All of them if there is no cliff."""
    at_seconds = curve["cliff"]["at_seconds"] if curve["cliff"] else 0
    return [phase for phase in curve["phases"] if phase["end_seconds"] > at_seconds]


def cache_bytes(curve: CurveFigures) -> int | None:
    """None unless the cliff is, or probably is, the end of a cache."""
    cliff = curve["cliff"]
    return cliff["at_bytes"] if cliff and not (may_be_heat(cliff) or cliff["in_waves"]) else None


def may_be_heat(cliff: CliffFigures) -> bool:
    return cliff["was_hot"] and cliff["cause"] != Cause.CACHE


def left_cache(curve: CurveFigures | None) -> bool:
    """A drive that heat has slowed may still be writing to its cache."""
    return bool(curve and curve["cliff"] and curve["cliff"]["cause"] != Cause.HEAT)


def heat_hides_cache(figures: MeasurementFigures) -> bool:
    """Whether heat may have set the speeds from which a cache's size would be read."""
    if (curve := figures["curve"]) and curve["cliff"]:
        return may_be_heat(curve["cliff"])
    return bool(figures["temperature"] and figures["temperature"]["overheated"])


def sustained_latency(figures: MeasurementFigures) -> LatencyFigures | None:
    """The latency that goes with the sustained speed. A whole-run mean would flatter a cliff."""
    if (curve := figures["curve"]) and curve["cliff"]:
        return curve["latency_after_cliff_seconds"]
    return main_direction(figures)["latency_seconds"]


UNKNOWN_FIGURES, UNKNOWN_WORKLOAD, UNKNOWN_CURVE = (
    dict.fromkeys(each.__annotations__)
    for each in (MeasurementFigures, WorkloadFigures, CurveFigures)
)
UNKNOWN_CAUSE = {"cause": Cause.UNKNOWN.value, "celsius": None, "was_hot": False}


def with_every_key(stored: Mapping[str, Any]) -> MeasurementFigures:
    """A figure that is newer than a stored analysis reads as unknown, until that is redone."""
    figures: dict[str, Any] = {**UNKNOWN_FIGURES, "tool": Tool.FIO.value, **stored}
    figures["workload"] = UNKNOWN_WORKLOAD | stored["workload"]
    if stored["curve"]:
        figures["curve"] = UNKNOWN_CURVE | stored["curve"]
        if cliff := stored["curve"]["cliff"]:
            in_waves = any(each["code"] == WarningCode.WAVES for each in stored["warnings"])
            figures["curve"]["cliff"] = UNKNOWN_CAUSE | {"in_waves": in_waves} | cliff
    return cast(MeasurementFigures, figures)


def faults_of(figures: MeasurementFigures) -> list[Note]:
    """The warnings that keep a measurement of any test from standing for its drive."""
    return [each for each in figures["warnings"] if _effect(each) is not Effect.USABLE]


def _effect(reason: Note) -> Effect:
    return EFFECTS.get(reason["code"], Effect.UNUSABLE)


def note(code: str, message: str) -> Note:
    return Note(code=code, message=message)


def comes_in_waves(figures: MeasurementFigures) -> bool:
    return has_warning(figures, WarningCode.WAVES)


def falls_as_if_shingled(figures: MeasurementFigures, target: str = "") -> bool:
    """Whether a hard drive with this write is probably shingled."""
    curve = as_hard_drive(figures)["curve"]
    if not curve or not (cliff := curve["cliff"]) or may_be_heat(cliff):
        return False
    is_file = (target or figures["workload"]["target"]) == "file"
    return (
        figures["test"] == "sustained-write"
        and all(_effect(each) is Effect.CUT_SHORT for each in faults_of(figures))
        and 0 < (curve["burst_bytes_per_second"] or 0) <= FASTEST_PLATTER_BYTES_PER_SECOND
        and (not is_file or cliff["fall_fraction"] > INNER_TRACKS_FALL)
    )


def as_hard_drive(figures: MeasurementFigures) -> MeasurementFigures:
    """A hard drive's waves come from its platters, so their first fall ends no cache."""
    if not (comes_in_waves(figures) and (curve := figures["curve"]) and left_cache(curve)):
        return figures
    return figures | {
        "curve": curve
        | {
            "cliff": None,
            "burst_bytes_per_second": None,
            "sustained_bytes_per_second": curve["mean_bytes_per_second"],
            "latency_before_cliff_seconds": None,
            "latency_after_cliff_seconds": None,
        }
    }
