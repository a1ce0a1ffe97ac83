"""Which rows speak of the same drive, and which drive in the catalog that is."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from drives.models import Drive
from drives.names.makers import maker_key
from drives.spreadsheet.cells import plain
from drives.spreadsheet.entries import Entry, Problems
from drives.spreadsheet.table import NAME_FIELDS
from drives.spreadsheet.whole_names import with_names_split
from drives.spreadsheet.words import describe
from drives.units import format_bytes, parse_bytes


@dataclass
class Product:
    """A drive, stored or new, with the rows about it and the values that they give."""

    drive: Drive
    entries: list[Entry] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)
    row_numbers: dict[str, int] = field(default_factory=dict)  # Where each value was first given.

    def name_values(self) -> list[Any]:
        return [self.values.get(name, getattr(self.drive, name)) for name in NAME_FIELDS]

    def add(self, entry: Entry, values: dict[str, Any], problems: Problems) -> None:
        self.entries.append(entry)
        for name, value in values.items():
            self.row_numbers.setdefault(name, entry.row_number)
            if (earlier := self.values.setdefault(name, value)) != value:
                problems.add(
                    entry.row_number,
                    name,
                    f"“{describe(name, value)}” contradicts “{describe(name, earlier)}” for the "
                    f"same drive in row {self.row_numbers[name]}. Make them agree.",
                )


def group_by_product(
    entries: list[Entry], problems: Problems, drives: Iterable[Drive] | None = None
) -> list[Product]:
    """`drives` is the whole catalog, if the caller has read it already."""
    drives = list(Drive.objects.all() if drives is None else drives)
    if any(entry.whole_name for entry in entries):
        entries = list(with_names_split(entries, drives, problems))
    by_slug = {drive.slug: Product(drive) for drive in drives}
    for entry in entries:
        if slug := entry.drive.get("slug"):
            if slug not in by_slug:
                by_slug[slug] = Product(Drive())
            if by_slug[slug].drive.simulated:
                message = f"“{slug}” belongs to a simulated drive. Use another slug."
                problems.add(entry.row_number, "slug", message)
            else:
                by_slug[slug].add(entry, entry.drive, problems)

    # Rows with a slug may rename a drive, so the others are matched after them.
    products = [product for product in by_slug.values() if not product.drive.simulated]
    if unslugged := [entry for entry in entries if "slug" not in entry.drive]:
        products += _match_by_name(unslugged, products, problems)
    return [product for product in products if product.entries]


def _match_by_name(entries: list[Entry], known: list[Product], problems: Problems) -> list[Product]:
    """Gives each row to the product of its name, and returns those that had to be made."""
    names, made = _Names(known), []
    for entry in entries:
        if not entry.drive.keys() >= set(NAME_FIELDS):
            continue
        if match := names.find(*(entry.drive[name] for name in NAME_FIELDS)):
            values = {name: entry.drive[name] for name in entry.drive if name not in NAME_FIELDS}
            match.add(entry, values, problems)
        else:
            product = Product(Drive())
            product.add(entry, entry.drive, problems)
            names.add(product)
            made.append(product)
    return made


class _Names:
    def __init__(self, products: list[Product]) -> None:
        self._exact: dict[tuple[str, str, int], Product] = {}
        self._as_spelt: dict[tuple[str, str, str, int], Product] = {}
        self._as_shown: dict[tuple[str, str, int], Product] = {}
        for product in products:
            self.add(product)

    def add(self, product: Product) -> None:
        manufacturer, model, capacity_bytes = product.name_values()
        key = _model_key(manufacturer, model)
        self._as_spelt.setdefault((manufacturer.casefold(), *key, capacity_bytes), product)
        self._exact.setdefault((*key, capacity_bytes), product)
        self._as_shown.setdefault((*key, _as_shown(capacity_bytes or 0)), product)

    def find(self, manufacturer: str, model: str, capacity_bytes: int) -> Product | None:
        """An exact match, or else the drive of 240,057,409,536 bytes that is shown as 240 GB."""
        key = (*_model_key(manufacturer, model), capacity_bytes)
        # A catalog may hold one drive under two of its maker's names.
        as_spelt = self._as_spelt.get((manufacturer.casefold(), *key))
        return as_spelt or self._exact.get(key) or self._as_shown.get(key)


@lru_cache
def _as_shown(capacity_bytes: int) -> int:
    return parse_bytes(format_bytes(capacity_bytes).replace(",", ""))


@lru_cache
def _model_key(manufacturer: str, model: str) -> tuple[str, str]:
    return maker_key(plain(manufacturer)), plain(model).casefold()
