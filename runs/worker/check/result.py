"""All that a check found, as `--json` prints it and the terminal words it."""

import io
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, TypedDict

from drives.units import format_bytes, format_speed
from runs.analysis.descriptions import verdict
from runs.analysis.figures import (
    ANALYSIS_VERSION,
    MeasurementFigures,
    as_hard_drive,
    cache_bytes,
    comes_in_waves,
    main_direction,
    note,
)
from runs.analysis.findings import NO_FIGURE, doubts_of, find, lost_data_verdict
from runs.analysis.measure import measure
from runs.analysis.rules.against_catalog import against_catalog, is_fair_write, not_comparable
from runs.analysis.rules.own_uses import (
    UNKNOWN_CAPACITY_BYTES,
    rate_own_uses,
    size_to_try_bytes,
    sustained_curve,
)
from runs.analysis.rules.uses import Uses
from runs.fio.doubts import MESSAGES
from runs.fio.limits import Limits
from runs.fio.reader import read_fio
from runs.fio.records import Note, Trace
from runs.fio.sources import Source
from runs.fio.warnings import WarningCode
from runs.worker.check.catalog import NOT_A_CATALOG, ODD_REPLY, Entry, Figures, Lookup
from runs.worker.check.plan import WRITE, Plan, as_typed

NEVER_LEFT_CACHE = "never_left_cache"
MAY_FALL_AGAIN = "may_fall_again"
NOT_RATED = "not_rated"
# These are of the way to the drive, and not of one job.
OF_THE_DRIVE = {*MESSAGES, WarningCode.SLOW_LINK}


class CatalogComparison(TypedDict):
    outcome: str
    sentence: str
    drive: Entry | None
    baseline: Entry | None


