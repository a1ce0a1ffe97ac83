"""A table of speed against time or against bytes written. Each column of speeds is a curve."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from posixpath import basename

import numpy as np

from runs.fio.records import BadFileError, Floats, Recording, Tool, Workload
from runs.fio.sources import printable
from runs.other_tools.records import MIN_POINTS, ToolResult, totals_of, trace_of
from runs.other_tools.table_cells import (
    DELIMITERS,
    Cell,
    Row,
    clock_seconds,
    csv_rows,
    decimal_mark,
    is_number_like,
    value_of,
)
from runs.other_tools.table_header import (
    HEADER_WITHIN_ROWS,
    Column,
    Header,
    find_header,
    pattern_in,
)

HEADER_WITHIN_CHARACTERS = 20_000
MAX_CURVES = 20
NUMBERS_IN_COLUMNS = re.compile(rf'(?m)(?:^"?[\d.,:]{{1,30}}"? ?[,;\t] ?"?\d.*\n){{{MIN_POINTS}}}')
NO_UNITS = (
    "is a table whose header does not say what its numbers are. Name a column of time or of bytes "
    "written and one of speed, with their units, such as “seconds” and “write MB/s”"
)
# A larger time is a date.
EPOCH_SECONDS = 10**8
# If the first row comes this many steps late, the rows before it are missing.
LATE_START_STEPS = 5
MOST_MISMATCH = 0.1


@dataclass(frozen=True)
class Curve:
    title: str
    pattern: str | None
    # Seconds or bytes, at each speed.
    marks: Floats
    bytes_per_second: Floats


def read_csv(file: str, text: str, stated: Workload) -> ToolResult | None:
    head = text[:HEADER_WITHIN_CHARACTERS]
    for delimiter in DELIMITERS:
        if header := find_header(list(islice(csv_rows(head, delimiter), 2 * HEADER_WITHIN_ROWS))):
            return _read(file, list(csv_rows(text, delimiter)), header, delimiter, stated)
    if NUMBERS_IN_COLUMNS.search(head):
        raise BadFileError(NO_UNITS)
    return None


def read_sheets(file: str, sheets: list[list[Row]], stated: Workload) -> ToolResult:
    tables = [(rows, header) for rows in sheets if (header := find_header(rows))]
    if not tables:
        raise BadFileError(NO_UNITS)
    if len(tables) > 1:
        raise BadFileError("has a curve on several sheets; hide all sheets but one")
    return _read(file, *tables[0], "", stated)


def _read(
    file: str, rows: list[Row], header: Header, delimiter: str, stated: Workload
) -> ToolResult:
    axis = header.time or header.amount
    assert axis
    if len(header.speeds) > MAX_CURVES:
        raise BadFileError(f"has more than {MAX_CURVES} columns of speeds")
    body = _body(rows, header, axis, delimiter)
    cells = (_cell(row, column) for row in body.values() for column in (axis, *header.speeds))
    mark = decimal_mark(cells, delimiter)
    marks = _values(body, axis, mark)
    if len(back := np.flatnonzero(~(np.diff(marks, prepend=0) >= 0))):
        raise BadFileError(f"row {list(body)[back[0]]}: “{axis.title}” must rise from row to row")
    curves = []
    for column in header.speeds:
        speeds = _values(body, column, mark)
        if np.nansum(speeds):
            said = (pattern_in(each) for each in (column.title, header.caption, basename(file)))
            pattern = next(filter(None, said), stated.pattern)
            known = ~np.isnan(speeds)
            curves.append(Curve(column.title, pattern, marks[known], speeds[known]))
    if not curves:
        raise BadFileError("is a table without any speeds")
    if not axis.factor:
        # It may be the time of day, so only the steps count.
        curves = [replace(each, marks=each.marks - marks[0]) for each in curves]
    recordings = [_recording(file, each, stated, by_time=bool(header.time)) for each in curves]
    if header.time and header.amount and len(curves) == 1:
        _require_agreement(recordings[0], _values(body, header.amount, mark), header.amount)
    public = _public_lines(curves, "seconds" if header.time else "bytes")
    return ToolResult(_told_apart(recordings), "\n".join(public) + "\n")


def _cell(row: Row, column: Column) -> Cell:
    return row[column.index] if column.index < len(row) else ""


def _body(rows: list[Row], header: Header, axis: Column, delimiter: str) -> dict[int, Row]:
    """By their numbers, without empty rows, repeats of the header, and totals or notes below."""
    titles = rows[header.row_index]
    below = enumerate(rows[header.row_index + 1 :], start=header.row_index + 2)
    body = {number: row for number, row in below if _cell(row, axis) != "" and row != titles}
    for number in reversed(list(body)):
        if is_number_like(_cell(body[number], axis)):
            break
        del body[number]
    # A row of units, or the line that Markdown draws under the header.
    if not any(map(is_number_like, body.get(header.row_index + 2, []))):
        body.pop(header.row_index + 2, None)
    for number, row in body.items():
        if delimiter == "," and any(row[len(titles) :]):
            raise BadFileError(
                f"row {number} has more cells than the header. "
                "With decimal commas, part the columns by semicolons"
            )
    if len(body) < MIN_POINTS:
        raise BadFileError(f"is a table of fewer than {MIN_POINTS} rows, which make no curve")
    return body


def _values(body: dict[int, Row], column: Column, mark: str) -> Floats:
    """In seconds, bytes or bytes a second. NaN for an empty cell."""
    values = []
    for number, row in body.items():
        cell = _cell(row, column)
        if cell == "":
            values.append(np.nan)
        elif (seconds := clock_seconds(cell)) is not None:
            values.append(seconds)
        elif not column.factor:
            raise BadFileError(f"gives no unit for “{column.title}”; name it such as “time (s)”")
        elif (value := value_of(cell, mark)) is not None:
            values.append(value * column.factor)
        else:
            shown = printable(str(cell)[:40])
            raise BadFileError(f"row {number}: “{shown}” under “{column.title}” is not a number")
    return np.array(values)


def _recording(file: str, curve: Curve, stated: Workload, *, by_time: bool) -> Recording:
    marks, speeds = curve.marks, curve.bytes_per_second
    if marks[0] == speeds[0] == 0:
        marks, speeds = marks[1:], speeds[1:]
    # Rows that a coarse clock gives the same time are one.
    marks, places = np.unique(marks, return_inverse=True)
    speeds = np.bincount(places, speeds) / np.bincount(places)
    # A monitor starts before the write and stops after it, and those rows are no stalls.
    nonzero = np.flatnonzero(speeds)
    busy = slice(nonzero[0], nonzero[-1] + 1)
    if len(marks[busy]) < MIN_POINTS:
        raise BadFileError(f"has fewer than {MIN_POINTS} points under “{curve.title}”")
    steps = np.diff(marks)
    is_dated = by_time and marks[0] > EPOCH_SECONDS
    is_late = not is_dated and marks[0] > LATE_START_STEPS * steps[0]
    # A row is of the step that ends at its mark. If the first is at zero, of the one that starts.
    if marks[0] == 0 or is_dated:
        steps = np.append(steps, steps[-1])
    else:
        steps = np.append(steps[0] if is_late else marks[0], steps)
    if not by_time and not speeds.all():
        raise BadFileError("has a speed of 0 against bytes, which leaves its time unknown")
    steps, speeds = steps[busy], speeds[busy]
    seconds, done = (steps, steps * speeds) if by_time else (steps / speeds, steps)
    pattern = curve.pattern
    direction = "mixed" if pattern == "randrw" else (pattern or "write").removeprefix("rand")
    totals = totals_of(done.sum(), seconds.sum())
    trace = trace_of(direction, seconds.cumsum(), done.cumsum())
    return Recording(
        curve.title,
        replace(stated, pattern=pattern, ramp=bool(is_late) or None),
        {direction: totals},
        trace if by_time else replace(trace, shows_stalls=False),
        [],
        file=file,
        tool=Tool.TABLE,
    )


def _require_agreement(recording: Recording, amounts: Floats, column: Column) -> None:
    """Speeds that are means so far would hide the cliff. A column of totals gives them away."""
    (totals,) = recording.totals.values()
    amounts = amounts[~np.isnan(amounts)]
    rises = len(amounts) and (np.diff(amounts) >= 0).all() and amounts[-1] > amounts[0]
    if (
        rises
        and not recording.workload.ramp
        and abs(totals.bytes / amounts[-1] - 1) > MOST_MISMATCH
    ):
        raise BadFileError(
            f"has speeds that do not add up to “{column.title}”. "
            "Each must be the speed in its own row's step, not the mean so far"
        )


def _told_apart(recordings: list[Recording]) -> list[Recording]:
    """Two columns of the same direction may be of two drives."""
    if len({direction for each in recordings for direction in each.totals}) == len(recordings):
        return recordings
    return [replace(each, device=f"column {n}") for n, each in enumerate(recordings, start=1)]


def _public_lines(curves: Sequence[Curve], axis_title: str) -> Iterator[str]:
    names = {"randwrite": "random write", "randread": "random read", "randrw": None}
    titles = (names.get(each.pattern or "", each.pattern) or "speed" for each in curves)
    yield ",".join([axis_title, *(f"{title} bytes/s" for title in titles)])
    by_mark: dict[float, list[list[str]]] = {}
    for index, curve in enumerate(curves):
        for mark, speed in zip(curve.marks.tolist(), curve.bytes_per_second.tolist(), strict=True):
            by_mark.setdefault(mark, [[] for _ in curves])[index].append(repr(speed))
    for mark, columns in sorted(by_mark.items()):
        yield from (",".join([repr(mark), *row]) for row in zip_longest(*columns, fillvalue=""))
