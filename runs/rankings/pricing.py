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
        amount = float(offer.site_amount) if offer and offer.site_amount else None
        set_price(standing, offer.price if offer else None, amount)


def set_price(standing: Standing, price: Price | None, site_price: float | None) -> None:
    speed, size_tb = standing.sustained_bytes_per_second, standing.drive.capacity_bytes / TB
    standing.price, standing.site_price = price, site_price
    standing.price_per_tb = site_price / size_tb if site_price else None
    standing.price_per_sustained_mb_s = site_price / (speed / MB) if site_price and speed else None
