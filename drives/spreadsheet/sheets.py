"""A CSV or XLSX file as numbered rows of cells, within fixed limits."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

import charset_normalizer
import openpyxl
from openpyxl.utils.escape import unescape

from drives.spreadsheet.cells import Cell
from drives.spreadsheet.columns import HEADER_WITHIN_ROWS, MAX_COLUMNS, header_score
from drives.spreadsheet.errors import SpreadsheetError
from drives.units import MB, format_bytes

MAX_FILE_BYTES = 5 * MB
MAX_UNPACKED_BYTES = 25 * MB
MAX_ROWS = 10_000
MAX_CELLS = 1_500_000  # Empty ones too: a tiny workbook can describe billions.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251"]
SAVE_AS = "Save it as XLSX or as CSV UTF-8, without a password."


@dataclass(frozen=True)
class Row:
    number: int
    cells: list[Cell]


def read_rows(content: bytes) -> list[Row]:
    """The rows that hold something, of the one sheet that lists drives."""
    if len(content) > MAX_FILE_BYTES:
        raise _too_large(format_bytes(MAX_FILE_BYTES))
    if not content.strip():
        raise SpreadsheetError("The file is empty.")
    return _read_xlsx(content) if content.startswith(b"PK\x03\x04") else _read_csv(content)


def _too_large(limit: str) -> SpreadsheetError:
    return SpreadsheetError(f"The file is over the limit of {limit}. Split it into smaller files.")


def _numbered(lines: Iterable[list[Cell]]) -> Iterator[Row]:
    row_count = cell_count = 0
    for number, cells in enumerate(lines, start=1):
        cell_count += len(cells) or 1
        if cell_count > MAX_CELLS:
            raise _too_large(f"{MAX_CELLS:,} cells, counting empty ones")
        if any(cell.text for cell in cells[MAX_COLUMNS:]):
            raise _too_large(f"{MAX_COLUMNS} columns in row {number}")
        if any(cell.text for cell in cells):
            row_count += 1
            if row_count > MAX_ROWS:
                raise _too_large(f"{MAX_ROWS:,} rows")
            yield Row(number, cells[:MAX_COLUMNS])


def _read_csv(content: bytes) -> list[Row]:
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False
    )
    # Valid UTF-8 is no accident, but a column of € signs scores worse than its misreading.
    decoded = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if decoded is None:
        raise SpreadsheetError(f"The file is neither CSV nor XLSX. {SAVE_AS}")
    # Spreadsheets hide a sep= line, so it does not count as a row.
    text = re.sub(r'(?i)\A"?sep=."?[,;\t]*(\r\n|\r|\n)', "", str(decoded))
    delimiter = max(",;\t|", key=lambda delimiter: _delimiter_score(text, delimiter))
    return list(_numbered(_csv_lines(text, delimiter)))


def _delimiter_score(text: str, delimiter: str) -> int:
    lines = islice(filter(str.strip, io.StringIO(text, newline=None)), HEADER_WITHIN_ROWS)
    names = (line.split(delimiter, MAX_COLUMNS) for line in lines)
    return max((header_score(Cell(name.strip('" \n')) for name in row) for row in names), default=0)


def _csv_lines(text: str, delimiter: str) -> Iterator[list[Cell]]:
    # Strict, because an unclosed quote would otherwise swallow the rows below it.
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    number = 1
    try:
        for line in reader:
            if len(line) > MAX_CELLS:
                raise _too_large(f"{MAX_COLUMNS} columns in row {number}")
            yield [Cell(value) for value in line]
            number += 1
    except csv.Error as error:
        message = f"Row {number} is not valid CSV ({error}). Check its quotation marks. {SAVE_AS}"
        raise SpreadsheetError(message) from error


def _read_xlsx(content: bytes) -> list[Row]:
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions.
            sheets = _visible_sheets(content)
    except SpreadsheetError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged workbook.
        raise SpreadsheetError(f"The file is not a readable XLSX workbook. {SAVE_AS}") from error
    titles = [
        title
        for title, rows in sheets.items()
        if any(header_score(row.cells) for row in rows[:HEADER_WITHIN_ROWS])
    ]
    if len(titles) > 1:
        raise SpreadsheetError(
            f"Several sheets list drives or prices: {', '.join(titles)}. "
            "Put the rows on one sheet, or hide all sheets but one."
        )
    return sheets[titles[0]] if titles else []


def _visible_sheets(content: bytes) -> dict[str, list[Row]]:
    # zipfile never unpacks more of a member than its stated size.
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise _too_large(f"{format_bytes(MAX_UNPACKED_BYTES)} unpacked")
    values, formulas = (
        openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)
        for data_only in (True, False)
    )
    return {
        sheet.title: list(_numbered(_xlsx_lines(sheet, formulas[sheet.title])))
        for sheet in values.worksheets
        if sheet.sheet_state == "visible"
    }


def _xlsx_lines(values: Any, formulas: Any) -> Iterator[list[Cell]]:
    # Some programs state a wrong size for the sheet, which would cut rows off.
    values.reset_dimensions()
    formulas.reset_dimensions()
    for value_row, formula_row in zip(values.rows, formulas.rows, strict=True):
        yield list(map(_xlsx_cell, value_row, formula_row))


EMPTY = Cell("")


def _xlsx_cell(cell: Any, formula: Any) -> Cell:
    match cell.value:
        case None if formula.data_type == "f" and cell.data_type != "str":
            return Cell("#VALUE!")  # A formula that was saved without its result.
        case None:
            return EMPTY
        case bool(value):
            return Cell("yes" if value else "no")
        case int(value) | float(value):
            number = Decimal(f"{value:.15g}")  # The digits that a spreadsheet keeps.
            return Cell(f"{number:f}", number, _unit_of_format(cell.number_format))
        case datetime.date() as value:
            return Cell(f"{value:%Y-%m-%d}")
        case value:
            return Cell(unescape(str(value)))


def _unit_of_format(number_format: str) -> str:
    """The € of `[$€-407] #,##0.00`, or the GB of `0 "GB"`."""
    positive = re.sub(r"\[\$([^\]-]*)[^\]]*\]", r'"\1"', number_format.split(";")[0])
    positive = re.sub(r"(?i)\[[^\]]*\]|[_*].|general|e[+-]0+", "", positive)
    return re.sub(r'[0#?.,@"\\\s]', "", positive)
