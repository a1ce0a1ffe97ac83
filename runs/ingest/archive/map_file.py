"""The CSV in which a person says which drive each folder is."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from django.core.exceptions import ValidationError

from drives.models import Drive
from drives.names.matching import Match
from drives.spreadsheet.cells import EMPTY, Cell, SpreadsheetError, plain
from drives.spreadsheet.dates import order_shown_by, parse_date
from drives.spreadsheet.safe_csv import to_csv, unescape
from drives.spreadsheet.sheets import read_rows
from runs.ingest.archive.matching import Choice, real_drive_names
from runs.ingest.archive.splitting import with_parents
from runs.ingest.forms import start_of
from runs.models.runs import validate_measured_at

SKIP = "skip"
COLUMNS = {
    **dict.fromkeys(["folder", "path", "directory"], "folder"),
    **dict.fromkeys(["drive", "slug"], "drive"),
    **dict.fromkeys(["date", "measured"], "date"),
}
NO_HEADER = "No header row was found. The map needs the columns Folder and Drive."


def write_map(choices: Mapping[str, Choice], unmatched: Sequence[Match[Drive]]) -> bytes:
    """With what was chosen already, so that this file can replace the last one."""
    rows = {path: [path, "", "", "", ""] for path in [*choices, *(m.folder for m in unmatched)]}
    for path, choice in choices.items():
        rows[path][1] = choice.drive.slug if choice.drive else SKIP if choice.skip else ""
        rows[path][2] = str(choice.measured_at.date()) if choice.measured_at else ""
    for match in unmatched:
        rows[match.folder][3:] = match.why_not, " ".join(each.slug for each in match.candidates)
    return to_csv(
        [["Folder", "Drive", "Date", "Why it was left out", "Similar drives"], *rows.values()]
    )


def read_map(content: bytes, directories: Iterable[str]) -> dict[str, Choice]:
    """Raises SpreadsheetError with every row that is wrong."""
    rows = read_rows(content, _score)
    if not (header := next((row for row in rows if _score(row.cells)), None)):
        raise SpreadsheetError(NO_HEADER)
    columns = list(map(_column, header.cells))
    table = {
        row.number: dict(reversed(list(zip(columns, row.cells, strict=False))))
        for row in rows
        if row.number > header.number and row.cells != header.cells
    }
    date_header = header.cells[columns.index("date")].text if "date" in columns else ""
    reader = _Reader(directories, date_header, [row.get("date", EMPTY) for row in table.values()])
    choices: dict[str, Choice] = {}
    undecided, problems = {}, []
    for number, row in table.items():
        try:
            choice = reader.choice(row.get("drive", EMPTY), row.get("date", EMPTY))
            if choice == Choice():
                with suppress(ValueError):  # Such as an empty row, or a folder that is gone.
                    undecided[reader.folder(row.get("folder", EMPTY))] = choice
                continue
            path = reader.folder(row.get("folder", EMPTY))
            if choices.setdefault(path, choice) != choice:
                raise ValueError(f"column Folder: an earlier row says otherwise of {path}.")
        except ValueError as error:
            problems.append(f"Row {number}, {error}")
    if problems:
        raise SpreadsheetError(*problems)
    return undecided | choices


def _column(cell: Cell) -> str | None:
    first_word = cell.text.lower().replace("_", " ").partition(" ")[0]
    return COLUMNS.get(first_word.strip("*:"))


def _score(cells: Iterable[Cell]) -> int:
    return int({"folder", "drive"} <= set(map(_column, cells)))


class _Reader:
    def __init__(self, directories: Iterable[str], date_header: str, dates: list[Cell]) -> None:
        self._paths = {path for each in directories for path in with_parents(each)}
        self._loosely: dict[str, set[str]] = {}
        for path in self._paths:
            # The tree's own name, at the start of each path, may be left out.
            for spelling in (path, path.partition("/")[2] or "."):
                self._loosely.setdefault(plain(spelling).casefold(), set()).add(path)
        self._names = real_drive_names()
        self._date_orders = order_shown_by(date_header, (cell.text for cell in dates))

    def folder(self, cell: Cell) -> str:
        if (exact := unescape(cell.raw)) in self._paths:
            return exact
        typed = plain(exact).replace("\\", "/").removeprefix("./").strip("/")
        if len(found := self._loosely.get(typed.casefold(), set())) != 1:
            cause = "could be several folders" if found else "is no folder with files in this tree"
            raise ValueError(f"column Folder: “{cell.text}” {cause}.")
        return next(iter(found))

    def choice(self, drive: Cell, date: Cell) -> Choice:
        if drive.text.lower() == SKIP:
            return Choice(skip=True)
        return Choice(
            None if drive.is_empty else self._drive(drive.text),
            None if date.is_empty else self._date(date.text),
        )

    def _drive(self, text: str) -> Drive:
        by_slug = Drive.objects.filter(simulated=False).by_slugs([text, text.lower()])
        if drive := by_slug.get(text) or by_slug.get(text.lower()):
            return drive
        if not (match := self._names.match(text)).drive:
            raise ValueError(f"column Drive: “{text}”: {match.why_not}. Give its slug, or “skip”.")
        return match.drive

    def _date(self, text: str) -> datetime:
        try:
            moment = start_of(parse_date(text, self._date_orders))
            validate_measured_at(moment)
        except ValidationError as error:
            raise ValueError(f"column Date: {error.messages[0]}") from error
        except ValueError as error:
            raise ValueError(f"column Date: “{text}” {error}") from error
        return moment
