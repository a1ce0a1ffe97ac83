"""A run's verdict: whether it is ranked, and why not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import combinations
from posixpath import dirname

from runs.analysis.ceilings import TOO_FAST
from runs.analysis.figures import (
    MeasurementFigures,
    is_sequential_write,
    left_cache,
    main_direction,
    moved_bytes,
    note,
)
from runs.analysis.rules.evidence import RANKED_TEST, Evidence
from runs.analysis.rules.ranking import (
    NO_CURVE,
    WRONG_DRIVE,
    is_only_short,
    larger_than_drive,
    reasons_not_to_rank,
)
from runs.analysis.rules.soundness import ceiling_faults_in, comparable_among, faults_of_test
from runs.fio.recordings.labels import drive_folder
from runs.fio.records import Note, Tool
from runs.fio.warnings import WarningCode
from runs.workloads.definitions import (
    BLOCK_SIZES,
    STEADY_STATE,
    WORKLOADS,
)
from runs.workloads.identify import OTHER

# Sustained speeds that differ by more than this may be of different hardware.
DISAGREEMENT = 0.15
# A briefer write may have been slow only in getting started.
LEAST_BOUNDING_SECONDS = 2

SEVERAL_DRIVES = note(
    "several_drives", "Its files seem to be of several drives, so it counts for none."
)
FAILED_UNIT = note("failed_unit", "This unit failed verify: it does not keep what is written.")
NO_SEQUENTIAL_WRITE = note("not_sequential_write", "Only a sustained write can be ranked.")
UNFINISHED = note(WarningCode.INTERRUPTED.value, "The run did not finish.")
# The reasons which say that the figures may not be of this product at all.
OTHER_HARDWARE = {
    *(SEVERAL_DRIVES["code"], FAILED_UNIT["code"]),
    *(WRONG_DRIVE, TOO_FAST, WarningCode.SEVERAL_TARGETS),
}


class Status(StrEnum):
    RANKED = "ranked"
    PROVISIONAL = "provisional"
    UNRANKED = "unranked"


@dataclass(frozen=True)
class Validity:
    status: Status
    reasons: list[Note]
    caveats: list[Note]
    # The sequential write that the status is about.
    measurement_index: int | None = None
    # The measurements that may stand for the drive in other tests.
    comparable_indexes: frozenset[int] = frozenset()
    # Of a write that is usable but may be all cache. The drive sustains no more than this.
    at_most_bytes_per_second: float | None = None


def judge_run(run: Evidence) -> Validity:
    """A run is as good as its best sequential write."""
    own = run.own
    writes = sorted(
        (_judge_write(index, run) for index, each in own.items() if _is_plain_write(each)),
        key=lambda each: _preference(each, run),
    )
    caveats = _distinct(caveat for figures in own.values() for caveat in run.caveats_of(figures))
    best = writes[0] if writes else Validity(Status.UNRANKED, [NO_SEQUENTIAL_WRITE], caveats)
    if obstacles := _obstacles(run, writes):
        said = {NO_SEQUENTIAL_WRITE["code"], TOO_FAST}
        kept = [reason for reason in best.reasons if reason["code"] not in said]
        return Validity(Status.UNRANKED, [*obstacles, *kept], best.caveats, best.measurement_index)
    if any(reason["code"] == WRONG_DRIVE for reason in best.reasons):
        return best  # Its other tests are of that other drive too.
    faults = {
        index: faults_of_test(figures, run)
        for index, figures in run.usable.items()
        if run.completed and figures["test"] not in (RANKED_TEST, OTHER)
    }
    comparable = comparable_among({index for index, found in faults.items() if not found}, run)
    why_not = _distinct(fault for found in faults.values() for fault in found)
    if why_not and not writes and not comparable:
        return replace(best, reasons=why_not)
    why_not = [each for each in why_not if each not in best.reasons]
    return replace(
        best, comparable_indexes=comparable, caveats=_distinct([*why_not, *best.caveats])
    )


def disagree(speeds: Sequence[float]) -> bool:
    return bool(speeds) and max(speeds) > (1 + DISAGREEMENT) * min(speeds)


def _obstacles(run: Evidence, writes: Sequence[Validity]) -> list[Note]:
    """What keeps the whole run from counting."""
    ranked = [
        run.measurements[each.measurement_index or 0]
        for each in writes
        if each.status == Status.RANKED
    ]
    obstacles = [FAILED_UNIT] if run.unit_failed else []
    # A plain write is held to the drive's size as it is judged.
    staged = (each for each in run.own.values() if _is_staged_pass(each))
    oversized = filter(None, (larger_than_drive(each, run.capacity_bytes) for each in staged))
    if wrong_drive := run.misfiling or next(oversized, None):
        obstacles.append(wrong_drive)
    if not run.is_of_one_drive or any(map(_contradict, combinations(ranked, 2))):
        obstacles.append(SEVERAL_DRIVES)
    faults = (fault for each in run.own.values() for fault in ceiling_faults_in(each, run))
    return [*obstacles, *_distinct(fault for fault in faults if fault["code"] == TOO_FAST)]


def _is_staged_pass(figures: MeasurementFigures) -> bool:
    if figures["test"] in (STEADY_STATE, BLOCK_SIZES):
        return "-fill" in figures["name"]
    return figures["test"] in ("verify", "cache-by-fill")


def _contradict(pair: Sequence[MeasurementFigures]) -> bool:
    """One drive has several speeds if its folder holds writes of several setups or tools."""
    if len({each["tool"] for each in pair}) > 1:
        return False
    folders = {drive_folder(dirname(each["file"] or "")) for each in pair}
    setups = {_setup(each) for each in pair}
    if len(folders) == 1 and len(setups) > 1 and all(map(all, setups)):
        return False
    return disagree([each["curve"]["sustained_bytes_per_second"] for each in pair if each["curve"]])


def _setup(figures: MeasurementFigures) -> tuple[int | None, int | None, int | None]:
    workload = figures["workload"]
    return workload["block_bytes"], workload["queue_depth"], workload["jobs"]


def _is_plain_write(figures: MeasurementFigures) -> bool:
    """A buffered or slowed write is judged too, so that its run can say why it is not ranked."""
    return is_sequential_write(figures) and figures["test"] in (RANKED_TEST, OTHER)


def _judge_write(index: int, run: Evidence) -> Validity:
    figures = run.measurements[index]
    reasons = list(reasons_not_to_rank(figures, run.capacity_bytes, run.conditions_of_writes))
    reasons += ceiling_faults_in(figures, run)
    ended_early = {WarningCode.INTERRUPTED, WarningCode.IO_ERROR} & {r["code"] for r in reasons}
    if not run.completed and not ended_early:
        reasons.insert(0, UNFINISHED)
    if figures["test"] == OTHER and all(map(is_only_short, reasons)):
        reasons.append(NO_SEQUENTIAL_WRITE)
    status = Status.UNRANKED if reasons else Status.RANKED
    if reasons and left_cache(figures["curve"]) and all(map(is_only_short, reasons)):
        status = Status.PROVISIONAL
    caveats, totals = run.caveats_of(figures), main_direction(figures)
    is_bound = (
        status == Status.UNRANKED
        and figures["test"] == RANKED_TEST
        and (totals["seconds"] or 0) >= LEAST_BOUNDING_SECONDS
        and all(is_only_short(reason) or reason["code"] == NO_CURVE["code"] for reason in reasons)
    )
    at_most = totals["bytes_per_second"] if is_bound else None
    return Validity(status, reasons, caveats, index, at_most_bytes_per_second=at_most)


def _preference(write: Validity, run: Evidence) -> tuple[int, bool, bool, int]:
    """Of ranked writes, fio's and the standard one. Otherwise the longest, a usable one first."""
    figures = run.measurements[write.measurement_index or 0]
    standard = WORKLOADS[RANKED_TEST].jobs[0]
    is_standard = _setup(figures) == (standard.block_bytes, standard.queue_depth, 1)
    is_bound = write.at_most_bytes_per_second is not None
    is_first_choice = is_bound or (is_standard and write.status == Status.RANKED)
    tier, is_other_tool = list(Status).index(write.status), figures["tool"] != Tool.FIO
    return tier, is_other_tool, not is_first_choice, -moved_bytes(figures)


def _distinct(notes: Iterable[Note]) -> list[Note]:
    return list({each["code"]: each for each in notes}.values())
