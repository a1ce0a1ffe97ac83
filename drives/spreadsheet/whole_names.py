"""Rows that name a drive in one cell, such as "Kingston A400 120GB"."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from drives.models import Drive, Kind
from drives.names.makers import KNOWN, compact, maker_key
from drives.names.matching import MAX_TEXT_CHARACTERS, DriveNames, trait_of
from drives.names.mentions import FAMILIES, VARIANT
from drives.names.words import CAPACITY, CAPACITY_TOLERANCE, DESCRIPTION, FIGURE, capacity_of, tidy
from drives.spreadsheet.cells import plain
from drives.spreadsheet.entries import Entry, Problems
from drives.spreadsheet.table import NAME_FIELDS
from drives.units import format_bytes

MAX_MAKER_WORDS = 3
PUNCTUATION = " -–—,;:|/*()[]\"'″”"
# Marks where a capacity or a description stood.
GAP = "\0"
ADVICE = "Write it like “Kingston A400 120 GB”, or add a Manufacturer column."


def with_names_split(
    entries: list[Entry], drives: list[Drive], problems: Problems
) -> Iterator[Entry]:
    """A name is a stored drive's if it matches one. Otherwise it is taken apart for a new one."""
    reader = _Reader(drive for drive in drives if not drive.simulated)
    read = cache(reader.values)
    for entry in entries:
        if not entry.whole_name:
            yield entry
        elif "capacity_bytes" not in entry.unreadable:
            given = entry.drive
            try:
                values = read(entry.whole_name, given.get("capacity_bytes"), given.get("kind"))
            except ValueError as error:
                problems.add(entry.row_number, "model", f"“{entry.whole_name[:100]}” {error}")
            else:
                name = {field: values[field] for field in NAME_FIELDS}
                yield replace(entry, drive=values | given | name)


class _Reader:
    def __init__(self, drives: Iterable[Drive]) -> None:
        self._drives = list(drives)
        self._makers = KNOWN | {compact(drive.manufacturer) for drive in self._drives}
        self._families = {word for words in FAMILIES.values() for word in words}
        self._families |= {drive.model.lower().partition(" ")[0] for drive in self._drives}
        self._names = cache(self._names_of)

    def values(self, name: str, size_bytes: int | None, kind: str | None) -> dict[str, Any]:
        if len(name) > MAX_TEXT_CHARACTERS:
            raise ValueError(f"is too long for a name. {ADVICE}")
        text = plain(re.sub("[™®©]", " ", name)).replace("_", " ")
        sizes = {capacity_of(size) for size in CAPACITY.finditer(_blanked(FIGURE, text))}
        size_bytes = size_bytes or min(sizes, default=None)
        if size_bytes and any(abs(each / size_bytes - 1) > CAPACITY_TOLERANCE for each in sizes):
            raise ValueError("has another capacity than the rest of its row. Keep one.")
        pieces = _pieces(text)
        maker = self._maker(pieces[0]) if pieces else ""
        told = [name, format_bytes(size_bytes) if size_bytes else "", kind or ""]
        is_known = compact(maker) in self._makers
        match = self._names(maker_key(maker) if is_known else "").match(" ".join(told))
        stored = match.drive if kind != Kind.OTHER else None
        # The catalog's only capacity need not be the one that a row means.
        if stored and (size_bytes or compact(stored.part_number or GAP) == compact(name)):
            return {field: getattr(stored, field) for field in NAME_FIELDS}
        if not size_bytes:
            raise ValueError("has no capacity. Add it to the name, or add a Capacity column.")
        model = _model(text, pieces, maker)
        for drive in match.candidates if kind != Kind.OTHER else ():
            if compact(drive.model) == compact(model) and drive.capacity_bytes == size_bytes:
                raise ValueError(f"would be {drive}, but {match.why_not}. Give its exact model.")
        traits = {field: trait_of(field, tidy(name)) for field in ("kind", "interface")}
        named = {"manufacturer": maker, "model": model, "capacity_bytes": size_bytes}
        return named | {field: value for field, value in traits.items() if value}

    def _names_of(self, maker: str) -> DriveNames[Drive]:
        """Of one maker's drives, where that is known, so that a long list is quick to read."""
        return DriveNames(d for d in self._drives if maker in ("", maker_key(d.manufacturer)))

    def _maker(self, opening: str) -> str:
        """A maker that is known, or else a first word that is not known to be part of a model."""
        words = opening.split()
        for count in range(MAX_MAKER_WORDS, 0, -1):
            if compact(maker := " ".join(words[:count])) in self._makers:
                return maker.strip(PUNCTUATION)
        first = words[0].lower()
        names_another = any(compact(word) in self._makers for word in words[1:])
        is_model = first in self._families or VARIANT.fullmatch(first)
        return words[0] if first.isalpha() and not (is_model or names_another) else ""


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return re.sub(pattern.pattern, GAP, text, flags=re.IGNORECASE)


def _pieces(text: str) -> list[str]:
    """The stretches between its capacity and its descriptions."""
    for pattern in (FIGURE, CAPACITY, DESCRIPTION):
        text = _blanked(pattern, text)
    return [piece for each in text.split(GAP) if (piece := each.strip(PUNCTUATION))]


def _model(text: str, pieces: list[str], maker: str) -> str:
    if not maker:
        raise ValueError(f"does not start with a manufacturer. {ADVICE}")
    rest = [piece for each in pieces if (piece := _after_maker(each, maker))]
    if len(rest) != 1 or re.search(r"[,|;]| [-–] ", rest[0]):
        raise ValueError(f"is not in the catalog, and its model is not clear. {ADVICE}")
    [model] = rest
    # Without a number, a description may be what tells the model: SSD Plus, or Blue 3D.
    whole = _after_maker(CAPACITY.split(text)[0], maker)
    is_plain = not re.search(r"\d", model) and model in whole and not FIGURE.search(whole.lower())
    return whole if is_plain else model


def _after_maker(text: str, maker: str) -> str:
    """Shops name it twice, as in "Western Digital WD Blue"."""
    words = text.split()
    for count in range(MAX_MAKER_WORDS, 0, -1):
        opening = " ".join(words[:count]).strip(PUNCTUATION)
        if opening and maker_key(opening) == maker_key(maker):
            return _after_maker(" ".join(words[count:]), maker)
    return text.strip(PUNCTUATION)
