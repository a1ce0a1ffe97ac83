"""The charts of random I/O by queue depth."""

from collections.abc import Sequence

from benchcatalog.charts import description
from benchcatalog.charts.builders.tables import (
    caveats_and_credits,
    conditions_note,
    iops_with_latency,
    missing_note,
)
from benchcatalog.charts.description import Axis, Chart, Guide, Line, Table
from benchcatalog.charts.subjects import Subject
from drives.units import format_seconds
from runs.analysis.descriptions import PATTERN_NAMES, describe_percentile
from runs.analysis.figures import main_direction
from runs.analysis.measured import Measured, best_within

Sweeps = Sequence[tuple[Subject, Sequence[Measured]]]

HOW_TO_READ = (
    "IOPS is requests finished each second, and each point has more of them waiting at once. "
    "Further right and lower is better."
)


def steps_in(subjects: Sequence[Subject], test: str) -> Sweeps:
    return [(subject.in_test(test), subject.results.get(test, [])) for subject in subjects]


def sweep_chart(sweeps: Sweeps, pattern: str, budget_seconds: float | None = None) -> Chart:
    name = PATTERN_NAMES[pattern]
    usable = [(subject, steps) for subject, sweep in sweeps if (steps := _with_latency(sweep))]
    shown = {subject.label: steps[0] for subject, steps in usable}
    guides = []
    if budget_seconds:
        guides = [
            Guide(
                f"Budget, {format_seconds(budget_seconds)}", description.GUIDE, "y", budget_seconds
            )
        ]
    notes = [
        *conditions_note(shown, by_depth=False),
        *missing_note(f"{name}s", (s.label for s, _ in sweeps if s.label not in shown)),
    ]
    return Chart(
        slug=name.replace(" ", "-"),
        title=f"{name.capitalize()}s: IOPS and their latency",
        x=Axis("IOPS", "IOPS", log=True),
        y=Axis("Mean latency", "s", log=True, durations=True),
        lines=[_line(subject, steps) for subject, steps in usable],
        guides=guides,
        table=_table(usable, budget_seconds),
        notes=[HOW_TO_READ, *notes] if usable else notes,
        caveats=caveats_and_credits({subject.label: steps for subject, steps in usable}),
    )


def _with_latency(sweep: Sequence[Measured]) -> list[Measured]:
    return [
        each
        for each in sweep
        if (totals := main_direction(each.figures))["iops"] and totals["latency_seconds"]["mean"]
    ]


def _line(subject: Subject, steps: Sequence[Measured]) -> Line:
    totals = [main_direction(step.figures) for step in steps]
    return Line(
        subject.label,
        subject.style,
        x=[each["iops"] or 0 for each in totals],
        y=[each["latency_seconds"]["mean"] or 0 for each in totals],
        shape="line and points",
        point_labels=[f"{subject.label}, queue depth {_depth(step)}" for step in steps],
    )


def _table(sweeps: Sweeps, budget_seconds: float | None) -> Table:
    if len(sweeps) == 1 and not budget_seconds:
        rows = [
            [
                str(_depth(step)),
                iops_with_latency(totals := main_direction(step.figures)),
                describe_percentile(totals["latency_seconds"]),
            ]
            for step in sweeps[0][1]
        ]
        return Table(["Queue depth", "IOPS at mean latency", "99th percentile"], rows)
    headings = ["Drive", "Shallowest queue", "Deepest queue"]
    rows = [[subject.label, _step(steps[0]), _step(steps[-1])] for subject, steps in sweeps]
    if budget_seconds:
        headings.append(f"Most within {format_seconds(budget_seconds)}")
        for row, (_, steps) in zip(rows, sweeps, strict=True):
            best = best_within(steps, budget_seconds)
            row.append(_step(best) if best else "Never that quick")
    return Table(headings, rows)


def _step(step: Measured) -> str:
    return f"{iops_with_latency(main_direction(step.figures))} (depth {_depth(step)})"


def _depth(step: Measured) -> int | str:
    return step.figures["workload"]["queue_depth"] or "?"
