"""Finds the table among a sheet's rows, and checks that no price can get lost in it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from drives.spreadsheet.cells import EMPTY, Cell, SpreadsheetError
from drives.spreadsheet.columns import (
    HEADER_WITHIN_ROWS,
    LABELS,
    Column,
    header_score,
    read_header,
)
from drives.spreadsheet.dates import parse_date
from drives.spreadsheet.money import currencies_meant, split_price
from drives.spreadsheet.quantities import is_unit
from drives.spreadsheet.sheets import Row, check_row_count

NAME_FIELDS = ("manufacturer", "model", "capacity_bytes")
PRICE_WORDS = r"price|cost|msrp|preis|prijs|prix"
TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum|average):?")
# Remarks, and figures worked out from the price.
SAFE_TO_IGNORE = r"^(note|comment|remark)|(\bper|/) ?(sustained )?[gtm]i?b"


@dataclass(frozen=True)
class Table:
    header_number: int
    columns: list[Column]
    rows: list[Row]

    def column(self, field: str) -> Column | None:
        return self._first_columns.get(field)

    @cached_property
    def _first_columns(self) -> dict[str | None, Column]:
        return {column.field: column for column in reversed(self.columns)}

    def cell(self, row: Row, field: str) -> Cell:
        column = self._first_columns.get(field)
        return cell_at(row, column) if column else EMPTY

    def hint(self, field: str) -> str:
        column = self.column(field)
        return column.hint if column else ""

    def where(self, row_number: int, field: str) -> str:
        column = self.column(field)
        return f"Row {row_number}, column {column.name if column else LABELS[field]}"


def cell_at(row: Row, column: Column) -> Cell:
    return row.cells[column.index] if column.index < len(row.cells) else EMPTY


def find_table(rows: list[Row]) -> Table:
    header = max(rows[:HEADER_WITHIN_ROWS], key=lambda row: header_score(row.cells), default=None)
    if header is None or not header_score(header.cells):
        check_row_count(len(rows))
        raise SpreadsheetError(
            "No header row was found. The file must be CSV or XLSX, with a row of column "
            "names such as Manufacturer, Model, Capacity, Kind and Price."
        )
    columns = read_header(header.cells)
    rows = [row for row in rows if row.number > header.number and row.cells != header.cells]
    if rows and _is_row_of_units(rows[0]):
        units = rows.pop(0)
        columns = [
            replace(column, hint=column.hint or cell_at(units, column).text.strip("()[]-"))
            for column in columns
        ]
    table = Table(header.number, columns, rows)
    table = replace(table, rows=[row for row in rows if not _is_total(table, row)])
    check_row_count(len(table.rows))
    if problems := list(_header_problems(table)):
        raise SpreadsheetError(*problems)
    if not table.rows:
        raise SpreadsheetError(f"There are no drives below the header in row {header.number}.")
    return table


def _is_row_of_units(row: Row) -> bool:
    texts = [cell.text.strip("()[]") for cell in row.cells if not cell.is_empty]
    return all(is_unit(text) or currencies_meant(text) for text in texts)


def _is_total(table: Table, row: Row) -> bool:
    first = next(cell.text for cell in row.cells if cell.text)
    if not TOTAL.fullmatch(first):
        return False
    named = [field for field in ("slug", "manufacturer", "model") if table.cell(row, field).text]
    return len(named) < 2 and not (named == ["slug"] and first.islower())


def _header_problems(table: Table) -> Iterator[str]:
    start = f"Row {table.header_number}, column"
    # Without a Manufacturer column, the Model column holds whole names.
    for field in NAME_FIELDS if table.column("manufacturer") else ("model",):
        if not table.column(field) and not table.column("slug"):
            yield f"{start} {LABELS[field]}: this column is missing. Add it, or a Slug column."
    for column in table.columns:
        if column.field and (first := table.column(column.field)) and first != column:
            yield (
                f"{start} {column.name}: “{first.name}” already gives the "
                f"{LABELS[column.field]}. Remove one, or start its name with “Notes”."
            )


def unread_price_problems(table: Table) -> Iterator[str]:
    """Unknown columns are ignored, unless that would lose a price or its date or currency."""
    for column in table.columns:
        if not column.field and (field := _price_field_it_seems(table, column)):
            yield (
                f"Row {table.header_number}, column {column.name}: this looks like a "
                f"{LABELS[field].lower()} but would not be read. Put it in the one column named "
                f"“{LABELS[field]}”, or start its name with “Notes” to ignore it."
            )


def _price_field_it_seems(table: Table, column: Column) -> str | None:
    header = column.header.lower().replace("_", " ")
    cells = [cell for row in table.rows if not (cell := cell_at(row, column)).is_empty]
    if not cells or re.search(SAFE_TO_IGNORE, header):
        return None
    has_prices = table.column("amount") is not None
    if has_prices and not table.column("date") and all(map(_looks_like_date, cells)):
        return None if re.search("release|launch|warranty", header) else "date"
    is_currency = all(currencies_meant(cell.text) for cell in cells)
    if has_prices and not table.column("currency") and is_currency:
        return "currency"
    named_so = re.search(PRICE_WORDS, header) or any(map(currencies_meant, _signs_in(header)))
    for cell in cells:
        if _parses(split_price, cell):
            digits, signs = split_price(cell)
            if signs or named_so or (not has_prices and re.search(r"[.,]\d\d$", digits)):
                return "amount"
    return None


def _signs_in(header: str) -> list[str]:
    return [header, *re.findall(r"[€$£¥]|\b(?:eur|usd|gbp)\b", header)]


def _looks_like_date(cell: Cell) -> bool:
    return not cell.text.isdigit() and _parses(lambda c: parse_date(c.text, {"day first"}), cell)


def _parses(parser: Callable[[Cell], object], cell: Cell) -> bool:
    try:
        parser(cell)
    except ValueError:
        return False
    return True
