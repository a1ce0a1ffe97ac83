"""Which of a run's measurements may stand for its drive, and whether the run is ranked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import combinations
from posixpath import dirname

from drives.units import GB, format_bytes
from runs.analysis.block_sizes import SWEPT_TESTS, indexes_in
from runs.analysis.ceilings import TOO_FAST, ceiling_faults, fastest_interface
from runs.analysis.figures import (
    MeasurementFigures,
    faults_of,
    is_sequential_write,
    left_cache,
    main_direction,
    moved_bytes,
    note,
)
from runs.analysis.findings import Findings, find
from runs.analysis.rules.caveats import caveats_of
from runs.analysis.rules.ranking import (
    MIN_COVERAGE,
    NO_CURVE,
    WRONG_DRIVE,
    coverage,
    is_only_short,
    larger_than_drive,
    reasons_not_to_rank,
)
from runs.analysis.steady_state import Method
from runs.fio.recordings.labels import drive_folder
from runs.fio.records import Note, Tool
from runs.fio.warnings import PARTIAL_VERIFY, WarningCode
from runs.workloads.conditions import Conditions
from runs.workloads.definitions import (
    BLOCK_SIZES,
    STEADY_STATE,
    WORKLOADS,
    began_over_half_full,
    round_of,
    workload_naming,
)
from runs.workloads.identify import OTHER

RANKED_TEST = "sustained-write"
# Sustained speeds that differ by more than this may be of different hardware.
DISAGREEMENT = 0.15
# A briefer write may have been slow only in getting started.
LEAST_BOUNDING_SECONDS = 2
LEAST_AREA_SHARE = 0.1
ENOUGH_FLASH_AREA_BYTES = GB
RANDOM_TESTS = {
    "random-read": "reads",
    "random-write": "writes",
    "mixed-consistency": "reads and writes",
}

SEVERAL_DRIVES = note(
    "several_drives", "Its files seem to be of several drives, so it counts for none."
)
FAILED_UNIT = note("failed_unit", "This unit failed verify: it does not keep what is written.")
NO_SEQUENTIAL_WRITE = note("not_sequential_write", "Only a sustained write can be ranked.")
NOT_FILLED = note(
    "not_filled", "The drive was not filled first, and reads of trimmed flash never touch it."
)
UNLIKE_TOOL = note("unlike_tool", "In this test, drives are compared only by fio's figures.")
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
class Evidence:
    """All that a run is judged by."""

    measurements: Sequence[MeasurementFigures]
    capacity_bytes: int
    conditions: Conditions = field(default_factory=Conditions)
    completed: bool = True
    unit_failed: bool = False
    # The name of the measurement that a maintainer says is of this drive.
    picked: str = ""
    interface: str = ""
    is_hard_drive: bool = False
    # What a hard drive's specification says: cmr, smr or unknown.
    recording: str = "unknown"
    # Why the disk that was measured is not known to be this drive.
    misfiling: Note | None = None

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

    def caveats_of(self, figures: MeasurementFigures) -> list[Note]:
        recording = self.recording if self.is_hard_drive else None
        return caveats_of(figures, self.capacity_bytes, self.conditions, recording)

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

    @cached_property
    def reads_trimmed_flash(self) -> bool:
        """fio fills a test file before it reads it, and so may a write of the run itself."""
        filled = any(
            is_sequential_write(each) and coverage(each, self.capacity_bytes) >= MIN_COVERAGE
            for each in self.own.values()
        )
        is_exempt = filled or self.is_hard_drive or self.conditions.target == "file"
        return self.conditions.began_empty and not is_exempt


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
        index: _faults_of_test(figures, run)
        for index, figures in run.usable.items()
        if run.completed and figures["test"] not in (RANKED_TEST, OTHER)
    }
    comparable = _comparable({index for index, found in faults.items() if not found}, run)
    why_not = _distinct(fault for found in faults.values() for fault in found)
    if why_not and not writes and not comparable:
        return replace(best, reasons=why_not)
    why_not = [each for each in why_not if each not in best.reasons]
    return replace(
        best, comparable_indexes=comparable, caveats=_distinct([*why_not, *best.caveats])
    )


def findings_of(run: Evidence) -> Findings:
    """Of the drive's own measurements, with each part pointing to its place among them all."""
    own = {
        index: figures
        for index, figures in run.usable.items()
        if run.is_of_one_drive
        and not _ceiling_faults(figures, run)
        and not (figures["test"] in SWEPT_TESTS and _reads_trimmed_flash(figures, run))
    }
    findings, places = find(list(own.values())), list(own)
    for part in [*(findings["cache_by_fill"] or []), *(findings["cache_recovery"] or [])]:
        part["measurement_index"] = places[part["measurement_index"]]
    if steady := findings["steady_state"]:
        steady["measurement_index"] = places[steady["measurement_index"]]
    for row in findings["block_sizes"] or []:
        row["measurement_indexes"] = [places[index] for index in row["measurement_indexes"]]
    if (verified := findings["verify"]) and not verified["bad_bytes"] and not _verified_all(run):
        findings["verify"] = None
    return findings


