"""Where a text speaks of one drive, and what else in it speaks against that drive."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from drives.names.makers import compact, maker_key, spellings
from drives.names.words import CAPACITY_TOLERANCE, USUAL_GIGABYTES, Word, words_of
from drives.units import GB

# A shorter name, or one of only letters or digits, counts only together with its maker's.
SHORTEST_DISTINCT = 4
# From this length, letters and digits are a part number or a serial, and no model's name.
SHORTEST_CODE = 8
# A part number may gain or lose so many letters, for its packaging or its region.
MAX_SUFFIX_LETTERS = 2
MAX_NAME_WORDS = 12
IDLE_WORDS = {"ssd", "hdd", "series"}
# These make another model wherever they stand: the 980 1TB PRO is no 980.
VARIANT = re.compile(
    r"plus|pro|evo|qvo|ultra|lite|[sx]e|xt|turbo|extreme|max|mini|elite|core|shield|touch|sshd|ii"
)
FAMILIES = {
    "western digital": {"blue", "green", "black", "red", "purple", "gold", "ultrastar"},
    "seagate": {"barracuda", "firecuda", "ironwolf", "skyhawk", "exos", "nytro"},
}
EXTERNAL = re.compile(r"portable|extern(al|e)?")
# What follows these is not the thing that is sold.
ACCESSORY = re.compile(r"for|für|fits|compatible|replaces|replacement|like|not")
# These describe a test, and so end a drive's name in a folder's.
OF_A_TEST = re.compile(
    r"tests?|bench(marks?)?|results?|runs?\d*|logs?|data|fio|old|new|ahci|hba|zip|tar|tgz"
    r"|sweep|mixed|cliff|sustained|seq(uential)?|random|(rand|seq)?(reads?|writes?|rw)\d*"
    r"|20[0-3]\d(\d{4})?|4k|qd\d+|loop\d+"
)
MODEL_NUMBER = re.compile(r"[a-z]{1,4}\d{3,}\w*")
NAMING_FIELDS = (
    *("manufacturer", "model", "part_number", "other_names", "slug", "capacity_bytes"),
    *("kind", "interface", "form_factor"),
)


class Named(Protocol):
    """A catalog's drive: a model instance, a row of a query, or a row of another site's API."""

    @property
    def manufacturer(self) -> str: ...
    @property
    def model(self) -> str: ...
    @property
    def part_number(self) -> str: ...
    @property
    def other_names(self) -> str: ...
    @property
    def slug(self) -> str: ...
    @property
    def capacity_bytes(self) -> int: ...
    @property
    def kind(self) -> str: ...
    @property
    def interface(self) -> str: ...
    @property
    def form_factor(self) -> str: ...


@dataclass(frozen=True)
class Mention:
    drive: Named
    words: list[Word]
    # The places of the words that spell one of the drive's names.
    places: frozenset[int]
    # By its part number, or by a whole name that a maintainer gave it.
    is_exact: bool
    names_maker: bool
    is_distinct: bool
    in_folders: bool

    @property
    def depth(self) -> int:
        return self.words[max(self.places)].depth

    def other_words(self) -> list[Word]:
        return [word for at, word in enumerate(self.words) if at not in self.places]

    def capacities(self) -> Iterator[tuple[int, int]]:
        """Each size in bytes that the text gives, with its depth. 240 alone is 240 GB."""
        for word in self.other_words():
            if word.capacity_bytes is not None:
                yield word.capacity_bytes, word.depth
            elif _is_bare_capacity(word):
                yield int(word.text) * GB, word.depth

    def foreign_word(self, makers: frozenset[str], sibling_words: set[str]) -> str:
        """A word that could make it another product, or "" if there is none."""
        own, first = _own_words(self.drive), min(self.places)
        rivals = sibling_words | FAMILIES.get(maker_key(self.drive.manufacturer), set())
        name_is_open, about_the_test = True, False
        for at, word in enumerate(self.words):
            text, is_above = word.text, word.depth < self.words[first].depth
            is_beside = not (is_above or word.depth > self.depth or about_the_test)
            if at in self.places:
                name_is_open = True
            elif word.describes or _is_bare_capacity(word):
                # A description ends a title's name. A capacity does not: "T7 1TB Shield".
                name_is_open &= self.in_folders or word.capacity_bytes is not None
            elif self.in_folders and OF_A_TEST.fullmatch(text):
                about_the_test |= at > first
            elif text not in own and (
                (text in makers and (is_beside or not self.names_maker))
                or (not is_above and (VARIANT.fullmatch(text) or text in rivals))
                or (word.depth > self.depth and MODEL_NUMBER.fullmatch(text))
                or (is_beside and self._is_foreign(at, name_is_open))
            ):
                return text
        return ""

    def _is_foreign(self, at: int, name_is_open: bool) -> bool:
        """For an unknown word in the same title or folder as the name."""
        text, first = self.words[at].text, min(self.places)
        if EXTERNAL.fullmatch(text):
            return self.drive.interface != "usb" and not self.is_exact
        if at < first and ACCESSORY.fullmatch(text):
            return True
        if _is_code(text):
            # It may be a serial number. Beside a mere family, such as Blue, it names the model.
            is_part_number = text[:2] == compact(self.drive.part_number)[:2]
            return not self.is_exact and (is_part_number or compact(self.drive.model).isalpha())
        if at < first:
            # Anything may come before the maker, but what comes after it is part of the name.
            between = "".join(each.text for each in self.words[at + 1 : first + 1])
            if any(maker in between for maker in _makers(self.drive)):
                return not self.in_folders and _is_model_number(text)
            return not self.is_exact or _is_model_number(text)
        return _is_model_number(text) or (name_is_open and not self.is_exact)


def mention_of(drive: Named, words: list[Word], *, in_folders: bool) -> Mention | None:
    makers, models = _makers(drive), _models(drive)
    others = {_spelt(each) for each in re.split("[;,]", drive.other_names)} - {""}
    whole = "".join(word.text for word in words)
    if in_folders or whole == compact(drive.slug):
        others |= {compact(drive.slug)} - {""}
    part = compact(drive.part_number)
    with_maker = {maker + model for maker in makers for model in models}
    found = {name: _places(name, words) for name in {*models, *with_maker, *others, part} - {""}}
    codes = {at for at, word in enumerate(words) if _is_part_number(word.text, part)}
    inside = set() if part else set(_inside_part_numbers(drive, models, words))
    if not (places := frozenset().union(*found.values(), codes, inside)):
        return None
    names = [name for name in found if found[name]]
    is_exact = whole in others or bool(codes) or (part in names and _is_code(part))
    return Mention(
        drive,
        words,
        places,
        is_exact,
        names_maker=any(_places(maker, words) for maker in makers) or bool(with_maker & {*names}),
        is_distinct=is_exact or bool(inside) or any(map(_is_distinct, names)),
        in_folders=in_folders,
    )


def _spelt(name: str) -> str:
    return "".join(word.text for word in words_of(name))


def _makers(drive: Named) -> set[str]:
    return set(map(compact, spellings(drive.manufacturer))) - {""}


def _models(drive: Named) -> set[str]:
    words = words_of(drive.model)
    texts = [word.text for word in words]
    models = {"".join(texts)}
    # A catalog may repeat the maker or the capacity in the model, or add "SSD".
    idle = _makers(drive) | IDLE_WORDS
    texts = [word.text for word in words if word.text not in idle and not word.capacity_bytes]
    models.add("".join(texts))
    # People leave out a family's name: the SU650 is the Ultimate SU650.
    while len(texts) > 1 and texts[0].isalpha():
        texts = texts[1:]
        if _is_model_number(texts[0]) and texts[0][0].isalpha():
            models.add("".join(texts))
    return models - {""}


def _own_words(drive: Named) -> set[str]:
    names = (*spellings(drive.manufacturer), drive.model, drive.part_number)
    return {word.text for name in names for word in words_of(name)} | _makers(drive)


def _places(name: str, words: list[Word]) -> set[int]:
    """The words that spell it. 860PRO is 860 PRO, and "Black 1TB SN770" is the Black SN770."""
    found: set[int] = set()
    for start in (at for at, word in enumerate(words) if name.startswith(word.text)):
        rest, places = name, []
        for at, word in enumerate(words[start : start + MAX_NAME_WORDS], start):
            if rest.startswith(word.text):
                rest = rest.removeprefix(word.text)
                places.append(at)
            elif not word.describes:
                break
            if not rest:
                found.update(places)
                break
    return found


def _is_part_number(text: str, part: str) -> bool:
    shorter, longer = sorted((text, part), key=len)
    suffix = longer.removeprefix(shorter)
    return _is_code(shorter) and len(suffix) <= MAX_SUFFIX_LETTERS and suffix.isalpha()


def _inside_part_numbers(drive: Named, models: set[str], words: list[Word]) -> Iterator[int]:
    """Where the catalog has no part number, SA400S37120G still shows the A400 and its 120 GB."""
    for at, word in enumerate(words):
        # The capacity may follow a slash, as in SA400S37/120G.
        rest = "".join(each.text for each in words[at + 1 : at + 2] if each.capacity_bytes)
        for model in filter(_is_distinct, models):
            before, found, after = word.text.partition(model)
            # A code goes on after the model. SN850X is simply another model.
            if found and re.fullmatch(r"[a-z]+\d\w+|ssd\d|\d{3,4}g", after):
                sizes = re.findall(r"(?:s37)?(\d{3,4})(?:g| )", f"{before} {after}{rest}")
                shares = (int(size) * GB / drive.capacity_bytes for size in sizes)
                if any(abs(share - 1) <= CAPACITY_TOLERANCE for share in shares):
                    yield at


def _is_distinct(name: str) -> bool:
    if name.isalpha():
        return len(name) >= SHORTEST_CODE
    return len(name) >= SHORTEST_DISTINCT and not name.isdigit()


def _is_code(text: str) -> bool:
    return len(text) >= SHORTEST_CODE and not text.isalpha()


def _is_model_number(text: str) -> bool:
    return not text.isalpha() and (len(text) > 2 or not text.isdigit())


def _is_bare_capacity(word: Word) -> bool:
    return not word.describes and word.text in map(str, USUAL_GIGABYTES)
