"""What each row of the table says, as values for a Drive and a Price."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from openpyxl.utils import get_column_letter

from drives.models import site_currency
from drives.spreadsheet.cells import ERROR_CODES, Cell, read_text
from drives.spreadsheet.dates import order_shown_by, parse_date
from drives.spreadsheet.money import choose_currency, currencies_meant, parse_amount, split_price
from drives.spreadsheet.quantities import (
    USUAL_DRAM_BYTES,
    parse_endurance,
    parse_rpm,
    parse_size,
    parse_speed,
)
from drives.spreadsheet.sheets import Row
from drives.spreadsheet.table import NAME_FIELDS, Table
from drives.spreadsheet.words import PATTERNS, parse_choice, parse_dram, parse_yes_no

PRICE_FIELDS = ("amount", "currency", "date", "source", "order")


@dataclass
class Entry:
    """One row. `drive` and `price` hold only the fields that it gives."""

    row_number: int
    drive: dict[str, Any] = field(default_factory=dict)
    price: dict[str, Any] = field(default_factory=dict)
    ignored_columns: list[str] = field(default_factory=list)
    unreadable: set[str] = field(default_factory=set)
    # Its Model cell, where the table has no Manufacturer column and the row has no slug.
    whole_name: str = ""


class Problems:
    """Collects what is wrong, so that one attempt reports all of it."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.found: list[tuple[int, str]] = []

    def add(self, row_number: int, field: str, message: str) -> None:
        self.found.append((row_number, f"{self.table.where(row_number, field)}: {message}"))

    def in_row_order(self) -> list[str]:
        return [message for _, message in sorted(self.found, key=lambda problem: problem[0])]


