"""An article's text with its charts and photos drawn into it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from django.utils.safestring import SafeString

from benchcatalog.articles.models import Article
from benchcatalog.articles.photos import photos_in
from benchcatalog.articles.selection import Selection
from benchcatalog.charts.description import Chart
from benchcatalog.web.choices import ChoicesForm
from benchcatalog.web.comparison_charts import Choices, draw_comparison, draw_one, subjects_of
from benchcatalog.web.markup import ChartLine, misplaced_chart_lines, pieces_of
from runs.rankings.comparison import Comparison, Contender, find_drives

MAX_CHARTS = 20
# With these options, a chart shows only some of what its article compares.
NARROWING = ("drive", "run")
COMPARED = "“Drives and runs compared”"


def chart_names() -> list[str]:
    drawing = draw_comparison(Comparison([]), Choices())
    return [chart.slug for chart in [*drawing.charts, *drawing.further_charts]]


def lay_out(article: Article, comparison: Comparison) -> list[SafeString | Chart]:
    """A chart that is placed again gets a number, so that each has an address of its own."""
    text, subjects = article.text, subjects_of(comparison.contenders)
    placed: list[str] = []
    pieces: list[SafeString | Chart] = []
    sizes = {url: (each.width_pixels, each.height_pixels) for url, each in photos_in(text).items()}
    for piece in pieces_of(text, sizes):
        if not isinstance(piece, ChartLine):
            pieces.append(piece)
            continue
        choices = ChoicesForm(article.chart_options | piece.options).choices()
        # They keep the colours and labels that they have in the other charts.
        shown = _shown_in(piece, comparison)
        part = replace(comparison, contenders=[comparison.contenders[n] for n in shown])
        if chart := draw_one(piece.name, part, [subjects[n] for n in shown], choices):
            placed.append(piece.name)
            count = placed.count(piece.name)
            pieces.append(replace(chart, slug=f"{piece.name}-{count}") if count > 1 else chart)
    return pieces


def _shown_in(line: ChartLine, comparison: Comparison) -> list[int]:
    """The positions of the contenders that the line names, or of all if it names none."""
    slugs, run_ids = (line.values_of(name) for name in NARROWING)
    drives = find_drives(slugs)[0] if slugs else []

    def is_named(each: Contender) -> bool:
        return str(each.run.pk) in run_ids if each.run else each.drive in drives

    numbered = enumerate(comparison.contenders)
    return [n for n, each in numbered if not (slugs or run_ids) or is_named(each)]


def chart_problems(text: str, selection: Selection, comparison: Comparison) -> Iterator[str]:
    for number in misplaced_chart_lines(text):
        yield f"Line {number}: a chart needs an empty line before and after it."
    lines = [piece for piece in pieces_of(text, {}) if isinstance(piece, ChartLine)]
    if len(lines) > MAX_CHARTS:
        yield f"An article can have at most {MAX_CHARTS} charts."
    if lines and not (selection.all("drive") or selection.all("run")):
        yield f"Its charts need drives or runs. Name some under {COMPARED}."
    names = chart_names()
    drives = [each.drive for each in comparison.contenders if not each.run]
    for line in lines[:MAX_CHARTS]:
        where = f"Line {line.line_number}"
        if line.name not in names:
            yield f"{where}: there is no chart “{line.name}”. There are {', '.join(names)}."
        yield from option_problems(where, line.options)
        found, lacking = find_drives(line.values_of("drive"))
        lacking += [drive.slug for drive in found if drive not in drives]
        lacking += [f"run={pk}" for pk in line.values_of("run") if pk not in selection.all("run")]
        if lacking:
            yield f"{where}: add {' '.join(lacking)} under {COMPARED} first."


def option_problems(where: str, options: Mapping[str, str]) -> Iterator[str]:
    form = ChoicesForm(options)
    known = [*form.fields, *NARROWING]
    for name in options.keys() - known:
        yield f"{where}: there is no option “{name}”. There are {', '.join(known)}."
    for name, errors in form.errors.items():
        yield f"{where}, {name}: {errors[0]}"
