"""The price in each drive's standing, and what it buys."""

from collections import defaultdict
from collections.abc import Sequence

from drives.models import Price
from drives.offers import current_rates, offers_among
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
        standing.price = offer.price if offer else None
        standing.site_price = standing.price_per_tb = standing.price_per_sustained_mb_s = None
        if offer and offer.site_amount:
            standing.site_price = amount = float(offer.site_amount)
            standing.price_per_tb = amount / (standing.drive.capacity_bytes / TB)
            if speed := standing.sustained_bytes_per_second:
                standing.price_per_sustained_mb_s = amount / (speed / MB)