class EntryReader:
    def __init__(self, table: Table, problems: Problems) -> None:
        self.table = table
        self.problems = problems
        self._site_currency = site_currency()
        # Most values repeat down their column, and each is read only once.
        self._drive_values = cache(_drive_values)
        self._price_values = cache(self._read_price_values)
        self._money = cache(self._read_money)
        self._currency_named = cache(self._read_currency)
        dates = {table.cell(row, "date").text for row in table.rows}
        self.date_orders = order_shown_by(table.hint("date"), dates)
        self.currencies_named: set[str | None] = set()
        for cells in {
            (table.cell(row, "amount"), table.cell(row, "currency")) for row in table.rows
        }:
            with suppress(ValueError):  # Reported when the row is read.
                self.currencies_named.add(self._currency_named(*cells))

    def entries(self) -> list[Entry]:
        return [self._entry(row) for row in self.table.rows if self._fits_header(row)]

    def _fits_header(self, row: Row) -> bool:
        """A comma in an unquoted CSV value pushes the rest of the row to the right."""
        width = len(self.table.columns)
        if len(row.cells) <= width:
            return True
        strays = [index for index, cell in enumerate(row.cells) if index >= width and cell.text]
        if price := self.table.column("amount"):
            left, right = row.cells[price.index : price.index + 2]
            if re.fullmatch(r"\D*[\d.]+,\d{2,3}(\.\d\d)?\D{0,4}", f"{left.raw},{right.raw}"):
                strays.insert(0, price.index + 1)
        if strays:
            message = (
                f"Row {row.number}, column {get_column_letter(strays[0] + 1)}: "
                f"{_quoted(row.cells[strays[0]])} is not under a header of its own. "
                "Name the column, or put quotes around values that contain the separator."
            )
            self.problems.found.append((row.number, message))
        return not strays

    def _entry(self, row: Row) -> Entry:
        entry = Entry(row.number)
        for column, cell in zip(self.table.columns, row.cells, strict=False):
            if cell.is_empty or column.field in PRICE_FIELDS:
                continue
            if not column.field:
                entry.ignored_columns.append(column.name)
                continue
            try:
                for name, value in self._drive_values(column.field, cell, column.hint).items():
                    if value is not None and entry.drive.setdefault(name, value) != value:
                        raise ValueError("contradicts the row's other DRAM column. Keep one.")
            except ValueError as error:
                self._report(entry, column.field, cell, error)
        self._check_name(entry)
        if not self.table.cell(row, "amount").is_empty:
            self._read_price(row, entry)
        return entry

    def _check_name(self, entry: Entry) -> None:
        if "slug" in (given := entry.drive.keys() | entry.unreadable):
            return
        has_whole_names = not self.table.column("manufacturer")
        if has_whole_names:
            entry.whole_name = entry.drive.pop("model", "")
        for name in ("model",) if has_whole_names else NAME_FIELDS:
            if name not in given:
                message = "this is empty. Every row must name a drive."
                self.problems.add(entry.row_number, name, message)

    def _read_price(self, row: Row, entry: Entry) -> None:
        for name in ("currency", "amount", "date", "source", "order"):
            cell = self.table.cell(row, name)
            if cell.is_empty or (name == "amount" and "currency" in entry.unreadable):
                continue
            try:
                if name == "amount":
                    entry.price |= self._money(cell, self.table.cell(row, "currency"))
                else:
                    entry.price |= self._price_values(name, cell)
            except ValueError as error:
                self._report(entry, name, cell, error)
        if entry.unreadable.intersection(PRICE_FIELDS):
            entry.price = {}

    def _read_money(self, amount: Cell, currency: Cell) -> dict[str, Any]:
        _refuse_error_value(amount)
        code = self._currency_named(amount, currency) or self._default_currency()
        return {"amount": parse_amount(amount, code), "currency": code}

    def _read_price_values(self, name: str, cell: Cell) -> dict[str, Any]:
        _refuse_error_value(cell)
        match name:
            case "currency" if not currencies_meant(cell.text):
                raise ValueError("is not a currency code such as EUR or USD.")
            case "date":
                return {"date": parse_date(cell.text, self.date_orders)}
            case "source":
                return {"source": read_text(cell.raw)}
            case "order" if re.fullmatch(r"\d{1,9}", cell.text):
                return {"order": int(cell.text)}
            case "order":
                raise ValueError("is not a whole number. Number one day's prices 1, 2, 3.")
        return {}

    def _read_currency(self, amount: Cell, currency: Cell) -> str | None:
        _, signs = split_price(amount)
        if not currency.is_empty:
            signs.append(currency.text)
        return choose_currency([*signs, self.table.hint("amount")], self._site_currency)

    def _default_currency(self) -> str:
        if others := sorted(filter(None, self.currencies_named - {self._site_currency})):
            raise ValueError(f"has no currency, and other rows are in {others[0]}. Add one.")
        return self._site_currency

    def _report(self, entry: Entry, name: str, cell: Cell, error: ValueError) -> None:
        entry.unreadable.add(name)
        self.problems.add(entry.row_number, name, f"{_quoted(cell)} {error}")


def _drive_values(name: str, cell: Cell, hint: str) -> dict[str, Any]:
    _refuse_error_value(cell)
    match name:
        case "capacity_bytes":
            return {name: parse_size(cell, hint)}
        case "dram":
            return parse_dram(cell, hint)
        case "dram_bytes" if cell.text.lower() in {"0", "no", "none"}:
            return {}
        case "dram_bytes":
            return {name: parse_size(cell, hint, USUAL_DRAM_BYTES) or None}
        case "endurance_bytes":
            return {name: parse_endurance(cell, hint)}
        case "power_loss_protection":
            return {name: parse_yes_no(cell)}
        case "notes":
            return {name: read_text(cell.raw, multiline=True)}
        case "rpm":
            return {name: parse_rpm(cell)}
        case "advertised_write_bytes_per_second":
            return {name: parse_speed(cell, hint)}
    return {name: parse_choice(name, cell) if name in PATTERNS else read_text(cell.raw)}


def _refuse_error_value(cell: Cell) -> None:
    if cell.text in ERROR_CODES:
        raise ValueError("is a formula without a result. Recalculate the sheet, or type the value.")


def _quoted(cell: Cell) -> str:
    return f"“{cell.text}”" if len(cell.text) <= 60 else f"“{cell.text[:60]}…”"
