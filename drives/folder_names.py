"""Which drive a folder such as KINGSTON_A400 is named after. A wrong match is worse than none."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, combinations

from drives.models import Drive
from drives.search import CAPACITY, CAPACITY_TOLERANCE, FILLER, MAKERS
from drives.units import GB, format_bytes, parse_bytes

# These describe a drive, so its name may go on after them: the 980 1TB PRO is no 980.
DESCRIPTIVE = re.compile("|".join(FILLER) + r"|usb|\d+[gt]i?b?")
# These describe a test, and so end a drive's name. Any other word could make it another model.
OF_A_TEST = re.compile(
    r"tests?|bench(marks?)?|results?|runs?\d*|logs?|data|fio|old|new|ahci|hba|zip|tar|tgz"
    r"|sweep|mixed|cliff|sustained|seq(uential)?|random|(rand|seq)?(reads?|writes?|rw)\d*"
    r"|20[0-3]\d(\d{4})?|4k|qd\d+|loop\d+"
)
VARIANT = re.compile(r"plus|pro|evo|qvo|ultra|lite|[sx]e|xt|turbo|extreme")
MODEL_NUMBER = re.compile(r"[a-z]{1,4}\d{3,}\w*")
ARRAY = re.compile(r"raid\d*|raidz\d?|md\d+|\dx(\d+[gt]b?)?|x\d")
# Further up, these say nothing of one folder: ssd_vs_hdd/ may hold a folder for each drive.
SEVERAL_DRIVES = re.compile(r"vs|versus|and|mirror")
USUAL_GIGABYTES = re.compile(r"120|128|240|250|256|480|500|512|960|1000|1024|1920|2048|3840|4000")
BINARY_CAPACITY = re.compile(r"\d{1,6}[gt]ib")
SEVERAL = "its name speaks of several drives"
AMBIGUOUS = "it could be more than one drive"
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
            several = resembling and _any_is(SEVERAL_DRIVES, _words(path))
            why_not = SEVERAL if several else "no drive in the catalog has this name"
            return Match(path, None, why_not, resembling)
        drives, depth = tuple(depths), max(depths.values())
        if why_not := _doubt(drives, parts, depth):
            return Match(path, None, why_not, drives)
        fitting = drives
        for at, part in enumerate(parts):
            for size_bytes in _capacities(part, drives[0]):
                if not _of_capacity(drives, size_bytes):
                    why_not = f"the catalog does not have it at {format_bytes(size_bytes)}"
                    return Match(path, None, why_not, drives)
                fitting, depth = _of_capacity(fitting, size_bytes), max(depth, at)
        if len(fitting) != 1:
            return Match(path, None, AMBIGUOUS, fitting or drives)
        return Match("/".join(parts[: depth + 1]), fitting[0])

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


def _own_words(drive: Drive) -> set[str]:
    names = [_words(each) for each in (drive.manufacturer, *_own_names(drive))]
    own = {word for words in names for word in (*words, "".join(words))} | _makers_of(drive)
    own.add(str(round(drive.capacity_bytes / GB)))
    return own | {word for each in MAKERS if own & set(each) for word in " ".join(each).split()}


def _any_is(kind: re.Pattern[str], words: Iterable[str]) -> bool:
    return any(map(kind.fullmatch, words))


def _stands_alone(drive: Drive, before: list[str], after: list[str]) -> bool:
    """Whether the words on both sides of its name leave it this drive's."""
    own = _own_words(drive)
    before = [word for word in before if not DESCRIPTIVE.fullmatch(word)]
    before = [word for word in before if not OF_A_TEST.fullmatch(word)]
    after = [word for word in after if word not in own and not DESCRIPTIVE.fullmatch(word)]
    return own.issuperset(before[-1:]) and all(map(OF_A_TEST.fullmatch, after[:1]))


def _doubt(drives: tuple[Drive, ...], parts: list[str], depth: int) -> str:
    """What the rest of the path says against the drives that the folder at `depth` names."""
    own = set().union(*map(_own_words, drives))
    above, beside, below = (
        [word for word in _words("/".join(some)) if word not in own]
        for some in (parts[:depth], [parts[depth]], parts[depth + 1 :])
    )
    if _any_is(ARRAY, above + beside + below) or _any_is(SEVERAL_DRIVES, beside + below):
        return SEVERAL
    # A folder of one drive inside that of another is never settled by their capacities.
    if len({(each.manufacturer.lower(), each.model.lower()) for each in drives}) > 1:
        return AMBIGUOUS
    numbers = (w for w in below if MODEL_NUMBER.fullmatch(w) and not OF_A_TEST.fullmatch(w))
    word = next(chain(filter(VARIANT.fullmatch, beside + below), numbers), None)
    return f"“{word}” could make it another model" if word else ""


def _capacities(text: str, drive: Drive) -> list[int]:
    found = CAPACITY.findall(text.lower())
    sizes = [f"{number.replace(',', '.')} {unit}b" for number, unit in found]
    sizes += filter(BINARY_CAPACITY.fullmatch, words := _words(text))
    bare = filter(USUAL_GIGABYTES.fullmatch, words)
    sizes += [f"{number} gb" for number in bare if number not in drive.model]
    return list(map(parse_bytes, sizes))


def _of_capacity(drives: tuple[Drive, ...], size_bytes: int) -> tuple[Drive, ...]:
    shown = format_bytes(size_bytes)
    return tuple(each for each in drives if format_bytes(each.capacity_bytes) == shown) or tuple(
        each for each in drives if abs(size_bytes / each.capacity_bytes - 1) <= CAPACITY_TOLERANCE
    )
