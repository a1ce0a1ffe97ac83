"""A stored curve placed along the axis that the reader chose, at a detail that suits it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf, isclose

import numpy as np

from benchcatalog.charts.description import Axis, Line
from benchcatalog.charts.subjects import Subject
from drives.units import GB, MB
from runs.analysis.curves.series import OPENING_SECONDS, Series, steps_of
from runs.analysis.figures import CurveFigures, phases_past_cliff
from runs.fio.records import Floats

# Several erratic drives in one chart need calmer lines than one alone.
POINTS_ALONE, POINTS_TOGETHER = 200, 45
SHORTEST_SHARED_STRETCH_SECONDS = 8
SHARP_CHANGE = 0.22
# A linear axis hides a cliff, or a run, that is this many times shorter than the longest.
LOG_LENGTH_RATIO = 40


@dataclass(frozen=True)
class View:
    """A reader's choices for a curve."""

    x: str = "time"
    span: str = "whole"
    scale: str = "auto"
    # The Ethernet line, in Gbit/s, if one is asked for.
    network: str = "none"


@dataclass(frozen=True)
class Placed:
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
        centres = ends - steps_of(ends) / 2
        y, lows, highs = (_with_ends_repeated(each.tolist()) for each in (middle, low, high))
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
        return self.position(cliff["at_seconds"], phases_past_cliff(self.curve)[0]["start_bytes"])


def _with_ends_repeated(values: list[float]) -> list[float]:
    return [values[0], *values, values[-1]]


def place(subjects: Sequence[Subject], view: View) -> list[Placed]:
    until_seconds = OPENING_SECONDS if view.span == "opening" else inf
    detailed = [
        Placed(subject, curve, series.until(until_seconds), view)
        for subject in subjects
        if subject.measurement
        and (curve := subject.curve)
        and (series := subject.measurement.series)
    ]
    log = x_axis(detailed, view).log
    return [_averaged(each, log=log, together=len(detailed) > 2) for each in detailed]


def _averaged(placed: Placed, *, log: bool, together: bool) -> Placed:
    """Stretches of about equal width on the axis."""
    series, points = placed.series, POINTS_TOGETHER if together else POINTS_ALONE
    ends = placed.positions(series.seconds, series.done_bytes)
    first, last = ends[ends > 0].min(initial=ends[-1]) or 1, ends[-1] or 1
    wanted = np.geomspace(first, last, points) if log else np.linspace(0, last, 2 * points)[1:]
    marks = np.interp(wanted, ends, series.seconds)
    if together:
        step = min(SHORTEST_SHARED_STRETCH_SECONDS, series.seconds[-1] / points)
        marks = np.ceil(marks / step) * step
    if placed.view.span == "opening":
        # Here there is room to draw each freeze as the zero that it was.
        idle = series.bytes_per_second < 1
        marks = np.append(marks, series.seconds[:-1][idle[:-1] != idle[1:]])
    turns = [
        after["start_seconds"]
        for before, after in pairwise(placed.curve["phases"])
        if not isclose(before["bytes_per_second"], after["bytes_per_second"], rel_tol=SHARP_CHANGE)
    ]
    first_position = float(ends[0] / 2)
    return replace(
        placed, series=series.averaged_between(marks, turns), first_position=first_position
    )


def x_axis(placed: Sequence[Placed], view: View, *, reads: bool = False) -> Axis:
    ends = [each.position(each.series.seconds[-1], each.series.done_bytes[-1]) for each in placed]
    landmarks = [*ends, *filter(None, (each.cliff_position() for each in placed))] or [0]
    wide_range = max(landmarks) > LOG_LENGTH_RATIO * min(landmarks)
    log = view.span == "whole" and (view.scale == "log" or (view.scale == "auto" and wide_range))
    if view.x == "time":
        return Axis("Time", "s", log=log, durations=True)
    if view.x == "gb":
        return Axis("Read" if reads else "Written", "GB", log=log)
    return Axis("Share of the drive", "%", log=log)
