"""Speed and latency along a run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf, isclose, nan

import numpy as np

from benchcatalog.charts import styles
from benchcatalog.charts.description import Axis, Chart, Guide, Line
from benchcatalog.charts.subjects import Subject, conditions_note, missing_note
from benchcatalog.charts.tables import latency_table, mixed_table, phase_table, speed_table
from drives.units import GB, MB, format_bytes
from runs.analysis.figures import CurveFigures, is_sequential_write
from runs.analysis.series import OPENING_SECONDS, Series
from runs.fio.records import Floats

GIGABIT_MB_PER_SECOND = 118
GIGABIT = Guide("Gigabit Ethernet, 118 MB/s", styles.GUIDE, "y", GIGABIT_MB_PER_SECOND)
# Several erratic drives in one chart need calmer lines than one alone.
POINTS_ALONE, POINTS_TOGETHER = 200, 45
SHORTEST_SHARED_STRETCH_SECONDS = 8
SHARP_TURN = 0.22
# A linear axis hides what is this many times smaller than its end.
LOG_SPEED_RATIO = 25
LOG_LENGTH_RATIO = 40
BAND_NOTE = "Lines are averages; the shading shows the slowest and fastest moments behind them."


@dataclass(frozen=True)
class View:
    """A reader's choices for a curve."""

    x: str = "time"
    span: str = "whole"
    scale: str = "auto"


@dataclass(frozen=True)
class _Drawn:
    subject: Subject
    curve: CurveFigures
    series: Series
    view: View
    first_position: float = 0

    def positions(self, seconds: Floats, done_bytes: Floats) -> Floats:
        if self.view.x == "time":
            return seconds
        return done_bytes / (GB if self.view.x == "gb" else self.subject.drive.capacity_bytes / 100)

    def position(self, seconds: float, done_bytes: float) -> float:
        return float(self.positions(np.array([seconds]), np.array([done_bytes]))[0])

    def line(self, middle: Floats, low: Floats, high: Floats) -> Line:
        """Each stretch is drawn at its centre, and the outer two are carried to the ends."""
        ends = self.positions(self.series.seconds, self.series.done_bytes)
        centres = ends - np.diff(ends, prepend=0) / 2
        y, lows, highs = (np.pad(each, 1, "edge").tolist() for each in (middle, low, high))
        x = [min(self.first_position, centres[0]), *centres.tolist(), ends[-1]]
        return Line(self.subject.label, self.subject.style, x, y, lows, highs)

    def speed_line(self) -> Line:
        series = self.series
        speeds = (
            series.bytes_per_second,
            series.low_bytes_per_second,
            series.high_bytes_per_second,
        )
        return self.line(*(each / MB for each in speeds))

    def cliff_position(self) -> float | None:
        cliff = self.curve["cliff"]
        if not cliff or cliff["at_seconds"] > self.series.seconds[-1]:
            return None
        return self.position(cliff["at_seconds"], cliff["at_bytes"])


def speed_chart(subjects: Sequence[Subject], view: View, *, slug: str = "write-cliff") -> Chart:
    drawn = _drawn(subjects, view)
    lines = [each.speed_line() for each in drawn]
    speeds = [p["bytes_per_second"] for each in drawn for p in each.curve["phases"]] or [0]
    wide_range = len(drawn) > 1 and max(speeds) > LOG_SPEED_RATIO * min(speeds)
    reads = bool(drawn) and all(each.curve["direction"] == "read" for each in drawn)
    verb = "Read" if reads else "Write"
    return Chart(
        slug=slug,
        title=f"{verb} speed along the run",
        x=_x_axis(drawn, view, reads=reads),
        y=Axis(
            f"{verb} speed",
            "MB/s",
            log=view.scale == "log" or (view.scale == "auto" and wide_range),
        ),
        lines=lines,
        guides=[GIGABIT] if max(speeds) > GIGABIT_MB_PER_SECOND * MB / 2 else [],
        table=speed_table(subjects),
        notes=[
            *[BAND_NOTE] * any(line.low != line.high for line in lines),
            *_notes(subjects, drawn, "curve"),
        ],
    )


def annotated_speed_chart(subjects: Sequence[Subject], view: View) -> Chart:
    """With the first subject's phases, cliff and stalls marked."""
    chart = speed_chart(subjects, view)
    if not (first := next(iter(_drawn(subjects[:1], view)), None)):
        return chart
    marks = [*_phase_line(first), *_stall_line(first)]
    return replace(
        chart,
        lines=[*chart.lines, *marks],
        guides=[*_cliff_guide(first), *chart.guides],
        table=phase_table(first.curve),
    )


def latency_chart(subjects: Sequence[Subject], view: View) -> Chart:
    drawn = [
        each for each in _drawn(subjects, view) if not np.isnan(each.series.latency_seconds).all()
    ]
    lines = [
        each.line(
            each.series.latency_seconds,
            each.series.latency_seconds,
            each.series.high_latency_seconds,
        )
        for each in drawn
    ]
    note = "Each point is the mean of a log window, so single waits can be far longer."
    return Chart(
        slug="latency",
        title="Latency along the run",
        x=_x_axis(drawn, view),
        y=Axis("Mean latency", "s", log=True, durations=True),
        lines=lines,
        guides=_cliff_guide(drawn[0]) if len(subjects) == len(drawn) == 1 else [],
        table=latency_table(subjects),
        notes=[*[note] * bool(lines), *_notes(subjects, drawn, "latency log")],
    )


