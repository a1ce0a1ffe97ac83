"""Sizes, speeds and times as people read and type them: decimal, as drive makers count."""

import re
from decimal import Decimal

MB = 10**6
GB = 10**9
TB = 10**12
UNKNOWN = "–"

BYTES_PER_UNIT = {"b": 1} | {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgtp", start=1)
    for suffix, base in (("", 1000), ("b", 1000), ("ib", 1024))
}


def parse_bytes(text: str) -> int:
    """Read "8 GB" or "1.5TiB". The unit is required, since a bare 8 could be anything."""
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([a-z]+)\s*", text.lower())
    if not match or match[2] not in BYTES_PER_UNIT:
        raise ValueError(f"{text!r} is not a size with a unit, such as '240 GB'")
    return int(Decimal(match[1]) * BYTES_PER_UNIT[match[2]])


def format_number(value: float | None) -> str:
    """Three significant digits, but never fewer than the whole part has."""
    if value is None:
        return UNKNOWN
    if abs(value) >= 99.95:
        return f"{value:,.0f}"
    return f"{Decimal(f'{value:.3g}'):f}"


def format_bytes(size_bytes: float | None) -> str:
    if size_bytes is None:
        return UNKNOWN
    for unit, unit_bytes in (("TB", TB), ("GB", GB), ("MB", MB), ("kB", 1000)):
        if size_bytes >= unit_bytes * 0.9995:
            return f"{format_number(size_bytes / unit_bytes)} {unit}"
    return f"{size_bytes:.0f} B"


def format_block(block_bytes: int | None) -> str:
    """Block sizes alone are binary, because 4 KiB and 1 MiB are their names."""
    if block_bytes is None:
        return UNKNOWN
    for unit, unit_bytes in (("MiB", 2**20), ("KiB", 2**10)):
        if block_bytes % unit_bytes == 0:
            return f"{block_bytes // unit_bytes} {unit}"
    return f"{block_bytes:,} B"


def format_speed(bytes_per_second: float | None) -> str:
    return UNKNOWN if bytes_per_second is None else f"{format_number(bytes_per_second / MB)} MB/s"


def format_seconds(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    if 0 < seconds < 0.9995e-3:
        return f"{format_number(seconds * 1e6)} µs"
    if 0 < seconds < 0.9995:
        return f"{format_number(seconds * 1e3)} ms"
    if seconds < 119.5:
        return f"{format_number(round(seconds, 2))} s"
    if seconds < 3599.5:
        return "{} min {} s".format(*divmod(round(seconds), 60)).removesuffix(" 0 s")
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min".removesuffix(" 0 min")
