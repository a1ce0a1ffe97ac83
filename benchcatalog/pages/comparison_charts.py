"""Every chart of a comparison. It needs no request."""

from dataclasses import dataclass, field

from benchcatalog.charts.by_test import charts_by_test, charts_of_further_tests
from benchcatalog.charts.curves import latency_chart, speed_chart
from benchcatalog.charts.description import Chart
from benchcatalog.charts.details import copy_time_chart
from benchcatalog.charts.placing import View
from benchcatalog.charts.prices import value_chart
from benchcatalog.charts.subjects import Subject
from benchcatalog.pages.subjects import subjects_of
from drives.units import GB
from runs.rankings.comparison import Comparison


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


def draw_comparison(comparison: Comparison, choices: Choices) -> Drawing:
    subjects = subjects_of(comparison.contenders)
    copies = comparison.copies(choices.copy_bytes, choices.fill_fraction)
    charts = [
        speed_chart(subjects, choices.view),
        latency_chart(subjects, choices.view),
        value_chart(subjects),
        copy_time_chart(subjects, copies, choices.copy_bytes, choices.fill_fraction),
        *charts_by_test(subjects, choices.budget_seconds),
    ]
    return Drawing(subjects, charts, charts_of_further_tests(subjects, charts))
