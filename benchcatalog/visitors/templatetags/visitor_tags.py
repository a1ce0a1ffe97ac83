"""What other pages show of owners' results and offers."""

from typing import Any

from django import template
from django.db.models.functions import Coalesce

from benchcatalog.visitors.models import Offer
from drives.models import Drive
from runs.analysis.findings import doubts_of
from runs.models import Measurement, Origin

register = template.Library()
register.filter(doubts_of)

MAX_OWNERS_SHOWN = 20
MAX_OVERLAID = 7


@register.inclusion_tag("visitors/parts/owner_results.html", takes_context=True)
def owner_results(context: template.Context, drive: Drive) -> dict[str, Any]:
    """The measurement that each owner's run was judged by, below the site's own."""
    found = Measurement.objects.filter(
        run__drive=drive,
        run__published=True,
        run__origin=Origin.OWNER,
        position=Coalesce("run__judged_position", 0),
    )
    newest_first = found.select_related("run__drive").order_by("-run__measured_at", "-run_id")
    if not (owners := list(newest_first[:MAX_OWNERS_SHOWN])):
        return {"rows": []}
    published = Measurement.objects.filter(pk__in=[drive.standing.measurement_id])
    own = list(published.exclude(run__origin=Origin.OWNER).select_related("run__drive"))
    curves = [
        each.run_id
        for each in [*own, *owners[:MAX_OVERLAID]]
        if each.figures["curve"] and not doubts_of(each.figures)
    ]
    return {
        "request": context.get("request"),
        "rows": [*own, *owners],
        "has_own": bool(own),
        "overlaid_ids": curves,
    }


@register.simple_tag
def waiting_offers() -> int:
    return Offer.objects.waiting().count()
