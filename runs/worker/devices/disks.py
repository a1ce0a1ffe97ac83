"""What a block device is, from lsblk, sysfs and smartctl. Nothing here writes."""

import hashlib
import json
import os
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from runs.worker.devices import controllers, smart
from runs.worker.devices.controllers import Controller, find_controller
from runs.worker.devices.system import read_attribute, run_tool
from runs.worker.errors import Refusal

COLUMNS = "NAME,PATH,TYPE,SIZE,RO,ROTA,DISC-MAX,MODEL,SERIAL,WWN,REV,TRAN,RM"
BY_ID = Path("/dev/disk/by-id")
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


@dataclass(frozen=True)
class Disk:
    node: Path
    type: str
    size_bytes: int
    read_only: bool = False
    rotational: bool | None = None
    supports_trim: bool = False
    model: str = ""
    serial: str = ""
    wwn: str = ""
    backing_file: str = ""
    firmware: str = ""
    link_speed: str = ""
    link_below_best: bool | None = None
    controller: Controller = field(default_factory=Controller)
    removable: bool = False
    # Whether the serial number or WWN stays with the medium, and not with what it is put in.
    identity_is_own: bool = False
    # How it is attached, as lsblk says: "nvme", "sata", "sas", "usb" and so on.
    transport: str = ""
    # "sata" or "nvme", if the drive itself answered smartctl and not only a bridge before it.
    own_interface: str = ""
    rpm: int | None = None

    @property
    def identities(self) -> list[str]:
        """What this unit can be known by, the one printed on its label first."""
        return [name for name in (self.serial, self.wwn, self.backing_file) if name]

    @property
    def identity(self) -> str:
        return next(iter(self.identities), "")


def sysfs_folder(device_number: int) -> Path:
    return Path(f"/sys/dev/block/{os.major(device_number)}:{os.minor(device_number)}").resolve()


def sysfs_folder_under(directory: Path) -> Path:
    """Of the disk that holds the directory, which is never opened. It may not exist."""
    if sys.platform != "linux":
        return Path("/sys/dev/block")
    sysfs = sysfs_folder(directory.stat().st_dev)
    return sysfs.parent if (sysfs / "partition").exists() else sysfs


def describe(device_number: int, *, smartctl: bool = True) -> Disk:
    """Fresh facts about the device with this number, wherever its names point by now."""
    sysfs = sysfs_folder(device_number)
    node = Path("/dev", sysfs.name.replace("!", "/"))
    if not node.is_block_device() or node.stat().st_rdev != device_number:
        raise Refusal("The device is no longer attached.", node)
    if not int(read_attribute(sysfs / "size") or 0):
        raise Refusal("The device has no medium in it.", node)
    [disk] = list_disks(node)
    if disk.type == "loop":
        return _as_loop(disk, read_attribute(sysfs / "loop/backing_file"))
    # lsblk has no model for a memory card.
    disk = replace(disk, model=disk.model or read_attribute(sysfs / "device/name"))
    own_report = smart.read_identity(node) if smartctl else smart.Smart()
    return with_details(disk, own_report, find_controller(sysfs))


def with_details(disk: Disk, own_report: smart.Smart, controller: Controller) -> Disk:
    # smartctl asks the drive itself. lsblk may repeat udev's memory, or a USB dock's own serial.
    link_speed, link_below_best = _slower_link(own_report, controller)
    # A bridge answers SCSI commands itself, and passes only these two kinds on.
    drive_answered = bool(own_report.serial) and (own_report.is_ata or own_report.is_nvme)
    return replace(
        disk,
        model=own_report.model or disk.model,
        serial=own_report.serial or disk.serial,
        firmware=own_report.firmware or disk.firmware,
        # Many USB bridges call any drive rotational.
        rotational=disk.rotational if own_report.rotational is None else own_report.rotational,
        link_speed=link_speed,
        link_below_best=link_below_best,
        controller=controller,
        own_interface=("nvme" if own_report.is_nvme else "sata") if drive_answered else "",
        rpm=own_report.rpm,
        identity_is_own=(drive_answered or disk.identity_is_own)
        and not _is_placeholder(own_report.serial or disk.identity),
    )


