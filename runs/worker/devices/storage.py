"""The drive under a folder, through partitions, LVM and LUKS. None of this needs root."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from drives.units import format_bytes
from runs.fio.sources import printable
from runs.fio.warnings import WarningCode
from runs.worker.devices import controllers, disks, mounts
from runs.worker.devices.controllers import find_controller
from runs.worker.devices.mounts import Mount
from runs.worker.devices.system import read_attribute
from runs.worker.errors import Refusal

SECTOR_BYTES = 512
BTRFS = Path("/sys/fs/btrfs")
RAM_DISK = re.compile(r"(z?ram)\d+")
NETWORK_DISK = re.compile(r"(nbd|rbd|drbd|session)\d+|nvme-fabrics|etherd!.*")
VIRTUAL_DISK = re.compile(r"virtio\d+|vbd-\d+|VMBUS:\d+")
VIRTUAL_MODEL = re.compile(r"QEMU|VBOX|VMware|Virtual|Elastic Block|PersistentDisk|_card-pd", re.I)
# The names that bcache and LVM give to the parts of a cached volume.
CACHE_LAYER = re.compile(r"bcache\d+|.*_(cdata|cmeta|cvol|corig|wcorig)")
VDO_LAYER = re.compile(r".*_vdata")
# Intel's RAID mode has no cache, and Linux speaks to each drive behind it by these drivers.
PLAIN_DRIVER = re.compile(r"\b(ahci|nvme) driver")
LAYER_BY_UUID = {"CRYPT-LUKS": "LUKS", "CRYPT": "dm-crypt", "LVM": "LVM"}


@dataclass(frozen=True)
class Drive:
    """It holds no serial number, so none can reach a screen or an archive."""

    kernel_name: str
    model: str
    capacity_bytes: int
    # "nvme", or a key of links.TRANSPORT_FOLDERS, or empty.
    transport: str = ""
    is_hard_drive: bool = False

    def __str__(self) -> str:
        model = self.model or "A drive that gives no model name"
        return f"{model}, {format_bytes(self.capacity_bytes)} ({self.kernel_name})"


@dataclass(frozen=True)
class Storage:
    """All that lies between a folder and its drives."""

    file_system: str
    drives: list[Drive] = field(default_factory=list)
    layers: list[str] = field(default_factory=list)
    doubts: list[WarningCode] = field(default_factory=list)
    # The speed of a link that may be slower than the drive.
    slow_link: str = ""
    # Whether other partitions or volumes may lie on its drives.
    shares_drive: bool = False
    # If not, a flush may fail, and so no job tries one.
    can_flush: bool = True

    @property
    def drive(self) -> Drive | None:
        return self.drives[0] if len(self.drives) == 1 else None

    @property
    def is_virtual(self) -> bool:
        """Whether it may be a file on another drive, which grows as it is written."""
        is_loop = any(each.kernel_name.startswith("loop") for each in self.drives)
        return is_loop or WarningCode.VIRTUAL_DISK in self.doubts


def storage_under(folder: Path) -> Storage:
    """Refuses what is no local drive."""
    top = mounts.mount_of(folder)
    mount = mounts.written_through(top)
    mounts.require_a_local_drive(mount)
    # An overlay hands direct writes and flushes down unchanged, unless it is told to skip those.
    doubts = list(mounts.file_system_doubts(mount))
    if mounts.skips_flushes(top):
        doubts.append(WarningCode.NO_FLUSHES)
    return storage_on(mount.name, _devices_of(mount), doubts)


def storage_on(file_system: str, devices_sysfs: list[Path], doubts: list[WarningCode]) -> Storage:
    stack = list(dict.fromkeys(each for top in devices_sysfs for each in _downwards(top)))
    bottom = [each for each in stack if not _beneath(each)]
    for disk in bottom:
        if ram := RAM_DISK.fullmatch(disk.name):
            raise mounts.in_memory("zram" if ram[1] == "zram" else "brd")
    drives = [_describe(each) for each in bottom]
    doubts = [*doubts, *_layer_doubts(stack, drives)]
    for sysfs, drive in zip(bottom, drives, strict=True):
        doubts += _drive_doubts(sysfs, drive)
    layers = list(dict.fromkeys(filter(None, map(_layer_name, stack))))
    has_partitions = any(len(list(each.glob("*/partition"))) > 1 for each in bottom)
    return Storage(
        file_system,
        drives,
        layers,
        doubts=list(dict.fromkeys(doubts)),
        slow_link=next(filter(None, map(_slow_link, bottom)), ""),
        shares_drive=has_partitions or "LVM" in layers,
    )


def _devices_of(mount: Mount) -> list[Path]:
    number = mount.device_number
    # btrfs and FUSE make up a number of their own, but name their device as the source.
    if not os.major(number) and mount.source.startswith("/dev/"):
        source = Path(mount.source)
        number = source.stat().st_rdev if os.access(source, os.F_OK) else number
    sysfs = disks.sysfs_folder(number)
    if not sysfs.exists():
        return []
    members = [
        each.resolve()
        for own in BTRFS.glob(f"*/devices/{sysfs.name}")
        for each in own.parent.iterdir()
    ]
    return sorted(members) or [sysfs]


def _downwards(sysfs: Path) -> Iterator[Path]:
    yield sysfs
    for lower in _beneath(sysfs):
        yield from _downwards(lower)


def _beneath(sysfs: Path) -> list[Path]:
    if (sysfs / "partition").exists():
        return [sysfs.parent]
    return sorted(each.resolve() for each in sysfs.glob("slaves/*"))


def _layer_name(sysfs: Path) -> str:
    if level := read_attribute(sysfs / "md/level"):
        return level.upper()
    uuid = read_attribute(sysfs / "dm/uuid")
    return next((name for start, name in LAYER_BY_UUID.items() if uuid.startswith(start)), "")


def _describe(sysfs: Path) -> Drive:
    transport = controllers.transport(sysfs) or ("nvme" if sysfs.name.startswith("nvme") else "")
    return Drive(
        kernel_name=sysfs.name,
        model=_model(sysfs),
        capacity_bytes=SECTOR_BYTES * int(read_attribute(sysfs / "size") or 0),
        transport=transport,
        # USB bridges and virtual disks call any drive rotational.
        is_hard_drive=transport in ("sata", "sas")
        and read_attribute(sysfs / "queue/rotational") == "1",
    )


def _model(sysfs: Path) -> str:
    """sysfs cuts a SATA drive's name at 16 characters. lsblk has the whole of it from udev."""
    if (sysfs / "loop").exists():
        return "Loop device"
    try:
        listed = next((each for each in disks.list_disks() if each.node.name == sysfs.name), None)
    except Refusal:
        listed = None
    names = (read_attribute(sysfs / "device" / file) for file in ("model", "name"))
    model = (listed and listed.model) or next(filter(None, names), "")
    return public_model(
        model, [listed.serial if listed else "", read_attribute(sysfs / "device/serial")]
    )


