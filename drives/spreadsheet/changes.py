"""What a spreadsheet's rows would change in the catalog. Nothing here writes."""

from collections import defaultdict
from dataclasses import dataclass, field
from textwrap import shorten
from typing import Literal

from django.utils import timezone

from drives.models import Drive, Interface, Kind, Price, Role
from drives.spreadsheet.columns import LABELS
from drives.spreadsheet.entries import Entry, Problems
from drives.spreadsheet.history import new_prices
from drives.spreadsheet.products import Product, group_by_product
from drives.spreadsheet.rules import Catalog
from drives.spreadsheet.words import describe


@dataclass
class RowResult:
    row_number: int
    drive: Drive
    action: Literal["added", "updated", "unchanged"]  # A new price alone is an update.
    changes: list[str]
    price: Price | None
    ignored_columns: list[str]  # Unknown columns in which this row has a value.


@dataclass
class Plan:
    """The drives and prices are in the order in which to save them."""

    results: list[RowResult] = field(default_factory=list)
    drives: list[Drive] = field(default_factory=list)
    prices: list[tuple[Drive, Price]] = field(default_factory=list)


def make_plan(
    entries: list[Entry],
    drives: list[Drive],
    prices: list[Price],
    problems: Problems,
    kind: str = "",
) -> Plan:
    """`drives` and `prices` are what is stored. The drives are changed in place."""
    plan, catalog, histories = Plan(), Catalog(drives), defaultdict(list)
    today = timezone.localdate()
    for price in prices:
        histories[price.drive_id].append(price)
    for product in sorted(group_by_product(entries, problems, drives), key=_saving_order):
        if changes := _apply_values(product, kind):
            _check_drive(product, catalog, problems)
            plan.drives.append(product.drive)
        news = dict(new_prices(product.entries, histories[product.drive.pk], problems, today))
        for row_number, price in news.items():
            for name, message in catalog.faults(price, ("amount", "currency", "date", "source")):
                problems.add(row_number, name, message)
            plan.prices.append((product.drive, price))
        plan.results += _results(product, changes, news)
    plan.results.sort(key=lambda result: result.row_number)
    return plan


def _saving_order(product: Product) -> tuple[bool, bool]:
    """The HDD baseline steps down before its successor is saved; given slugs beat made ones."""
    return product.drive.role != Role.HDD_BASELINE, "slug" not in product.values


def _results(
    product: Product, changes: list[tuple[int, str]], prices: dict[int, Price]
) -> list[RowResult]:
    drive, results = product.drive, []
    first_row_number = min(entry.row_number for entry in product.entries)
    for entry in product.entries:
        number = entry.row_number
        own_changes = [change for row_number, change in changes if row_number == number]
        result = RowResult(
            number, drive, "unchanged", own_changes, prices.get(number), entry.ignored_columns
        )
        if drive.pk is None and number == first_row_number:
            result.action = "added"
        elif result.changes or result.price:
            result.action = "updated"
        results.append(result)
    return results


def _apply_values(product: Product, usual_kind: str) -> list[tuple[int, str]]:
    """Sets the drive's fields, and says which row changed what."""
    drive, values = product.drive, product.values
    if drive.pk is None and "kind" not in values and (kind := _evident_kind(product) or usual_kind):
        values["kind"] = kind
    changes, is_new = [], drive.pk is None
    for name in filter(values.__contains__, LABELS):
        old, new = getattr(drive, name), values[name]
        if is_new or old != new:
            before = "" if is_new else f"{_briefly(name, old)} → "
            row_number = product.row_numbers.get(name) or product.entries[0].row_number
            changes.append((row_number, f"{LABELS[name]}: {before}{_briefly(name, new)}"))
            setattr(drive, name, new)
    return changes


def _briefly(name: str, value: object) -> str:
    words = describe(name, value)
    return shorten(words, 200, placeholder="…") if name == "notes" else words


def _evident_kind(product: Product) -> str | None:
    has_flash = "flash_type" in product.values or product.values.get("interface") == Interface.NVME
    spins = "rpm" in product.values or "recording" in product.values
    if has_flash == spins:
        return None
    return Kind.SSD.value if has_flash else Kind.HDD.value


def _check_drive(product: Product, catalog: Catalog, problems: Problems) -> None:
    unreadable = {name for entry in product.entries for name in entry.unreadable}
    for name, message in catalog.accept(product.drive, product.values):
        if name not in unreadable:  # That cell has a message already.
            row_number = product.row_numbers.get(name, product.entries[0].row_number)
            problems.add(row_number, name, message)
