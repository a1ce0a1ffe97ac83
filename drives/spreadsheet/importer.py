"""Adds and updates drives and prices from a spreadsheet: all of its rows, or none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import IntegrityError, transaction

from drives.models import Drive, Interface, Kind, Price, Role
from drives.spreadsheet.columns import LABELS
from drives.spreadsheet.entries import EntryReader, Problems
from drives.spreadsheet.errors import SpreadsheetError
from drives.spreadsheet.history import new_prices
from drives.spreadsheet.products import Product, group_by_product
from drives.spreadsheet.sheets import MAX_FILE_BYTES, MAX_ROWS, read_rows
from drives.spreadsheet.table import find_table, unread_price_problems
from drives.spreadsheet.wording import describe

__all__ = [
    "MAX_FILE_BYTES",
    "MAX_ROWS",
    "RowResult",
    "SpreadsheetError",
    "import_drives",
    "summarise",
]


@dataclass
class RowResult:
    row_number: int
    drive: Drive
    action: Literal["added", "updated", "unchanged"]  # A new price alone is an update.
    changes: list[str]
    price: Price | None
    ignored_columns: list[str]  # Unknown columns in which this row has a value.


def import_drives(content: bytes, *, save: bool) -> list[RowResult]:
    """With save=False, does the same work and rolls it back. Raises SpreadsheetError."""
    table = find_table(read_rows(content))
    problems = Problems(table)
    entries = EntryReader(table, problems).entries()
    results = []
    try:
        with transaction.atomic():
            for product in sorted(group_by_product(entries, problems), key=_saving_order):
                results += _import_product(product, problems)
            if messages := [*unread_price_problems(table), *problems.in_row_order()]:
                raise SpreadsheetError(*messages)
            transaction.set_rollback(not save)
    except IntegrityError as error:
        raise SpreadsheetError("The catalog changed during the import. Try again.") from error
    return sorted(results, key=lambda result: result.row_number)


def summarise(results: Sequence[RowResult]) -> str:
    added = {result.drive.slug for result in results if result.action == "added"}
    changed = {result.drive.slug for result in results if result.changes}
    drives = {result.drive.slug for result in results}
    prices = sum(result.price is not None for result in results)
    summary = (
        f"Drives: {len(added)} added, {len(changed - added)} updated, "
        f"{len(drives - changed)} unchanged. Prices: {prices} added."
    )
    ignored = dict.fromkeys(name for result in results for name in result.ignored_columns)
    return f"{summary} Ignored columns: {', '.join(ignored)}." if ignored else summary


def _saving_order(product: Product) -> tuple[bool, bool]:
    """The HDD baseline steps down before its successor is saved; given slugs beat made ones."""
    return product.drive.role != Role.HDD_BASELINE, "slug" not in product.values


def _import_product(product: Product, problems: Problems) -> list[RowResult]:
    drive = product.drive
    is_new = drive.pk is None
    stored_prices = [] if is_new else list(drive.prices.all())
    changes = _apply_values(product)
    if changes and _drive_is_valid(product, problems):
        drive.save()
    prices = dict(new_prices(product.entries, stored_prices, problems))
    for row_number, price in prices.items():
        _save_price(price, drive, row_number, problems)

    first_row_number = min(entry.row_number for entry in product.entries)
    results = []
    for entry in product.entries:
        number = entry.row_number
        own_changes = [change for row_number, change in changes if row_number == number]
        result = RowResult(
            number, drive, "unchanged", own_changes, prices.get(number), entry.ignored_columns
        )
        if is_new and number == first_row_number:
            result.action = "added"
        elif result.changes or result.price:
            result.action = "updated"
        results.append(result)
    return results


def _apply_values(product: Product) -> list[tuple[int, str]]:
    """Sets the drive's fields, and says which row changed what."""
    drive, values = product.drive, product.values
    if drive.pk is None and "kind" not in values and (kind := _evident_kind(product)):
        values["kind"] = kind
    changes = []
    for name in filter(values.__contains__, LABELS):
        old, new = getattr(drive, name), values[name]
        if drive.pk is None or old != new:
            before = "" if drive.pk is None else f"{describe(name, old)} → "
            row_number = product.row_numbers.get(name, product.entries[0].row_number)
            changes.append((row_number, f"{LABELS[name]}: {before}{describe(name, new)}"))
            setattr(drive, name, new)
    return changes


def _evident_kind(product: Product) -> str | None:
    has_flash = "flash_type" in product.values or product.values.get("interface") == Interface.NVME
    spins = "rpm" in product.values or "recording" in product.values
    if has_flash == spins:
        return None
    return Kind.SSD.value if has_flash else Kind.HDD.value


def _drive_is_valid(product: Product, problems: Problems) -> bool:
    unreadable = {name for entry in product.entries for name in entry.unreadable}
    try:
        product.drive.full_clean()
    except ValidationError as invalid:
        for name, errors in invalid.error_dict.items():
            for error in errors if name not in unreadable else []:
                field, message = _explain(name, error)
                row_number = product.row_numbers.get(field, product.entries[0].row_number)
                problems.add(row_number, field, message)
        return False
    return True


def _explain(name: str, error: ValidationError) -> tuple[str, str]:
    """The column to blame for a rule that the model refused, and what to do about it."""
    message = " ".join(error.messages)
    if error.code in {"blank", "null"}:
        example = ": SSD, HDD or other" if name == "kind" else ""
        return name, f"this drive is not in the catalog yet, so it needs a value here{example}."
    if name != NON_FIELD_ERRORS and name in LABELS:
        return name, message
    if "baseline" not in message:
        return "model", f"{message} Use its slug, or leave the slug empty."
    if "already" in message:
        return "role", f"{message} Give that drive the role “none” in this file."
    return "role", message


def _save_price(price: Price, drive: Drive, row_number: int, problems: Problems) -> None:
    try:
        # The amount's own validator covers its constraint, which would cost a query.
        price.full_clean(exclude=["drive"], validate_constraints=False)
    except ValidationError as invalid:
        for name, messages in invalid.message_dict.items():
            problems.add(row_number, name, " ".join(messages))
        return
    if drive.pk is not None:  # Otherwise the drive was refused, and the import with it.
        price.drive = drive
        price.save()
