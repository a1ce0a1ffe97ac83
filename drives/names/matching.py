"""The one drive that a name means. A wrong match is far worse than none.

A drive matches if the text spells one of its names, and nothing else in it speaks against that.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from drives.names.makers import KNOWN, compact, maker_key
from drives.names.mentions import IDLE_WORDS, SHORTEST_CODE, Mention, Named, mention_of
from drives.names.words import CAPACITY, CAPACITY_TOLERANCE, WORD, Word, tidy, words_of
from drives.units import GB, format_bytes

# Anything that is `Named`. mypy would check such a bound before it knows a model's fields.
DriveT = TypeVar("DriveT", bound=Any)

MAX_TEXT_CHARACTERS = 400
UNKNOWN = "no drive in the catalog has this name"
SEVERAL = "its name speaks of several drives"
AMBIGUOUS = "it could be more than one drive"
SEVERAL_IN_A_TITLE = re.compile(r"vs|versus|pack|[2-9]x(\d+[gt]b?)?")
ARRAY = re.compile(r"raid\d*|raidz\d?|md\d+|\dx(\d+[gt]b?)?|x\d")
# Further up, these say nothing of one folder: ssd_vs_hdd/ may hold a folder for each drive.
SEVERAL_IN_A_FOLDER = re.compile(r"vs|versus|and|mirror")
# By field, the words that show each value. The first that a text has counts: shops sell
# "solid state hard drives", and NVMe drives that are "faster than SATA".
TRAITS = {
    "kind": {
        "ssd": r"ssd|solid.state|nvme|(3d|v)?nand|3d|[tqm]lc|m\.?2|msata|pci-?e",
        "hdd": r"hdd|hard (drive|dis[kc])|\d* ?rpm|[cs]mr|3[.,]5(?! ?[gt]|\d)",
    },
    "interface": {"nvme": r"nvme|pci-?e", "sas": r"sas", "sata": r"m?s-?ata(3|iii)?"},
    "form_factor": {
        "m.2": r"m\.?2|22(30|42|80)",
        "msata": r"msata",
        "2.5": r"2[.,]5(?! ?[gt]|\d)\w*",
        "3.5": r"3[.,]5(?! ?[gt]|\d)\w*",
    },
}
# A catalog often has a part number but no interface or form factor. These makers' numbers tell.
PART_NUMBERS = {
    r"sa400s|suv[45]00\d|skc600\d|ct\d+\w+ssd1|mz7|wds\d{3}[gt]\d[a-z]0a": "sata 2.5",
    r"sa400m|suv500m8|ct\d+\w+ssd4|mzn|wds\d{3}[gt]\d[a-z]0b": "sata m.2",
    r"snv|sa2000m|skc[23]\d{3}|ct\d+\w+ssd8|mzv|wds\d{3}[gt]\d[a-z]0[ce]": "nvme m.2",
    r"wd\d+[jls]p|st\d+l[mx]": "2.5",
}


@dataclass(frozen=True)
class Match(Generic[DriveT]):
    # The start of the path that names the drive. All of the text, if it names none or is no path.
    folder: str
    drive: DriveT | None
    why_not: str = ""
    # For a person to choose from.
    candidates: tuple[DriveT, ...] = ()


class DriveNames(Generic[DriveT]):
    def __init__(self, drives: Iterable[DriveT]) -> None:
        self._clues = [(drive, _clues(drive)) for drive in drives]
        self._makers = KNOWN | set(map(compact, {drive.manufacturer for drive, _ in self._clues}))

    def match(self, text: str, capacity_bytes: int | None = None) -> Match[DriveT]:
        """For a shop's title, or what a drive calls itself. Give its size, if that is known."""
        if len(text) > MAX_TEXT_CHARACTERS:
            return Match(text, None, UNKNOWN)
        return self._match([text], capacity_bytes, in_folders=False)

    def match_folder(self, path: str) -> Match[DriveT]:
        return self._match(path.split("/"), None, in_folders=True)

    def _match(
        self, parts: list[str], size_bytes: int | None, *, in_folders: bool
    ) -> Match[DriveT]:
        text = "/".join(parts)
        words = [word for depth, part in enumerate(parts) for word in words_of(part, depth)]
        letters = "".join(word.text for word in words)
        alike = [drive for drive, clues in self._clues if any(each in letters for each in clues)]
        mentioned = [
            (drive, mention)
            for drive in alike
            if (mention := mention_of(drive, words, in_folders=in_folders))
        ]
        named = [(drive, each) for drive, each in mentioned if each.names_maker or each.is_distinct]
        if not named:
            return Match(text, None, UNKNOWN, tuple(drive for drive, _ in mentioned))
        # The 970 EVO Plus leaves no room for the 970 EVO, even at another capacity.
        spans = {mention.places for _, mention in named}
        longest = [
            (drive, each)
            for drive, each in named
            if not any(_outdoes(span, each) for span in spans)
        ]
        doubts = [self._doubt(mention, parts, alike) for _, mention in longest]
        sound = [pair for pair, doubt in zip(longest, doubts, strict=True) if not doubt]
        if not sound:
            return Match(text, None, doubts[0], tuple(drive for drive, _ in named))
        drives = tuple(drive for drive, _ in sound)
        # One drive's name beside another's is never settled by their capacities.
        if any(span.isdisjoint(sound[0][1].places) for span in spans):
            return Match(text, None, AMBIGUOUS, tuple(drive for drive, _ in named))
        fitting, why_not = _of_its_capacity(sound, size_bytes)
        fitting = [pair for pair in fitting if pair[1].is_exact] or fitting
        if len(fitting) != 1:
            return Match(text, None, why_not, tuple(drive for drive, _ in fitting) or drives)
        [(drive, mention)] = fitting
        depth = max([mention.depth, *(depth for _, depth in mention.capacities())])
        return Match("/".join(parts[: depth + 1]), drive)

    def _doubt(self, mention: Mention, parts: list[str], alike: list[DriveT]) -> str:
        drive = mention.drive
        if any(_counts_drives(word, mention) for word in mention.other_words()):
            return SEVERAL
        maker = maker_key(drive.manufacturer)
        models = {each.model for each in alike if maker_key(each.manufacturer) == maker}
        siblings = {word for model in models for word in WORD.findall(tidy(model))}
        if word := mention.foreign_word(self._makers, set(filter(str.isalpha, siblings))):
            return f"“{word}” could make it another model"
        about_it = [part for part in map(tidy, parts) if not re.search(r"\b(vs|and)\b", part)]
        said = " / ".join(about_it) if mention.in_folders else tidy(parts[0])
        for field in TRAITS:
            shown, own = trait_of(field, said), _own_trait(field, drive)
            # A model's own name may have such a word in it.
            if shown and own and shown not in (own, trait_of(field, tidy(drive.model))):
                return f"it names another {field.replace('_', ' ')} than the catalog's drive has"
        if not mention.is_exact and (form := _second_form(said, drive)):
            return f"the catalog does not say that its drive is the {form} version"
        return ""