@dataclass(frozen=True)
class Result:
    plan: Plan
    measurements: list[MeasurementFigures]
    write: MeasurementFigures
    trace: Trace | None
    # Why a job after the write failed, if one did.
    later_failure: str
    lookup: Lookup | None

    @property
    def uses(self) -> Uses:
        drive = self.plan.storage.drive
        capacity_bytes = drive.capacity_bytes if drive else None
        return rate_own_uses(self.measurements, capacity_bytes or UNKNOWN_CAPACITY_BYTES)

    @property
    def stopped_past_cliff(self) -> bool:
        return any(
            each["code"] == WarningCode.STOPPED_PAST_CLIFF for each in self.write["warnings"]
        )

    @property
    def lost_data(self) -> str | None:
        return lost_data_verdict(find(self.measurements))

    @property
    def verdict(self) -> str:
        if self.lost_data:
            return self.lost_data
        totals, curve = main_direction(self.write), self.write["curve"]
        if not is_fair_write(self.write):
            return self._unrated_verdict
        if not curve:
            size, speed = format_bytes(totals["bytes"]), format_speed(totals["bytes_per_second"])
            return f"Writes {size} at {speed}, too briefly to show a curve."
        baseline = self.lookup.baseline if self.lookup else None
        rival = baseline["figures"] if baseline and not baseline["simulated"] else None
        return verdict(
            curve,
            rival["sustained_bytes_per_second"] if rival else None,
            from_empty=False,
            covered_drive=False,
            waves=comes_in_waves(self.write),
        )

    @property
    def shows_curve(self) -> bool:
        """A virtual disk's curve is true of that disk, though of no drive."""
        doubts = {each["code"] for each in doubts_of(self.write)}
        return is_fair_write(self.write) or doubts == {WarningCode.VIRTUAL_DISK}

    @property
    def _unrated_verdict(self) -> str:
        if not (self.shows_curve and (curve := self.write["curve"])):
            return NO_FIGURE
        waves = comes_in_waves(self.write)
        course = verdict(curve, None, from_empty=False, covered_drive=False, waves=waves)
        return f"The virtual disk {course[0].lower()}{course[1:]}"

    @property
    def outlook(self) -> Note:
        """How far the verdict can be trusted."""
        written = format_bytes(main_direction(self.write)["bytes"])
        if self.lost_data:
            return note(NOT_RATED, "Nothing is rated. The test may have overwritten other files.")
        if not is_fair_write(self.write):
            return note(NOT_RATED, "The write is not rated. The warnings say why.")
        if self.stopped_past_cliff and sustained_curve(self.write):
            message = f"The write was stopped after {written}, once the cliff had lasted."
            return note(MAY_FALL_AGAIN, f"{message} The drive may fall again later.")
        if sustained_curve(self.write):
            return note(MAY_FALL_AGAIN, f"The drive may fall again after the {written} written.")
        message = (
            "The write may never have left the cache, so it proves nothing about sustained speed."
        )
        if (curve := self.write["curve"]) and curve["cliff"]:
            return note(NEVER_LEFT_CACHE, f"{message} Cool the drive, and check it again.")
        return note(NEVER_LEFT_CACHE, f"{message} {self._advice}".strip())

    @property
    def _advice(self) -> str:
        drive, written_bytes = self.plan.storage.drive, main_direction(self.write)["bytes"] or 0
        if not (
            size_bytes := size_to_try_bytes(written_bytes, drive.capacity_bytes if drive else None)
        ):
            return ""
        if size_bytes > self.plan.largest_bytes:
            return f"Make room for --size {as_typed(size_bytes)}, and try that."
        return f"Try --size {as_typed(size_bytes)}."

    @property
    def warnings(self) -> list[Note]:
        found = list({each["message"]: each for each in self._measurement_warnings()}.values())
        if self.later_failure:
            found.append(note("unfinished", f"The check did not finish. {self.later_failure}"))
        return found

    def _measurement_warnings(self) -> Iterator[Note]:
        for figures in self.measurements:
            for each in figures["warnings"]:
                if each["code"] in OF_THE_DRIVE:
                    yield each
                elif each["code"] != WarningCode.STOPPED_PAST_CLIFF:
                    yield note(each["code"], f"{figures['name']}: {each['message']}")

    @property
    def figures(self) -> Figures:
        uses = self.uses
        curve = as_hard_drive(self.write)["curve"] if is_fair_write(self.write) else None
        past_cache = sustained_curve(self.write) if curve else None
        return Figures(
            sustained_bytes_per_second=past_cache["sustained_bytes_per_second"]
            if past_cache
            else None,
            burst_bytes_per_second=curve["burst_bytes_per_second"] if curve else None,
            cache_bytes=cache_bytes(curve) if curve else None,
            longest_stall_seconds=curve["longest_stall_seconds"] if curve else None,
            sync_p99_seconds=uses["databases"]["figure"],
            random_read_latency_seconds=uses["system_disk"]["figure"],
        )

    @property
    def catalog(self) -> CatalogComparison | None:
        if not (lookup := self.lookup):
            return None
        judgement = not_comparable(lookup.problem)
        if lookup.drive:
            try:
                judgement = against_catalog(self.write, lookup.write)
            except ODD_REPLY:
                judgement = not_comparable(NOT_A_CATALOG)
            if lookup.drive["simulated"]:
                judgement["sentence"] += " The catalog's drive is simulated: nobody measured it."
        return CatalogComparison(**judgement, drive=lookup.drive, baseline=lookup.baseline)

    def as_json(self) -> dict[str, Any]:
        drive = self.plan.storage.drive
        return {
            "analysis_version": ANALYSIS_VERSION,
            "drive": asdict(drive) if drive else None,
            "file_system": self.plan.storage.file_system,
            "size_bytes": self.plan.size_bytes,
            "stopped_past_cliff": self.stopped_past_cliff,
            "verdict": self.verdict,
            "figures": self.figures,
            "uses": self.uses,
            "warnings": [self.outlook, *self.warnings],
            "catalog": self.catalog,
            "findings": find(self.measurements),
            "measurements": self.measurements,
        }


def read_result(
    archive: bytes, archive_name: str, plan: Plan, later_failure: str, lookup: Lookup | None
) -> Result:
    """From the archive itself, so that `analyze` and a site will find the very same figures."""
    source = Source(archive_name, len(archive), lambda: io.BytesIO(archive))
    recordings = read_fio([source], Limits()).recordings
    measurements = [measure(each) for each in recordings]
    index = [each.job_name for each in recordings].index(WRITE.name)
    write, trace = measurements[index], recordings[index].trace
    return Result(plan, measurements, write, trace, later_failure, lookup)
