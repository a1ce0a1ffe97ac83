"""Which measurements and findings may stand for a drive, in the tests that are not ranked."""

from drives.units import GB, format_bytes
from runs.analysis.block_sizes import SWEPT_TESTS, indexes_in
from runs.analysis.ceilings import ceiling_faults, fastest_interface
from runs.analysis.figures import (
    MeasurementFigures,
    faults_of,
    moved_bytes,
    note,
)
from runs.analysis.findings import Findings, find
from runs.analysis.rules.evidence import Evidence
from runs.analysis.rules.ranking import (
    MIN_COVERAGE,
    coverage,
)
from runs.analysis.steady_state import Method
from runs.fio.records import Note, Tool
from runs.fio.warnings import PARTIAL_VERIFY, WarningCode
from runs.workloads.definitions import (
    BLOCK_SIZES,
    STEADY_STATE,
    began_over_half_full,
    round_of,
)
from runs.workloads.identify import OTHER

LEAST_AREA_SHARE = 0.1
ENOUGH_FLASH_AREA_BYTES = GB
RANDOM_TESTS = {
    "random-read": "reads",
    "random-write": "writes",
    "mixed-consistency": "reads and writes",
}
NOT_FILLED = note(
    "not_filled", "The drive was not filled first, and reads of trimmed flash never touch it."
)
UNLIKE_TOOL = note("unlike_tool", "In this test, drives are compared only by fio's figures.")


def findings_of(run: Evidence) -> Findings:
    """Of the drive's own measurements, with each part pointing to its place among them all."""
    own = {
        index: figures
        for index, figures in run.usable.items()
        if run.is_of_one_drive
        and not ceiling_faults_in(figures, run)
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


def comparable_among(sound: set[int], run: Evidence) -> frozenset[int]:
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


def faults_of_test(figures: MeasurementFigures, run: Evidence) -> list[Note]:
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
    faults = [*faults_of(figures), *ceiling_faults_in(figures, run), *area_faults(figures, run)]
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


def ceiling_faults_in(figures: MeasurementFigures, run: Evidence) -> list[Note]:
    if figures["test"] in ("verify", OTHER):
        return []
    link_speed = run.conditions.link_speed
    interface = fastest_interface(run.interface, link_speed, is_hard_drive=run.is_hard_drive)
    return ceiling_faults(figures, interface, run.conditions)


def _verified_all(run: Evidence) -> bool:
    """A step without a size is no objection: H2testw gives none when it has tested everything."""
    steps = (each for each in run.own.values() if each["test"] == "verify" and moved_bytes(each))
    return all(coverage(each, run.capacity_bytes) >= MIN_COVERAGE for each in steps)
