"""Which of the prices in a drive's rows are new to its history."""

from collections.abc import Iterator
from typing import Any

from django.utils import timezone

from drives.models import Price
from drives.spreadsheet.entries import Entry, Problems


def new_prices(
    entries: list[Entry], stored: list[Price], problems: Problems
) -> Iterator[tuple[int, Price]]:
    """Row numbers with their unsaved prices, in the order in which to save them."""
    history = sorted(stored, key=lambda price: (price.date, price.pk))
    unmatched = list(history)
    for entry in _distinct(entries, problems):
        price = Price(**{name: value for name, value in entry.price.items() if name != "order"})
        if "order" in entry.price:
            # A day's numbered prices may repeat, so each stored one answers for a single row.
            twin = next((old for old in unmatched if _facts(old) == _facts(price)), None)
            if twin:
                unmatched.remove(twin)
                continue
        elif _is_known(price, history, dated="date" in entry.price):
            continue
        history.append(price)
        yield entry.row_number, price


def _facts(price: Price) -> tuple[Any, ...]:
    return price.date, price.source, price.currency, price.amount


def _distinct(entries: list[Entry], problems: Problems) -> list[Entry]:
    """Without repeated rows. Undated ones come last, since they speak of today."""
    today = timezone.localdate()
    firsts: dict[tuple[Any, ...], Entry] = {}
    for entry in entries:
        if not (price := entry.price):
            continue
        key = price.get("date", today), price.get("source"), price["currency"], price.get("order")
        first = firsts.setdefault(key, entry)
        if first.price["amount"] != price["amount"]:
            problems.add(
                entry.row_number,
                "amount",
                f"“{price['amount']}” contradicts “{first.price['amount']}” for the same drive, "
                f"day and source in row {first.row_number}. Keep one, or give each its date.",
            )
    return sorted(
        firsts.values(), key=lambda entry: ("date" not in entry.price, entry.price.get("order", 0))
    )


def _is_known(price: Price, history: list[Price], *, dated: bool) -> bool:
    """An undated price is news only if it differs from the newest of its source."""
    same_source = [old for old in history if old.source == price.source]
    for prices in [same_source] if price.source else [same_source, history]:
        prices = [old for old in prices if old.currency == price.currency]
        candidates = [old for old in prices if old.date == price.date]
        if not dated:
            candidates = sorted(
                (old for old in prices if old.date <= price.date), key=lambda old: old.date
            )[-1:]
        if any(old.amount == price.amount for old in candidates):
            return True
    return False
