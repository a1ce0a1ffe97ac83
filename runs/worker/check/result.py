"""All that a check found, as `--json` prints it and the terminal words it."""

import io
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, TypedDict

from drives.units import format_bytes, format_speed
from runs.analysis.against_catalog import against_catalog, is_fair_write, not_comparable
from runs.analysis.caveats import note
from runs.analysis.figures import ANALYSIS_VERSION, MeasurementFigures, Note, main_direction
from runs.analysis.hard_drives import as_hard_drive, comes_in_waves
from runs.analysis.measure import measure
from runs.analysis.own_uses import rate_own_uses, sustained_curve
from runs.analysis.uses import Uses
from runs.analysis.verdict import verdict
from runs.fio.limits import Limits
from runs.fio.reader import read_fio
from runs.fio.records import Trace
from runs.fio.sources import Source
from runs.fio.warnings import WarningCode
from runs.worker.check.catalog import NOT_A_CATALOG, ODD_REPLY, Entry, Figures, Lookup
from runs.worker.check.plan import WRITE, Plan, as_typed

NEVER_LEFT_CACHE = "never_left_cache"
MAY_FALL_AGAIN = "may_fall_again"
NOT_RATED = "not_rated"
# A stall is timed only to the nearest window of the log.
QUEUE_SLACK = 1.25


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
    # What may have flattered or spoilt the run, besides each measurement's own warnings.
    doubts: list[Note]
    lookup: Lookup | None

    @property
    def uses(self) -> Uses:
        return rate_own_uses(self.measurements)

    @property
    def stopped_past_cliff(self) -> bool:
        return any(
            each["code"] == WarningCode.STOPPED_PAST_CLIFF for each in self.write["warnings"]
        )

    @property
    def verdict(self) -> str:
        totals, curve = main_direction(self.write), self.write["curve"]
        if not curve or not is_fair_write(self.write):
            speed = format_speed(totals["bytes_per_second"])
            why = (
                "too briefly to show a curve"
                if is_fair_write(self.write)
                else "which is not known to be one drive's own speed"
            )
            return f"Writes {format_bytes(totals['bytes'])} at {speed}, {why}."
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
    def outlook(self) -> Note:
        """How far the verdict can be trusted."""
        written = format_bytes(main_direction(self.write)["bytes"])
        if self.stopped_past_cliff and sustained_curve(self.write):
            message = f"The write was stopped after {written}, once the cliff had lasted."
            return note(MAY_FALL_AGAIN, f"{message} The drive may fall again later.")
        if not is_fair_write(self.write):
            return note(NOT_RATED, "So the write is not rated. The warnings say why.")
        if sustained_curve(self.write):
            return note(MAY_FALL_AGAIN, f"The drive may fall again after the {written} written.")
        message = (
            "The write may never have left the cache, so it proves nothing about sustained speed."
        )
        if size_bytes := self.plan.size_to_try_bytes:
            return note(NEVER_LEFT_CACHE, f"{message} Try --size {as_typed(size_bytes)}.")
        advice = f"Make room for --size {as_typed(2 * self.plan.size_bytes)}, and try that."
        return note(NEVER_LEFT_CACHE, f"{message} {advice}")

    @property
    def warnings(self) -> list[Note]:
        return [*self.doubts, *self._measurement_warnings(), *self._journal_warnings()]

    def _journal_warnings(self) -> Iterator[Note]:
        """A journal's commit waits behind the queued writes, and no write ends before it does."""
        if not (curve := self.write["curve"]) or not curve["stall_count"]:
            return
        drained_bytes = curve["longest_stall_seconds"] * curve["slowest_phase_bytes_per_second"]
        if drained_bytes <= QUEUE_SLACK * WRITE.queue_depth * WRITE.block_bytes:
            message = "At this speed, freezes this short may be the file system's, not the drive's."
            yield note("journal_stalls", message)

    def _measurement_warnings(self) -> Iterator[Note]:
        for figures in self.measurements:
            for each in figures["warnings"]:
                if each["code"] != WarningCode.STOPPED_PAST_CLIFF:
                    yield note(each["code"], f"{figures['name']}: {each['message']}")

    @property
    def figures(self) -> Figures:
        uses, curve = self.uses, as_hard_drive(self.write)["curve"]
        cliff = curve["cliff"] if curve else None
        return Figures(
            sustained_bytes_per_second=uses["big_copies"]["figure"],
            burst_bytes_per_second=curve["burst_bytes_per_second"] if curve else None,
            cache_bytes=cliff["at_bytes"] if cliff else None,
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
            "measurements": self.measurements,
        }


def read_result(
    archive: bytes, archive_name: str, plan: Plan, doubts: list[Note], lookup: Lookup | None
) -> Result:
    """From the archive itself, so that `analyze` and a site will find the very same figures."""
    source = Source(archive_name, len(archive), lambda: io.BytesIO(archive))
    recordings = read_fio([source], Limits()).recordings
    measurements = [measure(each) for each in recordings]
    index = [each.job_name for each in recordings].index(WRITE.name)
    return Result(plan, measurements, measurements[index], recordings[index].trace, doubts, lookup)
