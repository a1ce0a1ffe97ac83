"""Finding the catalog's drives by name. A search shows near misses, which a match never takes."""

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import reduce
from operator import and_, or_
from typing import Any

from django.db.models import Expression, F, Q, QuerySet, TextField, Value
from django.db.models.functions import Concat, Length, Replace

from drives.models import Drive
from drives.models.drives import made_by
from drives.names.makers import SPELLINGS, compact
from drives.names.matching import DriveNames
from drives.names.mentions import NAMING_FIELDS
from drives.names.words import CAPACITY_TOLERANCE, words_of

SEPARATORS = " -_/."
# Linux often adds a suffix to the part number. A shorter one could be inside anything.
MIN_PART_NUMBER_CHARACTERS = 6
MAX_NEAREST = 6
MAX_CANDIDATES = 300
LEAST_LIKENESS = 0.5


@dataclass(frozen=True)
class Query:
    text: str
    # Each word with its other spellings.
    words: list[tuple[str, ...]]
    capacity_bytes: int | None


def match(text: str, capacity_bytes: int | None = None, *, simulated: bool = False) -> Drive | None:
    """The one drive in the catalog that the text names, if there is exactly one."""
    drives = Drive.objects.filter(simulated=simulated).order_by()
    rows: Any = drives.values_list("pk", *NAMING_FIELDS, named=True)
    row = DriveNames(rows).match(text, capacity_bytes).drive
    return drives.filter(pk=row.pk).first() if row else None


def matching(drives: QuerySet[Drive], text: str) -> QuerySet[Drive]:
    """The match among the whole catalog: another filter must not settle an ambiguous name."""
    found = match(text) or match(text, simulated=True)
    return drives.filter(pk=found.pk) if found else drives.none()


def search(drives: QuerySet[Drive], text: str) -> QuerySet[Drive]:
    """The drives that have every word, or else the one that a shop's whole title names."""
    if not text.strip():
        return drives
    found = _with_every_word(drives, _parse(text))
    return found if found.exists() else matching(drives, text)


def nearest(drives: QuerySet[Drive], text: str) -> list[Drive]:
    """For a search that found nothing: other capacities, or else the names most like it."""
    query = _parse(text)
    if not query.words:
        return []
    any_size = _with_every_word(drives, replace(query, capacity_bytes=None))
    if query.capacity_bytes and (found := list(any_size.order_by("capacity_bytes")[:MAX_NEAREST])):
        return found
    starts = reduce(or_, (_holds([each[:3] for each in word]) for word in query.words))
    likeness = {
        drive: _likeness(query, drive)
        for drive in _with_compact_names(drives).filter(starts)[:MAX_CANDIDATES]
    }
    alike = [drive for drive, share in likeness.items() if share >= LEAST_LIKENESS]
    return sorted(alike, key=lambda drive: -likeness[drive])[:MAX_NEAREST]


def other_capacities(drives: QuerySet[Drive], drive: Drive) -> QuerySet[Drive]:
    same_product = drives.filter(
        made_by(drive.manufacturer),
        model__iexact=drive.model,
        simulated=drive.simulated,
    )
    return same_product.exclude(pk=drive.pk).order_by("capacity_bytes")


def _parse(text: str) -> Query:
    read = words_of(text)
    capacity_bytes = next((word.capacity_bytes for word in read if word.capacity_bytes), None)
    rest = " ".join(word.text for word in read if not word.describes)
    words: list[tuple[str, ...]] = []
    for names in SPELLINGS:
        pattern = "|".join(sorted(names, key=len, reverse=True)).lower().replace("-", " ")
        rest, count = re.subn(rf"\b({pattern})\b", " ", rest)
        if count:
            words.append(tuple(map(compact, names)))
    telling = rest.replace(" plus", " +").split() if "+" in text else rest.split()
    if not (telling or words or capacity_bytes):
        telling = text.lower().split()
    return Query(text, [*words, *map(_spellings, telling)], capacity_bytes)


def _spellings(word: str) -> tuple[str, ...]:
    if word == "+":
        return (word, "plus")
    # SQLite ignores the case of ASCII letters only.
    return (word,) if word.isascii() else (word, word.capitalize(), word.upper())


def _with_every_word(drives: QuerySet[Drive], query: Query) -> QuerySet[Drive]:
    by_name = reduce(and_, map(_holds, query.words), Q())
    if size := query.capacity_bytes:
        slack = size * CAPACITY_TOLERANCE
        drives = drives.filter(capacity_bytes__range=(int(size - slack), int(size + slack)))
    by_part_number = Q(
        part_characters__gte=MIN_PART_NUMBER_CHARACTERS, typed__icontains=F("compact_part")
    )
    named = _with_compact_names(drives).alias(
        typed=Value(_compact(query.text), TextField()),
        compact_part=_without_separators(F("part_number")),
        part_characters=Length("compact_part"),
    )
    return named.filter(by_name | by_part_number) if query.words else drives


def _holds(spellings: tuple[str, ...] | list[str]) -> Q:
    return reduce(or_, (Q(compact_names__icontains=each) for each in spellings))


def _with_compact_names(drives: QuerySet[Drive]) -> QuerySet[Drive]:
    # The slug has the capacity, and accented letters in their plain form.
    columns = ("part_number", "other_names", "slug")
    parts = [part for column in columns for part in (Value("|"), F(column))]
    names = Concat("manufacturer", "model", *parts, output_field=TextField())
    return drives.alias(compact_names=_without_separators(names))


def _without_separators(text: Expression | F) -> Expression | F:
    for separator in SEPARATORS:
        text = Replace(text, Value(separator), output_field=TextField())
    return text


def _compact(text: str) -> str:
    return text.lower().translate(dict.fromkeys(map(ord, SEPARATORS)))


def _likeness(query: Query, drive: Drive) -> float:
    """The share of what was typed that the drive's name also has, in stretches of two or more."""
    typed = "".join(word[0] for word in query.words)
    name = _compact(f"{drive.manufacturer}{drive.model}{drive.part_number}")
    blocks = SequenceMatcher(None, typed, name).get_matching_blocks()
    return sum(block.size for block in blocks if block.size > 1) / len(typed)
