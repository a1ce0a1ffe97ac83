"""The charts of what drives cost, and what that buys."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from babel import Locale
from babel.numbers import format_currency

from benchcatalog.charts import description
from benchcatalog.charts.description import Axis, Bar, Chart, Line, Style, Table
from benchcatalog.charts.subjects import label_of
from drives.models import Drive, Price
from drives.offers import price_age
from drives.units import MB, UNKNOWN, format_speed

ENGLISH = Locale("en")
OLD_PRICES_NOTE = "A price over 180 days older than the site's newest ranks after the current ones."


class Priced(NamedTuple):
    """A drive in a chart of value."""

    label: str
    style: Style
    drive: Drive
    # It ranks after the current ones.
    price_is_old: bool


def format_amount(amount: Decimal | float | None, currency: str) -> str:
    if amount is None:
        return UNKNOWN
    # Fast drives cost a few cents per MB/s, and whole cents would make them look equal.
    small = isinstance(amount, float) and amount < 1
    pattern = f"¤0.{'0' * (3 if amount >= 0.01 else 4)}" if small else None
    return format_currency(amount, currency, pattern, ENGLISH, currency_digits=not small)


def format_price(price: Price | None) -> str:
    return format_amount(price.amount, price.currency) if price else UNKNOWN


def format_date(price: Price | None) -> str:
    age = price_age(price.date) if price else ""
    return f"{_day(price)} ({age})" if age else _day(price)


def _day(price: Price | None) -> str:
    return f"{price.date.day} {price.date:%b %Y}" if price else UNKNOWN


def value_chart(shown: Sequence[Priced]) -> Chart:
    ranked = sorted(shown, key=_value_rank)
    rows = [
        [
            _value_label(priced),
            format_amount(standing.price_per_sustained_mb_s, standing.site_currency),
            format_amount(standing.price_per_tb, standing.site_currency),
            format_speed(standing.sustained_bytes_per_second),
            format_price(standing.price),
            format_date(standing.price),
        ]
        for priced in ranked
        for standing in [priced.drive.standing]
    ]
    return Chart(
        slug="value",
        title="Price per sustained MB/s",
        y=Axis("Price per sustained MB/s", _currency([priced.drive for priced in shown])),
        bars=[_value_bar(priced) for priced in ranked],
        table=Table(
            ["Drive", "Per sustained MB/s", "Per TB", "Sustained", "Price", "Priced on"],
            rows,
            [priced.drive.get_absolute_url() for priced in ranked],
            [priced.drive.standing.remarks for priced in ranked],
        ),
        notes=[
            "Shorter is better. This measure flatters tiny drives, so mind the price per TB too.",
            "The speed is that of a long sequential write, past any cliff.",
            *([OLD_PRICES_NOTE] if any(each.price_is_old for each in ranked) else []),
        ],
        caveats=_remarks([priced.drive for priced in ranked]),
    )


def _value_rank(priced: Priced) -> tuple[bool, int, bool, float]:
    standing = priced.drive.standing
    value = standing.price_per_sustained_mb_s
    return value is None, standing.tier, priced.price_is_old, value or 0


def _value_bar(priced: Priced) -> Bar:
    standing = priced.drive.standing
    if value := standing.price_per_sustained_mb_s:
        text = f"{format_amount(value, standing.site_currency)} · {_day(standing.price)}"
    elif not standing.price:
        text = "No price"
    elif standing.site_price is None:
        text = f"{format_price(standing.price)}, with no exchange rate"
    else:
        text = "No sustained speed measured"
    return Bar(_value_label(priced), priced.style, value, text)


def _value_label(priced: Priced) -> str:
    """An old price joins the notes in brackets, since it explains the bar's place."""
    if not priced.price_is_old:
        return priced.label
    if priced.label == priced.drive.name:
        return f"{priced.label} (old price)"
    return f"{priced.label.removesuffix(')')}, old price)"


def frontier_chart(shown: Sequence[Priced], frontier: Sequence[Drive]) -> Chart:
    drives = [each.drive for each in shown]
    others = [each.drive for each in shown if each.drive not in frontier and not each.price_is_old]
    best = _points("Best value: nothing cheaper is as fast", Style("accent", "diamond"), frontier)
    lines = [
        replace(best, shape="line and points"),
        _points("Other drives on this page", description.PLAIN, others),
    ]
    rows = [
        [
            label_of(drive),
            format_amount(drive.standing.site_price, drive.standing.site_currency),
            format_date(drive.standing.price),
            format_speed(drive.standing.sustained_bytes_per_second),
        ]
        for drive in frontier
    ]
    named = [f"{name}, {price} on {priced_on}" for name, price, priced_on, _ in rows]
    links = [drive.get_absolute_url() for drive in frontier]
    remarks = [drive.standing.remarks for drive in frontier]
    return Chart(
        slug="frontier",
        title="Price against sustained speed",
        x=Axis("Price", _currency([*drives, *frontier]), log=True),
        y=Axis("Sustained speed", "MB/s", log=True),
        lines=[line for line in lines if line.x],
        table=Table(
            ["On the frontier, cheapest first", "Price", "Priced on", "Sustained"],
            rows,
            links,
            remarks,
        ),
        notes=["Old prices are left out. Drives whose runs disagree are kept off the line."],
        caveats=_remarks([*frontier, *others]),
        subtitle=f"On the line, cheapest first: {'; '.join(named)}." if named else "",
    )


def _points(label: str, style: Style, drives: Sequence[Drive]) -> Line:
    return Line(
        f"{label} (simulated)" if any(drive.simulated for drive in drives) else label,
        style,
        x=[drive.standing.site_price or 0 for drive in drives],
        y=[(drive.standing.sustained_bytes_per_second or 0) / MB for drive in drives],
        shape="points",
        point_labels=[_point_label(drive) for drive in drives],
    )


def _point_label(drive: Drive) -> str:
    return label_of(drive, *filter(None, [drive.standing.disagreement]))


def _currency(drives: Sequence[Drive]) -> str:
    return drives[0].standing.site_currency if drives else ""


def _remarks(drives: Sequence[Drive]) -> list[str]:
    concerned = defaultdict(list)
    for drive in drives:
        concerned[drive.standing.remarks].append(drive.name)
    return [f"{'; '.join(names)}: {remarks}" for remarks, names in concerned.items() if remarks]
