"""Finding a drive by the name on its box, its part number, or the name that Linux gives it."""

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import reduce
from operator import and_, or_

from django.db.models import Expression, F, Q, QuerySet, TextField, Value
from django.db.models.functions import Concat, Length, Replace

from drives.models import Drive
from drives.units import parse_bytes

# Names of one maker. Linux reports the short ones.
MAKERS = (
    ("western digital", "wdc", "wd"),
    ("hitachi", "hgst"),
    ("silicon power", "spcc"),
    ("team group", "teamgroup", "t force"),
)
# Devices put these in their names, and a catalog's model seldom has them.
FILLER = {"ssd", "hdd", "nvme", "pcie", "sata", "ata", "solid", "state", "drive", "disk", "series"}
# So do shops, with a form factor or a link's speed, which must not be taken for a capacity.
FITTINGS = re.compile(
    r"(?<![^\W_])(?:[mu]\.2|22(?:30|42|80)|[23][.,]5(?![\d.,]|\s*[gt]b?\b)(?:[ -]?inch|in)?"
    r"|(?:sata|pcie)[ -]?(?:iii|[345](?:\.0)?(?!\s*[gt]b?\b))|\d+(?:\.0)?\s*gb(?:/s|ps))(?![^\W_])"
)
# Linux gives a hard drive's variant after its part number, as in ST4000DM004-2CV104.
VARIANT = re.compile(r"(?<=[a-z0-9]{8})-\d[a-z0-9]{5,6}\b")
THOUSANDS = re.compile(r"(?<=\d)[.,](?=\d{3}\s*gb?\b)")
SEPARATORS = " -_/."
CAPACITY = re.compile(r"(?<![^\W_])(\d{1,6}(?:[.,]\d{1,3})?)\s*([gt])b?(?![^\W_])")
# 1 TB and 1,024 GB are one size, but 480 and 500 GB are two.
CAPACITY_TOLERANCE = 0.03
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


def search(drives: QuerySet[Drive], text: str) -> QuerySet[Drive]:
    return _matching(drives, _parse(text)) if text.strip() else drives


def nearest(drives: QuerySet[Drive], text: str) -> list[Drive]:
    """For a search that found nothing: other capacities, or else the names most like it."""
    query = _parse(text)
    if not query.words:
        return []
    any_size = _matching(drives, replace(query, capacity_bytes=None))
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
        manufacturer__iexact=drive.manufacturer,
        model__iexact=drive.model,
        simulated=drive.simulated,
    )
    return same_product.exclude(pk=drive.pk).order_by("capacity_bytes")


def _parse(text: str) -> Query:
    text = text.lower()
    rest = THOUSANDS.sub("", VARIANT.sub("", FITTINGS.sub(" ", text)))
    capacity_bytes = None
    if found := CAPACITY.search(rest):
        capacity_bytes = parse_bytes(f"{found[1].replace(',', '.')} {found[2]}b")
        rest = f"{rest[: found.start()]} {rest[found.end() :]}"
    rest = " ".join(re.split(r"[\W_]+", rest))
    words: list[tuple[str, ...]] = []
    for names in MAKERS:
        rest, count = re.subn(rf"\b({'|'.join(names)})\b", " ", rest)
        if count:
            words.append(tuple(map(_compact, names)))
    telling = [word for word in rest.split() if word not in FILLER]
    if not (telling or words or capacity_bytes):
        telling = rest.split() or [text.strip()]
    return Query(text, [*words, *map(_spellings, telling)], capacity_bytes)


def _spellings(word: str) -> tuple[str, ...]:
    """SQLite ignores the case of ASCII letters only."""
    return (word,) if word.isascii() else (word, word.capitalize(), word.upper())


def _matching(drives: QuerySet[Drive], query: Query) -> QuerySet[Drive]:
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
