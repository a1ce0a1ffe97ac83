"""What the pages share: choices read from the URL, paging, and their charts in three forms."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Page
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from benchcatalog.charts.builders.placing import View
from benchcatalog.charts.description import Chart
from benchcatalog.charts.renderers.csv_data import chart_csv
from benchcatalog.charts.renderers.plotly import chart_figure
from benchcatalog.charts.subjects import without_simulated_mark
from benchcatalog.web.choices import VIEW_OPTIONS, ChoicesForm
from benchcatalog.web.exporting import VARIANTS, redrawable
from benchcatalog.web.paging import KeysFirstPaginator
from benchcatalog.web.sharing import (
    Preview,
    Sharing,
    picture_response,
    private_picture_response,
    wants_picture,
)

PAGE_SIZE = 25


@dataclass(frozen=True)
class Toggle:
    """A row of links that each set one query parameter."""

    name: str
    label: str
    options: Mapping[str, str]
    value: str

    @property
    def is_changed(self) -> bool:
        return self.value != next(iter(self.options))

    @property
    def is_exported(self) -> bool:
        return self.name in VARIANTS


def toggle(
    request: HttpRequest, name: str, label: str, options: Mapping[str, str], default: str = ""
) -> Toggle:
    asked = request.GET.get(name, "")
    return Toggle(
        name, label, options, asked if asked in options else default or next(iter(options))
    )


def curve_view(request: HttpRequest) -> tuple[View, list[Toggle]]:
    toggles = [toggle(request, name, *described) for name, described in VIEW_OPTIONS.items()]
    return View(**{each.name: each.value for each in toggles}), toggles


def given(request: HttpRequest, names: Collection[str]) -> list[tuple[str, str]]:
    """These parameters of the address, repeats included."""
    return [(name, value) for name in names for value in request.GET.getlist(name) if value]


def chosen_query(request: HttpRequest, *others: tuple[str, object]) -> str:
    """For an address to cite: these parameters and the reader's choices, and no stray text."""
    return urlencode([*others, *ChoicesForm(request.GET).given()])


def page_of(request: HttpRequest, rows: Any) -> Page[Any]:
    return KeysFirstPaginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


@redrawable
def render_with_charts(
    request: HttpRequest,
    template: str,
    context: Mapping[str, Any],
    charts: Sequence[Chart],
    about: str = "",
    *,
    preview: Preview | None = None,
    simulated: bool = False,
    shared_query: str | None = None,
    shared_path: str | None = None,
    warnings: Sequence[str] = (),
) -> HttpResponse:
    """The page, or at the same address its charts for plotly (`?plotly`) or one as CSV (`?csv`).

    Below that address are its pictures. `shared_path` and `shared_query` replace the page's own
    in theirs. `warnings` are what the page says above its charts, which a picture must take along.
    If the context has `all_simulated`, the page says so once, and only downloads mark each drive.
    """
    # A download leaves the page behind, so its title must say whose figures it holds.
    drawn = {
        chart.slug: replace(chart, title=f"{about}: {chart.title}") if about else chart
        for chart in charts
        if not chart.is_empty
    }
    query = chosen_query(request) if shared_query is None else shared_query
    sharing = Sharing.of(request, preview, query, shared_path)
    if sharing and wants_picture(request):
        warned = {
            slug: replace(chart, caveats=list(dict.fromkeys([*warnings, *chart.caveats])))
            for slug, chart in drawn.items()
        }
        return picture_response(request, warned, sharing, simulated=simulated)
    if not sharing and "png" in request.GET:
        chart = _named(drawn, request.GET["png"])
        return private_picture_response(
            request, replace(chart, caveats=[*warnings, *chart.caveats])
        )
    if "csv" in request.GET:
        chart = _named(drawn, request.GET["csv"])
        disposition = {"Content-Disposition": f'attachment; filename="{chart.slug}.csv"'}
        return HttpResponse(chart_csv(chart), "text/csv; charset=utf-8", headers=disposition)
    if context.get("all_simulated"):
        charts = [chart.reworded(without_simulated_mark) for chart in charts]
    if "plotly" in request.GET:
        return JsonResponse({each.slug: chart_figure(each) for each in charts if not each.is_empty})
    by_name = {chart.slug.replace("-", "_"): chart for chart in charts}
    return render(request, template, {**context, "charts": by_name, "sharing": sharing})


def _named(charts: Mapping[str, Chart], slug: str) -> Chart:
    if slug not in charts:
        raise Http404
    return charts[slug]
