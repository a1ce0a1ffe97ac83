"""The price in each drive's standing, what it buys, and whether it is old.

An old price ranks after the current ones and wins no pick. One new price can age those of all other
drives, so that is asked in each query and never stored.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import cache

from django.db.models import DateField, F, Q, Subquery
from django.db.models.functions import Cast

from drives.models import Drive, Price
from drives.offers import OLD_AFTER_DAYS, current_rates, offers_among
from drives.units import MB, TB
from runs.models import Standing

PRICE_FIELDS = ["price", "site_price", "price_per_tb", "price_per_sustained_mb_s"]


def set_prices(standings: Sequence[Standing]) -> None:
    """On the objects only; the caller saves them."""
    rates, prices = current_rates(), defaultdict(list)
    for price in Price.objects.filter(drive__in=[each.pk for each in standings]).order_by():
        prices[price.drive_id].append(price)
    for standing in standings:
        offer = next(iter(offers_among(prices[standing.pk], rates)), None)
        amount = float(offer.site_amount) if offer and offer.site_amount else None
        set_price(standing, offer.price if offer else None, amount)


def set_price(standing: Standing, price: Price | None, site_price: float | None) -> None:
    speed, size_tb = standing.sustained_bytes_per_second, standing.drive.capacity_bytes / TB
    standing.price, standing.site_price = price, site_price
    standing.price_per_tb = site_price / size_tb if site_price else None
    standing.price_per_sustained_mb_s = site_price / (speed / MB) if site_price and speed else None


def _is_old(*, simulated: bool) -> Q:
    """The demo's invented prices and real ones never age each other."""
    newest_first = Price.objects.filter(drive__simulated=simulated).order_by("-date")
    oldest_current = Cast(F("date") - timedelta(days=OLD_AFTER_DAYS), DateField())
    since = Subquery(newest_first.values_list(oldest_current)[:1])
    return Q(simulated=simulated, standing__price__date__lt=since)


@cache
def has_old_price() -> Q:
    """For a query of drives: the price that counts is over 180 days older than the newest."""
    return _is_old(simulated=False) | _is_old(simulated=True)


def with_old_prices(drives: Iterable[Drive]) -> set[Drive]:
    """Those of these drives whose price is old."""
    return set(
        Drive.objects.filter(has_old_price(), pk__in=[each.pk for each in drives]).only("pk")
    )
