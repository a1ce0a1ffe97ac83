"""Which of the prices in a drive's rows are new to its history."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from django.utils import timezone

from drives.models import Price
from drives.spreadsheet.entries import Entry, Problems


def new_prices(
    entries: list[Entry],
    stored: list[Price],
    problems: Problems,
    today: datetime.date | None = None,
) -> Iterator[tuple[int, Price]]:
    """Row numbers with their unsaved prices, in the order in which to save them."""
    history = _History(stored, today or timezone.localdate())
    entries = _distinct(entries, history.today, problems)
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.price.get("date", history.today), entry.price.get("source", "")].append(entry)
    news = {}
    # Rows without a source come last in their day, as they may repeat those with one.
    for day, source in sorted(groups, key=lambda key: (key[0], not key[1])):
        for entry in history.news_among(groups[day, source], day, source):
            price = Price(
                amount=entry.price["amount"],
                currency=entry.price["currency"],
                date=day,
                source=source,
            )
            history.add(price)
            news[entry.row_number] = price
    return ((each.row_number, news[each.row_number]) for each in entries if each.row_number in news)


class _History:
    """One drive's prices by day and source, oldest first."""

    def __init__(self, stored: list[Price], today: datetime.date) -> None:
        self.today = today
        self._days: dict[datetime.date, dict[str, list[Price]]] = defaultdict(dict)
        self._sources: dict[str, list[Price]] = defaultdict(list)  # Up to today.
        self._last_day = datetime.date.min
        for price in sorted(stored, key=lambda price: price.pk):
            self.add(price)

    def add(self, price: Price) -> None:
        self._days[price.date].setdefault(price.source, []).append(price)
        if price.date <= self.today:
            self._sources[price.source].append(price)
            self._last_day = max(self._last_day, price.date)

    def news_among(self, entries: list[Entry], day: datetime.date, source: str) -> list[Entry]:
        """Of a file's rows for one day and source."""
        if len(entries) > 1 and any("order" in entry.price for entry in entries):
            return self._missing_from_sequence(entries, self._of(day, source))
        # Several rows here are one price in several currencies, and none replaces another.
        by_currency = len(entries) > 1
        return [each for each in entries if not self._is_current(each, day, source, by_currency)]

    def _of(self, day: datetime.date, source: str) -> list[Price]:
        return self._days[day].get(source, [])

    def _missing_from_sequence(self, entries: list[Entry], stored: list[Price]) -> list[Entry]:
        """Numbered prices may repeat, so each stored one answers for a single row."""
        unmatched = Counter((price.amount, price.currency) for price in stored)
        missing: list[Entry] = []
        for entry in entries:
            unmatched[_money(entry)] -= 1
            # Once an earlier one is added, the last must follow it to stay the newest.
            if unmatched[_money(entry)] < 0 or (missing and entry is entries[-1]):
                missing.append(entry)
        return missing

    def _is_current(self, entry: Entry, day: datetime.date, source: str, by_currency: bool) -> bool:
        """Whether the row says what its source said last: on its day, or ever if it is undated."""
        dated = "date" in entry.price
        rivals = [self._of(day, source) if dated else self._sources[source]]
        if not source and "order" not in entry.price:
            of_day = self._days[day if dated else self._last_day]
            if "" not in of_day:
                rivals += of_day.values()
        for prices in rivals:
            in_order = sorted(prices, key=lambda price: price.date)
            said = [(price.amount, price.currency) for price in in_order]
            if by_currency:
                said = [money for money in said if money[1] == entry.price["currency"]]
            if said[-1:] == [_money(entry)]:
                return True
        return False


def _money(entry: Entry) -> tuple[Decimal, str]:
    return entry.price["amount"], entry.price["currency"]


def _distinct(entries: list[Entry], today: datetime.date, problems: Problems) -> list[Entry]:
    """Without repeated rows. Undated ones come last, since they speak of today."""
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