def consistency_chart(subjects: Sequence[Subject]) -> Chart:
    """The writes of a long mixed workload: is the drive as quick in hour three as in minute one?"""
    measured = [subject for subject in subjects if subject.curve]
    chart = speed_chart(measured, View(scale="linear"), slug="mixed-consistency")
    speeds = [float(np.median(line.y)) for line in chart.lines] or [0]
    missing = missing_note("mixed workload", (s.label for s in subjects if not s.curve))
    return replace(
        chart,
        title="Write speed under a mix of small reads and writes",
        y=replace(chart.y, log=max(speeds) > LOG_SPEED_RATIO * min(speeds)),
        guides=[],
        table=mixed_table(measured),
        notes=[*chart.notes, *missing],
    )


def overlay_charts(subjects: Sequence[Subject], view: View) -> list[Chart]:
    """Runs of one drive on top of each other."""
    speed = speed_chart(subjects, view, slug="overlay")
    if not all(s.measurement and is_sequential_write(s.measurement.figures) for s in subjects):
        speed = replace(speed, guides=[], table=mixed_table(subjects))
    return [speed, replace(latency_chart(subjects, view), slug="overlay-latency")]


def _drawn(subjects: Sequence[Subject], view: View) -> list[_Drawn]:
    until_seconds = OPENING_SECONDS if view.span == "opening" else inf
    detailed = [
        _Drawn(subject, curve, series.until(until_seconds), view)
        for subject in subjects
        if subject.measurement
        and (curve := subject.curve)
        and (series := subject.measurement.series)
    ]
    log = _x_axis(detailed, view).log
    return [_averaged(each, log=log, together=len(detailed) > 2) for each in detailed]


def _averaged(drawn: _Drawn, *, log: bool, together: bool) -> _Drawn:
    """Stretches of about equal width on the axis."""
    series, points = drawn.series, POINTS_TOGETHER if together else POINTS_ALONE
    ends = drawn.positions(series.seconds, series.done_bytes)
    first, last = ends[ends > 0].min(initial=ends[-1]) or 1, ends[-1] or 1
    wanted = np.geomspace(first, last, points) if log else np.linspace(0, last, 2 * points)[1:]
    marks = np.interp(wanted, ends, series.seconds)
    if together:
        step = min(SHORTEST_SHARED_STRETCH_SECONDS, series.seconds[-1] / points)
        marks = np.ceil(marks / step) * step
    turns = [
        after["start_seconds"]
        for before, after in pairwise(drawn.curve["phases"])
        if not isclose(before["bytes_per_second"], after["bytes_per_second"], rel_tol=SHARP_TURN)
    ]
    first_position = float(ends[0] / 2)
    return replace(
        drawn, series=series.averaged_between(marks, turns), first_position=first_position
    )


def _x_axis(drawn: Sequence[_Drawn], view: View, *, reads: bool = False) -> Axis:
    ends = [each.position(each.series.seconds[-1], each.series.done_bytes[-1]) for each in drawn]
    landmarks = [*ends, *filter(None, (each.cliff_position() for each in drawn))] or [0]
    wide_range = max(landmarks) > LOG_LENGTH_RATIO * min(landmarks)
    log = view.span == "whole" and (view.scale == "log" or (view.scale == "auto" and wide_range))
    if view.x == "time":
        return Axis("Time", "s", log=log, durations=True)
    if view.x == "gb":
        return Axis("Read" if reads else "Written", "GB", log=log)
    return Axis("Share of the drive", "%", log=log)


def _notes(subjects: Sequence[Subject], drawn: Sequence[_Drawn], what: str) -> list[str]:
    shown = {each.subject.label: m for each in drawn if (m := each.subject.measurement)}
    return conditions_note(shown) + missing_note(
        what, (s.label for s in subjects if s.label not in shown)
    )


def _cliff_guide(drawn: _Drawn) -> list[Guide]:
    if not (cliff := drawn.curve["cliff"]) or not (position := drawn.cliff_position()):
        return []
    return [Guide(f"Cliff at {format_bytes(cliff['at_bytes'])}", styles.CLIFF, "x", position)]


def _phase_line(drawn: _Drawn) -> list[Line]:
    last_x = drawn.position(drawn.series.seconds[-1], drawn.series.done_bytes[-1])
    x: list[float] = []
    y: list[float] = []
    for phase in drawn.curve["phases"]:
        start = max(
            drawn.first_position, drawn.position(phase["start_seconds"], phase["start_bytes"])
        )
        end = min(last_x, drawn.position(phase["end_seconds"], phase["end_bytes"]))
        if start < end:
            x += [start, end, end]
            y += [phase["bytes_per_second"] / MB] * 2 + [nan]
    return [Line("Phase average", styles.PHASE, x, y)] if x else []


def _stall_line(drawn: _Drawn) -> list[Line]:
    listed = drawn.curve["longest_stalls"]
    shown = [stall for stall in listed if stall["at_seconds"] <= drawn.series.seconds[-1]]
    x = [drawn.position(s["at_seconds"] + s["seconds"] / 2, s["at_bytes"]) for s in shown]
    count = drawn.curve["stall_count"]
    label = "Stall" if count == len(listed) else f"Longest {len(listed)} of {count:,} stalls"
    return [Line(label, styles.STALL, x, [0] * len(x), shape="points")] if x else []
