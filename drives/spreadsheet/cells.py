"""One cell, and how free text gets into and out of it unharmed."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal

from drives.spreadsheet import safe_csv

# openpyxl has these too, but forms use this module and should not pay for loading it.
ERROR_CODES = {"#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A"}
PLACEHOLDERS = {"", "-", "--", "–", "—", "?", "n/a", "n.a.", "na", "null", "tbd", "unknown"}
# Control characters, and what comes along with text from a terminal or a web page: colour codes
# and zero-width marks.
INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\ufeff]")


@dataclass(frozen=True, slots=True)
class Cell:
    raw: str
    number: Decimal | None = None  # Of an XLSX number cell, whose value needs no interpreting.
    unit: str = ""  # What its number format shows beside it, such as € or GB.
    text: str = field(init=False, compare=False, repr=False)
    is_empty: bool = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", plain(self.raw))
        object.__setattr__(self, "is_empty", self.text.lower() in PLACEHOLDERS)


def plain(text: str) -> str:
    """Without the differences that a reader cannot see, and with ordinary letters and digits."""
    return _single_spaced(unicodedata.normalize("NFKC", text))


def read_text(raw: str, *, multiline: bool = False) -> str:
    """Tidied, unless an apostrophe in front asks for it as typed."""
    text, tidy = safe_csv.unescape(raw), _tidy_lines if multiline else _tidy
    return text[1:] if text.startswith("'") and _needs_apostrophe(text, tidy) else tidy(text)


def write_text(text: str, *, multiline: bool = False) -> str:
    """Once escaped as safe_csv does, read_text() gives `text` back exactly."""
    return f"'{text}" if _needs_apostrophe(text, _tidy_lines if multiline else _tidy) else text


def _needs_apostrophe(text: str, tidy: Callable[[str], str]) -> bool:
    text = text.lstrip("'")
    return tidy(text) != text or Cell(text).text in ERROR_CODES or _is_placeholder(text)


def _is_placeholder(text: str) -> bool:
    return bool(text) and Cell(text).is_empty


def _tidy(text: str) -> str:
    return _single_spaced(unicodedata.normalize("NFC", text))


def _tidy_lines(text: str) -> str:
    """Line breaks and indents stay, since Markdown needs them."""
    lines = unicodedata.normalize("NFC", text).expandtabs(4).splitlines()
    return "\n".join(INVISIBLE.sub(" ", line) for line in lines).strip()


def _single_spaced(text: str) -> str:
    return " ".join(INVISIBLE.sub(" ", text).split())


EMPTY = Cell("")


class SpreadsheetError(Exception):
    """Everything that is wrong with a file, one sentence or two for each problem."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = list(problems)
