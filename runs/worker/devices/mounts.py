"""The file system that holds a folder, and whether it lets the drive be measured."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from runs.fio.warnings import WarningCode
from runs.worker.errors import Refusal

IN_MEMORY = {"tmpfs", "ramfs", "devtmpfs", "hugetlbfs", "rootfs"}
OVER_NETWORK = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afs", "ceph", "lustre", "beegfs", "gpfs", "coda"),
    *("sshfs", "rclone", "glusterfs", "ceph-fuse", "s3fs", "gcsfuse", "juicefs", "gvfsd-fuse"),
    *("davfs", "curlftpfs", "smbnetfs", "mfs", "seaweedfs", "afpfs", "webdav", "ftp"),
}
SHARED_BY_HOST = {"9p", "virtiofs", "vboxsf", "vmhgfs-fuse", "prl_fs", "drvfs", "AppleVirtIOFS"}


@dataclass(frozen=True)
class Mount:
    type: str
    source: str
    device_number: int
    options: dict[str, str]
    # Where it is mounted, and which folder of its file system is seen there.
    point: str = ""
    root: str = "/"

    @property
    def name(self) -> str:
        """A FUSE file system goes by its program's name: sshfs for fuse.sshfs."""
        return self.type.rpartition(".")[2]


def mount_of(folder: Path) -> Mount:
    """By the kernel's own number for it, since a path can lie under several mounts."""
    fd = os.open(folder, os.O_PATH)
    try:
        facts = Path(f"/proc/self/fdinfo/{fd}").read_text()
    finally:
        os.close(fd)
    [mount_id] = re.findall(r"^mnt_id:\s*(\d+)", facts, re.M)
    for line in os.fsdecode(Path("/proc/self/mountinfo").read_bytes()).split("\n"):
        if line.startswith(f"{mount_id} "):
            return parse_mount(line)
    # A chroot hides the mount that it lies on.
    return Mount("an unknown file system", "", folder.stat().st_dev, {})


def parse_mount(mountinfo_line: str) -> Mount:
    before, _, after = mountinfo_line.partition(" - ")
    number, root, point = before.split(" ")[2:5]
    major, minor = number.split(":")
    type_name, source, options = after.split(" ")[:3]
    pairs = (each.partition("=") for each in options.split(","))
    return Mount(
        type_name,
        _unescaped(source),
        os.makedev(int(major), int(minor)),
        {key: _unescaped(value) for key, _, value in pairs},
        _unescaped(point),
        _unescaped(root),
    )


def _unescaped(text: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), text)


def written_through(mount: Mount) -> Mount:
    """An overlay writes to its upper folder, which a container cannot see."""
    upper = mount.options.get("upperdir", "")
    is_visible = upper.startswith("/") and os.access(upper, os.F_OK)
    return mount_of(Path(upper)) if mount.type == "overlay" and is_visible else mount


def require_a_local_drive(mount: Mount) -> None:
    if mount.name in IN_MEMORY:
        raise in_memory(mount.name)
    is_remote_fuse = mount.type.startswith("fuse") and re.search(r"://|@.+:", mount.source)
    if mount.name in OVER_NETWORK or is_remote_fuse:
        raise over_network(mount.name)
    if mount.name in SHARED_BY_HOST:
        raise Refusal(
            f"The folder is shared with this machine by another ({mount.name}), so the test "
            "would measure that link and its caches. Run it on the machine that holds the drive."
        )


def over_network(kind: str) -> Refusal:
    return Refusal(
        f"The folder is on a network file system ({kind}), so the test would measure "
        "the network and the server's memory. Run it on the machine that holds the drive."
    )


def synced_by(client: str) -> Refusal:
    return Refusal(
        f"The folder is synced by {client}, which would read the test file during the test and "
        "upload it. Name a folder on the drive that is not synced."
    )


def in_memory(kind: str) -> Refusal:
    return Refusal(
        f"The folder is on a RAM disk ({kind}), so the test would measure memory and not a "
        "drive. Name a folder on the drive."
    )


def file_system_doubts(mount: Mount) -> Iterator[WarningCode]:
    """The compression of btrfs and F2FS is none, since the test's data is random."""
    if mount.type == "zfs":
        yield WarningCode.COMPRESSION
    if mount.type.startswith("fuse"):
        yield WarningCode.FUSE
    if mount.type in ("overlay", "aufs", "ecryptfs"):
        yield WarningCode.OVERLAY
    if skips_flushes(mount):
        yield WarningCode.NO_FLUSHES


def skips_flushes(mount: Mount) -> bool:
    pairs = {("barrier", "0"), ("fsync", "volatile"), ("fsync_mode", "nobarrier")}
    return bool({"nobarrier", "volatile"} & mount.options.keys() or pairs & mount.options.items())
