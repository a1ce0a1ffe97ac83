"""Names of release 0.1.0 that the site no longer uses, on top of what replaced them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from benchcatalog.charts.by_test import charts_by_test
from benchcatalog.charts.description import Chart
from benchcatalog.charts.details import copy_time_chart
from benchcatalog.charts.subjects import Subject
from benchcatalog.charts.sweeps import Sweeps
from benchcatalog.pages.subjects import subjects_of
from drives.models import Drive
from runs.rankings.comparison import Comparison, Contender, line_up
from runs.rankings.retired import TESTS_BY_PATTERN


def _stored_drive(subject: Subject) -> Drive:
    """A released program may have given a subject the record itself."""
    slug = subject.drive.get_absolute_url().split("/")[-2]
    return Drive.objects.get(slug=slug)


def sweeps_of(
    subjects: Sequence[Subject], tests: Mapping[tuple[int, str], list[Any]], pattern: str
) -> Sweeps:
    return [(each, tests.get((_stored_drive(each).pk, pattern), [])) for each in subjects]


def other_charts(subjects: list[Subject], budget_seconds: float | None) -> list[Chart]:
    stored = subjects_of(line_up([_stored_drive(each) for each in subjects], []))
    filled = [
        replace(each, results=found.results) for each, found in zip(subjects, stored, strict=True)
    ]
    charts = charts_by_test(filled, budget_seconds)
    return [chart for chart in charts if chart.slug in TESTS_BY_PATTERN.values()]


def copy_chart(
    subjects: Sequence[Subject], contenders: Sequence[Contender], size_bytes: float
) -> Chart:
    return copy_time_chart(subjects, Comparison(contenders).copies(size_bytes), size_bytes)


def paired_with(first: Any, second: Any) -> Any:
    return zip_longest(first, second)
