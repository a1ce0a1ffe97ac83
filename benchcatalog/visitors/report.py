"""A finished check, taken to be of one drive and held against the catalog."""

from dataclasses import dataclass, replace
from functools import cached_property

from benchcatalog.charts import description
from benchcatalog.charts.builders.curves import annotated_speed_chart, speed_chart
from benchcatalog.charts.builders.placing import View
from benchcatalog.charts.description import Chart, Guide, Style
from benchcatalog.charts.subjects import Subject, UnlistedDrive
from benchcatalog.visitors.models import Check, CheckMeasurement
from benchcatalog.web.comparison_charts import subjects_of
from drives.models import Drive, Kind
from drives.units import MB, format_bytes, format_speed
from runs.analysis.curves.series import Series
from runs.analysis.descriptions import verdict
from runs.analysis.figures import (
    CurveFigures,
    MeasurementFigures,
    as_hard_drive,
    comes_in_waves,
    has_warning,
    is_sequential_write,
    main_direction,
    moved_bytes,
)
from runs.analysis.findings import (
    NO_FIGURE,
    Findings,
    doubts_of,
    find,
    kept_data_verdict,
    lost_data_verdict,
    speed_sentences,
)
from runs.analysis.measured import Measured, Provenance
from runs.analysis.rules.against_catalog import Judgement, against_catalog, is_fair_write
from runs.analysis.rules.evidence import Evidence
from runs.analysis.rules.own_uses import (
    UNKNOWN_CAPACITY_BYTES,
    rate_own_uses,
    size_to_try_bytes,
    sustained_curve,
)
from runs.analysis.rules.ranking import MIN_COVERAGE, SHORT, coverage
from runs.analysis.rules.soundness import findings_of
from runs.analysis.rules.uses import Uses
from runs.analysis.rules.validity import NO_SEQUENTIAL_WRITE, OTHER_HARDWARE, Validity, judge_run
from runs.fio.records import CheckNote, Tool
from runs.fio.warnings import PARTIAL_VERIFY, WarningCode
from runs.models import Measurement
from runs.rankings.comparison import MAX_REFERENCES, Comparison
from runs.rankings.filters import drives_with_standings

OWN_STYLE = Style("series-1", marker="square", width=2.5)
MAX_WARNINGS = 20


