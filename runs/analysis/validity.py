"""Which of a run's measurements may stand for its drive, and whether the run is ranked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import combinations
from posixpath import dirname

from runs.analysis.caveats import caveats_of, note
from runs.analysis.figures import MeasurementFigures, Note, is_sequential_write, main_direction
from runs.analysis.ranking_rules import WRONG_DRIVE, faults_of, is_only_short, reasons_not_to_rank
from runs.fio.warnings import WarningCode
from runs.workloads.conditions import Conditions
from runs.workloads.definitions import WORKLOADS, workload_naming
from runs.workloads.identify import OTHER

RANKED_TEST = "sustained-write"
# Sustained speeds that differ by more than this may be of different hardware.
DISAGREEMENT = 0.15

SEVERAL_DRIVES = note(
    "several_drives", "Its files seem to be of several drives, so it counts for none."
)
FAILED_UNIT = note("failed_unit", "This unit failed verify: it does not keep what is written.")
NO_SEQUENTIAL_WRITE = note("not_sequential_write", "Only a sustained write can be ranked.")
UNFINISHED = note(WarningCode.INTERRUPTED.value, "The run did not finish.")
# The reasons which say that the figures may not be of this product at all.
OTHER_HARDWARE = {
    *(SEVERAL_DRIVES["code"], FAILED_UNIT["code"]),
    *(WRONG_DRIVE, WarningCode.SEVERAL_TARGETS),
}


class Status(StrEnum):
    RANKED = "ranked"
    PROVISIONAL = "provisional"
    UNRANKED = "unranked"


@dataclass(frozen=True)
class Evidence:
    """All that a run is judged by."""

    measurements: Sequence[MeasurementFigures]
    capacity_bytes: int
    conditions: Conditions = field(default_factory=Conditions)
    completed: bool = True
    unit_failed: bool = False
    # The name of the measurement that a maintainer says is of this drive.
    picked: str = ""

    @cached_property
    def own(self) -> dict[int, MeasurementFigures]:
        """By index. A pick leaves out the other drives, and any other sustained write."""
        named = (each for each in self.measurements if distinct_name(each) == self.picked)
        picked = next(named, None)
        if not picked:
            return dict(enumerate(self.measurements))
        return {
            index: each
            for index, each in enumerate(self.measurements)
            if each["drive_label"] == picked["drive_label"]
            and (each is picked or not each["test"] == picked["test"] == RANKED_TEST)
        }

    @property
    def is_of_one_drive(self) -> bool:
        return len({each["drive_label"] for each in self.own.values()}) <= 1

    @cached_property
    def conditions_of_writes(self) -> Conditions:
        """A drive that was trimmed, written and read was full only for the reads."""
        has_reads = any(each["read"] for each in self.own.values())
        if self.conditions.trimmed and self.conditions.filled_first and has_reads:
            return replace(self.conditions, filled_first=None)
        return self.conditions

    @cached_property
    def usable(self) -> dict[int, MeasurementFigures]:
        """Its own, but `cache-by-fill` on a drive that began full: no part is what it says."""
        if not self.conditions_of_writes.filled_first:
            return self.own
        return {index: each for index, each in self.own.items() if each["test"] != "cache-by-fill"}


def distinct_name(figures: MeasurementFigures) -> str:
    """What a maintainer picks by. A staged workload's steps have the same names on every drive."""
    if workload_naming(figures["name"]) and figures["drive_label"]:
        return f"{figures['name']}, {figures['drive_label']}"
    return figures["name"]


@dataclass(frozen=True)
class Validity:
    status: Status
    reasons: list[Note]
    caveats: list[Note]
    # The sequential write that the status is about.
    measurement_index: int | None = None
    # The measurements of other tests that may stand for the drive.
    sound_indexes: frozenset[int] = frozenset()


def judge_run(run: Evidence) -> Validity:
    """A run is as good as its best sequential write."""
    own = run.own
    writes = sorted(
        (_judge_write(index, run) for index, each in own.items() if _is_plain_write(each)),
        key=lambda each: _preference(each, run),
    )
    caveats = _distinct(
        caveat
        for figures in own.values()
        for caveat in caveats_of(figures, run.capacity_bytes, run.conditions)
    )
    best = writes[0] if writes else Validity(Status.UNRANKED, [NO_SEQUENTIAL_WRITE], caveats)
    if obstacles := _obstacles(run, writes):
        kept = [reason for reason in best.reasons if reason != NO_SEQUENTIAL_WRITE]
        return replace(best, status=Status.UNRANKED, reasons=[*obstacles, *kept])
    if any(reason["code"] == WRONG_DRIVE for reason in best.reasons):
        return best  # Its other tests are of that other drive too.
    sound = (
        index
        for index, figures in run.usable.items()
        if run.completed and figures["test"] not in (RANKED_TEST, OTHER) and not faults_of(figures)
    )
    return replace(best, sound_indexes=frozenset(sound))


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
    if not run.is_of_one_drive or any(map(_contradict, combinations(ranked, 2))):
        obstacles.append(SEVERAL_DRIVES)
    return obstacles


def _contradict(pair: Sequence[MeasurementFigures]) -> bool:
    """One drive has several speeds if its folder holds writes of several setups."""
    folders = {dirname(each["file"] or "") for each in pair}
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
    ended_early = {WarningCode.INTERRUPTED, WarningCode.IO_ERROR} & {r["code"] for r in reasons}
    if not run.completed and not ended_early:
        reasons.insert(0, UNFINISHED)
    if figures["test"] == OTHER and all(map(is_only_short, reasons)):
        reasons.append(NO_SEQUENTIAL_WRITE)
    status = Status.UNRANKED if reasons else Status.RANKED
    passed_cliff = figures["curve"] and figures["curve"]["cliff"]
    if reasons and passed_cliff and all(map(is_only_short, reasons)):
        status = Status.PROVISIONAL
    return Validity(status, reasons, caveats_of(figures, run.capacity_bytes, run.conditions), index)


def _preference(write: Validity, run: Evidence) -> tuple[int, bool, int]:
    """Of ranked writes, the standard one. Otherwise the longest."""
    figures = run.measurements[write.measurement_index or 0]
    standard = WORKLOADS[RANKED_TEST].jobs[0]
    is_standard = _setup(figures) == (standard.block_bytes, standard.queue_depth, 1)
    is_first_choice = is_standard and write.status == Status.RANKED
    return list(Status).index(write.status), not is_first_choice, -main_direction(figures)["bytes"]


def _distinct(notes: Iterable[Note]) -> list[Note]:
    return list({each["code"]: each for each in notes}.values())
