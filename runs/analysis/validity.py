"""Whether a run may be ranked, and what a reader should know about it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from drives.units import format_block, format_bytes
from runs.analysis.figures import MeasurementFigures, Note, is_sequential_write, main_direction

MIN_COVERAGE = 0.9
MIN_BLOCK_BYTES = 128 * 1024
HOT_CELSIUS = 70
# A drive sold as 120 GB may hold 128.
OVER_CAPACITY = 1.15
BLOCKING_WARNINGS = {
    "interrupted",
    "io_error",
    "log_ambiguous",
    "log_missing",
    "log_truncated",
    "unlike_jobs",
}
# A run that is only too short is sound as far as it goes.
ONLY_SHORT = {"short", "interrupted", "log_truncated"}


class Status(StrEnum):
    RANKED = "ranked"
    PROVISIONAL = "provisional"
    UNRANKED = "unranked"


@dataclass(frozen=True)
class Conditions:
    """What is known about a run beyond its files."""

    completed: bool = True
    target: str | None = None
    trimmed: bool | None = None
    filled_first: bool | None = None
    behind_raid: bool | None = None
    link_below_best: bool | None = None
    highest_celsius: float | None = None


@dataclass(frozen=True)
class Validity:
    status: Status
    reasons: list[Note]
    caveats: list[Note]
    measurement_index: int | None = None
    """The sequential write that the verdict is about."""


def judge(
    measurements: Sequence[MeasurementFigures], capacity_bytes: int, conditions: Conditions
) -> Validity:
    """A run is as good as its best sequential write; of equals, the longest counts."""
    verdicts = [
        _judge_write(index, figures, capacity_bytes, conditions)
        for index, figures in sorted(
            enumerate(measurements), key=lambda each: -main_direction(each[1])["bytes"]
        )
        if is_sequential_write(figures)
    ]
    if verdicts:
        return min(verdicts, key=lambda verdict: list(Status).index(verdict.status))
    reason = _note("not_sequential_write", "Only a sequential write can be ranked.")
    caveats = list(_host_caveats(conditions))
    if conditions.filled_first is False and any(figures["read"] for figures in measurements):
        message = "The drive was not filled first. Reads of trimmed flash look too fast."
        caveats.append(_note("not_filled", message))
    return Validity(Status.UNRANKED, [reason], caveats)


def coverage(figures: MeasurementFigures, capacity_bytes: int) -> float:
    """Writing one small area over and over covers only that area."""
    workload = figures["workload"]
    covered_bytes = min(main_direction(figures)["bytes"], workload["span_bytes"] or capacity_bytes)
    return min(covered_bytes / capacity_bytes, workload["span_fraction"] or 1)


def _judge_write(
    index: int, figures: MeasurementFigures, capacity_bytes: int, conditions: Conditions
) -> Validity:
    reasons = list(_reasons(figures, capacity_bytes, conditions))
    status = Status.UNRANKED if reasons else Status.RANKED
    passed_cliff = figures["curve"] and figures["curve"]["cliff"]
    if reasons and passed_cliff and {reason["code"] for reason in reasons} <= ONLY_SHORT:
        status = Status.PROVISIONAL
    caveats = [*_write_caveats(figures, capacity_bytes, conditions), *_host_caveats(conditions)]
    return Validity(status, reasons, caveats, index)


def _reasons(
    figures: MeasurementFigures, capacity_bytes: int, conditions: Conditions
) -> Iterator[Note]:
    workload, curve = figures["workload"], figures["curve"]
    blocking = [each for each in figures["warnings"] if each["code"] in BLOCKING_WARNINGS]
    yield from blocking
    if not conditions.completed and not {"interrupted", "io_error"} & {b["code"] for b in blocking}:
        yield _note("interrupted", "The run did not finish.")
    if not curve:
        yield _note("no_curve", "Without a usable bandwidth log, the cliff cannot be found.")
    if (covered := coverage(figures, capacity_bytes)) < MIN_COVERAGE:
        share = f"{int(covered * 100)}%" if covered >= 0.01 else "under 1%"
        outlook = (
            "The drive may fall again later."
            if curve and curve["cliff"]
            else "It may never have left the cache, so it says nothing about sustained speed."
        )
        yield _note("short", f"It covered {share} of the drive; ranking needs 90%. {outlook}")
    if curve and curve["cliff"] and curve["cliff"]["at_bytes"] > OVER_CAPACITY * capacity_bytes:
        yield _note("wrong_drive", "Its cache is larger than the drive. Is the drive right?")
    if workload["direct"] is False:
        yield _note("buffered", "Writes went through the host's page cache (no direct=1).")
    if workload["writes_zeros"]:
        yield _note("zeros", "It wrote zeros, which some drives compress away.")
    if workload["engine"] == "null":
        yield _note("no_io", "fio's null engine does not touch a drive.")
    if (block_bytes := workload["block_bytes"]) and block_bytes < MIN_BLOCK_BYTES:
        size = format_block(block_bytes)
        yield _note("small_blocks", f"It wrote {size} blocks; ranking needs at least 128 KiB.")


def _write_caveats(
    figures: MeasurementFigures, capacity_bytes: int, conditions: Conditions
) -> Iterator[Note]:
    workload = figures["workload"]
    if (conditions.target or workload["target"]) == "file":
        yield _note("file_target", "It wrote to a file, so the file system is measured too.")
    if conditions.trimmed is False:
        yield _note("no_trim", "There was no TRIM beforehand, so an SSD's cache may look smaller.")
    if workload["direct"] is None:
        yield _note("options_unknown", "fio's options are unknown; direct writes are assumed.")
    if workload["ramp"]:
        yield _note("ramp", "An unrecorded ramp came first, so the cache may look smaller.")
    if (written_bytes := main_direction(figures)["bytes"]) > OVER_CAPACITY * capacity_bytes:
        written = format_bytes(written_bytes)
        yield _note("over_capacity", f"It wrote {written}, more than the drive holds.")


def _host_caveats(conditions: Conditions) -> Iterator[Note]:
    if conditions.behind_raid:
        yield _note("raid", "The drive was behind a RAID controller, which can shape the curve.")
    if conditions.link_below_best:
        yield _note("slow_link", "The link was slower than the drive's best.")
    if (celsius := conditions.highest_celsius) and celsius >= HOT_CELSIUS:
        yield _note("hot", f"The drive reached {celsius:.0f} °C and may have throttled.")


def _note(code: str, message: str) -> Note:
    return Note(code=code, message=message)
