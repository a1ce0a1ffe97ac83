"""A log with nothing in it but its rows of numbers."""

import re
from collections.abc import Iterator
from typing import TextIO

from runs.fio.limits import Limits
from runs.fio.logs.rows import BLOCK_CHARACTERS, Layout, LogRows

NOT_A_NUMBER = re.compile(r"[^0-9 \t\n,;]")
NUMBER = re.compile(r"\s*([0-9]*|0x[0-9a-f]{4})\s*", re.ASCII)


def clean_log(text: TextIO, layout: Layout, limits: Limits) -> Iterator[str]:
    """Only for a log that runs.fio has read, and so knows to hold no other lines."""
    rows = LogRows(text, layout, limits)
    for _ in range(layout.title_lines):
        text.readline()
    while block := text.read(BLOCK_CHARACTERS):
        block += text.readline(limits.line_bytes + 1)
        rows.column_count = (
            rows.column_count or block.partition("\n")[0].count(layout.separator) + 1
        )
        whole, line_end, last = block.rpartition("\n")
        # The parser does not look into a row that is cut short. It may be a shell's prompt.
        if rows.is_cut(last):
            block = f"{whole}{line_end}0"
        if NOT_A_NUMBER.search(block.replace("0x0000", "")):
            block = "\n".join(_row(line, layout.separator) for line in block.split("\n"))
        yield block


def _row(line: str, separator: str) -> str:
    """Nor does it look into the columns that it has no use for."""
    cells = (re.sub(r"[^\S ]", " ", cell) for cell in line.split(separator))
    return separator.join(cell if NUMBER.fullmatch(cell) else "0" for cell in cells)
