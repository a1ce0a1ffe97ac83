"""The home page."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.db.models import F, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from benchcatalog.charts.builders.curves import speed_chart
from benchcatalog.charts.builders.placing import View
from benchcatalog.charts.description import Chart
from benchcatalog.web.comparison_charts import Choices, draw_comparison, steps_to_draw, subjects_of
from benchcatalog.web.identity import SiteIdentity
from benchcatalog.web.rendering import render_with_charts
from benchcatalog.web.sharing import Preview
from drives.models import Drive, Kind, Role
from runs.analysis.curves.series import OPENING_SECONDS
from runs.analysis.rules.validity import Status
from runs.models import Run, State
from runs.rankings.comparison import Comparison, references_for
from runs.rankings.filters import DEFAULT_ORDERING, drives_with_standings, in_order, shows_the_demo
from runs.rankings.standings import TIERS
from runs.rankings.value import best_value_by_use, best_value_first

PURPOSE = "What drives really write once their cache is full, and what that speed costs."
LIST_LENGTH = 5
# The front page shows the slowest SSD whose cache lasts long enough to see.
CLEAR_CACHE_SECONDS = 20


@dataclass(frozen=True)
class Lead:
    """The chart at the top. If it is one drive's cliff, that drive is featured."""

    chart: Chart
    # Of the comparison that has the same chart. Tomorrow this page may lead with other drives.
    query: str
    featured: Drive | None = None
    verdict: str = ""


def home(request: HttpRequest) -> HttpResponse:
    simulated = shows_the_demo()
    drives = drives_with_standings().filter(simulated=simulated)
    ranked, provisional = (
        drives.filter(standing__tier=TIERS[status])
        for status in (Status.RANKED, Status.PROVISIONAL)
    )
    baseline = drives.filter(role=Role.HDD_BASELINE).first()
    baseline_speed = baseline.standing.sustained_bytes_per_second if baseline else None
    slower = ranked.filter(
        kind=Kind.SSD, standing__sustained_bytes_per_second__lt=baseline_speed or 0
    )
    lead = _cliff(ranked, drives) or _cliff(provisional, drives) or _small_io(drives)
    runs = list(Run.objects.published().listed().filter(state=State.DONE)[:LIST_LENGTH])
    context = {
        "simulated": simulated,
        "all_simulated": simulated and all(run.simulated for run in runs),
        "lead": lead,
        "featured": lead and lead.featured,
        "baseline": baseline,
        "picks": best_value_by_use(drives),
        "fastest": _first(ranked, DEFAULT_ORDERING),
        "best_value": best_value_first(ranked)[:LIST_LENGTH],
        "slower": _first(slower, "sustained_bytes_per_second"),
        "provisional": _first(provisional, DEFAULT_ORDERING),
        "random_reads": _first(
            drives.exclude(standing__random_read_iops=None), "-random_read_iops"
        ),
        "sync_writes": _first(
            drives.exclude(standing__sync_latency_seconds=None), "sync_latency_seconds"
        ),
        "runs": runs,
    }
    summary = f"{lead.featured}: {lead.verdict}" if lead and lead.featured else PURPOSE
    return render_with_charts(
        request,
        "home.html",
        context,
        [lead.chart] if lead else [],
        preview=Preview(SiteIdentity.current().tagline, summary),
        simulated=simulated,
        shared_path=reverse("compare"),
        shared_query=lead.query if lead else "",
    )


def _query_of(comparison: Comparison, **choices: str) -> str:
    shown = [each.drive for each in comparison.contenders]
    hidden = [each.slug for each in references_for(shown) if each not in shown]
    return urlencode({"drive": [each.slug for each in shown], "hide": hidden} | choices, doseq=True)


def _first(drives: QuerySet[Drive], ordering: str) -> QuerySet[Drive]:
    return in_order(drives, ordering)[:LIST_LENGTH]


def _cliff(candidates: QuerySet[Drive], drives: QuerySet[Drive]) -> Lead | None:
    slowest_ssds = in_order(candidates.filter(kind=Kind.SSD), "sustained_bytes_per_second")
    clear_cliff = Q(
        standing__cache_bytes__gt=CLEAR_CACHE_SECONDS * F("standing__burst_bytes_per_second")
    )
    featured = (
        slowest_ssds.filter(clear_cliff).first() or slowest_ssds.first() or candidates.first()
    )
    if not featured:
        return None
    comparison = Comparison.of([featured], _references(drives), steps=steps_to_draw("write-cliff"))
    contender = comparison.contenders[0]
    cliff = contender.curve["cliff"] if contender.curve else None
    early = cliff and cliff["at_seconds"] < 0.8 * OPENING_SECONDS
    view = View(span="opening" if early else "whole")
    chart = speed_chart(subjects_of(comparison.contenders), view)
    query = _query_of(comparison, span=view.span)
    return Lead(chart, query, featured, contender.verdict(comparison.baseline))


def _references(drives: QuerySet[Drive]) -> list[Drive]:
    """The baseline and only the slowest premium drive, which keeps the cliff large on the chart."""
    slowest_first = drives.filter(standing__tier=TIERS[Status.RANKED]).order_by(
        "standing__sustained_bytes_per_second"
    )
    found = (
        slowest_first.filter(role=r).first() for r in (Role.HDD_BASELINE, Role.PREMIUM_REFERENCE)
    )
    return [drive for drive in found if drive]


def _small_io(drives: QuerySet[Drive]) -> Lead | None:
    """For a catalog in which no write has passed a cliff yet."""
    for test in ("random-read", "random-write"):
        if found := list(_first(drives.filter(standing__results__has_key=test), "-test_count")):
            return _of_test(test, found)
    flushed = drives.exclude(standing__sync_latency_seconds=None)
    if found := list(_first(flushed, "sync_latency_seconds")):
        return _of_test("sync-write", found)
    return None


def _of_test(test: str, drives: list[Drive]) -> Lead | None:
    comparison = Comparison.of(drives, [], steps=steps_to_draw(test))
    charts = draw_comparison(comparison, Choices(), only=test).charts
    return Lead(charts[0], _query_of(comparison)) if charts else None
