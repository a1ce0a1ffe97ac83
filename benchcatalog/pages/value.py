"""The page of best value."""

from dataclasses import replace
from urllib.parse import urlencode

from django.core.paginator import Page
from django.http import HttpRequest, HttpResponse

from benchcatalog.charts import description
from benchcatalog.charts.builders.prices import Priced, frontier_chart, value_chart
from benchcatalog.charts.description import Style
from benchcatalog.charts.subjects import label_of
from benchcatalog.pages.lists import filter_context, filters_in_words, filters_set
from benchcatalog.web.choices import CHOICES
from benchcatalog.web.comparison_charts import standing_notes
from benchcatalog.web.rendering import PAGE_SIZE, given, page_of, render_with_charts, toggle
from benchcatalog.web.sharing import Preview
from benchcatalog.web.template_tags import format_money
from drives.models import Drive, Kind, Role
from runs.analysis.rules.validity import Status
from runs.rankings.filters import DriveFilter, drives_with_standings, in_order, shows_the_demo
from runs.rankings.prices import with_old_prices
from runs.rankings.standings import TIERS
from runs.rankings.value import best_value_first, frontier, priced

CAPACITIES = {"0": "Any", "240": "240 GB", "480": "480 GB", "960": "1 TB", "1920": "2 TB"}
SOURCES = {"false": "Real drives", "true": "The demo's"}
ROLE_NOTES: dict[str, str] = {Role.HDD_BASELINE: "baseline", Role.PREMIUM_REFERENCE: "reference"}
ROLE_STYLES: dict[str, Style] = {
    Role.HDD_BASELINE: description.BASELINE,
    Role.PREMIUM_REFERENCE: next(description.premium_styles()),
}


def value(request: HttpRequest) -> HttpResponse:
    source = toggle(request, "simulated", "Show", SOURCES, "true" if shows_the_demo() else "false")
    query = request.GET.copy()
    query["simulated"] = source.value
    found = DriveFilter(query, drives_with_standings())
    drives = found.qs if found.is_valid() else Drive.objects.none()
    ranked = drives.filter(standing__tier=TIERS[Status.RANKED])
    page = page_of(request, in_order(priced(ranked), "price_per_sustained_mb_s"))
    old = with_old_prices(page)
    shown = [_priced(drive, price_is_old=drive in old) for drive in page]
    filters = filters_in_words(found.form)
    by_value, by_price = value_chart(shown), frontier_chart(shown, frontier(ranked))
    charts = [
        replace(chart, subtitle=" ".join(filter(None, [filters, _part_of(page), chart.subtitle])))
        for chart in (by_value, by_price)
    ]
    winner = best_value_first(ranked).first()
    others = drives.filter(standing__test_count__gt=0).exclude(
        standing__tier=TIERS[Status.RANKED], standing__price_per_sustained_mb_s__isnull=False
    )
    has_both = all(Drive.objects.filter(simulated=each).exists() for each in (True, False))
    context = filter_context(request, found.form, ["simulated", "drive", *CHOICES]) | {
        "all_simulated": source.value == "true",
        "page": page,
        "winner": winner,
        "only_capacity": filters_set(found.form).keys() == {"min_capacity_gb"}
        and request.GET["min_capacity_gb"] in CAPACITIES,
        "passed_over": page.number == 1 and bool(page) and page[0] != winner,
        "filters_in_words": filters,
        "rows": [(each, _notes(each.drive)) for each in shown],
        "dearest": max((d.standing.price_per_sustained_mb_s or 0 for d in page), default=0),
        "capacity": toggle(request, "min_capacity_gb", "At least", CAPACITIES),
        "source": source if has_both else None,
        "others": in_order(others, "price_per_sustained_mb_s")[:PAGE_SIZE],
        "other_count": others.count(),
    }
    cited = [*given(request, sorted(filters_set(found.form))), ("simulated", source.value)]
    return render_with_charts(
        request,
        "value.html",
        context,
        charts,
        preview=Preview("What each sustained MB/s costs", _answer(winner, filters))
        if winner
        else None,
        simulated=source.value == "true",
        shared_query=urlencode([*cited, *([("page", page.number)] if page.number > 1 else [])]),
    )


def _answer(winner: Drive, filters: str) -> str:
    value = format_money(winner.standing.price_per_sustained_mb_s)
    return f"{filters} {winner} is the best value, at {value} per sustained MB/s.".strip()


def _part_of(page: Page[Drive]) -> str:
    places = f"Places {page.start_index()} to {page.end_index()} of {page.paginator.count}."
    return places if page.has_other_pages() else ""


def _notes(drive: Drive) -> list[str]:
    kind = "hard drive" if drive.kind == Kind.HDD else None
    return list(filter(None, [kind, ROLE_NOTES.get(drive.role)]))


def _priced(drive: Drive, *, price_is_old: bool) -> Priced:
    notes = [*_notes(drive), *standing_notes(drive.standing)]
    return Priced(
        label_of(drive, *notes), ROLE_STYLES.get(drive.role, description.PLAIN), drive, price_is_old
    )
