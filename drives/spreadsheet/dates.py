"""Dates as people type them. A day and month that could be swapped are never guessed."""

import datetime
import re
from collections.abc import Iterable
from functools import cache
from typing import Literal

from babel.dates import get_month_names

Order = Literal["day first", "month first"]

SERIAL_DAY_ZERO = datetime.date(1899, 12, 30)
YEAR_LAST = re.compile(r"(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)")
NOT_A_DATE = "is not a date. Write it like 2023-03-26."


@cache
def _months() -> dict[str, int]:
    """On first use, since these languages take 8 MB in every process that loads them."""
    return {
        name.lower().rstrip("."): number
        for language in ("it", "es", "fr", "nl", "de", "en_GB", "en")
        for width in ("wide", "abbreviated")
        for number, name in get_month_names(width, locale=language).items()
    }


def order_shown_by(header: str, texts: Iterable[str]) -> set[Order]:
    """What a header such as "Date (DD/MM/YYYY)" or a date such as 26/03/2023 gives away."""
    orders: set[Order] = set()
    if match := re.search(r"\b(?:(dd?\Wmm?)|mm?\Wdd?)\Wyy", header.lower()):
        return {"day first" if match[1] else "month first"}
    for text in texts:
        if match := YEAR_LAST.fullmatch(_without_time(text)):
            if int(match[1]) > 12:
                orders.add("day first")
            if int(match[3]) > 12:
                orders.add("month first")
    return orders


def parse_date(text: str, orders: set[Order]) -> datetime.date:
    text = _without_time(text)
    if re.fullmatch(r"[34]\d{4}(?:[.,]\d+)?", text):  # A date cell that lost its format.
        return SERIAL_DAY_ZERO + datetime.timedelta(days=int(text[:5]))
    if match := (
        re.fullmatch(r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[.日]?", text)
        or re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text)
    ):
        return _date(match[1], int(match[2]), int(match[3]))
    if match := YEAR_LAST.fullmatch(text):
        return _year_last(int(match[1]), int(match[3]), match[4], match[2], orders)
    return _with_month_name(text)


def _without_time(text: str) -> str:
    time = r"(?i)(?:T|,? )\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m)? ?(?:Z|UTC|[+-][\d:]+)?$"
    return re.sub(time, "", text)


def _year_last(first: int, second: int, year: str, mark: str, orders: set[Order]) -> datetime.date:
    if mark == "." and not orders:
        orders = {"day first"}  # As everywhere that dates are written with points.
    if first > 12 or first == second or (second <= 12 and orders == {"day first"}):
        return _date(year, second, first)
    if second > 12 or orders == {"month first"}:
        return _date(year, first, second)
    raise ValueError(
        f"could be {_date(year, second, first)} or {_date(year, first, second)}. "
        "Write one of those, or name the column “Date (DD/MM/YYYY)” or “Date (MM/DD/YYYY)”."
    )


def _with_month_name(text: str) -> datetime.date:
    words = re.findall(r"[^\W\d]+", text.lower())
    months = [_months()[word] for word in words if word in _months()]
    numbers = re.findall(r"\d+", text)
    if len(months) != 1 or len(numbers) != 2 or max(map(len, numbers)) > 4:
        raise ValueError(NOT_A_DATE)
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    return _date(year, months[0], int(day))


def _date(year: str, month: int, day: int) -> datetime.date:
    try:
        return datetime.date(int(year) + (2000 if len(year) <= 2 else 0), month, day)
    except ValueError:
        raise ValueError(NOT_A_DATE) from None
