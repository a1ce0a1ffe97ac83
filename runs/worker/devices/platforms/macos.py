"""Test files on macOS."""

import fcntl
import os
import plistlib
import re
import resource
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

import psutil

from runs.fio.warnings import WarningCode
from runs.worker.devices import mounts
from runs.worker.devices.platforms import posix
from runs.worker.devices.platforms.interface import Fio, HeldFolder, Process, Reader
from runs.worker.devices.storage import VIRTUAL_MODEL, Drive, Storage, public_model
from runs.worker.devices.system import run_tool

FIO = Fio(
    install_command="brew install fio",
    oldest_version=(3, 33),
    folders=("/opt/homebrew/bin", "/usr/local/bin"),
    engine="psync",
    # Only F_FULLFSYNC reaches the drive, and fio calls it only for this option and such an engine.
    flush_options={"ioengine": "psync", "fsync": 1},
)
SYSTEM_FOLDER = Path("/")
# From sys/fcntl.h.
F_NOCACHE = 48
# fcntl(2) promises F_FULLFSYNC on these. It does not name exFAT.
FULLY_FLUSHED = {"apfs", "hfs", "msdos", "udf"}
APPLES_OWN = {*FULLY_FLUSHED, "exfat"}
TRANSPORTS = {
    **dict.fromkeys(("Apple Fabric", "PCI-Express", "PCI"), "nvme"),
    "SATA": "sata",
    "SAS": "sas",
    "USB": "usb",
    "Secure Digital": "mmc",
}
DOUBT_BY_PROTOCOL = {
    "Disk Image": WarningCode.VIRTUAL_DISK,
    "Virtual Interface": WarningCode.VIRTUAL_DISK,
    "iSCSI": WarningCode.NETWORK_DISK,
    "Fibre Channel Interface": WarningCode.NETWORK_DISK,
}
# Device, three counts of blocks, the share in use, and the mount point.
DF_ROW = re.compile(r"^(.+?)(?: +\d+){3} +\d+% +(/.*)$", re.MULTILINE)
# A terminal's usual 256 are too few for the files of a terabyte.
OPEN_FILES = 4096

removed_afterwards = posix.removed_afterwards
interrupt = posix.interrupt


def storage_under(folder: Path) -> Storage:
    # By df, because a path does not show its volume: /Users is a firmlink, and case is ignored.
    row = DF_ROW.search(run_tool("df", "-P", str(folder)).stdout)
    device, point = row.groups() if row else ("", "")
    kinds = {each.mountpoint: each.fstype for each in psutil.disk_partitions(all=True)}
    return storage_on(device, kinds.get(point, "an unknown file system"))


def storage_on(device: str, file_system: str) -> Storage:
    mounts.require_a_local_drive(mounts.Mount(file_system, device, 0, {}))
    volume = _disk_info(device) if device.startswith("/dev/") else {}
    # An APFS volume's own disk is made up. Its container lies on partitions of the real ones.
    stores = [each["APFSPhysicalStore"] for each in volume.get("APFSPhysicalStores", [])]
    partitions = [*map(_disk_info, stores)] or [volume]
    names = dict.fromkeys(each.get("ParentWholeDisk", "") for each in partitions)
    disks = {name: disk for name in names if name and (disk := _disk_info(name))}
    doubts = [doubt for disk in disks.values() for doubt in _disk_doubts(disk)]
    if len(disks) > 1:
        doubts.append(WarningCode.SEVERAL_DRIVES)
    if len(disks) < len(names):
        doubts.append(WarningCode.OVERLAY)
    if file_system not in APPLES_OWN:
        doubts.append(WarningCode.COMPRESSION if file_system == "zfs" else WarningCode.FUSE)
    if not (can_flush := file_system in FULLY_FLUSHED):
        doubts.append(WarningCode.NO_FLUSHES)
    return Storage(
        file_system,
        [_describe(name, disk) for name, disk in disks.items()],
        doubts=list(dict.fromkeys(doubts)),
        shares_drive=True,
        can_flush=can_flush,
    )


def _disk_info(device: str) -> dict[str, Any]:
    """Empty if diskutil does not know it."""
    answer = run_tool("diskutil", "info", "-plist", device)
    try:
        return {} if answer.returncode else dict(plistlib.loads(answer.stdout.encode()))
    except (ValueError, ExpatError):
        return {}


def _describe(name: str, disk: dict[str, Any]) -> Drive:
    transport = TRANSPORTS.get(disk.get("BusProtocol", ""), "")
    return Drive(
        kernel_name=name,
        model=public_model(disk.get("MediaName", ""), []),
        capacity_bytes=disk.get("TotalSize", 0),
        transport=transport,
        is_hard_drive=transport in ("sata", "sas") and disk.get("SolidState") is False,
    )


def _disk_doubts(disk: dict[str, Any]) -> Iterator[WarningCode]:
    if doubt := DOUBT_BY_PROTOCOL.get(disk.get("BusProtocol", "")):
        yield doubt
    elif disk.get("RAIDMaster"):
        yield WarningCode.SEVERAL_DRIVES
    elif VIRTUAL_MODEL.search(disk.get("MediaName", "")):
        yield WarningCode.VIRTUAL_DISK
    elif disk.get("VirtualOrPhysical") == "Virtual":
        yield WarningCode.OVERLAY


def is_attached(folder: Path, storage: Storage) -> bool:
    return all(Path("/dev", each.kernel_name).exists() for each in storage.drives)


def takes_direct_writes(folder: Path) -> bool:
    """The kernel accepts F_NOCACHE for any file."""
    return True


@contextmanager
def locked(folder: Path) -> Iterator[HeldFolder | None]:
    with posix.flocked(folder) as fd:
        yield None if fd is None else HeldFolder(folder)


def reserve(file: Path, size_bytes: int) -> bool:
    """HFS+ and FAT write zeros into a file that is made longer."""
    return False


@contextmanager
def reading(file: Path, *, direct: bool) -> Iterator[Reader]:
    with file.open("rb", buffering=0) as opened:
        fcntl.fcntl(opened, F_NOCACHE, 1)
        yield lambda buffer, offset: os.preadv(opened.fileno(), [buffer], offset)


@contextmanager
def started(command: list[str], **options: Any) -> Iterator[Process]:
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, OPEN_FILES), most))
    process = subprocess.Popen(command, start_new_session=True, **options)
    # The shell is sent a line if all goes well, so that it cannot kill a later owner of the number.
    with posix.waiting_shell('read -r _ || kill -9 "$1"', process.pid) as watcher:
        try:
            yield process
        finally:
            watcher.communicate(b"\n")
