"""A table's cells from CSV text or a workbook, and the numbers in them."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator

from runs.fio.limits import Budget
from runs.fio.records import BadFileError

# A workbook's numbers need no interpreting, so they are not text.
Cell = str | float
Row = list[Cell]

DELIMITERS = "\t;,|"
# Empty ones count too: a tiny workbook can describe billions.
MAX_CELLS = 2_000_000
TOO_MANY_CELLS = f"has more than {MAX_CELLS:,} cells; keep only the columns of one curve"
GROUPING = re.compile(r"(?<=\d)[ '’\u202f](?=\d{3})")
PLAIN = re.compile(r"\+?(?:\d{1,20}(?:\.\d{0,20})?|\.\d{1,20})(?:[eE][-+]?\d\d?)?")
CLOCK = re.compile(r"(?:\d{4}-\d\d-\d\d[ T])?(\d{1,3}):(\d\d):(\d\d(?:[.,]\d{1,9})?)Z?")
# Either mark may part the thousands here.
AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def csv_rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        yield from _counted([cell.strip() for cell in row] for row in reader)
    except csv.Error as error:
        raise BadFileError(f"is not valid CSV in line {reader.line_num} ({error})") from error


def workbook_sheets(content: bytes, budget: Budget) -> list[list[Row]]:
    # Imported on demand, since openpyxl takes longer to load than most inputs take to read.
    from drives.spreadsheet.xlsx import visible_sheets

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            # zipfile never unpacks more of a member than its stated size.
            size_bytes = sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise BadFileError(f"is a damaged XLSX workbook ({error})") from error
    budget.spend_bytes(size_bytes)
    budget.limits.require_report_size(size_bytes)
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions.
            sheets, cells_left = [], MAX_CELLS
            for rows in visible_sheets(content).values():
                cells = ([c.text if c.number is None else float(c.number) for c in r] for r in rows)
                sheets.append(list(_counted(cells, cells_left)))
                cells_left -= sum(len(row) or 1 for row in sheets[-1])
            return sheets
    except (BadFileError, MemoryError):
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged workbook.
        raise BadFileError("is not a readable XLSX workbook. Save it as XLSX or CSV.") from error


def _counted(rows: Iterable[Row], cells_left: int = MAX_CELLS) -> Iterator[Row]:
    for row in rows:
        if (cells_left := cells_left - (len(row) or 1)) < 0:
            raise BadFileError(TOO_MANY_CELLS)
        yield row


def is_number_like(cell: Cell) -> bool:
    return re.match(r"[-+.,]?\d", str(cell)) is not None


def decimal_mark(cells: Iterable[Cell], delimiter: str) -> str:
    """The first number that can be read in only one way tells for the whole table."""
    doubtful = ""
    for cell in cells:
        if isinstance(cell, float) or not re.fullmatch(r"[\d.,]{1,40}(?:[eE][-+]?\d+)?", cell):
            continue
        if AMBIGUOUS.fullmatch(cell):
            doubtful = doubtful or cell
        elif marks := re.findall("[.,]", cell):
            # A mark that comes twice parts the thousands.
            return marks[-1] if marks.count(marks[-1]) == 1 else ".,".replace(marks[-1], "")
    if doubtful and (delimiter == ";" or ("," in doubtful and delimiter != ",")):
        raise BadFileError(
            f"has numbers such as {doubtful}, whose mark may part thousands or decimals. "
            "Save it as XLSX, or without thousands marks and with two decimals."
        )
    return "."


def value_of(cell: Cell, mark: str) -> float | None:
    """None unless it is a number of zero or more."""
    if isinstance(cell, float):
        return cell if 0 <= cell < 1e20 else None
    other = "," if mark == "." else "."
    text = re.sub(rf"(?<=\d)[{other}](?=\d{{3}}(?!\d))", "", cell) if other in cell else cell
    text = GROUPING.sub("", text).replace(mark, ".")
    return float(text) if PLAIN.fullmatch(text) else None


def clock_seconds(cell: Cell) -> float | None:
    if isinstance(cell, str) and (clock := CLOCK.fullmatch(cell)):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    return None
