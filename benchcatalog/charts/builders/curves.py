"""The charts of speed and latency along a run."""

from collections.abc import Sequence
from dataclasses import replace
from math import nan

import numpy as np

from benchcatalog.charts import description
from benchcatalog.charts.builders.placing import Placed, View, place, x_axis
from benchcatalog.charts.builders.tables import (
    caveats_and_credits,
    conditions_note,
    latency_table,
    missing_note,
    mixed_table,
    phase_table,
    speed_table,
)
from benchcatalog.charts.description import Axis, Chart, Guide, Line
from benchcatalog.charts.subjects import Subject
from drives.units import MB, format_bytes, format_speed
from runs.analysis.curves.series import OPENING_SECONDS
from runs.analysis.figures import Cause, is_sequential_write
from runs.analysis.rules import uses

NETWORKS = {
    "1": ("Gigabit Ethernet", uses.GIGABIT_BYTES_PER_SECOND),
    "2.5": ("2.5 GbE", uses.ETHERNET_2_5_BYTES_PER_SECOND),
    "10": ("10 GbE", uses.ETHERNET_10_BYTES_PER_SECOND),
}
SPANS = {"whole": "The whole run", "opening": f"The first {OPENING_SECONDS} s of the run"}
# A linear axis hides what is this many times smaller than its end.
LOG_SPEED_RATIO = 25
BAND_NOTE = "Lines are averages; the shading shows the slowest and fastest moments behind them."
WINDOW_NOTE = "Each point averages many requests, so single waits can be far longer."


def speed_chart(subjects: Sequence[Subject], view: View, *, slug: str = "write-cliff") -> Chart:
    placed = place(subjects, view)
    lines = [each.speed_line() for each in placed]
    speeds = [p["bytes_per_second"] for each in placed for p in each.curve["phases"]] or [0]
    wide_range = len(placed) > 1 and max(speeds) > LOG_SPEED_RATIO * min(speeds)
    reads = bool(placed) and all(each.curve["direction"] == "read" for each in placed)
    verb = "Read" if reads else "Write"
    notes = _notes(subjects, placed, "curve")
    return Chart(
        slug=slug,
        title=f"{verb} speed along the run",
        x=x_axis(placed, view, reads=reads),
        y=Axis(
            f"{verb} speed",
            "MB/s",
            log=view.scale == "log" or (view.scale == "auto" and wide_range),
        ),
        lines=lines,
        guides=_network_guide(view),
        table=speed_table(subjects),
        notes=[BAND_NOTE, *notes] if any(line.low != line.high for line in lines) else notes,
        caveats=_caveats(placed),
        subtitle=SPANS[view.span],
    )


def annotated_speed_chart(subjects: Sequence[Subject], view: View) -> Chart:
    """With the first subject's phases, cliff and stalls marked."""
    chart = speed_chart(subjects, view)
    if not (first := next(iter(place(subjects[:1], view)), None)):
        return chart
    marks = [*_phase_line(first), *_stall_line(first)]
    return replace(
        chart,
        lines=[*chart.lines, *marks],
        guides=[*_cliff_guide(first), *chart.guides],
        table=phase_table(first.curve),
    )


def latency_chart(subjects: Sequence[Subject], view: View) -> Chart:
    placed = [
        each for each in place(subjects, view) if not np.isnan(each.series.latency_seconds).all()
    ]
    lines = [
        each.line(
            each.series.latency_seconds,
            each.series.latency_seconds,
            each.series.high_latency_seconds,
        )
        for each in placed
    ]
    notes = _notes(subjects, placed, "latency log")
    return Chart(
        slug="latency",
        title="Latency along the run",
        x=x_axis(placed, view),
        y=Axis("Mean latency", "s", log=True, durations=True),
        lines=lines,
        guides=_cliff_guide(placed[0]) if len(subjects) == len(placed) == 1 else [],
        table=latency_table(subjects),
        notes=[WINDOW_NOTE, *notes] if lines else notes,
        caveats=_caveats(placed),
        subtitle=SPANS[view.span],
    )


