"""The charts of a drive's cache as it fills, and as it comes back after a pause."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from benchcatalog.charts.builders.tables import caveats_and_credits, conditions_note, missing_note
from benchcatalog.charts.description import Axis, Chart, Line, Table
from benchcatalog.charts.subjects import Subject
from drives.units import GB, UNKNOWN, format_bytes, format_seconds, format_speed
from runs.analysis.findings import PartFinding

# For one drive, each part with its place on the x axis. None if the test was not run.
Parts = Sequence[tuple[float, PartFinding]] | None

BOUND_NOTE = (
    "“At least” marks a part that ended inside the cache, and “at most” one that was slow "
    "from its start; the chart draws these limits."
)
RECOVERY_NOTE = "The drive was half full at each pause."


def cache_by_fill_chart(subjects: Sequence[Subject]) -> Chart:
    parts = [
        None if found is None else [(100 * part["fill_fraction"], part) for part in found]
        for found in (subject.findings["cache_by_fill"] for subject in subjects)
    ]
    names = {x: f"{x:.0f}% full" if x else "Empty" for each in parts for x, _ in each or []}
    x_axis, title = Axis("How full the drive was", "%"), "Cache size as the drive fills"
    return _chart("cache-by-fill", title, x_axis, names, subjects, parts)


def cache_recovery_chart(subjects: Sequence[Subject]) -> Chart:
    parts = [
        None if found is None else [(float(part["pause_seconds"]), part) for part in found]
        for found in (subject.findings["cache_recovery"] for subject in subjects)
    ]
    names = {x: f"After {format_seconds(x)}" for each in parts for x, _ in each or []}
    x_axis, title = Axis("Pause", "s", log=True, durations=True), "Cache regained in a pause"
    chart = _chart("cache-recovery", title, x_axis, names, subjects, parts)
    return replace(chart, notes=[RECOVERY_NOTE, *chart.notes]) if chart.lines else chart


def _chart(
    test: str,
    title: str,
    x_axis: Axis,
    names: Mapping[float, str],
    subjects: Sequence[Subject],
    parts: Sequence[Parts],
) -> Chart:
    drives = list(zip((subject.in_test(test) for subject in subjects), parts, strict=True))
    drawn = [(each, sorted(found, key=lambda part: part[0])) for each, found in drives if found]
    shown = {each.label: each.measurement for each, _ in drawn if each.measurement}
    has_bound = any(part["bound"] for _, found in drawn for _, part in found)
    notes = [
        *conditions_note(shown),
        *missing_note("cache showed in this test", (s.label for s, found in drives if found == [])),
        *missing_note(f"{test} test", (s.label for s, found in drives if found is None)),
    ]
    return Chart(
        slug=test,
        title=title,
        x=x_axis,
        y=Axis("Cache", "GB"),
        lines=[_line(subject, found, names) for subject, found in drawn],
        table=_table(drawn, names),
        notes=[BOUND_NOTE, *notes] if has_bound else notes,
        caveats=caveats_and_credits({label: [first] for label, first in shown.items()}),
    )


def _line(
    subject: Subject, parts: Sequence[tuple[float, PartFinding]], names: Mapping[float, str]
) -> Line:
    return Line(
        subject.label,
        subject.style,
        x=[x for x, _ in parts],
        y=[part["cache_bytes"] / GB for _, part in parts],
        shape="line and points",
        point_labels=[f"{subject.label}, {names[x].lower()}: {_cache(part)}" for x, part in parts],
    )


def _table(
    drawn: Sequence[tuple[Subject, Sequence[tuple[float, PartFinding]]]], names: Mapping[float, str]
) -> Table:
    if len(drawn) == 1:
        rows = [
            [names[x], _cache(part), format_speed(part["slow_bytes_per_second"])]
            for x, part in drawn[0][1]
        ]
        return Table(["Part", "Cache", "Speed after it"], rows)
    places = sorted(names)
    rows = [
        [subject.label, *(_cache(by_x[x]) if x in by_x else UNKNOWN for x in places)]
        for subject, parts in drawn
        for by_x in [dict(parts)]
    ]
    return Table(["Drive", *(names[x] for x in places)], rows if places else [])


def _cache(part: PartFinding) -> str:
    size = format_bytes(part["cache_bytes"])
    return f"{part['bound'].replace('_', ' ')} {size}" if part["bound"] else size
