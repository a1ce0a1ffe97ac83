"""Adds and updates drives and prices from a spreadsheet: all of its rows, or none."""

from collections.abc import Sequence
from typing import Any

from django.db import IntegrityError, transaction

from drives.locks import lock_table
from drives.models import Drive, Price
from drives.signals import drives_changed, saved_in_bulk
from drives.spreadsheet.cells import SpreadsheetError
from drives.spreadsheet.changes import Plan, RowResult, make_plan
from drives.spreadsheet.entries import EntryReader, Problems
from drives.spreadsheet.sheets import MAX_FILE_BYTES, MAX_ROWS, read_rows
from drives.spreadsheet.table import find_table, unread_price_problems

__all__ = [
    "MAX_FILE_BYTES",
    "MAX_ROWS",
    "Import",
    "RowResult",
    "SpreadsheetError",
    "import_drives",
    "summarise",
]

DRIVE_FIELDS = [field.name for field in Drive._meta.fields if field.editable and field.name != "id"]
DRIVE_COLUMNS = [field.attname for field in Drive._meta.fields]
PRICE_COLUMNS = [field.attname for field in Price._meta.fields]


def import_drives(content: bytes, *, save: bool, kind: str = "") -> list[RowResult]:
    """With save=False, only says what would change. Raises SpreadsheetError.

    `kind` is that of the new drives whose rows neither give nor show their own.
    """
    prepared = Import(content, kind)
    return prepared.save() if save else prepared.plan.results


class Import:
    """A file that has been read and checked. That is the slow part, and it locks nothing."""

    def __init__(self, content: bytes, kind: str = "") -> None:
        self._kind = kind
        self._table = find_table(read_rows(content))
        self._cell_problems = Problems(self._table)
        self._entries = EntryReader(self._table, self._cell_problems).entries()
        self._stored = _read_catalog()
        self.plan = self._make_plan()

    def save(self) -> list[RowResult]:
        try:
            with transaction.atomic():
                lock_table(Drive)
                lock_table(Price)
                if (stored := _read_catalog()) != self._stored:  # Someone else wrote meanwhile.
                    self._stored = stored
                    self.plan = self._make_plan()
                _write(self.plan)
        except IntegrityError as error:
            raise SpreadsheetError("The catalog changed during the import. Try again.") from error
        return self.plan.results

    def _make_plan(self) -> Plan:
        problems = Problems(self._table)
        problems.found += self._cell_problems.found
        drive_rows, price_rows = self._stored
        drives = [Drive.from_db("default", DRIVE_COLUMNS, row) for row in drive_rows]
        prices = [Price.from_db("default", PRICE_COLUMNS, row) for row in price_rows]
        plan = make_plan(self._entries, drives, prices, problems, self._kind)
        if messages := [*unread_price_problems(self._table), *problems.in_row_order()]:
            raise SpreadsheetError(*messages)
        return plan


def _read_catalog() -> tuple[list[tuple[Any, ...]], list[tuple[Any, ...]]]:
    """As plain rows, which can be compared to see whether anything has changed."""
    return (
        list(Drive.objects.values_list(*DRIVE_COLUMNS)),
        list(Price.objects.order_by("pk").values_list(*PRICE_COLUMNS)),
    )


def _write(plan: Plan) -> None:
    before = Drive.objects.in_bulk([drive.pk for drive in plan.drives if drive.pk])
    # Changes come first, since one may free a role that a new drive takes.
    Drive.objects.bulk_create(
        [drive for drive in plan.drives if drive.pk],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=DRIVE_FIELDS,
    )
    Drive.objects.bulk_create(drive for drive in plan.drives if not drive.pk)
    saved_in_bulk.send(Drive, records=plan.drives, before=before)
    for drive, price in plan.prices:
        price.drive = drive
    prices = Price.objects.bulk_create(price for _, price in plan.prices)
    saved_in_bulk.send(Price, records=prices, before={})
    drive_ids = {drive.pk for drive in plan.drives} | {drive.pk for drive, _ in plan.prices}
    if drive_ids:
        drives_changed.send(Drive, drive_ids=sorted(drive_ids))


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
