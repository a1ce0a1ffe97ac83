"""A log's text as blocks of checked rows, so that memory does not grow with the file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NoReturn, TextIO

import numpy as np

from runs.fio.limits import Limits
from runs.fio.logs.offsets import TELLING_ROWS, are_random
from runs.fio.records import BadFileError, Integers

BLOCK_CHARACTERS = 2**19
MAX_TITLE_LINES = 10
ROW_START = re.compile(r" *\d{1,18} *([,;\t]) *\d{1,18} *\1 *\d{1,18} *(\1|$)")
LINE_END = re.compile(r"\r\n?|\n")
EMPTY_ROW = re.compile(r"[\s,;]*")
WHOLE_NUMBER = re.compile(r"\s*[0-9]{1,18}\s*")
MOST_COLUMNS = 8
LEAST_COLUMNS_WITH_MAXIMUM = 6
HIGHEST_DIRECTION = 2
# The order of the columns in the blocks that `blocks` yields.
TIME, VALUE, DIRECTION, BLOCK_BYTES, WINDOW_MAXIMUM = range(5)
# A histogram's row has its time, direction and block size, and then its counts.
HISTOGRAM_DIRECTION, FIRST_COUNT = 1, 3


@dataclass(frozen=True)
class Layout:
    title_lines: int
    separator: str
    column_count: int
    columns: tuple[int, ...] | None
    """Which of the file's columns to read, in the order above; None for a histogram log."""
    has_block_sizes: bool
    has_offsets: bool = False
    has_random_offsets: bool = False


def find_layout(head: str) -> Layout | None:
    """A log has no header, so its first row must tell. None if the text is not a log."""
    for line_index, line in enumerate(LINE_END.split(head, MAX_TITLE_LINES)[:MAX_TITLE_LINES]):
        if start := ROW_START.match(line.rstrip()):
            layout = _layout(line_index, start[1], line.split(start[1]))
            return _with_offsets(layout, head)
    return None


def _with_offsets(layout: Layout, head: str) -> Layout:
    """log_offset=1 puts them after the block size. The writes' count, or else the reads'."""
    if not (layout.columns and layout.has_block_sizes):
        return layout
    direction, size = layout.columns[DIRECTION], layout.columns[BLOCK_BYTES]
    lines = LINE_END.split(head)[layout.title_lines : -1]
    split = (line.split(layout.separator)[: size + 2] for line in lines[:TELLING_ROWS])
    rows = [
        list(map(int, cells))
        for cells in split
        if len(cells) > size + 1 and all(map(WHOLE_NUMBER.fullmatch, cells))
    ]
    rows = [row for row in rows if row[direction] == 1] or rows
    blocks = [(row[size + 1], row[size]) for row in rows]
    # A priority in that column is 0 or 1.
    has_offsets = any(offset > 1 for offset, _ in blocks)
    return replace(layout, has_offsets=has_offsets, has_random_offsets=are_random(blocks))


def _layout(title_lines: int, separator: str, cells: list[str]) -> Layout:
    if len(cells) > MOST_COLUMNS:
        return Layout(title_lines, separator, len(cells), None, has_block_sizes=False)
    numbers = [int(cell) if WHOLE_NUMBER.fullmatch(cell) else 0 for cell in cells]
    # log_window_value=both adds the maximum as column 3, where a direction is never above 2.
    with_maximum = len(cells) >= LEAST_COLUMNS_WITH_MAXIMUM and (
        numbers[DIRECTION] > HIGHEST_DIRECTION or 0 < numbers[DIRECTION + 1] <= HIGHEST_DIRECTION
    )
    columns = (0, 1, 3, 4, 2) if with_maximum else (0, 1, 2, 3)[: len(cells)]
    has_block_sizes = len(cells) > BLOCK_BYTES and numbers[columns[BLOCK_BYTES]] > 0
    return Layout(title_lines, separator, len(cells), columns, has_block_sizes)


class LogRows:
    def __init__(self, text: TextIO, layout: Layout, limits: Limits) -> None:
        self.text = text
        self.layout = layout
        self.limits = limits
        self.column_count = layout.column_count if layout.columns else 0
        self.direction_column = DIRECTION if layout.columns else HISTOGRAM_DIRECTION
        self.lines_read = layout.title_lines
        self.cut_at_line: int | None = None

    def blocks(self) -> Iterator[Integers]:
        for _ in range(self.layout.title_lines):
            self.text.readline()
        while block := self.text.read(BLOCK_CHARACTERS):
            block += self.text.readline(self.limits.line_bytes + 1)
            # A histogram's first row may be longer than the head that the layout came from.
            if not self.column_count:
                self.column_count = block.partition("\n")[0].count(self.layout.separator) + 1
            lines = block.split("\n")
            if self.is_cut(lines[-1]):
                self.cut_at_line = self.lines_read + len(lines)
                lines[-1] = ""
            if len(rows := self._parse(lines)):
                yield rows
            self.lines_read += len(lines) - 1

    def is_cut(self, last_line: str) -> bool:
        if EMPTY_ROW.fullmatch(last_line) or len(last_line) > self.limits.line_bytes:
            return False
        cells = last_line.split(self.layout.separator)
        return len(cells) < self.column_count or not cells[-1].strip()

    def _parse(self, lines: list[str]) -> Integers:
        try:
            if self._plausible(rows := self._load(lines)):
                return rows
        except ValueError:
            pass
        # Something is off. Go line by line to drop empty rows or to name the bad one.
        numbered = enumerate(lines, start=self.lines_read + 1)
        return self._load([line for number, line in numbered if self._is_row(line, number)])

    def _load(self, lines: list[str]) -> Integers:
        if not any(lines):
            return np.empty((0, self.column_count), dtype=np.int64)
        columns = self.layout.columns or range(self.column_count)
        # With `usecols`, NumPy would let a row have any number of columns after these.
        unread = self.column_count - len(columns)
        row = np.dtype([("read", np.int64, (len(columns),)), ("unread", "U1", (unread,))])
        table = np.loadtxt(lines, row, comments=None, delimiter=self.layout.separator, ndmin=1)
        return table["read"][:, columns]

    def _plausible(self, rows: Integers) -> bool:
        directions = rows[:, self.direction_column]
        return not len(rows) or bool(rows.min() >= 0 and directions.max() <= HIGHEST_DIRECTION)

    def _is_row(self, line: str, number: int) -> bool:
        if len(line) > self.limits.line_bytes:
            limit = f"{self.limits.line_bytes:,} characters (BENCHCATALOG_MAX_LINE_BYTES)"
            _refuse(number, f"is longer than {limit}")
        if EMPTY_ROW.fullmatch(line):
            return False
        cells = line.split(self.layout.separator)
        if len(cells) != self.column_count:
            _refuse(number, f"has {len(cells)} columns, not {self.column_count}: {line[:60]!r}")
        columns = self.layout.columns or range(len(cells))
        if bad := [cells[c] for c in columns if not WHOLE_NUMBER.fullmatch(cells[c])]:
            _refuse(number, f"has {bad[0].strip()[:30]!r} where a whole number belongs")
        direction = int(cells[columns[self.direction_column]])
        if direction > HIGHEST_DIRECTION:
            _refuse(number, f"has direction {direction}; fio writes 0, 1 or 2")
        return True


def _refuse(line_number: int, cause: str) -> NoReturn:
    raise BadFileError(f"line {line_number} {cause}")
