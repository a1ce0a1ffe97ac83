"""Which rows speak of the same drive, and which drive in the catalog that is."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from drives.models import Drive
from drives.spreadsheet.cells import plain
from drives.spreadsheet.entries import Entry, Problems
from drives.spreadsheet.table import NAME_FIELDS
from drives.spreadsheet.wording import describe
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


def group_by_product(entries: list[Entry], problems: Problems) -> list[Product]:
    by_slug = {drive.slug: Product(drive) for drive in Drive.objects.all()}
    for entry in entries:
        if slug := entry.drive.get("slug"):
            product = by_slug.setdefault(slug, Product(Drive()))
            if product.drive.simulated:
                message = f"“{slug}” belongs to a simulated drive. Use another slug."
                problems.add(entry.row_number, "slug", message)
            else:
                product.add(entry, entry.drive, problems)

    # Rows with a slug may rename a drive, so the others are matched after them.
    products = [product for product in by_slug.values() if not product.drive.simulated]
    by_model = defaultdict(list)
    for product in products:
        by_model[_model_key(*product.name_values()[:2])].append(product)
    for entry in entries:
        if "slug" in entry.drive or not entry.drive.keys() >= set(NAME_FIELDS):
            continue
        siblings = by_model[_model_key(entry.drive["manufacturer"], entry.drive["model"])]
        if match := _with_capacity(siblings, entry.drive["capacity_bytes"]):
            values = {name: entry.drive[name] for name in entry.drive if name not in NAME_FIELDS}
            match.add(entry, values, problems)
        else:
            product = Product(Drive())
            product.add(entry, entry.drive, problems)
            siblings.append(product)
            products.append(product)
    return [product for product in products if product.entries]


def _model_key(manufacturer: str, model: str) -> tuple[str, str]:
    return plain(manufacturer).casefold(), plain(model).casefold()


def _with_capacity(products: list[Product], capacity_bytes: int) -> Product | None:
    """An exact match, or else the drive of 240,057,409,536 bytes that is shown as 240 GB."""
    capacities = [(product, product.name_values()[2] or 0) for product in products]
    exact = [product for product, size in capacities if size == capacity_bytes]
    shown = (
        product
        for product, size in capacities
        if parse_bytes(format_bytes(size).replace(",", "")) == capacity_bytes
    )
    return exact[0] if exact else next(shown, None)
