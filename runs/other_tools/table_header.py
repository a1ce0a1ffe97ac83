"""What a table's header says of its columns: time, bytes written or speed, and in which unit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from drives.units import BYTES_PER_UNIT
from runs.fio.records import BadFileError
from runs.fio.sources import printable
from runs.other_tools.table_cells import Row, is_number_like

HEADER_WITHIN_ROWS = 30
MAX_TITLE_CHARACTERS = 80
MAX_UNIT_CHARACTERS = 8
SIZE_UNIT = r"(?<![a-z])(?P<prefix>[kmgt]i?)?(?P<unit>bytes?|bits?|b|o)"
SPEED = re.compile(rf"(?i){SIZE_UNIT}(?P<per> ?/ ?| per |p| )s(?:ec(?:ond)?)?(?![a-z])")
AMOUNT = re.compile(rf"(?i){SIZE_UNIT}(?![a-z/])")
SECONDS_PER_UNIT = {
    r"ms|msecs?|milliseconds?": 0.001,
    r"s|secs?|seconds?|sekunden|secondes": 1,
    r"mins?|minutes?|minuten": 60,
    r"h|hrs?|hours?|stunden": 3600,
}
CLOCK_TITLE = re.compile(r"(?i)time|elapsed|zeit")
# These have a time's or a size's unit, but do not say how far the test has got.
NO_AXIS = re.compile(
    r"(?i)\blat|block|\bbs\b|size|capacity|cache|free|left|remain|stall|wait|access|response|temp\b"
    r"|host|lifetime"
)
# Beside a column of the speed itself, these only sum it up. The extremes are dropped first.
SUMMARIES = (r"(?i)\b(?:min|max)(?:imum)?\b", r"(?i)\b(?:avg|average|mean)\b")
WORD_BREAK = re.compile(r"_|(?<=[a-z]{3})(?=[A-Z])")
DIRECTIONS = {"write": r"(?i)writ|schreib|[ée]crit", "read": r"(?i)\bread|\bles[e]|lecture"}


@dataclass(frozen=True)
class Column:
    index: int
    title: str
    # Seconds, bytes or bytes a second in one of its units. 0 for a time of hours:minutes:seconds.
    factor: float


@dataclass(frozen=True)
class Header:
    row_index: int
    time: Column | None
    amount: Column | None
    speeds: list[Column]
    # The lines above it.
    caption: str


def find_header(rows: Sequence[Row]) -> Header | None:
    above: list[str] = []
    caption = ""
    for index, row in enumerate(rows[:HEADER_WITHIN_ROWS]):
        titles = [WORD_BREAK.sub(" ", printable(str(cell)[:MAX_TITLE_CHARACTERS])) for cell in row]
        is_units = all(len(each) <= MAX_UNIT_CHARACTERS for each in titles)
        if is_units and len(above) == len(titles) and all(above):
            titles = [f"{name} {unit}" for name, unit in zip(above, titles, strict=True)]
        below = (cell for row in rows[index + 1 : index + HEADER_WITHIN_ROWS] for cell in row)
        # Prose may name units too, but has no numbers under it.
        if any(map(is_number_like, below)) and (header := _header(index, titles, caption)):
            return header
        above, caption = titles, " ".join([caption, *titles])
    return None


def pattern_in(text: str) -> str | None:
    """As fio names it, if the text names just one direction."""
    text = text.replace("_", " ")
    named = [direction for direction, words in DIRECTIONS.items() if re.search(words, text)]
    if len(named) != 1:
        return None
    return ("rand" if re.search(r"(?i)\brand(?!om data)|\brnd", text) else "") + named[0]


def _header(row_index: int, titles: list[str], caption: str) -> Header | None:
    rates = {index: found for index, title in enumerate(titles) if (found := SPEED.search(title))}
    others = [
        (index, title)
        for index, title in enumerate(titles)
        if index not in rates and not NO_AXIS.search(title)
    ]
    times = [
        Column(index, title, factor)
        for index, title in others
        for words, factor in SECONDS_PER_UNIT.items()
        if re.search(rf"(?i)(?<![\w'/:])(?:{words})(?![\w:])", title)
    ]
    amounts = [
        Column(index, title, _bytes_in(unit))
        for index, title in others
        if (unit := AMOUNT.search(title)) and (unit["prefix"] or len(unit["unit"]) > 1)
    ]
    if not times and not amounts:
        times = [Column(index, title, 0) for index, title in others if CLOCK_TITLE.search(title)]
    if not rates or not (times or amounts):
        return None
    speeds = [Column(index, titles[index], _speed_unit(unit)) for index, unit in rates.items()]
    for summary in SUMMARIES:
        plain = [each for each in speeds if not re.search(summary, each.title)]
        covered = {None, *(pattern_in(each.title) for each in plain)} if plain else set()
        speeds = [each for each in speeds if each in plain or pattern_in(each.title) not in covered]
    return Header(row_index, next(iter(times), None), next(iter(amounts), None), speeds, caption)


def _bytes_in(unit: re.Match[str]) -> float:
    size_bytes = BYTES_PER_UNIT[f"{unit['prefix'] or ''}b".lower()]
    return size_bytes / 8 if unit["unit"].lower().startswith("bit") else size_bytes


def _speed_unit(unit: re.Match[str]) -> float:
    """A small b is a bit in Mbps. In Mb/s and mbps, people mean either."""
    prefix, is_ps = unit["prefix"] or "", unit["per"].lower() == "p"
    if unit["unit"] == "b" and is_ps and prefix.isupper():
        return _bytes_in(unit) / 8
    if unit["unit"] == "b" and len(prefix) == 1 and (is_ps or prefix.isupper()):
        letter = prefix.upper()
        raise BadFileError(
            f"has the unit “{unit[0]}”, which may be bits or bytes. "
            f"Write {letter}B/s or {letter}bit/s."
        )
    return _bytes_in(unit)
