"""The charts of a comparison, from its stored records. They need no request."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from benchcatalog.charts import description
from benchcatalog.charts.builders.by_test import charts_by_test, charts_of_further_tests
from benchcatalog.charts.builders.curves import latency_chart, speed_chart
from benchcatalog.charts.builders.details import copy_time_chart
from benchcatalog.charts.builders.placing import View
from benchcatalog.charts.builders.prices import Priced, value_chart
from benchcatalog.charts.description import Chart
from benchcatalog.charts.subjects import Subject, label_of
from drives.units import GB
from runs.analysis.rules.evidence import RANKED_TEST
from runs.models import Standing
from runs.rankings.comparison import Comparison, Contender, StepCounts
from runs.workloads.definitions import BLOCK_SIZES, WORKLOADS

# Their figures are in their runs' findings, so one step is enough to tell the conditions.
DRAWN_FROM_FINDINGS = (BLOCK_SIZES, "cache-recovery", "verify")


def standing_notes(standing: Standing) -> list[str]:
    """What a label must say wherever the sustained speed is drawn."""
    notes = ["provisional"] if standing.provisional else []
    return [*notes, standing.disagreement] if standing.runs_disagree else notes


def subjects_of(contenders: Sequence[Contender]) -> list[Subject]:
    plain, premium = description.drive_styles(), description.premium_styles()
    names = Counter(str(each) for each in contenders)
    subjects = []
    for each in contenders:
        if each.is_baseline:
            style, notes = description.BASELINE, ["baseline"]
        elif each.is_reference:
            style, notes = next(premium), ["reference"]
        else:
            style, notes = next(plain), []
        if each.run:
            notes.append(each.run_label)
        # Capacities that round alike give equal names, and a label must stand for one drive.
        if names[str(each)] > 1:
            notes.append(each.drive.slug)
        drive = each.drive
        subject = Subject(
            label_of(drive, *notes, *standing_notes(each.drive.standing)),
            style,
            drive,
            each.measurement.plain() if each.measurement else None,
            {test: [step.plain() for step in steps] for test, steps in each.results.items()},
            each.findings,
            short_label=label_of(drive, *notes),
        )
        subjects.append(subject)
    return subjects


@dataclass(frozen=True)
class Choices:
    """What a reader can choose, besides the drives."""

    view: View = field(default_factory=View)
    copy_bytes: float = 100 * GB
    fill_fraction: float = 0
    budget_seconds: float = 0.002


@dataclass(frozen=True)
class Drawing:
    subjects: list[Subject]
    # A page places these by their slugs, and lists the further ones as they come.
    charts: list[Chart]
    further_charts: list[Chart]


def steps_to_draw(slug: str | None = None) -> StepCounts:
    """What the chart with this slug needs of each test, or without one, what all charts need."""
    counts = {test: 1 if test in DRAWN_FROM_FINDINGS else None for test in WORKLOADS}
    needed = (RANKED_TEST, "cache-by-fill" if slug == "copy-time" else slug) if slug else counts
    return {test: count for test, count in counts.items() if test in needed}


def draw_comparison(comparison: Comparison, choices: Choices, only: str | None = None) -> Drawing:
    """All charts, or `only` the one with that slug."""
    subjects = subjects_of(comparison.contenders)
    if only:
        chart = draw_one(only, comparison, subjects, choices)
        return Drawing(subjects, [chart] if chart else [], [])
    charts = [
        *(draw() for draw in _write_charts(comparison, subjects, choices).values()),
        *charts_by_test(subjects, choices.budget_seconds, choices.view),
    ]
    return Drawing(subjects, charts, charts_of_further_tests(subjects, charts))


def draw_one(
    slug: str, comparison: Comparison, subjects: Sequence[Subject], choices: Choices
) -> Chart | None:
    write_charts = _write_charts(comparison, subjects, choices)
    if slug in write_charts:
        return write_charts[slug]()
    # With only this test's results, the other tests' charts are empty and cost nothing.
    subjects = [replace(each, results={slug: each.results.get(slug, [])}) for each in subjects]
    charts = charts_by_test(subjects, choices.budget_seconds, choices.view)
    charts += charts_of_further_tests(subjects, charts)
    return next((chart for chart in charts if chart.slug == slug), None)


def _write_charts(
    comparison: Comparison, subjects: Sequence[Subject], choices: Choices
) -> dict[str, Callable[[], Chart]]:
    """How to draw each chart of the sustained write, by its slug."""
    copy = choices.copy_bytes, choices.fill_fraction
    return {
        "write-cliff": lambda: speed_chart(subjects, choices.view),
        "latency": lambda: latency_chart(subjects, choices.view),
        "value": lambda: value_chart(
            [
                Priced(subject.label, subject.style, each.drive, each.price_is_old)
                for subject, each in zip(subjects, comparison.contenders, strict=True)
            ]
        ),
        "copy-time": lambda: copy_time_chart(subjects, comparison.copies(*copy), *copy),
    }
