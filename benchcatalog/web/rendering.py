"""What the pages share: choices read from the URL, paging, and their charts in three forms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.core.paginator import Page, Paginator
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from benchcatalog.charts.builders.placing import View
from benchcatalog.charts.description import Chart
from benchcatalog.charts.renderers.csv_data import chart_csv
from benchcatalog.charts.renderers.plotly import chart_figure
from benchcatalog.web.choices import VIEW_OPTIONS
from benchcatalog.web.sharing import Preview, Sharing, picture_response, wants_picture

PAGE_SIZE = 25


@dataclass(frozen=True)
class Toggle:
    """A row of links that each set one query parameter."""

    name: str
    label: str
    options: Mapping[str, str]
    value: str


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


def page_of(request: HttpRequest, rows: Any) -> Page[Any]:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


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
    """
    # A download leaves the page behind, so its title must say whose figures it holds.
    drawn = {
        chart.slug: replace(chart, title=f"{about}: {chart.title}") if about else chart
        for chart in charts
        if not chart.is_empty
    }
    if wants_picture(request):
        warned = {slug: replace(c, caveats=[*warnings, *c.caveats]) for slug, c in drawn.items()}
        return picture_response(request, warned, preview, simulated=simulated)
    if "plotly" in request.GET:
        return JsonResponse({slug: chart_figure(chart) for slug, chart in drawn.items()})
    if "csv" in request.GET:
        if not (chart := drawn.get(request.GET["csv"])):
            raise Http404
        disposition = {"Content-Disposition": f'attachment; filename="{chart.slug}.csv"'}
        return HttpResponse(chart_csv(chart), "text/csv; charset=utf-8", headers=disposition)
    by_name = {chart.slug.replace("-", "_"): chart for chart in charts}
    sharing = Sharing.of(request, preview, shared_query, shared_path)
    return render(request, template, {**context, "charts": by_name, "sharing": sharing})
