"""A name as a shop, a drive or a folder spells it, taken apart into words."""

import re
import unicodedata
from dataclasses import dataclass

from drives.units import BYTES_PER_UNIT, GB

# A drive sold as 1 TB may hold 1,024 GB, but one of 480 GB is not one of 500.
CAPACITY_TOLERANCE = 0.03
USUAL_GIGABYTES = (
    *(120, 128, 240, 250, 256, 480, 500, 512, 960, 1000, 1024, 1920, 2000, 2048, 3000, 3840),
    *(4000, 4096, 6000, 7680, *range(8000, 30_000, 2000)),
)
CAPACITY = re.compile(r"(?i)(?<![^\W_])(\d{1,6}(?:[.,]\d{1,3})?) ?([gt])(i?b|o|)(?![^\W_])")
WORD = re.compile(r"[^\W_]+|\+")
# In /dev/disk/by-id, the bus comes before the drive's name and the serial number after it.
BY_ID = re.compile(
    r"(?:/dev/disk/by-id/)?(?:ata|nvme|usb|scsi)-(?:[01s]ata_|[01s]nvme_)?(\S+?)"
    r"_(?:wd-)?(?=[a-z]*\d)(?!\d+[gt]b)[a-z0-9]{8,}(?:_\d|-\d:\d)?(?:-part\d+)?"
)
# Linux gives a revision after the part number, as in ST4000DM004-2CV104. Shops give a region.
AFTER_PART_NUMBER = re.compile(r"\b(?=[a-z]*\d)[a-z0-9]{8,}(-\d[a-z0-9]{1,6}|/[a-z]{2})\b")
# Figures that are neither a capacity nor a model's number.
FIGURES = (
    r"(?:\d[\d.,]{0,6} ?/ ?)?\d[\d.,]{0,6} ?[mg](?:b|bit|o) ?(?:/s(?:ec)?|ps)|(?:6|12) ?gb s",
    r"\d[\d.,]{0,18} ?(?:mb|tbw|rpm|u/min|k? ?iops|bytes|mm|cm|bit)|\d+[ -]?(?:layers?|years?)",
    r"\d+ ?gb (?:dram|cache|(?:lp)?ddr\d)|(?:lp)?ddr\d|[57]\.[24]k|ps[45](?: pro)?|24[x/]7",
    r"[mu]\.2|m2|22(?:30|42|80)|[23][.,]5(?![\d.,]| ?[gt]b?\b)(?:[ -]?(?:inch|in|zoll))?",
    r"(?:s-?ata|sas)[ -]?(?:iii|3(?:\.\d)?(?![.,]| ?tb?\b)|600|6g|12g)",
    r"(?:pci-?e|pci express|nvme|usb|gen)(?:[ -]?gen)?[ -]?[1-5](?:\.\d)?(?![.,]\d| ?tb?\b)"
    r"(?: ?x ?[24])?|pci-?e x[24]",
)
# What shops and devices say of any drive, so that it tells no model from another.
DESCRIPTIONS = (
    r"ssd|hdd|nvme|pci-?e|pci express|m?sata|s-ata|sas|usb|ata|solid[ -]state|hard|drive|dis[kc]",
    r"(?:3d ?|v-?)?nand|3d|[tqm]lc|[cs]mr|flash|cache|dram|series|(?:device )?model",
    r"intern(?:al|e)?",
    r"up to|with|heatsink|retail|bulk|oem|desktop|laptop|notebook|pc|nas|gaming|compute|festplatte",
    r"by micron|max speed|ultra[ -](?:fast|slim|thin)|macbook pro|high[ -]performance",
)
FIGURE = re.compile(rf"\b(?:{'|'.join(FIGURES)})\b")
DESCRIPTION = re.compile(rf"\b(?:{'|'.join(DESCRIPTIONS)})\b")


@dataclass(frozen=True)
class Word:
    text: str
    # A capacity, a figure or a description.
    describes: bool = False
    capacity_bytes: int | None = None
    # Which folder of a path it is in.
    depth: int = 0


def tidy(text: str) -> str:
    """In lower case, without a serial number and without signs that are no part of a name."""
    text = unicodedata.normalize("NFKC", re.sub("[™®©]", " ", text)).lower().strip()
    if by_id := BY_ID.fullmatch(text):
        text = by_id[1]
    text = " ".join(text.replace("_", " ").replace("+", " + ").split())
    # The hyphen in Samsung's part numbers parts no words.
    return re.sub(r"\bmz[- ](?=\w?\d)", "mz", text)


def words_of(text: str, depth: int = 0) -> list[Word]:
    text = tidy(text)
    figures = {at for found in FIGURE.finditer(text) for at in range(*found.span())}
    described = figures.union(
        *(range(*found.span()) for found in DESCRIPTION.finditer(text)),
        *(range(*found.span(1)) for found in AFTER_PART_NUMBER.finditer(text)),
    )
    words, end = [], 0
    for found in WORD.finditer(text):
        if (start := found.start()) < end:
            continue
        if start not in figures and (size := CAPACITY.match(text, start)):
            words.append(Word(re.sub(r"\W", "", size[0]), True, capacity_of(size), depth))
            end = size.end()
        else:
            words.append(Word(found[0].replace("+", "plus"), start in described, None, depth))
    return words


def capacity_of(size: re.Match[str]) -> int:
    """The size on the box. lsblk and Windows count in binary: their 238.5G is sold as 256 GB."""
    digits, prefix, suffix = (each.lower() for each in size.groups())
    if prefix == "g":
        digits = re.sub(r"[.,](?=\d{3})", "", digits)
    number, decimals = float(digits.replace(",", ".")), len(re.split("[.,]|$", digits)[1])
    decimal, binary_unit = round(number * BYTES_PER_UNIT[prefix]), BYTES_PER_UNIT[f"{prefix}ib"]
    # 1.8 TB is a size that is sold, while 1.8T and 1.81 TB are what systems make of 2 TB.
    is_label = prefix == "t" and decimals <= (1 if suffix else 0)
    if suffix != "ib" and (is_label or abs(_nearest_usual(decimal) / (decimal or 1) - 1) < 0.002):
        return decimal
    sold = _nearest_usual(number * binary_unit)
    rounding = max(10**-decimals, number / 1000) if decimals or prefix == "g" else 0
    if abs(sold / binary_unit - number) <= rounding:
        return sold
    return round(number * binary_unit) if suffix == "ib" else decimal


def _nearest_usual(size_bytes: float) -> int:
    return min(USUAL_GIGABYTES, key=lambda usual: abs(usual * GB - size_bytes)) * GB
