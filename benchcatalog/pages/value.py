"""The page of best value."""

from django.http import HttpRequest, HttpResponse

from benchcatalog.charts import description
from benchcatalog.charts.builders.prices import Priced, frontier_chart, value_chart
from benchcatalog.charts.description import Style
from benchcatalog.charts.subjects import label_of
from benchcatalog.pages.lists import filter_context
from benchcatalog.web.comparison_charts import standing_notes
from benchcatalog.web.rendering import PAGE_SIZE, page_of, render_with_charts, toggle
from drives.models import Drive, Kind, Role
from runs.analysis.rules.validity import Status
from runs.rankings.filters import DriveFilter, drives_with_standings, in_order, shows_the_demo
from runs.rankings.prices import with_old_prices
from runs.rankings.standings import TIERS
from runs.rankings.value import frontier, priced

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
    charts = [value_chart(shown), frontier_chart(shown, frontier(ranked))]
    others = drives.filter(standing__test_count__gt=0).exclude(
        standing__tier=TIERS[Status.RANKED], standing__price_per_sustained_mb_s__isnull=False
    )
    has_both = all(Drive.objects.filter(simulated=each).exists() for each in (True, False))
    context = filter_context(request, found.form, ["simulated"]) | {
        "page": page,
        "capacity": toggle(request, "min_capacity_gb", "At least", CAPACITIES),
        "source": source if has_both else None,
        "others": in_order(others, "price_per_sustained_mb_s")[:PAGE_SIZE],
        "other_count": others.count(),
    }
    return render_with_charts(
        request, "value.html", context, charts, simulated=source.value == "true"
    )


def _priced(drive: Drive, *, price_is_old: bool) -> Priced:
    kind = "hard drive" if drive.kind == Kind.HDD else None
    notes = filter(None, [kind, ROLE_NOTES.get(drive.role), *standing_notes(drive.standing)])
    return Priced(
        label_of(drive, *notes), ROLE_STYLES.get(drive.role, description.PLAIN), drive, price_is_old
    )
