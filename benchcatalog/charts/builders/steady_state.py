"""The chart of random writes, round by round, until a drive settles."""

from collections.abc import Sequence
from typing import NamedTuple

from benchcatalog.charts.builders.tables import (
    caveats_and_credits,
    conditions_note,
    iops_with_latency,
    missing_note,
)
from benchcatalog.charts.description import Axis, Chart, Line, Table
from benchcatalog.charts.subjects import Subject
from drives.units import UNKNOWN, format_number, format_seconds
from runs.analysis.figures import faults_of, main_direction
from runs.analysis.measured import Measured
from runs.analysis.steady_state import Method, SteadyFinding
from runs.workloads.definitions import STEADY_STATE, round_of

HOW_TO_READ = (
    "After SNIA's method: the drive is written twice, then takes rounds of random writes until "
    "five in a row are level. Fresh is the first round, and settled the mean of those five."
)


class _Drawn(NamedTuple):
    subject: Subject
    found: SteadyFinding
    rounds: dict[int, Measured]


def steady_state_chart(subjects: Sequence[Subject]) -> Chart:
    subjects = [each.in_test(STEADY_STATE) for each in subjects]
    drawn = [
        _Drawn(subject, found, rounds)
        for subject in subjects
        if (found := subject.findings["steady_state"])
        and found["method"] == Method.SNIA
        and (rounds := _rounds(subject))
    ]
    shown = {each.subject.label: next(iter(each.rounds.values())) for each in drawn}
    notes = [
        *conditions_note(shown),
        *missing_note("steady-state test", (s.label for s in subjects if s.label not in shown)),
    ]
    return Chart(
        slug=STEADY_STATE,
        title="Random writes until they settle",
        x=Axis("Round", ""),
        y=Axis("IOPS", "IOPS", log=len(drawn) > 1),
        lines=[_line(each) for each in drawn],
        table=Table(["Drive", "Fresh", "Settled", "Rounds"], [_row(each) for each in drawn]),
        notes=[HOW_TO_READ, *notes] if drawn else notes,
        caveats=caveats_and_credits({label: [first] for label, first in shown.items()}),
    )


def _rounds(subject: Subject) -> dict[int, Measured]:
    rounds = {
        number: step
        for step in subject.results.get(STEADY_STATE, [])
        if (number := round_of(step.figures["name"])) and not faults_of(step.figures)
    }
    return dict(sorted(rounds.items()))


def _line(drawn: _Drawn) -> Line:
    label = drawn.subject.label
    totals = {number: main_direction(step.figures) for number, step in drawn.rounds.items()}
    return Line(
        label,
        drawn.subject.style,
        x=list(totals),
        y=[each["iops"] or 0 for each in totals.values()],
        shape="line and points",
        point_labels=[f"{label}: {iops_with_latency(each)}" for each in totals.values()],
    )


def _row(drawn: _Drawn) -> list[str]:
    found = drawn.found
    return [
        drawn.subject.label,
        _pace(found["fresh_iops"], found["fresh_latency_seconds"]),
        _pace(found["iops"], found["latency_seconds"]) if found["reached"] else "Did not settle",
        f"{found['rounds']} × {format_seconds(found['round_seconds'])}",
    ]


def _pace(iops: float | None, latency_seconds: float | None) -> str:
    return f"{format_number(iops)} IOPS at {format_seconds(latency_seconds)}" if iops else UNKNOWN