def is_named(text: str, drive: Named, capacity_bytes: int | None = None) -> bool:
    """Whether this drive would match, if it were the only one in the catalog."""
    return DriveNames([drive]).match(text, capacity_bytes).drive is not None


def _clues(drive: Named) -> list[str]:
    """A text that has none of these does not name the drive, which saves a closer look."""
    model = CAPACITY.sub("", drive.model.lower() if drive.model.isascii() else tidy(drive.model))
    telling = [word for word in WORD.findall(model) if word not in (*IDLE_WORDS, "+")]
    names = telling[-1:] or [compact(drive.model)]
    names += WORD.findall(tidy(drive.other_names)) if drive.other_names else []
    names += [compact(drive.part_number)[:SHORTEST_CODE], drive.slug.replace("-", "").lower()]
    return [name for name in names if name]


def _outdoes(span: frozenset[int], mention: Mention) -> bool:
    """Whether that name has all of this one's words, and more than a capacity besides."""
    more = span - mention.places
    return mention.places < span and any(not mention.words[at].capacity_bytes for at in more)


def _counts_drives(word: Word, mention: Mention) -> bool:
    if word.describes:
        return False
    if not mention.in_folders:
        return bool(SEVERAL_IN_A_TITLE.fullmatch(word.text))
    is_about_it = word.depth >= mention.depth and SEVERAL_IN_A_FOLDER.fullmatch(word.text)
    return bool(is_about_it or ARRAY.fullmatch(word.text))


def trait_of(field: str, text: str) -> str:
    """The field's value that a text in lower case shows, or ""."""
    shown = (value for value, words in TRAITS[field].items() if re.search(rf"\b({words})\b", text))
    return next(shown, "")


def _own_trait(field: str, drive: Named) -> str:
    part = compact(drive.part_number)
    told = next((traits for start, traits in PART_NUMBERS.items() if re.match(start, part)), "")
    return trait_of(field, getattr(drive, field).casefold()) or trait_of(field, told)


def _second_form(text: str, drive: Named) -> str:
    """The text's form factor, if models come in it beside their usual one, as another product.

    A 2.5-inch hard drive shares its name with a 3.5-inch one, and an M.2 SATA SSD with a 2.5-inch.
    """
    form, model = trait_of("form_factor", text), tidy(drive.model)
    is_part_number = len(model) >= SHORTEST_CODE and " " not in model and not model.isalpha()
    if _own_trait("form_factor", drive) or trait_of("form_factor", model) or is_part_number:
        return ""
    if drive.kind == "hdd":
        return "2.5-inch" if form == "2.5" or re.search(r"\b(laptop|notebook)\b", text) else ""
    is_nvme = (_own_trait("interface", drive) or trait_of("interface", text)) == "nvme"
    return {"m.2": "" if is_nvme else "M.2", "msata": "mSATA"}.get(form, "")


def _of_its_capacity(
    named: list[tuple[DriveT, Mention]], size_bytes: int | None
) -> tuple[list[tuple[DriveT, Mention]], str]:
    """The drives that fit every size, and what to say if that is not exactly one."""
    fitting, why_not = [], AMBIGUOUS
    for drive, mention in named:
        wrong = [size for size, _ in mention.capacities() if not _is_sold_as(size, drive)]
        if size_bytes and abs(size_bytes / drive.capacity_bytes - 1) > CAPACITY_TOLERANCE:
            wrong.append(size_bytes)
        if wrong:
            why_not = f"the catalog does not have it at {format_bytes(wrong[0])}"
        else:
            fitting.append((drive, mention))
    # A catalog may hold one model at both 1 TB and 1,024 GB.
    if len({(maker_key(each.manufacturer), compact(each.model)) for each, _ in fitting}) == 1:
        sizes = [size_bytes] if size_bytes else [size for size, _ in fitting[0][1].capacities()]
        shown = set(map(format_bytes, sizes))
        fitting = [p for p in fitting if format_bytes(p[0].capacity_bytes) in shown] or fitting
    return fitting, AMBIGUOUS if fitting else why_not


def _is_sold_as(size_bytes: int, drive: Named) -> bool:
    """On a box, 1 TB may be 1,024 GB, but 500 GB is never 512."""
    tolerance = CAPACITY_TOLERANCE if size_bytes >= 1000 * GB else 0.01
    return abs(size_bytes / drive.capacity_bytes - 1) <= tolerance