@dataclass(frozen=True)
class Report:
    check: Check
    # It need not be in the catalog.
    drive: Drive | None

    @cached_property
    def note(self) -> CheckNote:
        return CheckNote(**self.check.note or {})

    @cached_property
    def _rows(self) -> list[CheckMeasurement]:
        return list(self.check.measurements.all())

    @cached_property
    def measurements(self) -> list[MeasurementFigures]:
        spins = self.drive and self.drive.kind == Kind.HDD
        return [as_hard_drive(row.figures) if spins else row.figures for row in self._rows]

    @property
    def capacity_bytes(self) -> int:
        known = self.drive.capacity_bytes if self.drive else self.note.capacity_bytes
        return known or UNKNOWN_CAPACITY_BYTES

    @property
    def interface(self) -> str:
        return self.drive.interface if self.drive else ""

    @cached_property
    def validity(self) -> Validity:
        """What it would be as a run of that drive."""
        return judge_run(self._evidence)

    @property
    def _evidence(self) -> Evidence:
        evidence = Evidence(self.measurements, self.capacity_bytes, interface=self.interface)
        if self.drive and self.drive.kind == Kind.HDD:
            return replace(evidence, is_hard_drive=True, recording=self.drive.recording)
        return evidence

    @cached_property
    def _write_index(self) -> int | None:
        """f3's write is never ranked, but its curve is worth seeing."""
        if self.validity.measurement_index is not None:
            return self.validity.measurement_index
        curves = (
            index
            for index, each in enumerate(self.measurements)
            if each["tool"] == Tool.F3 and each["curve"] and is_sequential_write(each)
        )
        return next(curves, None)

    @property
    def write(self) -> MeasurementFigures | None:
        return None if self._write_index is None else self.measurements[self._write_index]

    @property
    def is_burst(self) -> bool:
        return bool(self.write and has_warning(self.write, WarningCode.BURST_ONLY))

    @property
    def curve(self) -> CurveFigures | None:
        return self.write["curve"] if self.write and not self.is_doubted else None

    @property
    def is_doubted(self) -> bool:
        return bool(self.write and doubts_of(self.write))

    @property
    def is_fair(self) -> bool:
        is_other = any(reason["code"] in OTHER_HARDWARE for reason in self.validity.reasons)
        return bool(self.write and is_fair_write(self.write) and not is_other)

    @property
    def covered_drive(self) -> bool:
        return bool(self.write and coverage(self.write, self.capacity_bytes) >= MIN_COVERAGE)

    @property
    def may_be_all_cache(self) -> bool:
        if not (self.write and self.curve):
            return False
        return not (self.covered_drive or sustained_curve(self.write))

    @property
    def size_to_try_bytes(self) -> int | None:
        """What to try next, if it never left the cache. `check` advises the same."""
        written_bytes = moved_bytes(self.write) if self.write else 0
        return size_to_try_bytes(written_bytes, self.note.capacity_bytes or self.capacity_bytes)

    @cached_property
    def comparison(self) -> Comparison:
        """A visitor's drive is real, so the demo's references never apply."""
        references = Drive.objects.references_for(simulated=False).select_related("standing__price")
        same = drives_with_standings().filter(pk=self.drive.pk) if self.drive else []
        return Comparison.of(list(same), list(references[:MAX_REFERENCES]))

    @property
    def is_listed(self) -> bool:
        return bool(self.drive and self.drive.pk)

    @cached_property
    def published(self) -> Measurement | None:
        """The sustained write that stands for the same model."""
        same = (each for each in self.comparison.contenders if each.drive == self.drive)
        return next((each.measurement for each in same), None)

    @property
    def is_the_published_one(self) -> bool:
        return bool(self.published and self.published.run.fingerprint == self.check.fingerprint)

    @property
    def judgement(self) -> Judgement:
        published = self.published.shown_figures if self.published else None
        return against_catalog(self.write if self.is_fair or self.is_burst else None, published)

    @property
    def verdict(self) -> str:
        if lost_data := lost_data_verdict(find(self.measurements)):
            return lost_data
        if self.is_doubted:
            return NO_FIGURE
        found = list(speed_sentences(self._findings))
        on_writing = self._write_verdict if self.write or not found else None
        return " ".join(filter(None, (kept_data_verdict(self._findings), on_writing, *found)))

    @cached_property
    def _findings(self) -> Findings:
        """Only a drive's size can show that a test left part of it out."""
        return findings_of(self._evidence) if self.drive else find(self.measurements)

    @property
    def _write_verdict(self) -> str:
        filling = (each for each in self.measurements if each["test"] == "verify" and each["write"])
        if not (write := self.write or next(filling, None)):
            return "These files hold no sequential write, so they cannot show a write cliff."
        if not (self.write and self.curve):
            totals = main_direction(write)
            speed = format_speed(totals["bytes_per_second"])
            if self.is_burst and self.published:
                return self.judgement["sentence"]
            if self.is_burst:
                return f"Writes at {speed} for a few seconds. What it sustains was not measured."
            size = f" {format_bytes(totals['bytes'])}" if totals["bytes"] else ""
            return f"Writes{size} at {speed} on average."
        baseline = self.comparison.baseline
        is_alike = baseline and baseline.tool == self.write["tool"]
        rival = baseline.curve if baseline and is_alike and self.is_fair else None
        return verdict(
            self.curve,
            rival["sustained_bytes_per_second"] if rival else None,
            from_empty=False,
            covered_drive=self.covered_drive,
            waves=comes_in_waves(self.write),
        )

    @property
    def uses(self) -> Uses:
        return rate_own_uses(self.measurements, self.capacity_bytes, self.interface)

    @property
    def faults(self) -> list[str]:
        """What puts the figures in doubt. That the write is short, the verdict says already."""
        said_elsewhere = (SHORT, "no_curve", NO_SEQUENTIAL_WRITE["code"])
        reasons = [r["message"] for r in self.validity.reasons if r["code"] not in said_elsewhere]
        doubts = (each["message"] for figures in self.measurements for each in doubts_of(figures))
        # Without a drive, no test covers all of it.
        if kept_data_verdict(self._findings):
            reasons = [each for each in reasons if each != PARTIAL_VERIFY["message"]]
        return list(dict.fromkeys([*reasons, *doubts]))

    @property
    def remarks(self) -> list[str]:
        """The caveats, and the warnings that are no reason against it."""
        warnings = [each for figures in self.measurements for each in figures["warnings"]]
        reasons = {*self.faults, *(each["message"] for each in self.validity.reasons)}
        messages = dict.fromkeys(each["message"] for each in [*self.validity.caveats, *warnings])
        return [each for each in messages if each not in reasons][:MAX_WARNINGS]

    def subject(self, name: str) -> Subject:
        measured = None
        if self.write:
            blob = self._rows[self._write_index or 0].series_blob
            series = Series.from_blob(blob) if blob else None
            measured = Measured(self.write, series, Provenance(host="its owner's computer"))
        label = f"{name} (may be all cache)" if self.may_be_all_cache else name
        return Subject(label, OWN_STYLE, UnlistedDrive(name, self.capacity_bytes), measured)

    def own_chart(self, name: str, view: View) -> Chart:
        return annotated_speed_chart([self.subject(name)] if self.curve else [], view)

    def chart(self, name: str, view: View) -> Chart:
        """Over the catalog's curves. With no curve of its own, its average is a level line."""
        others = [each for each in subjects_of(self.comparison.contenders) if each.curve]
        if not (self.write and others):
            return self.own_chart(name, view)
        if self.curve:
            return speed_chart([self.subject(name), *others], view)
        if self.is_doubted:
            return speed_chart(others, view)
        chart, speed = speed_chart(others, view), main_direction(self.write)["bytes_per_second"]
        how = "in a burst" if self.is_burst else "on average"
        style = replace(description.CLIFF, width=OWN_STYLE.width)
        average = Guide(f"{name}, {format_speed(speed)} {how}", style, "y", speed / MB)
        return replace(chart, guides=[average, *chart.guides])
