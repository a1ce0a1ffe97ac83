"""The rounded numbers of fio's text output, and the most exact byte count that they allow."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from runs.fio.records import BadFileError

NUMBER = r"\d{1,15}(?:\.\d{1,15})?"
COUNT = rf"{NUMBER}[kKM]?"
AMOUNT = rf"{NUMBER} ?[kKMGTP]?i?(?:B|bit)?"
AMOUNT_PARTS = re.compile(rf"({NUMBER}) ?([kKMGTP]?)(i?)(B|bit|)")
BITS_PER_BYTE = 8


@dataclass(frozen=True)
class Rounded:
    value: float
    # What one in the last printed digit is worth.
    step: float

    def times(self, factor: float) -> "Rounded":
        return Rounded(self.value * factor, self.step * factor)

    def allows(self, other: "Rounded") -> bool:
        return abs(self.value - other.value) <= self.step + other.step


def printed_count(text: str) -> float:
    return float(text.rstrip("kKM")) * {"k": 1e3, "K": 1e3, "M": 1e6}.get(text[-1], 1)


def printed_bytes(text: str, *, old_units: bool) -> Rounded:
    """Before fio 2.17, KB and MB were binary. Since then they are decimal, beside KiB and MiB."""
    match = AMOUNT_PARTS.fullmatch(text)
    if not match:
        raise BadFileError(f"has a size that fio never prints: {text[:40]!r}")
    number, prefix, binary, unit = match.groups()
    base = 1024.0 if binary or old_units else 1000.0
    unit_bytes = base ** " KMGTP".index(prefix.upper() or " ")
    if unit == "bit":
        unit_bytes /= BITS_PER_BYTE
    return Rounded(float(number), 0.1 ** len(number.partition(".")[2])).times(unit_bytes)


def most_exact_bytes(speeds: Iterable[Rounded], seconds: float, size: Rounded) -> Rounded:
    """Some versions drop the carry, and print 10.99 as 10.0.

    So of two speeds that disagree the higher is right, and the size counts only if it fits.
    """
    by_speed = sorted((speed.times(seconds) for speed in speeds), key=lambda each: -each.value)
    best = by_speed[0]
    for other in (*by_speed[1:], size):
        if other.step < best.step and best.allows(other):
            best = other
    return best


def bytes_and_seconds(line: re.Match[str], *, old_units: bool) -> tuple[Rounded, float]:
    """From the groups `speed`, `size` and `ms`. Newer versions print an `other_speed` too."""
    speeds = line.group("speed", "speed" if old_units else "other_speed")
    seconds = max(int(line["ms"]), 1) / 1000
    size = most_exact_bytes(
        (printed_bytes(speed, old_units=old_units) for speed in speeds),
        seconds,
        printed_bytes(line["size"], old_units=old_units),
    )
    return size, seconds
