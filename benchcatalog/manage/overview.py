"""The desk's first page: what needs a maintainer, and what is under way."""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Count, Min, Q, QuerySet
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone
from django.utils.timesince import timesince, timeuntil
from django.views.decorators.cache import never_cache

from benchcatalog.visitors.models import Offer
from benchcatalog.web.permissions import maintainer_required
from benchcatalog.web.rendering import PAGE_SIZE
from drives.offers import OLD_AFTER_DAYS
from runs.hosts.placed import orders_of
from runs.hosts.waiting import obstacle
from runs.ingest.archive import staging
from runs.models import Host, Run, Standing, State, Upload
from runs.models.runs import HOLDING_STATES, RunQuerySet

STUCK_AFTER = timedelta(minutes=5)
OLD_PRICES_SHOWN = 10


class Matter(NamedTuple):
    """Something that waits for a maintainer, and where to deal with it."""

    title: str
    url: str
    detail: str = ""


@maintainer_required
@never_cache
def overview(request: HttpRequest) -> HttpResponse:
    runs = Run.objects.listed()
    # A test host's files arrive with its last heartbeat, hours after the run was made.
    analysing = runs.filter(state=State.ANALYSING).alias(
        arrived_at=Coalesce("heartbeat_at", "created_at")
    )
    stuck = Q(analysis_attempts__gt=1) | Q(
        analysis_attempts=0, analysis_version=None, arrived_at__lt=timezone.now() - STUCK_AFTER
    )
    sections = [
        (
            "Lost",
            "Their workers fell silent. Each holds its host until it is cancelled.",
            runs.filter(state=State.LOST),
        ),
        (
            "Stuck",
            "The analyser is not taking them. Check that it and the broker run.",
            analysing.filter(stuck),
        ),
        (
            "Failed",
            "The newest. Withdraw one to clear it from here.",
            runs.filter(Q(published=True) | Q(publish_when_read=True), state=State.FAILED),
        ),
    ]
    priced = Standing.objects.filter(drive__simulated=False, price__isnull=False)
    old = priced.filter(price__date__lt=timezone.localdate() - timedelta(days=OLD_AFTER_DAYS))
    context = {
        "matters": [*_results(), *_runs(sections), *_hosts(), *_prices(priced, old)],
        "orders": orders_of(runs.filter(state__in=[State.QUEUED, *HOLDING_STATES])),
        "sections": [
            (title, advice, found[:PAGE_SIZE])
            for title, advice, found in [
                *sections,
                ("Under way", "Being analysed.", analysing.exclude(stuck)),
            ]
        ],
        "old_prices": old.select_related("drive", "price").order_by("price__date", "pk")[
            :OLD_PRICES_SHOWN
        ],
    }
    return render(request, "manage/overview.html", context)


def _results() -> Iterator[Matter]:
    offers = Offer.objects.waiting().aggregate(count=Count("pk"), end=Min("parent__expires_at"))
    if count := offers["count"]:
        title = f"{count:,} {pluralize(count, 'result from a visitor,results from visitors')}"
        detail = f"{'The first' if count > 1 else 'It'} lapses in {timeuntil(offers['end'])}."
        yield Matter(title, reverse("manage-offers"), detail)
    for upload in Upload.objects.filter(new_drive__isnull=True, waiting=False, error=""):
        if staging.is_kept(upload.key):
            detail = f"Sent by {upload.sent_by} at {upload.created_at:%H:%M} UTC, and kept a day."
            url = reverse("manage-archive", args=[upload.key])
            yield Matter("An open upload of several drives", url, detail)


def _runs(sections: list[tuple[str, str, RunQuerySet]]) -> Iterator[Matter]:
    for title, _, runs in sections:
        if count := runs.count():
            yield Matter(f"{count:,} {title.lower()} run{pluralize(count)}", f"#{title.lower()}")


def _hosts() -> Iterator[Matter]:
    """A host that is only a name on uploads has no worker to miss."""
    waited_for = set(Run.objects.filter(state=State.QUEUED).values_list("host", flat=True))
    for host in Host.objects.filter(~Q(token_digest="") | Q(pk__in=waited_for)):
        url = reverse("manage-host", args=[host.name])
        if host.pk in waited_for and (found := obstacle(host)):
            yield Matter(f"Runs are waiting for {host}", url, str(found))
        elif not host.online:
            seen = (
                f"Last heard {timesince(host.last_seen)} ago."
                if host.last_seen
                else "It has never reported."
            )
            yield Matter(f"{host} is silent", url, f"{seen} If it is retired, revoke its token.")


def _prices(priced: QuerySet[Standing], old: QuerySet[Standing]) -> Iterator[Matter]:
    unranked = priced.filter(site_price=None).values_list("price__currency")
    for currency, count in unranked.annotate(Count("pk")).order_by("price__currency"):
        detail = f"{count:,} drive{pluralize(count, ' has,s have')} no ranked price without it."
        yield Matter(
            f"No rate for {currency}", reverse("manage-rates", query={"currency": currency}), detail
        )
    if count := old.count():
        title = f"{count:,} old price{pluralize(count)}"
        yield Matter(title, "#old-prices", f"Seen more than {OLD_AFTER_DAYS} days ago.")