def consistency_chart(subjects: Sequence[Subject], view: View) -> Chart:
    """The writes of a long mixed workload: is the drive as quick in hour three as in minute one?"""
    measured = [subject for subject in subjects if subject.curve]
    is_auto = view.scale == "auto"
    linear = replace(view, scale="linear")
    chart = speed_chart(measured, linear if is_auto else view, slug="mixed-consistency")
    speeds = [float(np.median(line.y)) for line in chart.lines] or [0]
    wide_range = max(speeds) > LOG_SPEED_RATIO * min(speeds)
    missing = missing_note("mixed workload", (s.label for s in subjects if not s.curve))
    return replace(
        chart,
        title="Write speed under a mix of small reads and writes",
        y=replace(chart.y, log=wide_range) if is_auto else chart.y,
        table=mixed_table(measured),
        notes=[*chart.notes, *missing],
    )


def overlay_charts(subjects: Sequence[Subject], view: View) -> list[Chart]:
    """Runs of one drive on top of each other."""
    speed = speed_chart(subjects, view, slug="overlay")
    if not all(s.measurement and is_sequential_write(s.measurement.figures) for s in subjects):
        speed = replace(speed, guides=[], table=mixed_table(subjects))
    return [speed, replace(latency_chart(subjects, view), slug="overlay-latency")]


def _notes(subjects: Sequence[Subject], placed: Sequence[Placed], what: str) -> list[str]:
    shown = {each.subject.label: m for each in placed if (m := each.subject.measurement)}
    return [
        *conditions_note(shown),
        *missing_note("sustained write", (s.label for s in subjects if not s.measurement)),
        *missing_note(what, (s.label for s in subjects if s.measurement and s.label not in shown)),
    ]


def _caveats(placed: Sequence[Placed]) -> list[str]:
    shown = {each.subject.label: [m] for each in placed if (m := each.subject.measurement)}
    return caveats_and_credits(shown)


def _network_guide(view: View) -> list[Guide]:
    if view.network not in NETWORKS:
        return []
    name, speed = NETWORKS[view.network]
    return [Guide(f"{name}, {format_speed(speed)}", description.GUIDE, "y", speed / MB)]


def _cliff_guide(placed: Placed) -> list[Guide]:
    if not (cliff := placed.curve["cliff"]) or not (position := placed.cliff_position()):
        return []
    label = f"Cliff at {format_bytes(cliff['at_bytes'])}" if cliff["at_bytes"] else "Cliff"
    if cliff["cause"] == Cause.HEAT:
        label = f"Overheats at {cliff['celsius']:.0f} °C"
    return [Guide(label, description.CLIFF, "x", position)]


def _phase_line(placed: Placed) -> list[Line]:
    last_x = placed.position(placed.series.seconds[-1], placed.series.done_bytes[-1])
    x: list[float] = []
    y: list[float] = []
    for phase in placed.curve["phases"]:
        start = max(
            placed.first_position, placed.position(phase["start_seconds"], phase["start_bytes"])
        )
        end = min(last_x, placed.position(phase["end_seconds"], phase["end_bytes"]))
        if start < end:
            x += [start, end, end]
            y += [phase["bytes_per_second"] / MB] * 2 + [nan]
    return [Line("Phase average", description.PHASE, x, y)] if x else []


def _stall_line(placed: Placed) -> list[Line]:
    listed = placed.curve["longest_stalls"]
    shown = [stall for stall in listed if stall["at_seconds"] <= placed.series.seconds[-1]]
    x = [placed.position(s["at_seconds"] + s["seconds"] / 2, s["at_bytes"]) for s in shown]
    count = placed.curve["stall_count"] or 0
    label = "Stall" if count == len(listed) else f"Longest {len(listed)} of {count:,} stalls"
    return [Line(label, description.STALL, x, [0] * len(x), shape="points")] if x else []
