"""The most that a link or a drive's interface can carry, and the figures that meet those limits."""

import re
from collections.abc import Sequence
from functools import lru_cache

from drives.units import MB, format_speed
from runs.analysis.figures import LINK_BOUND, MeasurementFigures, note
from runs.fio.records import Note
from runs.workloads.conditions import Conditions

TOO_FAST = "too_fast"
# Each interface's fastest form, after coding: SATA 6 Gb/s, SAS 24G, USB4, and PCIe 5 with 8 lanes.
INTERFACE_BYTES_PER_SECOND = {
    "sata": 600 * MB,
    "sas": 2400 * MB,
    "usb": 4850 * MB,
    "nvme": 31_500 * MB,
}
# fio times a short phase only to a window.
TIMING_SLACK = 1.05
# Commands and their answers take the rest of a saturated link.
SATURATED_SHARE = 0.75
USB_2_BYTES_PER_SECOND = 40 * MB
# By the rate on the wire in Gb/s. Any other rate carries ten bits for each byte.
USB_BYTES_PER_SECOND = {0.48: USB_2_BYTES_PER_SECOND, 10: 1210 * MB, 20: 2420 * MB, 40: 4850 * MB}
# By PCIe's generation.
LANE_BYTES_PER_SECOND = {1: 250 * MB, 2: 500 * MB, 3: 985 * MB, 4: 1969 * MB, 5: 3938 * MB}
PCIE_GENERATIONS = {2.5: 1, 5: 2, 8: 3, 16: 4, 32: 5}
# Links that people name by their version, and the rate of each in Gb/s.
NAMED_RATES = {
    r"usb.*gen ?2x2": 20,
    r"usb.*gen ?2": 10,
    r"usb ?3(\.0|.*gen ?1|\b(?!\.))": 5,
    r"usb ?2": 0.48,
    r"sata[ -]?(iii|3|600)\b": 6,
    r"sata[ -]?(ii|2|300)\b": 3,
    r"sata[ -]?(i|1|150)\b": 1.5,
}


# A page asks this for each of hundreds of measurements.
@lru_cache
def link_bytes_per_second(link_speed: str) -> float | None:
    """Of a link as a worker names it, such as "PCIe 8 GT/s x4", or as people do: "USB 2.0"."""
    text = link_speed.lower().replace(",", ".")
    if "usb" not in text and (lanes := re.search(r"x ?(\d+)\b", text)):
        return _lane_bytes_per_second(text) * int(lanes[1]) or None
    if rate := re.search(r"(\d+(?:\.\d+)?) ?([gm])b(?:it)?(?:/s|ps|\b)", text):
        if re.search(r"[GM]B(?!it|ps)", link_speed):
            return None  # With a capital B it may count bytes.
        gigabits = float(rate[1]) / (1000 if rate[2] == "m" else 1)
    else:
        gigabits = next((r for name, r in NAMED_RATES.items() if re.search(name, text)), 0)
    special = USB_BYTES_PER_SECOND.get(gigabits) if "usb" in text or gigabits < 1 else None
    return special or gigabits * 100 * MB or None


def _lane_bytes_per_second(text: str) -> int:
    if transfers := re.search(r"(\d+(?:\.\d+)?) ?gt/s", text):
        generation = PCIE_GENERATIONS.get(float(transfers[1]), 0)
    else:
        named = re.search(r"(?:pci-?e|gen) ?(\d)", text)
        generation = int(named[1]) if named else 0
    return LANE_BYTES_PER_SECOND.get(generation, 0)


def link_is_below_best(link_speed: str, interface: str, advertised_bytes_per_second: int) -> bool:
    """For a run that does not say. USB hides from the host what is behind it."""
    if not (ceiling := link_bytes_per_second(link_speed)):
        return False
    in_enclosure = "usb" in link_speed.lower() and interface in ("sata", "sas", "nvme")
    best = INTERFACE_BYTES_PER_SECOND[interface] if in_enclosure else 0
    return ceiling <= USB_2_BYTES_PER_SECOND or ceiling < max(best, advertised_bytes_per_second)


def runs_at_sata_2(
    measurements: Sequence[MeasurementFigures], advertised_bytes_per_second: int
) -> bool:
    """Whether a SATA SSD's reads and writes both sit at the limit of 3 Gb/s, below its promise.

    Writes alone cannot tell, since some honest drives write no faster. None reads so slowly.
    """
    ceiling = INTERFACE_BYTES_PER_SECOND["sata"] / 2
    # Smaller blocks reach no link's limit.
    large = [m for m in measurements if (m["workload"]["block_bytes"] or 2**20) >= 2**17]
    reads, writes = (
        max((_fastest_bytes_per_second(m) for m in large if m["test"] == test), default=0)
        for test in ("sequential-read", "sustained-write")
    )
    return advertised_bytes_per_second > TIMING_SLACK * ceiling and all(
        SATURATED_SHARE * ceiling <= speed <= ceiling for speed in (reads, writes)
    )


def fastest_interface(interface: str, link_speed: str, *, is_hard_drive: bool) -> str:
    """The drive's interface or, where the catalog lacks it, the fastest that it can have."""
    if interface in INTERFACE_BYTES_PER_SECOND:
        return interface
    named = (each for each in ("sata", "sas", "usb") if each in link_speed.lower())
    return next(named, "sas" if is_hard_drive else interface)


def ceiling_faults(
    figures: MeasurementFigures, interface: str, conditions: Conditions
) -> list[Note]:
    """Why its speed is the link's, or that of something other than the drive."""
    speed = _fastest_bytes_per_second(figures)
    if (most := INTERFACE_BYTES_PER_SECOND.get(interface)) and speed > TIMING_SLACK * most:
        message = (
            f"It reached {format_speed(speed)}, but this drive's interface carries at most "
            f"{format_speed(most)}. It measured a cache of the host's, or another drive."
        )
        return [note(TOO_FAST, message)]
    ceiling = link_bytes_per_second(conditions.link_speed) if conditions.link_below_best else None
    if ceiling and speed >= SATURATED_SHARE * ceiling:
        message = (
            f"It ran at the limit of its link, about {format_speed(ceiling)}, "
            "so the speed is not the drive's."
        )
        return [note(LINK_BOUND, message)]
    return []


def _fastest_bytes_per_second(figures: MeasurementFigures) -> float:
    totals = filter(None, (figures["read"], figures["write"], figures["mixed"]))
    phases = figures["curve"]["phases"] if figures["curve"] else []
    return max(
        [*(each["bytes_per_second"] for each in totals), *(p["bytes_per_second"] for p in phases)]
    )
