"""Old prices, which rank after the current ones and win no pick.

One new price can age those of all other drives, so this is asked in each query and never stored.
"""

from collections.abc import Iterable
from datetime import timedelta

from django.db.models import DateField, F, Q, Subquery
from django.db.models.functions import Cast

from drives.models import Drive, Price
from drives.price_age import OLD_AFTER_DAYS


def _is_old(*, simulated: bool) -> Q:
    """The demo's invented prices and real ones never age each other."""
    newest_first = Price.objects.filter(drive__simulated=simulated).order_by("-date")
    oldest_current = Cast(F("date") - timedelta(days=OLD_AFTER_DAYS), DateField())
    since = Subquery(newest_first.values_list(oldest_current)[:1])
    return Q(simulated=simulated, standing__price__date__lt=since)


def has_old_price() -> Q:
    """For a query of drives: the price that counts is over 180 days older than the newest."""
    return _is_old(simulated=False) | _is_old(simulated=True)


def with_old_prices(drives: Iterable[Drive]) -> set[Drive]:
    """Those of these drives whose price is old."""
    return set(
        Drive.objects.filter(has_old_price(), pk__in=[each.pk for each in drives]).only("pk")
    )