def _is_placeholder(serial: str) -> bool:
    """Makers of cheap and fake drives give a whole batch one of these."""
    return len(set(serial)) <= 2 or "123456789" in serial


def insertion(sysfs: Path) -> str:
    """Names one stay of one medium in this machine. Empty before Linux 5.15."""
    # The kernel gives each new disk or medium the next number, and starts again at each boot.
    number, boot = read_attribute(sysfs / "diskseq"), read_attribute(BOOT_ID)
    return hashlib.sha256(f"{boot} {number}".encode()).hexdigest() if number and boot else ""


def _slower_link(own_report: smart.Smart, controller: Controller) -> tuple[str, bool | None]:
    """A drive in an enclosure knows only its link to the bridge, not the one from there on."""
    inner = controllers.bits_per_second(own_report.link_speed)
    outer = controllers.bits_per_second(controller.link_speed)
    if inner and (not outer or inner <= outer):
        return own_report.link_speed, own_report.link_below_best
    if inner or (own_report.is_nvme and controller.link_speed.startswith("USB")):
        return controller.link_speed, True
    return controller.link_speed, controller.link_below_best


def _as_loop(disk: Disk, backing_file: str) -> Disk:
    # A loop over another device would pass that device off under a name that proves nothing.
    if not os.path.isfile(backing_file):  # noqa: PTH113 (Path raises on a closed folder)
        backing_file = ""
    return replace(
        disk,
        model="Loop device",
        rotational=None,
        backing_file=backing_file,
        # Without one, pages would name the controller of the host's real drives.
        controller=Controller("Loop device on a file"),
    )


def list_disks(*nodes: Path) -> list[Disk]:
    """These devices, or with none given all of the machine's, as lsblk alone knows them."""
    listing = run_tool("lsblk", "-J", "-b", "--nodeps", "-o", COLUMNS, *map(str, nodes))
    if listing.returncode != 0:
        raise Refusal("lsblk could not describe the device.", listing.stderr)
    return parse_lsblk(listing.stdout)


def parse_lsblk(output: str) -> list[Disk]:
    return [_parse_row(row) for row in json.loads(output)["blockdevices"]]


def _parse_row(row: dict[str, Any]) -> Disk:
    def text(column: str) -> str:
        return str(row.get(column) or "").strip()

    return Disk(
        node=Path(row["path"]),
        type=text("type"),
        size_bytes=int(row["size"] or 0),
        read_only=bool(row["ro"]),
        rotational=row["rota"],
        supports_trim=bool(row["disc-max"]),
        model=text("model"),
        serial=text("serial"),
        # A USB bridge shows the same WWN whichever drive is in it.
        wwn="" if text("tran") == "usb" else text("wwn"),
        firmware=text("rev"),
        removable=bool(row.get("rm")),
        transport=text("tran"),
        # A USB stick cannot be told from a card reader.
        identity_is_own=text("type") == "disk" and text("tran") != "usb" and not row.get("rm"),
    )


def loop_backing_files() -> dict[Path, str]:
    return {
        Path("/dev", loop.name): read_attribute(loop / "loop/backing_file")
        for loop in Path("/sys/block").glob("loop*")
    }


def nodes_known_as(identity: str, disk: Disk) -> set[Path]:
    """Every device on this host that answers to one of this disk's identities."""
    if disk.type == "loop":
        nodes = {node for node, file in loop_backing_files().items() if file == identity}
    else:
        # A card reader's empty slots have its serial number too.
        attached = [other for other in list_disks() if other.size_bytes]
        nodes = {other.node for other in attached if identity in other.identities}
    return nodes | {disk.node}


def unique_identity(disk: Disk) -> str:
    """One that no other device has, if any: an NVMe drive's namespaces differ only by WWN."""
    unique = (name for name in disk.identities if len(nodes_known_as(name, disk)) == 1)
    return next(unique, disk.identity)


def stable_path(node: Path, identity: str) -> Path:
    """Kernel names such as sdb change between boots. Best is a link that holds the identity."""

    def awkwardness(link: Path) -> tuple[bool, bool, str]:
        opaque = link.name.startswith(("wwn-", "nvme-eui.", "nvme-nvme."))
        return identity not in link.name, opaque, link.name

    found = [link for link in BY_ID.glob("*") if link.resolve() == node]
    return min(found, key=awkwardness, default=node)
