"""The storage controller and the link that a disk hangs on, from sysfs."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from runs.worker.devices.system import read_attribute, run_tool

PCI_ADDRESS = re.compile(r"[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]")
MODE_BY_PCI_CLASS = {
    "0x0100": "SCSI",
    "0x0101": "IDE",
    "0x0104": "RAID",
    "0x0106": "AHCI",
    "0x0107": "SAS",
    "0x0108": "NVMe",
    "0x0c03": "USB",
}
# RAID cards that can give their PCI class as plain SAS: HPE Smart Array and Adaptec.
RAID_DRIVERS = ("smartpqi", "aacraid", "hpsa")
# Intel VMD gives its class as RAID, but only passes the drives behind it through.
VMD_DRIVER = "vmd"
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


@dataclass(frozen=True)
class Controller:
    description: str = ""
    behind_raid: bool | None = None
    # For NVMe and SATA the drive's own link, and for USB the link to its enclosure.
    link_speed: str = ""
    link_below_best: bool | None = None


def find_controller(disk_sysfs: Path) -> Controller:
    # With NVMe multipathing the disk is a virtual device, and only its subsystem leads to PCI.
    start = min(disk_sysfs.glob("device/nvme[0-9]*/device"), default=disk_sysfs).resolve()
    chain = [folder for folder in (start, *start.parents) if PCI_ADDRESS.fullmatch(folder.name)]
    if not chain:
        # A single-board computer's USB ports need not hang on PCI.
        return Controller(link_speed=_cable_link(start))
    nearest = chain[0]
    is_nvme = _mode(nearest) == "NVMe"
    link_speed, link_below_best = _pcie_link(nearest) if is_nvme else (_cable_link(start), None)
    return Controller(
        description=_description(chain),
        behind_raid=any(_mode(device) == "RAID" for device in chain),
        link_speed=link_speed,
        link_below_best=link_below_best,
    )


def _description(chain: list[Path]) -> str:
    nearest = chain[0]
    details = [_name(nearest)]
    if driver := _driver(nearest):
        details.append(f"{driver} driver")
    if mode := _mode(nearest):
        details.append(f"{mode} mode")
    if VMD_DRIVER in map(_driver, chain):
        details.append("through Intel VMD")
    return ", ".join(details)


def _driver(pci_device: Path) -> str:
    link = pci_device / "driver"
    return link.resolve().name if link.exists() else ""


def _mode(pci_device: Path) -> str:
    driver = _driver(pci_device)
    if driver in RAID_DRIVERS:
        return "RAID"
    if driver == VMD_DRIVER:
        return ""
    return MODE_BY_PCI_CLASS.get(read_attribute(pci_device / "class")[:6], "")


def _cable_link(disk_sysfs: Path) -> str:
    return _usb_link(disk_sysfs) or _sata_link(disk_sysfs)


def _sata_link(disk_sysfs: Path) -> str:
    """Known even where smartctl is not installed."""
    ports = (each for each in disk_sysfs.parents if re.fullmatch(r"ata\d+", each.name))
    speeds = (file for port in ports for file in sorted(port.glob("link*/ata_link/*/sata_spd")))
    gigabits = next((_leading_number(read_attribute(file)) for file in speeds), 0)
    return f"{gigabits:g} Gb/s" if gigabits else ""


def _usb_link(disk_sysfs: Path) -> str:
    """Of the nearest USB device, which is the enclosure. Those beyond it are hubs."""
    device = next((each for each in disk_sysfs.parents if (each / "idVendor").exists()), None)
    megabits = _leading_number(read_attribute(device / "speed")) if device else 0
    if not megabits:
        return ""
    return f"USB {megabits / 1000:g} Gb/s" if megabits >= 1000 else f"USB {megabits:g} Mb/s"


def _name(pci_device: Path) -> str:
    vendor, device = (read_attribute(pci_device / key)[2:] for key in ("vendor", "device"))
    listing = run_tool("lspci", "-mm", "-s", pci_device.name, "-d", f"{vendor}:{device}")
    # Its fields are slot, class, vendor and device.
    return " ".join(shlex.split(listing.stdout)[2:4]) or f"PCI {vendor}:{device}"


def _pcie_link(pci_device: Path) -> tuple[str, bool | None]:
    speed, lanes, best_speed, best_lanes = (
        _leading_number(read_attribute(pci_device / f"{which}_link_{what}"))
        for which in ("current", "max")
        for what in ("speed", "width")
    )
    if not (speed and lanes):
        return "", None
    below_best = speed < best_speed or lanes < best_lanes
    return f"PCIe {speed:g} GT/s x{lanes:g}", below_best if best_speed and best_lanes else None


def _leading_number(text: str) -> float:
    number = re.match(r"\d+(\.\d+)?", text)
    return float(number[0]) if number else 0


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
