"""The real drives with their price history, in a form that imports back exactly."""

import io
import re
from collections.abc import Iterator
from itertools import groupby

import openpyxl
from openpyxl.utils import get_column_letter

from drives.models import Drive
from drives.spreadsheet.cells import write_text
from drives.spreadsheet.columns import LABELS
from drives.spreadsheet.entries import PRICE_FIELDS
from drives.spreadsheet.safe_csv import escape, to_csv
from drives.spreadsheet.words import describe

DRIVE_FIELDS = [name for name in LABELS if name not in PRICE_FIELDS]
HEADER = list(LABELS.values())
TEXT_FIELDS = {
    "manufacturer",
    "model",
    "part_number",
    "form_factor",
    "slug",
    "controller",
    "other_names",
    "notes",
}
# What XML cannot carry, and text that would be taken for the code of such a character.
NOT_FOR_XML = re.compile("[\x00-\x09\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def export_csv() -> bytes:
    return to_csv([HEADER, *_rows()])


def export_xlsx() -> bytes:
    workbook = openpyxl.Workbook()
    sheet = workbook.worksheets[0]
    sheet.title = "Drives"
    sheet.freeze_panes = "A2"
    for number in range(1, len(HEADER) + 1):
        sheet.column_dimensions[get_column_letter(number)].width = 18
    sheet.append(HEADER)
    for row in _rows():
        sheet.append([_xlsx_text(value) if isinstance(value, str) else value for value in row])
    output = io.BytesIO()
    workbook.save(output)
    return output.getvalue()


def _xlsx_text(text: str) -> str:
    return NOT_FOR_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", escape(text))


def _rows() -> Iterator[list[object]]:
    """A row for each price, oldest first, and one for each drive that has none."""
    for drive in Drive.objects.filter(simulated=False).prefetch_related("prices"):
        cells = {name: _drive_cell(name, getattr(drive, name)) for name in DRIVE_FIELDS}
        for price_cells in list(_price_cells(drive)) or [{}]:
            row = cells | price_cells
            yield [row.get(name) for name in LABELS]
            cells["notes"] = None  # They can be long, so only the first row has them.


def _price_cells(drive: Drive) -> Iterator[dict[str, object]]:
    prices = sorted(drive.prices.all(), key=lambda price: (price.date, price.pk))
    for _, group in groupby(prices, key=lambda price: price.date):
        of_one_day = list(group)
        for number, price in enumerate(of_one_day, start=1):
            yield {
                "amount": price.amount,
                "currency": price.currency,
                "date": price.date,
                "source": write_text(price.source) or None,
                "order": number if len(of_one_day) > 1 else None,
            }


def _drive_cell(name: str, value: object) -> object:
    if name in TEXT_FIELDS:
        return write_text(str(value), multiline=name == "notes") or None
    if value is None or value == "unknown":
        return None
    return value if name == "rpm" else describe(name, value)
