"""The reasons for which one sequential write cannot be ranked."""

from collections.abc import Iterator

from drives.units import format_block, format_bytes
from runs.analysis.figures import (
    CurveFigures,
    MeasurementFigures,
    _effect,
    faults_of,
    has_warning,
    left_cache,
    moved_bytes,
    note,
    phases_past_cliff,
)
from runs.analysis.rules.caveats import OVER_CAPACITY
from runs.fio.records import Note, Tool
from runs.fio.warnings import Effect, WarningCode
from runs.workloads.conditions import Conditions

MIN_COVERAGE = 0.9
MIN_BLOCK_BYTES = 128 * 1024
PASS_TOLERANCE = 0.05
SHORT = "short"
WRONG_DRIVE = "wrong_drive"
NO_CURVE = note("no_curve", "Without a usable bandwidth log, the cliff cannot be found.")
NO_PROGRESS = note(NO_CURVE["code"], "Without its progress lines, the cliff cannot be found.")


def is_only_short(reason: Note) -> bool:
    """A write that is only too short is usable as far as it goes."""
    return reason["code"] == SHORT or _effect(reason) is Effect.CUT_SHORT


def coverage(figures: MeasurementFigures, capacity_bytes: int) -> float:
    """Writing one small area over and over covers only that area."""
    workload = figures["workload"]
    covered_bytes = min(moved_bytes(figures), workload["span_bytes"] or capacity_bytes)
    return min(covered_bytes / capacity_bytes, workload["span_fraction"] or 1)


def reasons_not_to_rank(
    figures: MeasurementFigures, capacity_bytes: int, conditions: Conditions
) -> Iterator[Note]:
    yield from faults_of(figures)
    if has_warning(figures, WarningCode.BURST_ONLY):
        return
    if not (curve := figures["curve"]):
        yield NO_CURVE if figures["tool"] == Tool.FIO else NO_PROGRESS
    if has_warning(figures, WarningCode.SLOW_SOURCE) and not (curve and curve["cliff"]):
        yield note("source_bound", "It shows no cliff, so its speed may be that of its source.")
    yield from _size_reasons(figures, capacity_bytes)
    yield from _option_reasons(figures)
    if conditions.filled_first:
        yield note("began_full", "The drive was full when it began, so it had little or no cache.")


def _size_reasons(figures: MeasurementFigures, capacity_bytes: int) -> Iterator[Note]:
    cliff = figures["curve"]["cliff"] if figures["curve"] else None
    if (covered := coverage(figures, capacity_bytes)) < MIN_COVERAGE:
        share = f"{int(covered * 100)}%" if covered >= 0.01 else "under 1%"
        outlook = (
            "The drive may fall again later."
            if left_cache(figures["curve"])
            else "It may never have left the cache, so it says nothing about sustained speed."
        )
        yield note(SHORT, f"It covered {share} of the drive; ranking needs 90%. {outlook}")
    if cliff and (cliff["at_bytes"] or 0) > OVER_CAPACITY * capacity_bytes:
        yield note(WRONG_DRIVE, "Its cache is larger than the drive. Is the drive right?")
    elif too_large := larger_than_drive(figures, capacity_bytes):
        yield too_large
    elif (curve := figures["curve"]) and _later_passes_differ(curve, capacity_bytes):
        message = "It started over on the full drive, which changed its speed. Write it only once."
        yield note("later_passes", message)


def larger_than_drive(figures: MeasurementFigures, capacity_bytes: int) -> Note | None:
    if (pass_bytes := _one_pass_bytes(figures)) <= OVER_CAPACITY * capacity_bytes:
        return None
    written, held = format_bytes(pass_bytes), format_bytes(capacity_bytes)
    message = f"It wrote {written} in one pass, but the drive holds {held}. Is the drive right?"
    return note(WRONG_DRIVE, message)


def _later_passes_differ(curve: CurveFigures, capacity_bytes: int) -> bool:
    """Whether the first pass alone, on the empty drive, has another sustained speed."""
    phases = phases_past_cliff(curve)
    if phases[-1]["end_bytes"] <= OVER_CAPACITY * capacity_bytes:
        return False
    if phases[0]["start_bytes"] >= MIN_COVERAGE * capacity_bytes:
        return True  # Its cliff is where the drive was full, not where a cache was.
    seconds = sum(
        (min(each["end_bytes"], capacity_bytes) - each["start_bytes"]) / each["bytes_per_second"]
        for each in phases
        if each["start_bytes"] < capacity_bytes and each["bytes_per_second"]
    )
    first_pass = (capacity_bytes - phases[0]["start_bytes"]) / seconds
    return abs(curve["sustained_bytes_per_second"] / first_pass - 1) > PASS_TOLERANCE


def _one_pass_bytes(figures: MeasurementFigures) -> int:
    """Zero if the job starts over on a target of unknown size. Each clone may be a pass."""
    workload, written_bytes = figures["workload"], moved_bytes(figures)
    per_job_bytes = written_bytes // (workload["jobs"] or 1)
    pass_bytes = min(written_bytes, workload["span_bytes"] or per_job_bytes)
    # Where no size or count of loops bounds it, the span is only as far as the jobs got.
    return 0 if workload["repeats"] and pass_bytes >= per_job_bytes else pass_bytes


def _option_reasons(figures: MeasurementFigures) -> Iterator[Note]:
    workload = figures["workload"]
    if workload["direct"] is False:
        option = "oflag=direct" if figures["tool"] == Tool.DD else "direct=1"
        yield note("buffered", f"Writes went through the host's page cache (no {option}).")
    if workload["flushes"]:
        yield note("flushes", "It flushed after each block, which is slower than a copy.")
    if workload["writes_zeros"]:
        yield note("zeros", "It wrote zeros, which some drives compress away.")
    if workload["engine"] == "null":
        what = "fio's null engine" if figures["tool"] == Tool.FIO else "This command"
        yield note("no_io", f"{what} does not touch a drive.")
    if (block_bytes := workload["block_bytes"]) and block_bytes < MIN_BLOCK_BYTES:
        size = format_block(block_bytes)
        yield note("small_blocks", f"It wrote {size} blocks; ranking needs at least 128 KiB.")
