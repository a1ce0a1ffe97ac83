"""The price in each drive's standing, and what it buys."""

from collections.abc import Sequence

from drives.models import ExchangeRate, Price, site_currency
from drives.units import MB, TB
from runs.models import Standing

PRICE_FIELDS = ["price", "site_price", "price_per_tb", "price_per_sustained_mb_s"]


def set_prices(standings: Sequence[Standing]) -> None:
    """On the objects only; the caller saves them."""
    rates = {each.currency: each.rate for each in ExchangeRate.objects.filter(base=site_currency())}
    oldest_first = Price.objects.filter(drive__in=[each.pk for each in standings]).reverse()
    newest = {price.drive_id: price for price in oldest_first}
    for standing in standings:
        standing.price = price = newest.get(standing.pk)
        standing.site_price = standing.price_per_tb = standing.price_per_sustained_mb_s = None
        if price and (
            rate := 1 if price.currency == site_currency() else rates.get(price.currency)
        ):
            standing.site_price = amount = float(price.amount * rate)
            standing.price_per_tb = amount / (standing.drive.capacity_bytes / TB)
            if speed := standing.sustained_bytes_per_second:
                standing.price_per_sustained_mb_s = amount / (speed / MB)
