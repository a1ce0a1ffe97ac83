"""The drive under a folder, through partitions, LVM and LUKS. None of this needs root."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from drives.units import format_bytes
from runs.analysis.caveats import note
from runs.analysis.figures import Note
from runs.fio.sources import printable
from runs.worker import disks, links
from runs.worker.check import mounts
from runs.worker.check.mounts import Mount
from runs.worker.controllers import find_controller
from runs.worker.errors import Refusal
from runs.worker.system import read_attribute

SECTOR_BYTES = 512
BTRFS = Path("/sys/fs/btrfs")
RAM_DISK = re.compile(r"(z?ram)\d+")
NETWORK_DISK = re.compile(r"(nbd|rbd|drbd|session)\d+|nvme-fabrics|etherd!.*")
VIRTUAL_DISK = re.compile(r"virtio\d+|vbd-\d+|VMBUS:\d+")
VIRTUAL_MODEL = re.compile(r"QEMU|VBOX|VMware|Virtual|Elastic Block|PersistentDisk|_card-pd", re.I)
# The names that bcache and LVM give to the parts of a cached volume.
CACHE_LAYER = re.compile(r"bcache\d+|.*_(cdata|cmeta|cvol|corig|wcorig)")
VDO_LAYER = re.compile(r".*_vdata")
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
    doubts: list[Note] = field(default_factory=list)

    @property
    def drive(self) -> Drive | None:
        return self.drives[0] if len(self.drives) == 1 else None

    @property
    def is_virtual(self) -> bool:
        """Whether it may be a file on another drive, which grows as it is written."""
        return any(each["code"] in ("virtual_disk", "loop_device") for each in self.doubts)


def storage_under(folder: Path) -> Storage:
    """Refuses what is no local drive."""
    top = mounts.mount_of(folder)
    mount = mounts.written_through(top)
    mounts.require_a_local_drive(mount)
    doubts = [*mounts.file_system_doubts(top), *mounts.file_system_doubts(mount)]
    return storage_on(mount.name, _devices_of(mount), doubts)


def storage_on(file_system: str, devices_sysfs: list[Path], doubts: list[Note]) -> Storage:
    stack = list(dict.fromkeys(each for top in devices_sysfs for each in _downwards(top)))
    bottom = [each for each in stack if not _beneath(each)]
    for disk in bottom:
        if ram := RAM_DISK.fullmatch(disk.name):
            raise mounts.in_memory("zram" if ram[1] == "zram" else "brd")
    drives = [_describe(each) for each in bottom]
    doubts = [*doubts, *_layer_doubts(stack, drives)]
    for sysfs, drive in zip(bottom, drives, strict=True):
        doubts += _drive_doubts(sysfs, drive)
    return Storage(
        file_system,
        drives,
        layers=list(dict.fromkeys(filter(None, map(_layer_name, stack)))),
        doubts=list({each["code"]: each for each in doubts}.values()),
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
    transport = links.transport(sysfs) or ("nvme" if sysfs.name.startswith("nvme") else "")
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
    # Some sticks and enclosures put their serial number in their name.
    for serial in (listed.serial if listed else "", read_attribute(sysfs / "device/serial")):
        model = model.replace(serial, "")
    # Some versions of udev write spaces as underscores.
    return printable(" ".join(model.split() if " " in model else model.split("_")).strip())


def _layer_doubts(stack: list[Path], drives: list[Drive]) -> Iterator[Note]:
    names = [read_attribute(each / "dm/name") or each.name for each in stack]
    if any(map(CACHE_LAYER.fullmatch, names)):
        message = "A cache (bcache or dm-cache) lies before the drive and can flatter the result."
        yield note("cache_layer", message)
    if any(map(VDO_LAYER.fullmatch, names)):
        yield note("compression", "VDO compresses what is written, which can flatter the result.")
    if len(drives) > 1:
        message = f"The folder lies on {len(drives)} drives, so the result is not of any one."
        yield note("several_drives", message)


def _drive_doubts(sysfs: Path, drive: Drive) -> Iterator[Note]:
    if (sysfs / "loop").exists():
        message = "A loop device is a file on another drive, whose cache can flatter the result."
        yield note("loop_device", message)
    maker_and_model = f"{read_attribute(sysfs / 'device/vendor')} {drive.model}"
    if any(map(VIRTUAL_DISK.fullmatch, sysfs.parts)) or VIRTUAL_MODEL.search(maker_and_model):
        message = "This is a virtual machine's disk. Its host's cache can flatter the result."
        yield note("virtual_disk", message)
    if any(map(NETWORK_DISK.fullmatch, sysfs.parts)):
        message = "The disk is reached over a network. Its server's cache can flatter the result."
        yield note("network_disk", message)
    controller = find_controller(sysfs)
    if controller.behind_raid:
        message = "The drive is behind a RAID controller, whose cache can flatter the result."
        yield note("raid", message)
    if controller.link_below_best or re.fullmatch(r"USB \S+ Mb/s", controller.link_speed):
        yield note("slow_link", f"The link ({controller.link_speed}) may hold the drive back.")
