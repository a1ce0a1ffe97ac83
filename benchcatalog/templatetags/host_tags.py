"""What the parts about hosts and their queues ask, on whichever page they stand."""

from datetime import datetime
from typing import Any

from django import template
from django.utils import timezone

from drives.units import format_seconds
from runs.hosts import placed, resuming, waiting
from runs.hosts.orders import disk_gone, runs_ordered_with
from runs.models import Run

register = template.Library()

# Heartbeats come every 5 s by default. After this, the time left that one gave means nothing.
OVERDUE_SECONDS = 15

register.filter("obstacle", waiting.obstacle)
register.filter("waiting_for", waiting.waiting_for)
register.filter("can_cancel", placed.can_cancel)
register.filter("rest", resuming.rest_of)


@register.filter
def age(moment: datetime) -> str:
    seconds = round((timezone.now() - moment).total_seconds())
    if seconds >= 600:
        seconds -= seconds % 60
    return f"{format_seconds(seconds)} ago" if seconds >= 1 else "just now"


@register.filter
def heartbeat_overdue(run: Run) -> bool:
    if run.heartbeat_at is None:
        return False
    return (timezone.now() - run.heartbeat_at).total_seconds() > OVERDUE_SECONDS


@register.filter
def has_remedy(run: Run) -> bool:
    """Whether the same disk still has the problem for which the run was refused."""
    device = run.device
    return bool(device and device.remedy and device.problem in run.error and not disk_gone(run))


@register.filter
def suite_seen_by(run: Run, user: Any) -> placed.PlacedOrder | None:
    if not run.order_key:
        return None
    runs = list(runs_ordered_with(run).visible_to(user).listed().select_related("device"))
    return placed.PlacedOrder(runs) if len(runs) > 1 else None
