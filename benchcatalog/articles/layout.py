"""An article's text with its charts and photos drawn into it."""

from collections.abc import Iterator
from dataclasses import replace

from django.utils.safestring import SafeString

from benchcatalog.articles.photos import photos_in
from benchcatalog.charts.description import Chart
from benchcatalog.web.choices import ChoicesForm
from benchcatalog.web.comparison_charts import Choices, draw_comparison, draw_one, subjects_of
from benchcatalog.web.markup import ChartLine, misplaced_chart_lines, pieces_of
from runs.rankings.comparison import Comparison

MAX_CHARTS = 20


def chart_names() -> list[str]:
    drawing = draw_comparison(Comparison([]), Choices())
    return [chart.slug for chart in [*drawing.charts, *drawing.further_charts]]


def lay_out(text: str, comparison: Comparison) -> list[SafeString | Chart]:
    """A chart that is placed again gets a number, so that each has an address of its own."""
    subjects = subjects_of(comparison.contenders)
    placed: list[str] = []
    pieces: list[SafeString | Chart] = []
    sizes = {url: (each.width_pixels, each.height_pixels) for url, each in photos_in(text).items()}
    for piece in pieces_of(text, sizes):
        if not isinstance(piece, ChartLine):
            pieces.append(piece)
            continue
        choices = ChoicesForm(piece.options).choices()
        if chart := draw_one(piece.name, comparison, subjects, choices):
            placed.append(piece.name)
            count = placed.count(piece.name)
            pieces.append(replace(chart, slug=f"{piece.name}-{count}") if count > 1 else chart)
    return pieces


def chart_problems(text: str, *, has_drives: bool) -> Iterator[str]:
    for number in misplaced_chart_lines(text):
        yield f"Line {number}: a chart needs an empty line before and after it."
    lines = [piece for piece in pieces_of(text, {}) if isinstance(piece, ChartLine)]
    if len(lines) > MAX_CHARTS:
        yield f"An article can have at most {MAX_CHARTS} charts."
    if lines and not has_drives:
        yield "Its charts need drives. Name some under “Drives compared”."
    names = chart_names()
    for line in lines[:MAX_CHARTS]:
        where, form = f"Line {line.line_number}", ChoicesForm(line.options)
        if line.name not in names:
            yield f"{where}: there is no chart “{line.name}”. There are {', '.join(names)}."
        for name in line.options.keys() - form.fields.keys():
            yield f"{where}: there is no option “{name}”. There are {', '.join(form.fields)}."
        for name, errors in form.errors.items():
            yield f"{where}, {name}: {errors[0]}"
