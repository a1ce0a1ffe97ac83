"""A drive's choices and values in words: the many ways to read them, and one to write them."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Any

from drives.models import Dram, Drive, FlashType, Interface, Kind, Recording, Role
from drives.spreadsheet.cells import Cell
from drives.spreadsheet.quantities import USUAL_DRAM_BYTES, is_unit, parse_size
from drives.units import GB, MB, TB

# By field, a pattern for each choice. It has to match whole words, somewhere in the cell.
PATTERNS: dict[str, dict[str, str]] = {
    "kind": {
        Kind.SSD: "ssd|solid state|nvme",
        Kind.HDD: "hdd|hard ?(drive|dis[kc])|spinning",
        Kind.OTHER: "other|sshd|(usb|flash) (stick|drive)|(micro ?)?sd( card)?|emmc",
    },
    "interface": {
        Interface.SATA: r"[me]?s ?ata(\d\w*|i+)?|serial ata",
        Interface.NVME: r"nvme|pci ?e(xpress)?\d?",
        Interface.SAS: r"sas\d*",
        Interface.USB: r"usb\d?",
        Interface.OTHER: "other|thunderbolt|ide|pata",
    },
    "flash_type": {
        FlashType.SLC: "(3d)?slc|single level",
        FlashType.MLC: "(3d|e)?mlc|multi level|2 ?bit",
        FlashType.TLC: "(3d|e)?tlc|triple level|3 ?bit",
        FlashType.QLC: "(3d)?qlc|quad level|4 ?bit",
    },
    "recording": {
        Recording.CMR: "cmr|pmr|conventional",
        Recording.SMR: "(dm|hm)?smr|shingled",
    },
    "role": {
        Role.NONE: "^(none|no)$",
        Role.HDD_BASELINE: "baseline",
        Role.PREMIUM_REFERENCE: "premium",
    },
}
# The first that matches the whole cell counts: "DRAM-less (HMB)" has a host buffer.
DRAM_PATTERNS = {
    Dram.HOST_BUFFER: r".*\b(?<!no )(?<!without )(hmb|host (memory )?buffer)\b.*",
    Dram.NONE: r"no?|none|false|nein|nee|0( ?[mg]b)?|[✗✘❌]|(no )?dram ?less.*|(no|without) dram",
    Dram.OWN: r"y(es)?|true|ja|[✓✔✅]|own|(own |has |with )?dram( cache)?|(yes )?(lp)?ddr\d[lx]?",
}


def parse_choice(field: str, cell: Cell) -> str | None:
    """None where the cell says that the column does not apply, as for a hard drive's flash."""
    words = _words(cell.text)
    if field in {"flash_type", "recording"} and words in {"none", "no"}:
        return None
    # Samsung's "3-bit MLC" is TLC, and an SLC cache is not the drive's flash.
    words = re.sub(r"mlc|slc cache" if re.search("[34] ?bit", words) else "slc cache", "", words)
    patterns = PATTERNS[field]
    found = [choice for choice in patterns if re.search(rf"\b({patterns[choice]})\b", words)]
    if len(found) != 1 or re.search(r"\b(not|non|no) ", words):
        raise ValueError(f"is not clearly one of {', '.join(patterns)}. Write one of those.")
    return str(found[0])


def parse_yes_no(cell: Cell) -> bool:
    words = _words(cell.text)
    if re.fullmatch(r"y(es)?|true|ja|1|[✓✔✅]", words):
        return True
    if re.fullmatch(r"no?|none|false|nein|nee|0|[✗✘❌]", words):
        return False
    raise ValueError("is not yes or no. Leave it empty if nobody knows.")


def parse_dram(cell: Cell, hint: str) -> dict[str, object]:
    """Yes, no, HMB, or a size, which also says that the drive has its own."""
    words = _words(cell.text)
    if words == "1" and not is_unit(hint or cell.unit):
        return {"dram": Dram.OWN.value}
    for choice, pattern in DRAM_PATTERNS.items():
        if re.fullmatch(pattern, words):
            return {"dram": choice.value}
    size = re.sub(r"(?i)\b(yes|dram|(lp)?ddr\d[lx]?)\b,?|[()]", "", cell.text).strip()
    try:
        size_bytes = parse_size(Cell(size, cell.number, cell.unit), hint, USUAL_DRAM_BYTES)
    except ValueError:
        raise ValueError("is not yes, no, HMB or a size such as 512 MB.") from None
    return {"dram": Dram.OWN.value, "dram_bytes": size_bytes}


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|[✓✔✅✗✘❌]", text.lower()))


@lru_cache(maxsize=1024)
def describe(field: str, value: Any) -> str:
    if value is None or value == "":
        return "Unknown"
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if field.endswith("_bytes"):
        return _exact_size(value, TB=TB, GB=GB, MB=MB)
    if field.endswith("_bytes_per_second"):
        return f"{_exact_size(value, MB=MB)}/s"
    if field == "rpm":
        return f"{value:,}"
    choices = dict(getattr(Drive._meta.get_field(field), "flatchoices", ()))
    return str(choices.get(value, value))


def _exact_size(size_bytes: int, **units: int) -> str:
    # Always with a unit: a spreadsheet would round a bare 240057409536 to 2.40057E+11.
    for unit, unit_bytes in units.items():
        if size_bytes >= unit_bytes and size_bytes * 100 % unit_bytes == 0:
            return f"{Decimal(size_bytes) / unit_bytes:f} {unit}"
    return f"{size_bytes} B"
