from django.db.models import F, Q, QuerySet
from django.http import HttpRequest, HttpResponse

from benchcatalog.charts.curves import speed_chart
from benchcatalog.charts.placing import View
from benchcatalog.pages.rendering import render_with_charts
from benchcatalog.pages.subjects import subjects_of
from drives.models import Drive, Kind, Role
from runs.analysis.series import OPENING_SECONDS
from runs.models import Run, State
from runs.rankings.comparison import baseline_of, line_up
from runs.rankings.filters import DEFAULT_ORDERING, in_order, ranked_drives
from runs.rankings.value import recommendable

LIST_LENGTH = 5
# The front page shows the slowest SSD whose cache lasts long enough to see.
CLEAR_CACHE_SECONDS = 20


def home(request: HttpRequest) -> HttpResponse:
    # Once one real drive is ranked, the demo's drives leave the front page.
    simulated = not ranked_drives().filter(simulated=False).exists()
    drives = ranked_drives().filter(simulated=simulated)
    slowest_ssds = in_order(drives.filter(kind=Kind.SSD), "sustained_bytes_per_second")
    clear_cliff = Q(
        standing__cache_bytes__gt=CLEAR_CACHE_SECONDS * F("standing__burst_bytes_per_second")
    )
    featured = slowest_ssds.filter(clear_cliff).first() or slowest_ssds.first() or drives.first()
    contenders = line_up([featured], _references(drives)) if featured else []
    baseline = baseline_of(contenders)
    baseline_speed = baseline.drive.standing.sustained_bytes_per_second if baseline else None
    curve = contenders[0].curve if contenders else None
    early = curve and curve["cliff"] and curve["cliff"]["at_seconds"] < 0.8 * OPENING_SECONDS
    chart = speed_chart(subjects_of(contenders), View(span="opening" if early else "whole"))
    slower = slowest_ssds.filter(standing__sustained_bytes_per_second__lt=baseline_speed or 0)
    context = {
        "featured": featured,
        "verdict": contenders[0].verdict(baseline) if contenders else "",
        "baseline": baseline and baseline.drive,
        "fastest": in_order(drives, DEFAULT_ORDERING)[:LIST_LENGTH],
        "best_value": in_order(recommendable(drives), "price_per_sustained_mb_s")[:LIST_LENGTH],
        "slower": slower[:LIST_LENGTH],
        "runs": Run.objects.published().listed().filter(state=State.DONE)[:LIST_LENGTH],
    }
    return render_with_charts(request, "home.html", context, [chart])


def _references(drives: QuerySet[Drive]) -> list[Drive]:
    """The baseline and only the slowest premium drive, which keeps the cliff large on the chart."""
    slowest_first = drives.order_by("standing__sustained_bytes_per_second")
    found = (
        slowest_first.filter(role=r).first() for r in (Role.HDD_BASELINE, Role.PREMIUM_REFERENCE)
    )
    return [drive for drive in found if drive]
