"""The speed chart of results straight from their files, of drives that no catalog knows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from posixpath import basename, dirname
from typing import NamedTuple

from benchcatalog.charts import description
from benchcatalog.charts.builders.curves import annotated_speed_chart, speed_chart
from benchcatalog.charts.builders.placing import View
from benchcatalog.charts.description import Chart
from benchcatalog.charts.subjects import Subject, UnlistedDrive
from drives.units import format_bytes
from runs.analysis.curves.series import Series
from runs.analysis.figures import (
    CurveFigures,
    MeasurementFigures,
    faults_of,
    is_sequential_write,
    moved_bytes,
    note,
)
from runs.analysis.findings import doubts_of, find, lost_data_verdict
from runs.analysis.measured import Measured, Provenance
from runs.analysis.rules.caveats import caveats_of
from runs.analysis.rules.evidence import RANKED_TEST
from runs.analysis.rules.ranking import SHORT, reasons_not_to_rank
from runs.fio.records import InputError, Note, Trace
from runs.workloads.conditions import Conditions
from runs.workloads.identify import OTHER

# Beyond this, colours and markers would repeat.
MAX_CURVES = len(description.MARKERS)


class Curve(NamedTuple):
    figures: MeasurementFigures
    curve: CurveFigures
    trace: Trace

    @property
    def can_show_cliff(self) -> bool:
        is_plain = self.figures["test"] in (RANKED_TEST, OTHER)
        flushes = self.figures["workload"]["flushes"]
        return is_plain and is_sequential_write(self.figures) and not flushes


def curves_to_draw(results: Sequence[tuple[MeasurementFigures, Trace | None]]) -> list[Curve]:
    """The sequential writes; without any, the other writes; without those, the reads."""
    curves = [
        Curve(figures, curve, trace)
        for figures, trace in results
        if trace and (curve := figures["curve"]) and not doubts_of(figures)
    ]
    writes = [each for each in curves if each.curve["direction"] != "read"]
    drawn = [each for each in writes if each.can_show_cliff] or writes or curves
    if not drawn:
        raise InputError("no result has a usable speed over time, such as fio's write_bw_log gives")
    if len(drawn) > MAX_CURVES:
        raise InputError(f"these are {len(drawn)} curves, and {MAX_CURVES} fit; name fewer files")
    return drawn


def files_chart(curves: Sequence[Curve], everything: Sequence[MeasurementFigures]) -> Chart:
    subjects = []
    for each, label, style in zip(
        curves, _labels(curves), description.drive_styles(), strict=False
    ):
        turns = [phase["start_seconds"] for phase in each.curve["phases"][1:]]
        caveats = Provenance(caveats=list(_caveats(each, everything)))
        measured = Measured(each.figures, Series.from_trace(each.trace, turns), caveats)
        drive = UnlistedDrive(label, moved_bytes(each.figures))
        subjects.append(Subject(label, style, drive, measured))
    chart = (annotated_speed_chart if len(subjects) == 1 else speed_chart)(subjects, View())
    return replace(
        chart,
        title=f"{subjects[0].label}: {chart.title}" if len(subjects) == 1 else chart.title,
        # Only a catalog knows hosts.
        notes=[each for each in chart.notes if not each.startswith("Host: ")],
    )


def _labels(curves: Sequence[Curve]) -> list[str]:
    """The least of their paths and names that tells them apart, nearest folder first."""

    def spellings(figures: MeasurementFigures) -> list[str]:
        file, name = figures["file"] or figures["name"], figures["name"]
        folders = (dirname(file) or file).split("/")
        named = f"{folders[-1]}, {name}"
        by_folder = ["/".join(folders[-count:]) for count in (1, 2, 3)]
        return [*by_folder, named, f"{named}, {figures['drive_label'] or basename(file)}"]

    for labels in zip(*(spellings(each.figures) for each in curves), strict=True):
        if len(set(labels)) == len(curves):
            return list(labels)
    return [f"{number}. {each.figures['name']}" for number, each in enumerate(curves, start=1)]


def _caveats(drawn: Curve, everything: Sequence[MeasurementFigures]) -> Iterator[Note]:
    """A picture travels without the warnings that were printed beside it."""
    figures, folder = drawn.figures, dirname(drawn.figures["file"] or "")
    beside = [each for each in everything if dirname(each["file"] or "") == folder]
    if lost := lost_data_verdict(find(beside)):
        yield note("data_lost", lost)
    yield from faults_of(figures)
    yield from caveats_of(figures, moved_bytes(figures), Conditions())
    if drawn.can_show_cliff:
        # The drive's size is unknown, so nothing is said of how much of it was written.
        reasons = reasons_not_to_rank(figures, moved_bytes(figures), Conditions())
        yield from (each for each in reasons if each["code"] != SHORT)
        if not drawn.curve["cliff"]:
            written = format_bytes(moved_bytes(figures))
            yield note("no_cliff", f"No cliff within the {written} written.")
