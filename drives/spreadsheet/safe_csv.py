"""CSV that is safe to open in a spreadsheet: text stays text and never runs as a formula."""

import csv
import io
from collections.abc import Iterable, Sequence
from numbers import Number

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def to_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """UTF-8 with the byte order mark that Excel needs. None is an empty cell."""
    output = io.StringIO()
    csv.writer(output).writerows([safe_cell(value) for value in row] for row in rows)
    return output.getvalue().encode("utf-8-sig")


def escape(text: str) -> str:
    return f"'{text}" if _needs_escape(text) else text


def unescape(text: str) -> str:
    return text.removeprefix("'") if _needs_escape(text) else text


def _needs_escape(text: str) -> bool:
    # Text that only looks escaped is escaped too, so that unescape() is an exact inverse.
    text = text.lstrip("'")
    return text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(FORMULA_STARTS)


def safe_cell(value: object) -> object:
    return value if value is None or isinstance(value, Number) else escape(str(value))
