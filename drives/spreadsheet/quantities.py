"""Numbers, sizes and speeds as people type them. Each parser raises ValueError with the fix."""

import re
from collections.abc import Callable
from decimal import Decimal

from drives.spreadsheet.cells import Cell
from drives.units import BYTES_PER_UNIT, GB, MB, TB

NUMBER = r"(?:\d[\d.,'’ ]{0,30}\d|\d|[.,]\d{1,9})(?:[eE][+-]?\d{1,2})?"
UNMISTAKABLE = re.compile(r"[0-9]+(\.[0-9][0-9]?)?")
SIZE_UNITS = BYTES_PER_UNIT | {"byte": 1, "bytes": 1, "mo": MB, "go": GB, "to": TB}
OTHER_UNITS = {"rpm", "tbw", "pbw", "dwpd"}
PER_SECOND = r"(?i)(?:\s*/\s*|p|[ _]per[ _]|[ _])s(?:ec|econd)?$"

# Used only to tell whether the mark in "1,920" sets off thousands or decimals.
USUAL_CAPACITY_BYTES = range(30 * GB, 130 * TB)
USUAL_DRAM_BYTES = range(16 * MB, 64 * GB)
USUAL_BYTES_PER_SECOND = range(20 * MB, 30 * GB)
USUAL_ENDURANCE_BYTES = range(10 * TB, 500_000 * TB)
USUAL_RPM = range(1000, 30_000)


def parse_number(text: str, is_likely: Callable[[Decimal], bool]) -> Decimal:
    """Either decimal mark. Where "1.299" reads both ways, exactly one must be likely."""
    if UNMISTAKABLE.fullmatch(text):
        return Decimal(text)
    readings = readings_of(text)
    if not readings:
        raise ValueError("is not a number. Write it like 1299.50.")
    likely = list(filter(is_likely, readings)) if len(readings) > 1 else readings
    if len(likely) != 1:
        small, large = readings
        raise ValueError(
            f"could mean {large:f} or a little over {int(small)}. "
            f"Write {large:f}, or use two decimals."
        )
    return likely[0]


def readings_of(text: str) -> list[Decimal]:
    """What it means with a point and with a comma as the decimal mark, the smaller first."""
    return sorted({*_reading(text, ".", ", '’"), *_reading(text, ",", ". '’")})


def _reading(text: str, decimal_mark: str, group_marks: str) -> list[Decimal]:
    plain = rf"\d*(?:[{decimal_mark}]\d+)?(?:[eE][+-]?\d\d?)?"
    grouped = rf"[1-9]\d{{0,2}}(?P<mark>[{group_marks}])\d{{3}}(?:(?P=mark)\d{{3}})*"
    if not re.fullmatch(rf"(?=.?\d)(?:{plain}|{grouped}(?:[{decimal_mark}]\d+)?)", text):
        return []
    return [Decimal(re.sub(f"[{group_marks}]", "", text).replace(",", "."))]


def is_unit(text: str) -> bool:
    return re.sub(PER_SECOND, "", text).lower() in SIZE_UNITS or text.lower() in OTHER_UNITS


def parse_size(cell: Cell, hint: str = "", usual: range = USUAL_CAPACITY_BYTES) -> int:
    digits, unit = _split(cell, "a size such as 240 GB")
    unit = (unit or hint).lower()
    if unit not in SIZE_UNITS:
        raise ValueError("needs a unit such as GB or TB, in the cell or in the header.")
    return round(_scaled(cell, digits, SIZE_UNITS[unit], usual))


def parse_speed(cell: Cell, hint: str = "") -> int:
    digits, unit = _split(cell, "a speed such as 500 MB/s")
    unit = re.sub(PER_SECOND, "", unit or hint)
    if re.fullmatch(r"[KMG]b|(?i:[kmg]bits?)", unit):
        raise ValueError("is in bits. Give the write speed in bytes, such as 500 MB/s.")
    if unit.lower() not in SIZE_UNITS:
        raise ValueError("needs a unit such as MB/s, in the cell or in the header.")
    return round(_scaled(cell, digits, SIZE_UNITS[unit.lower()], USUAL_BYTES_PER_SECOND))


def parse_endurance(cell: Cell, hint: str = "") -> int:
    """Bytes written. A bare number is terabytes, as in TBW."""
    if re.search(r"(?i)dwpd|per day|/ ?day", f"{cell.text} {cell.unit} {hint}"):
        raise ValueError(
            "is in drive writes per day. Give the total, such as 600 TBW: "
            "DWPD × the capacity in TB × 365 × the years of warranty."
        )
    digits, unit = _split(cell, "an endurance such as 600 TBW")
    unit = re.sub(r"(?<=b)w$| ?written$", "", (unit or hint).lower())
    if unit and unit not in SIZE_UNITS:
        raise ValueError("needs a unit such as TBW or PB.")
    size_bytes = round(_scaled(cell, digits, SIZE_UNITS[unit or "tb"], USUAL_ENDURANCE_BYTES))
    if not unit and size_bytes < USUAL_ENDURANCE_BYTES.start:
        raise ValueError("could be petabytes or DWPD. Give it a unit, such as 600 TBW or 1.2 PB.")
    return size_bytes


def parse_rpm(cell: Cell) -> int | None:
    """None for the ways of saying that nothing spins."""
    if cell.text.lower() in {"0", "no", "none", "ssd"}:
        return None
    digits, unit = _split(cell, "a speed such as 7200")
    if match := re.fullmatch(r"(k?) ?(?:rpm|[ur]/min)?", unit.lower()):
        rpm = _scaled(cell, digits, 1000 if match[1] else 1, USUAL_RPM)
        if rpm == int(rpm):
            return int(rpm)
    raise ValueError("is not a speed such as 7200 or 7.2K.")


def _split(cell: Cell, expected: str) -> tuple[str, str]:
    match = re.fullmatch(rf"(?i)(?:up to |max\.? )?({NUMBER}) ?([a-z][a-z/ ]*)?\.?", cell.text)
    if not match:
        raise ValueError(f"is not {expected}.")
    return match[1], match[2] or cell.unit


def _scaled(cell: Cell, digits: str, scale: int, usual: range) -> Decimal:
    number = cell.number or parse_number(digits, lambda number: int(number * scale) in usual)
    return number * scale
