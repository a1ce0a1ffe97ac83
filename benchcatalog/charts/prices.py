"""What drives cost, and what that buys."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from babel import Locale
from babel.numbers import format_currency

from benchcatalog.charts import styles
from benchcatalog.charts.description import Axis, Bar, Chart, Line, Style, Table
from benchcatalog.charts.subjects import DriveFacts, PriceTag, Subject, label_of
from drives.price_age import price_age
from drives.units import MB, UNKNOWN, format_speed

ENGLISH = Locale("en")
OLD_PRICES_NOTE = "A price over 180 days older than the site's newest ranks after the current ones."


def format_amount(amount: Decimal | float | None, currency: str) -> str:
    if amount is None:
        return UNKNOWN
    # Fast drives cost a few cents per MB/s, and whole cents would make them look equal.
    small = isinstance(amount, float) and amount < 1
    pattern = f"¤0.{'0' * (3 if amount >= 0.01 else 4)}" if small else None
    return format_currency(amount, currency, pattern, ENGLISH, currency_digits=not small)


def format_price(price: PriceTag | None) -> str:
    return format_amount(price.amount, price.currency) if price else UNKNOWN


def format_date(price: PriceTag | None) -> str:
    age = price_age(price.date) if price else ""
    return f"{_day(price)} ({age})" if age else _day(price)


def _day(price: PriceTag | None) -> str:
    return f"{price.date.day} {price.date:%b %Y}" if price else UNKNOWN


def _has_old_price(drive: DriveFacts) -> bool:
    return bool(drive.standing.price and drive.standing.price.is_old)


def value_chart(subjects: Sequence[Subject]) -> Chart:
    ranked = sorted(subjects, key=_value_rank)
    rows = [
        [
            _value_label(subject),
            format_amount(standing.price_per_sustained_mb_s, standing.site_currency),
            format_amount(standing.price_per_tb, standing.site_currency),
            format_speed(standing.sustained_bytes_per_second),
            format_price(standing.price),
            format_date(standing.price),
        ]
        for subject in ranked
        for standing in [subject.drive.standing]
    ]
    return Chart(
        slug="value",
        title="Price per sustained MB/s",
        y=Axis("Price per sustained MB/s", _currency([subject.drive for subject in subjects])),
        bars=[_value_bar(subject) for subject in ranked],
        table=Table(
            ["Drive", "Per sustained MB/s", "Per TB", "Sustained", "Price", "Priced on"],
            rows,
            [subject.drive.get_absolute_url() for subject in ranked],
            [subject.drive.standing.remarks for subject in ranked],
        ),
        notes=[
            "Shorter is better. This measure flatters tiny drives, so mind the price per TB too.",
            "The speed is that of a long sequential write, once the cache is full.",
            *([OLD_PRICES_NOTE] if any(_has_old_price(each.drive) for each in ranked) else []),
        ],
        caveats=_remarks([subject.drive for subject in ranked]),
    )


def _value_rank(subject: Subject) -> tuple[bool, int, bool, float]:
    standing = subject.drive.standing
    value = standing.price_per_sustained_mb_s
    return value is None, standing.tier, _has_old_price(subject.drive), value or 0


def _value_bar(subject: Subject) -> Bar:
    standing = subject.drive.standing
    if value := standing.price_per_sustained_mb_s:
        text = f"{format_amount(value, standing.site_currency)} · {_day(standing.price)}"
    elif not standing.price:
        text = "No price"
    elif standing.site_price is None:
        text = f"{format_price(standing.price)}, with no exchange rate"
    else:
        text = "No sustained speed measured"
    return Bar(_value_label(subject), subject.style, value, text)


def _value_label(subject: Subject) -> str:
    """An old price joins the notes in brackets, since it explains the bar's place."""
    if not _has_old_price(subject.drive):
        return subject.label
    if subject.label == subject.drive.name:
        return f"{subject.label} (old price)"
    return f"{subject.label.removesuffix(')')}, old price)"


def frontier_chart(shown: Sequence[DriveFacts], frontier: Sequence[DriveFacts]) -> Chart:
    others = [drive for drive in shown if drive not in frontier and not _has_old_price(drive)]
    best = _points("Best value: nothing cheaper is as fast", Style("accent", "diamond"), frontier)
    lines = [
        replace(best, shape="line and points"),
        _points("Other drives on this page", styles.PLAIN, others),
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
        x=Axis("Price", _currency([*shown, *frontier]), log=True),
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


def _points(label: str, style: Style, drives: Sequence[DriveFacts]) -> Line:
    return Line(
        f"{label} (simulated)" if any(drive.simulated for drive in drives) else label,
        style,
        x=[drive.standing.site_price or 0 for drive in drives],
        y=[(drive.standing.sustained_bytes_per_second or 0) / MB for drive in drives],
        shape="points",
        point_labels=[_point_label(drive) for drive in drives],
    )


def _point_label(drive: DriveFacts) -> str:
    return label_of(drive, "runs disagree") if drive.standing.runs_disagree else label_of(drive)


def _currency(drives: Sequence[DriveFacts]) -> str:
    return drives[0].standing.site_currency if drives else ""


def _remarks(drives: Sequence[DriveFacts]) -> list[str]:
    concerned = defaultdict(list)
    for drive in drives:
        concerned[drive.standing.remarks].append(drive.name)
    return [f"{'; '.join(names)}: {remarks}" for remarks, names in concerned.items() if remarks]