def public_model(model: str, serials: list[str]) -> str:
    # Some sticks and enclosures put their serial number in their name.
    for serial in serials:
        model = model.replace(serial, "")
    # Some versions of udev write spaces as underscores.
    return printable(" ".join(model.split() if " " in model else model.split("_")).strip())


def _layer_doubts(stack: list[Path], drives: list[Drive]) -> Iterator[WarningCode]:
    names = [read_attribute(each / "dm/name") or each.name for each in stack]
    if any(map(CACHE_LAYER.fullmatch, names)):
        yield WarningCode.CACHE_LAYER
    if any(map(VDO_LAYER.fullmatch, names)):
        yield WarningCode.COMPRESSION
    if len(drives) > 1:
        yield WarningCode.SEVERAL_DRIVES


def _drive_doubts(sysfs: Path, drive: Drive) -> Iterator[WarningCode]:
    if (sysfs / "loop").exists() and read_attribute(sysfs / "loop/dio") != "1":
        yield WarningCode.LOOP_DEVICE
    maker_and_model = f"{read_attribute(sysfs / 'device/vendor')} {drive.model}"
    if any(map(VIRTUAL_DISK.fullmatch, sysfs.parts)) or VIRTUAL_MODEL.search(maker_and_model):
        yield WarningCode.VIRTUAL_DISK
    if any(map(NETWORK_DISK.fullmatch, sysfs.parts)):
        yield WarningCode.NETWORK_DISK
    controller = find_controller(sysfs)
    if controller.behind_raid and not PLAIN_DRIVER.search(controller.description):
        yield WarningCode.RAID


def _slow_link(sysfs: Path) -> str:
    controller = find_controller(sysfs)
    is_slow = controller.link_below_best or re.fullmatch(r"USB \S+ Mb/s", controller.link_speed)
    return controller.link_speed if is_slow else ""
