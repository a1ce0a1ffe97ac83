"""The cells of a workbook's sheets.

openpyxl opens the workbook, but the cells are read here. Its streaming reader silently drops
cells that are out of order, and cannot tell an empty cell from a formula without a saved result.
"""

import datetime
import io
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import cache, lru_cache, partial
from string import digits
from typing import Any
from xml.etree.ElementTree import Element, iterparse

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import from_excel
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHEET_MAIN_NS

from drives.spreadsheet.cells import EMPTY, Cell

ROW, CELL, VALUE, FORMULA, INLINE, RUN, TEXT = (
    f"{{{SHEET_MAIN_NS}}}{name}" for name in ("row", "c", "v", "f", "is", "r", "t")
)
NO_RESULT = Cell("#VALUE!")


def visible_sheets(content: bytes) -> dict[str, Iterator[list[Cell]]]:
    """By title, each sheet's rows from the first, empty ones included."""
    reader = ExcelReader(io.BytesIO(content), read_only=True)
    # This also refuses a sheet that declares XML entities, so the plain parser below is safe.
    reader.read()
    paths = {sheet.name: part.target for sheet, part in reader.parser.find_sheets()}
    return {
        sheet.title: _rows(reader, sheet, paths[sheet.title])
        for sheet in reader.wb.worksheets
        if sheet.sheet_state == "visible"
    }


def _rows(reader: ExcelReader, sheet: Any, path: str) -> Iterator[list[Cell]]:
    cell_of = cache(partial(_cell, sheet, reader.shared_strings))  # Most values repeat.
    number = 0
    with reader.archive.open(path) as source:
        for _, row in iterparse(source):
            if row.tag == ROW:
                previous, number = number, int(float(row.get("r", number + 1)))
                yield from ([] for _ in range(previous + 1, number))
                yield _cells(row, cell_of)
                row.clear()


def _cells(row: Element, cell_of: Callable[[str, str, str], Cell]) -> list[Cell]:
    cells: list[Cell] = []
    for element in row.findall(CELL):
        address, kind = element.get("r"), element.get("t", "n")
        column = column_index_from_string(address.rstrip(digits)) if address else len(cells) + 1
        cells += [EMPTY] * (column - len(cells))
        if stored := _inline_text(element) if kind == "inlineStr" else element.findtext(VALUE):
            cells[column - 1] = cell_of(stored, kind, element.get("s") or "0")
        elif kind != "str" and element.find(FORMULA) is not None:
            cells[column - 1] = NO_RESULT
    return cells


def _inline_text(element: Element) -> str:
    if (inline := element.find(INLINE)) is None:
        return ""
    return "".join([part.findtext(TEXT, "") for part in (inline, *inline.findall(RUN))])


def _cell(sheet: Any, shared_strings: Sequence[str], stored: str, kind: str, style: str) -> Cell:
    match kind:
        case "n":
            number_format = ReadOnlyCell(sheet, 1, 1, None, kind, int(style)).number_format
            return _number_cell(float(stored), number_format or "", sheet.parent.epoch)
        case "b":
            return Cell("yes" if int(stored) else "no")
        case "d":
            return Cell(stored.partition("T")[0])
        case "s":
            return Cell(unescape(shared_strings[int(stored)]))
    return Cell(unescape(stored))


def _number_cell(value: float, number_format: str, epoch: datetime.datetime) -> Cell:
    if (unit := _unit_of_format(number_format)) is None:
        try:
            return Cell(str(from_excel(value, epoch)).partition(" ")[0])
        except (OverflowError, ValueError):
            return NO_RESULT
    number = Decimal(f"{value:.15g}")  # The digits that a spreadsheet keeps.
    return Cell(f"{number:f}", number, unit)


@lru_cache
def _unit_of_format(number_format: str) -> str | None:
    """The € of `[$€-407] #,##0.00`, or the GB of `0 "GB"`. None for a date."""
    if is_date_format(number_format):
        return None
    positive = re.sub(r"\[\$([^\]-]*)[^\]]*\]", r'"\1"', number_format.split(";")[0])
    positive = re.sub(r"(?i)\[[^\]]*\]|[_*].|general|e[+-]0+", "", positive)
    return re.sub(r'[0#?.,@"\\\s]', "", positive)
