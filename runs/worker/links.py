"""How a disk is attached, and the most that can pass that way."""

import re
from pathlib import Path

# By a folder on the disk's path in sysfs. USB comes first, as it carries the others.
TRANSPORT_FOLDERS = {
    "usb": r"usb\d+",
    "mmc": r"mmc_host",
    "sata": r"ata\d+",
    "sas": r"end_device-[\d:]+",
}
FASTEST_BYTES_PER_SECOND = {"usb": 2.5e9, "mmc": 0.4e9, "sata": 0.6e9, "sas": 2.4e9}
# PCIe 5 with four lanes. A volume or a virtual disk may have that behind it.
FASTEST_UNKNOWN_BYTES_PER_SECOND = 16e9
BITS_PER_UNIT = {"Mb/s": 1e6, "Gb/s": 1e9, "GT/s": 1e9}


def transport(disk_sysfs: Path) -> str:
    """A key of TRANSPORT_FOLDERS, or empty for any other."""
    for name, folder in TRANSPORT_FOLDERS.items():
        if any(re.fullmatch(folder, part) for part in disk_sysfs.parts):
            return name
    return ""


def bits_per_second(link_speed: str) -> float | None:
    """Of a link as the worker names it: "6 Gb/s", "USB 480 Mb/s" or "PCIe 8 GT/s x4"."""
    found = re.search(r"([\d.]+) (Mb/s|Gb/s|GT/s)(?: x(\d+))?", link_speed)
    return float(found[1]) * BITS_PER_UNIT[found[2]] * int(found[3] or 1) if found else None


def ceiling_bytes_per_second(disk_sysfs: Path, link_speed: str) -> float:
    if bits := bits_per_second(link_speed):
        return bits / 8
    return FASTEST_BYTES_PER_SECOND.get(transport(disk_sysfs), FASTEST_UNKNOWN_BYTES_PER_SECOND)
