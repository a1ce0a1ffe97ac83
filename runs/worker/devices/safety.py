"""The checks between a queued run and a disk. All of them only read, and raise Refusal."""

import errno
import os
import shlex
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from runs.worker.config import DiskConfig
from runs.worker.devices import disks
from runs.worker.devices.disks import Disk
from runs.worker.devices.system import fd_path, run_tool
from runs.worker.errors import Refusal
from runs.workloads.steps import MIB

# libblkid looks for signatures within this distance of either end.
PROBED_BYTES = 8 * MIB
# The largest that drives have.
SECTOR_BYTES = 4096
BLKID_FOUND, BLKID_NOTHING, BLKID_AMBIVALENT = 0, 2, 8
PATH_MAY_MOVE = (
    "Its path can come to mean another drive, so first check with lsblk that it is still this one."
)
OPEN_ERRORS = {
    errno.EBUSY: "The device is in use: it or a partition is mounted, swapped to, part of a "
    "volume or array, or held by another program.",
    errno.ENOENT: "The device is not attached.",
    errno.EACCES: "There is no permission to open the device.",
}


@contextmanager
def opened(path: Path, *, exclusive: bool) -> Iterator[int]:
    """A read-only descriptor. An exclusive one keeps mounts and other claimants off the disk."""
    try:
        # O_NONBLOCK, or a path that names a pipe would hang here.
        fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK | (os.O_EXCL if exclusive else 0))
    except OSError as error:
        unusual = f"The device cannot be opened: {error.strerror}."
        raise Refusal(OPEN_ERRORS.get(error.errno or 0, unusual), error) from error
    try:
        if not stat.S_ISBLK(os.fstat(fd).st_mode):
            raise Refusal("The configured path is not a block device.", path)
        yield fd
    finally:
        os.close(fd)


def is_held(path: Path) -> bool:
    try:
        with opened(path, exclusive=True):
            return False
    except Refusal as refusal:
        return str(refusal) == OPEN_ERRORS[errno.EBUSY]


def describe_opened(fd: int, *, smartctl: bool = True) -> Disk:
    return disks.describe(os.fstat(fd).st_rdev, smartctl=smartctl)


def check_usable(disk: Disk, config: DiskConfig) -> None:
    """What even a read needs, so that its result belongs to the right drive."""
    if disk.type not in ("disk", "loop"):
        raise Refusal(f"The device is not a whole disk: its type is {disk.type!r}.", disk.node)
    if disk.size_bytes < MIB:
        raise Refusal("The device is smaller than 1 MiB.", disk.node)
    if config.identity and config.identity not in disk.identities:
        raise Refusal(
            "The device does not have the identity in the host's config.",
            f"expected {config.identity!r}, but {disk.node} has {disk.identities}",
        )


def check_same_as_queued(disk: Disk, identity: str, size_bytes: int | None) -> None:
    if identity not in (disk.identities or [""]) or size_bytes != disk.size_bytes:
        raise Refusal(
            "The device is not the one this run was meant for: its identity or size differs.",
            f"expected {identity!r} of {size_bytes} bytes, "
            f"but {disk.node} has {disk.identities} and {disk.size_bytes} bytes",
        )


def check_consent(config: DiskConfig, confirmed_identity: str) -> None:
    if not config.erase:
        raise Refusal("The host's config does not set erase = true for this device.")
    if not confirmed_identity:
        raise Refusal("No maintainer confirmed that this device may be erased.")
    if confirmed_identity != config.identity:
        raise Refusal(
            "The erase was confirmed for another identity than the one in the host's config.",
            f"confirmed {confirmed_identity!r}, configured {config.identity!r}",
        )


def check_erasable(fd: int, disk: Disk, identity: str) -> None:
    """The disk cannot be mistaken for another, and holds nothing that anyone could want."""
    if identity not in disk.identities:
        raise Refusal("The device has no serial number or WWN to know it by.", disk.node)
    if len(nodes := disks.nodes_known_as(identity, disk)) > 1:
        message = "Another device on this host has the same identity."
        if disks.unique_identity(disk) != identity:
            message += " Name this one by its WWN in the host's config."
        raise Refusal(message, sorted(nodes))
    if disk.read_only or not os.access(disk.node, os.W_OK):
        raise Refusal("The device is read-only, or this user may not write to it.", disk.node)
    sysfs = disks.sysfs_folder(os.fstat(fd).st_rdev)
    # A loop device does not claim what it is built on, so the exclusive open misses it.
    if any(sysfs.glob("holders/*")) or str(disk.node) in disks.loop_backing_files().values():
        raise Refusal("The device is in use: another device is built on it.", disk.node)
    _check_blank(fd, sysfs, disks.stable_path(disk.node, identity), identity)


def _check_blank(fd: int, sysfs: Path, path: Path, identity: str) -> None:
    quoted = shlex.quote(str(path))
    # The command may be run days later, when sdb or a dock's link leads to another drive.
    caution = "" if identity in path.name else f" {PATH_MAY_MOVE}"
    if signatures := find_signatures(fd):
        raise Refusal(
            f"The device holds data (found: {', '.join(signatures)}). If all of it may be lost, "
            f"clear it with wipefs and try again.{caution}",
            path,
            remedy=f"sudo wipefs --all {quoted}",
        )
    if any(sysfs.glob("*/partition")):
        raise Refusal(
            "The kernel still lists partitions on the device, though no table was found on it. "
            "Random data from an earlier run can pass for one. If all on the device may be lost, "
            f"drop the partitions, zero its first sector and try again.{caution}",
            path,
            # In this order, as udev rescans after a write and partx fails if nothing is left.
            remedy=f"sudo partx --delete {quoted} && "
            f"sudo dd if=/dev/zero of={quoted} bs={SECTOR_BYTES} count=1 conv=nocreat,fsync",
        )


def find_signatures(fd: int) -> list[str]:
    """The kinds of file system, partition table, RAID member and so on that libblkid sees."""
    _read_both_ends(fd)
    # wipefs also lists what blkid passes over, such as a backup GPT or a bad checksum.
    listing = run_tool("wipefs", "--no-act", "--noheadings", "--output=TYPE", fd_path(fd), fd=fd)
    probe = run_tool("blkid", "--probe", "--output=export", fd_path(fd), fd=fd)
    found = probe.returncode in (BLKID_FOUND, BLKID_AMBIVALENT)
    if signatures := sorted(set(listing.stdout.split())):
        return signatures
    if found:
        return ["an unnamed signature"]
    if listing.returncode or probe.returncode != BLKID_NOTHING or listing.stderr or probe.stderr:
        raise Refusal("The device could not be probed for data.", listing.stderr + probe.stderr)
    return []


def _read_both_ends(fd: int) -> None:
    """blkid answers "nothing found" for a disk that it cannot read, so prove that it can."""
    try:
        size_bytes = os.lseek(fd, 0, os.SEEK_END)
        length = min(PROBED_BYTES, size_bytes)
        os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
        for offset in (0, size_bytes - length):
            if len(os.pread(fd, length, offset)) < length:
                raise OSError(errno.EIO, "short read")
    except OSError as error:
        raise Refusal("The device could not be read, so it may hold data.", error) from error
