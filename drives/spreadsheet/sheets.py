"""A CSV or XLSX file as numbered rows of cells, within fixed limits."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

import charset_normalizer

from drives.spreadsheet.cells import Cell, SpreadsheetError
from drives.spreadsheet.columns import HEADER_WITHIN_ROWS, MAX_COLUMNS, header_score
from drives.spreadsheet.xlsx import visible_sheets
from drives.units import MB, format_bytes

MAX_FILE_BYTES = 5 * MB
MAX_UNPACKED_BYTES = 25 * MB
MAX_ROWS = 10_000
ROWS_AROUND_TABLE = 2 * HEADER_WITHIN_ROWS  # Titles, the header and totals do not count.
MAX_CELLS = 1_500_000  # Empty ones too: a tiny workbook can describe billions.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251"]
SAVE_AS = "Save it as XLSX or as CSV UTF-8, without a password."

# How much a row looks like the header that is wanted. 0 if not at all.
HeaderScore = Callable[[Iterable[Cell]], int]


@dataclass(frozen=True)
class Row:
    number: int
    cells: list[Cell]


def read_rows(content: bytes, score: HeaderScore = header_score) -> list[Row]:
    """The rows that hold something, of the one sheet that lists drives."""
    if len(content) > MAX_FILE_BYTES:
        raise _too_large(format_bytes(MAX_FILE_BYTES))
    if not content.strip():
        raise SpreadsheetError("The file is empty.")
    read = _read_xlsx if content.startswith(b"PK\x03\x04") else _read_csv
    return read(content, score)


def check_row_count(row_count: int) -> None:
    if row_count > MAX_ROWS:
        raise _too_large(f"{MAX_ROWS:,} rows")


def _too_large(limit: str) -> SpreadsheetError:
    return SpreadsheetError(f"The file is over the limit of {limit}. Split it into smaller files.")


@dataclass
class _Tally:
    """Of one file, however many sheets it has."""

    cells: int = 0


def _numbered(lines: Iterable[list[Cell]], tally: _Tally) -> Iterator[Row]:
    row_count = 0
    for number, cells in enumerate(lines, start=1):
        tally.cells += len(cells) or 1
        if tally.cells > MAX_CELLS:
            raise _too_large(f"{MAX_CELLS:,} cells, counting empty ones")
        if any(cell.text for cell in cells[MAX_COLUMNS:]):
            raise _too_large(f"{MAX_COLUMNS} columns in row {number}")
        if any(cell.text for cell in cells):
            row_count += 1
            check_row_count(row_count - ROWS_AROUND_TABLE)
            yield Row(number, cells[:MAX_COLUMNS])


def _read_csv(content: bytes, score: HeaderScore) -> list[Row]:
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False
    )
    # Valid UTF-8 is no accident, but a column of € signs scores worse than its misreading.
    decoded = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if decoded is None:
        raise SpreadsheetError(f"The file is neither CSV nor XLSX. {SAVE_AS}")
    # Spreadsheets hide a sep= line, so it does not count as a row.
    text = re.sub(r'(?i)\A"?sep=."?[,;\t]*(\r\n|\r|\n)', "", str(decoded))
    if fenced := re.fullmatch(r"(?s)```\w*(\r?\n.*\n)```\s*", text):  # Copied from Markdown.
        text = fenced[1]
    delimiter = max(",;\t|", key=lambda delimiter: _delimiter_score(text, delimiter, score))
    return list(_numbered(_csv_lines(text, delimiter), _Tally()))


def _delimiter_score(text: str, delimiter: str, score: HeaderScore) -> int:
    lines = islice(filter(str.strip, io.StringIO(text, newline=None)), HEADER_WITHIN_ROWS)
    names = (line.split(delimiter, MAX_COLUMNS) for line in lines)
    return max((score(Cell(name.strip('" \n')) for name in row) for row in names), default=0)


def _csv_lines(text: str, delimiter: str) -> Iterator[list[Cell]]:
    # Strict, because an unclosed quote would otherwise swallow the rows below it.
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    number, cell_of = 1, cache(Cell)  # Most values repeat.
    try:
        for line in reader:
            if len(line) > MAX_CELLS:
                raise _too_large(f"{MAX_COLUMNS} columns in row {number}")
            yield list(map(cell_of, line))
            number += 1
    except csv.Error as error:
        message = f"Row {number} is not valid CSV ({error}). Check its quotation marks. {SAVE_AS}"
        raise SpreadsheetError(message) from error


def _read_xlsx(content: bytes, score: HeaderScore) -> list[Row]:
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
        if any(score(row.cells) for row in rows[:HEADER_WITHIN_ROWS])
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
    tally = _Tally()
    return {title: list(_numbered(rows, tally)) for title, rows in visible_sheets(content).items()}