def disagree(speeds: Sequence[float]) -> bool:
    return bool(speeds) and max(speeds) > (1 + DISAGREEMENT) * min(speeds)


def _comparable(sound: set[int], run: Evidence) -> frozenset[int]:
    """A step that adds nothing to its test's finding must not displace a run that has one."""
    if not run.completed:
        return frozenset()
    findings = findings_of(run)
    steady = findings["steady_state"]
    has_rounds = steady is not None and steady["method"] == Method.SNIA

    def counts(figures: MeasurementFigures) -> bool:
        if figures["test"] == STEADY_STATE:
            return has_rounds and round_of(figures["name"]) is not None
        return figures["test"] != BLOCK_SIZES and not began_over_half_full(figures["name"])

    kept = {index for index in sound if counts(run.measurements[index])}
    return frozenset(kept | indexes_in(findings["block_sizes"]))


def _faults_of_test(figures: MeasurementFigures, run: Evidence) -> list[Note]:
    """What keeps a measurement from standing for its drive, in a test that is not ranked."""
    if figures["test"] == "verify":
        # Its speed is not what it is for. A part of a drive can fail, but not pass.
        faults = [each for each in faults_of(figures) if each["code"] != WarningCode.CPU_BOUND]
        if figures["tool"] != Tool.FIO:
            return [] if findings_of(run)["verify"] else faults or [PARTIAL_VERIFY]
        lost_data = any(each["bad_blocks"] for each in run.own.values())
        return faults if lost_data or _verified_all(run) else [*faults, PARTIAL_VERIFY]
    if figures["tool"] != Tool.FIO:
        return faults_of(figures) or [UNLIKE_TOOL]
    faults = [*faults_of(figures), *_ceiling_faults(figures, run), *area_faults(figures, run)]
    return [*faults, NOT_FILLED] if _reads_trimmed_flash(figures, run) else faults


def area_faults(figures: MeasurementFigures, run: Evidence) -> list[Note]:
    """A tiny area stays in the drive's buffer or cache, and a hard drive hardly seeks in it."""
    workload = figures["workload"]
    area_bytes = workload["area_bytes"] or (workload["span_fraction"] or 0) * run.capacity_bytes
    least_bytes = LEAST_AREA_SHARE * run.capacity_bytes
    if not run.is_hard_drive:
        least_bytes = min(least_bytes, ENOUGH_FLASH_AREA_BYTES)
    # Jobs that are reported together may have an area each.
    is_tiny = area_bytes and max(area_bytes, workload["span_bytes"] or 0) < least_bytes
    if figures["test"] not in RANDOM_TESTS or not is_tiny:
        return []
    message = (
        f"Its random {RANDOM_TESTS[figures['test']]} stayed within {format_bytes(area_bytes)}, "
        f"which flatters a drive. They must range over at least {format_bytes(least_bytes)}."
    )
    return [note("tiny_area", message)]


def _reads_trimmed_flash(figures: MeasurementFigures, run: Evidence) -> bool:
    reads = bool(figures["read"] or figures["mixed"])
    return reads and run.reads_trimmed_flash and figures["workload"]["target"] != "file"


def _ceiling_faults(figures: MeasurementFigures, run: Evidence) -> list[Note]:
    if figures["test"] in ("verify", OTHER):
        return []
    link_speed = run.conditions.link_speed
    interface = fastest_interface(run.interface, link_speed, is_hard_drive=run.is_hard_drive)
    return ceiling_faults(figures, interface, run.conditions)


def _verified_all(run: Evidence) -> bool:
    """A step without a size is no objection: H2testw gives none when it has tested everything."""
    steps = (each for each in run.own.values() if each["test"] == "verify" and moved_bytes(each))
    return all(coverage(each, run.capacity_bytes) >= MIN_COVERAGE for each in steps)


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
    faults = (fault for each in run.own.values() for fault in _ceiling_faults(each, run))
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
    reasons += _ceiling_faults(figures, run)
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
