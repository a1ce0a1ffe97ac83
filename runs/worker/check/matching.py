"""Whether a catalog's drive is the one that Linux names. A wrong match is worse than none."""

import re
from collections.abc import Iterable
from typing import Any

Row = dict[str, Any]

# A drive sold as 1 TB may hold 1,024 GB, but one of 480 GB is not one of 500.
CAPACITY_TOLERANCE = 0.03
# A shorter model name could be there by chance: the P3 Plus has P3 in its part number too.
SHORTEST_DISTINCT = 4
# What may follow a model's name without making it another model, as Plus or PRO would.
FILLER = re.compile(r"ssd|hdd|nvme|sata|series|with|heatsink|m|[gt]b|msata|.*\d.*")


def same_products(name: str, capacity_bytes: int, rows: Iterable[Row]) -> list[Row]:
    """The real drives of this capacity with this part number, or else with this model name."""
    fitting = [
        row
        for row in rows
        if not row["simulated"]
        and abs(row["capacity_bytes"] / capacity_bytes - 1) <= CAPACITY_TOLERANCE
    ]
    by_part = [row for row in fitting if _has_part_number(name, row)]
    return by_part or [row for row in fitting if _has_model(name, row)]


def _has_part_number(name: str, row: Row) -> bool:
    """Or one of the other names that a maintainer has given it."""
    known = [row["part_number"], *re.split("[;,]", row.get("other_names", ""))]
    return any(_is_named(name, each) for each in known)


def _has_model(name: str, row: Row) -> bool:
    # Linux often leaves out a family's name: "ADATA SU650" is the Ultimate SU650.
    model = re.sub(r"(?i)^([a-z]+ )+(?=[a-z]*\d)", "", row["model"])
    is_distinct = len(model) >= SHORTEST_DISTINCT and not model.isalpha() and not model.isdigit()
    has_maker = not set(_words(row["manufacturer"])).isdisjoint(_words(name))
    return (is_distinct or has_maker) and _is_named(name, model)


def _is_named(name: str, model: str) -> bool:
    letters = "".join(_words(model))
    # Makers and catalogs disagree on spaces, as in "860 PRO" and "860PRO".
    pattern = rf"(\w*?){' ?'.join(letters)}(\w*)(.*)"
    if not letters or not (found := re.search(pattern, " ".join(_words(name)))):
        return False
    before, rest_of_word, later = found.groups()
    # A part number goes on with a code, as in SA400S37120G. SN850X is simply another model.
    in_part_number = len(letters) >= SHORTEST_DISTINCT and re.fullmatch(
        r"[a-z]+\d\w+|ssd\d", rest_of_word
    )
    if (before or rest_of_word) and not in_part_number:
        return False
    return all(map(FILLER.fullmatch, later.split()))


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text.lower())
