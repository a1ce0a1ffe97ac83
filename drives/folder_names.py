"""Which drive a folder such as KINGSTON_A400 is named after. A wrong match is worse than none."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations

from drives.models import Drive
from drives.search import CAPACITY, CAPACITY_TOLERANCE, FILLER, MAKERS
from drives.units import GB, format_bytes, parse_bytes

# These may stand beside a model's name. Any other word could make it another model, as Plus does.
NEUTRAL = re.compile(
    "|".join(FILLER)
    + r"|tests?|bench(marks?)?|results?|runs?\d*|logs?|data|fio|old|new|ahci|hba|usb|zip|tar|tgz"
    + r"|sweep|mixed|cliff|sustained|seq(uential)?|random|(rand|seq)?(reads?|writes?|rw)"
    + r"|\d+[gt]b?|20[0-3]\d(\d{4})?|4k|qd\d+"
)
SEVERAL_DRIVES = re.compile(r"vs|versus|and|raid\d+|raidz\d?|mirror|\dx")
# A shorter name, or one of only letters or digits, counts only together with its maker's.
SHORTEST_DISTINCT = 4


@dataclass(frozen=True)
class Match:
    # The start of the path that names the drive. All of the path, if it names none.
    folder: str
    drive: Drive | None
    why_not: str = ""
    # For a person to choose from.
    candidates: tuple[Drive, ...] = ()


class DriveNames:
    def __init__(self, drives: Iterable[Drive]) -> None:
        self._by_name: dict[str, list[Drive]] = defaultdict(list)
        self._makers: set[str] = set()
        for drive in drives:
            self._makers |= _makers_of(drive)
            for name in _names_of(drive):
                self._by_name[name].append(drive)

    def match(self, path: str) -> Match:
        parts = path.split("/")
        depths, resembling = self._named_in(parts)
        if not depths:
            return Match(path, None, "no drive in the catalog has this name", resembling)
        drives, depth = tuple(depths), max(depths.values())
        if any(SEVERAL_DRIVES.fullmatch(word) for part in parts[depth:] for word in _words(part)):
            return Match(path, None, "its name speaks of several drives", drives)
        # A folder of one drive inside that of another is never settled by their capacities.
        if len({(each.manufacturer.lower(), each.model.lower()) for each in drives}) > 1:
            return Match(path, None, "it could be more than one drive", drives)
        if sizes := [(at, size) for at, part in enumerate(parts) for size in _capacities(part)]:
            at, size_bytes = sizes[-1]
            if not (fitting := _of_capacity(drives, size_bytes)):
                why_not = f"the catalog does not have it at {format_bytes(size_bytes)}"
                return Match(path, None, why_not, drives)
            drives, depth = fitting, max(depth, at)
        if len(drives) > 1:
            return Match(path, None, "it could be more than one drive", drives)
        return Match("/".join(parts[: depth + 1]), drives[0])

    def _named_in(self, parts: list[str]) -> tuple[dict[Drive, int], tuple[Drive, ...]]:
        """The drives that are named, each with its place in the path; and those that nearly are."""
        makers = self._makers & {name for part in parts for name, _, _ in _stretches(part)}
        depths, resembling = {}, {}
        for depth, part in enumerate(parts):
            for name, before, after in _stretches(part):
                for drive in self._by_name.get(name, ()):
                    if _has_maker(drive, name, makers) and _stands_alone(drive, before, after):
                        depths[drive] = depth
                    resembling[drive] = depth
        return depths, tuple(resembling)


def _words(text: str) -> list[str]:
    text = CAPACITY.sub(lambda size: re.sub(r"\W", "", size[0]), text.casefold())
    return re.findall(r"[^\W_]+", text.replace("+", " plus "))


def _stretches(text: str) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each run of words as one, since 860PRO is 860 PRO, with the words before and after it."""
    words = _words(text)
    for start, end in combinations(range(len(words) + 1), 2):
        yield "".join(words[start:end]), words[:start], words[end:]


def _makers_of(drive: Drive) -> set[str]:
    name = " ".join(_words(drive.manufacturer))
    spellings = next((each for each in MAKERS if name in each), [name])
    return {each.replace(" ", "") for each in spellings} - {""}


def _own_names(drive: Drive) -> list[str]:
    return [drive.model, drive.part_number, drive.slug, *re.split("[;,]", drive.other_names)]


def _names_of(drive: Drive) -> set[str]:
    names = {"".join(_words(each)) for each in _own_names(drive)}
    model = _words(drive.model)
    names |= {maker + "".join(model) for maker in _makers_of(drive)}
    # People leave out a family's name: the SU650 is the Ultimate SU650.
    while model and model[0].isalpha():
        if _is_distinct("".join(model := model[1:])) and not model[0].isdigit():
            names.add("".join(model))
    return names - {""}


def _is_distinct(name: str) -> bool:
    return len(name) >= SHORTEST_DISTINCT and not name.isalpha() and not name.isdigit()


def _has_maker(drive: Drive, name: str, makers_named: set[str]) -> bool:
    own = _makers_of(drive)
    if own & makers_named or name.startswith(tuple(own)):
        return True
    return _is_distinct(name) and not makers_named


def _stands_alone(drive: Drive, before: list[str], after: list[str]) -> bool:
    """Whether the words on both sides of its name leave it this drive's."""
    names = [_words(each) for each in (drive.manufacturer, *_own_names(drive))]
    own = {word for words in names for word in (*words, "".join(words))} | _makers_of(drive)
    own.add(str(round(drive.capacity_bytes / GB)))
    own.update(word for each in MAKERS if own & set(each) for word in " ".join(each).split())
    telling_before = [word for word in before if not NEUTRAL.fullmatch(word)]
    return all(word in own or NEUTRAL.fullmatch(word) for word in telling_before[-1:] + after[:1])


def _capacities(text: str) -> list[int]:
    found = CAPACITY.findall(text.lower())
    return [parse_bytes(f"{number.replace(',', '.')} {unit}b") for number, unit in found]


def _of_capacity(drives: tuple[Drive, ...], size_bytes: int) -> tuple[Drive, ...]:
    shown = format_bytes(size_bytes)
    return tuple(each for each in drives if format_bytes(each.capacity_bytes) == shown) or tuple(
        each for each in drives if abs(size_bytes / each.capacity_bytes - 1) <= CAPACITY_TOLERANCE
    )
