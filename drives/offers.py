"""Offers: the prices that can still be had, which of them counts, and how old it is."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from drives.models import ExchangeRate, Price, site_currency

LAPSES_AFTER = timedelta(days=30)
# Only these two schemes ever become a link.
ADDRESS = re.compile(r"https?://(?:www\.)?([^\s/?#@]+)(?:[/?#]\S*)?(?=\s|$)", re.IGNORECASE)
# Brackets around an address, and a comma or full stop after it, are no part of it.
AROUND_ADDRESS = re.compile(r"(?:[(<](https?://\S+)[)>]|(https?://\S+?))[.,;]?(?=\s|$)", re.I)
# The host of a link, without "www." or a port. A link that stands alone may lack its scheme.
HOST = re.compile(r"(?:https?://|^(?=[\w.-]+\.\w+(?:/\S*)?$))(?:www\.)?((?:[\w-]+\.)*[\w-]+)")

Rates = Mapping[str, Decimal]
OLD_AFTER_DAYS = 180
DAYS_PER_MONTH = 30.44


@dataclass(frozen=True)
class Offer:
    price: Price
    # None without a rate: currencies are never compared by guess.
    site_amount: Decimal | None


def current_rates() -> Rates:
    """What one unit of each currency is worth in the site's."""
    rates = ExchangeRate.objects.filter(base=site_currency()).values_list("currency", "rate")
    return dict(rates) | {site_currency(): Decimal(1)}


def offers_among(prices: Iterable[Price], rates: Rates) -> list[Offer]:
    """Each shop's newest price in a currency, unless it has lapsed. The first one counts.

    That is the cheapest that can be converted, or else the newest.
    """
    newest_first = sorted(prices, key=lambda price: (price.date, price.pk), reverse=True)
    # A price that cannot be converted takes no other's place, so it makes none lapse.
    usable = next((price for price in newest_first if price.currency in rates), None)
    by_shop: dict[tuple[str, str], Price] = {}
    for price in newest_first:
        if not usable or usable.date - price.date <= LAPSES_AFTER:
            by_shop.setdefault((shop_of(price.source), price.currency), price)
    offers = [
        Offer(price, price.amount * rates[price.currency] if price.currency in rates else None)
        for price in by_shop.values()
    ]
    return sorted(offers, key=lambda offer: (offer.site_amount is None, offer.site_amount or 0))


def shop_of(source: str) -> str:
    """The shop behind a price's source: the host of its link, or else its name."""
    name = " ".join(source.casefold().split())
    found = HOST.search(name)
    return found[1] if found else name


def shop_link(source: str) -> tuple[str, str] | None:
    """The web address in a price's source, and the words to show for it."""
    source = AROUND_ADDRESS.sub(r"\1\2", source)
    if not (found := ADDRESS.search(source)):
        return None
    words = source.replace(found[0], "").strip(" :,-")
    return found[0], f"{words} ({found[1]})" if words else found[1]


def price_age(priced_on: date) -> str:
    """Such as "7 months old". Empty while the price is recent."""
    days = (datetime.now(UTC).date() - priced_on).days
    if days <= OLD_AFTER_DAYS:
        return ""
    months = round(days / DAYS_PER_MONTH)
    return f"{months} months old" if months < 24 else f"{months // 12} years old"
