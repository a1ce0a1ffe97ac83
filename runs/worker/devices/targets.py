"""What fio is pointed at: a checked and locked disk, or a directory with room for test files."""

import logging
import os
import shutil
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from drives.units import GB, format_bytes
from runs.worker.claim import Claim
from runs.worker.config import DirectoryConfig, DiskConfig
from runs.worker.devices import disks, safety, scratch
from runs.worker.devices.disks import Disk
from runs.worker.devices.system import fd_path, run_tool
from runs.worker.errors import Refusal

logger = logging.getLogger(__name__)

BLKDISCARD = 0x1277
# Left free on a file system, so that a benchmark does not fill it for everyone else.
RESERVE_BYTES = 1 * GB


@dataclass(frozen=True)
class LockedDisk:
    fd: int
    disk: Disk
    config: DiskConfig
    claim: Claim

    @property
    def sysfs(self) -> Path:
        return disks.sysfs_folder(os.fstat(self.fd).st_rdev)

    @property
    def is_attached(self) -> bool:
        return self.sysfs.exists()

    def verify(self) -> Disk:
        """Ask the open device again who it is."""
        disk = safety.describe_opened(self.fd, smartctl=self.config.smartctl)
        safety.check_usable(disk, self.config)
        safety.check_same_as_queued(disk, self.claim.identity, self.claim.size_bytes)
        return disk

    def discard(self, offset: int, length: int) -> None:
        # Imported here, since `check` loads this module on Windows too.
        import fcntl

        with self._writable() as fd:
            fcntl.ioctl(fd, BLKDISCARD, struct.pack("QQ", offset, length))

    def clear_first_sector(self) -> None:
        """The kernel takes random data there for an Atari partition table, on up to one large
        drive in six. No probe sees that table, and its partitions would bar the next run.
        """
        try:
            self.verify()
            with self._writable() as fd:
                os.pwrite(fd, bytes(safety.SECTOR_BYTES), 0)
                os.fsync(fd)
        except (Refusal, OSError) as error:
            logger.warning("Could not zero the first sector: %s", error)
            return
        # There were none when the disk was locked, so these come from a rescan between jobs.
        if any(self.sysfs.glob("*/partition")):
            dropped = run_tool("partx", "--delete", str(self.disk.node))
            logger.info("Dropping partitions that random data made. %s", dropped.stderr)

    def clear_own_signatures(self) -> None:
        """Random data can look like a signature by chance, which would bar the next run.

        The disk had none when it was locked and has been ours since, so any that is there now
        is fio's. Clearing it here lets the checks stay free of exceptions.
        """
        if not self.is_attached:
            return
        try:
            self.verify()
            if signatures := safety.find_signatures(self.fd):
                wiped = run_tool("wipefs", "--all", "--force", fd_path(self.fd), fd=self.fd)
                logger.info("Clearing chance signatures %s. %s", signatures, wiped.stderr)
        except Refusal as refusal:
            logger.warning("Could not look for chance signatures: %s %s", refusal, refusal.detail)

    @contextmanager
    def _writable(self) -> Iterator[int]:
        fd = os.open(fd_path(self.fd), os.O_WRONLY)
        try:
            yield fd
        finally:
            os.close(fd)


@contextmanager
def locked_disk(config: DiskConfig, claim: Claim) -> Iterator[LockedDisk]:
    """The only way to a disk. Nothing opens it for writing until every check has passed."""
    erases = claim.workload.writes
    if erases:
        safety.check_consent(config, claim.confirmed_identity)
    with safety.opened(config.path, exclusive=True) as fd, ExitStack() as afterwards:
        disk = safety.describe_opened(fd, smartctl=config.smartctl)
        target = LockedDisk(fd, disk, config, claim)
        target.verify()
        if erases:
            safety.check_erasable(fd, target.disk, config.identity)
            afterwards.callback(target.clear_own_signatures)
        yield target


def check_directory(config: DirectoryConfig) -> None:
    if not os.access(config.directory, os.W_OK | os.X_OK) or not config.directory.is_dir():
        raise Refusal("The directory is missing, or the worker may not write to it.", config)
    scratch.remove_leftovers(config.directory)
    usage = shutil.disk_usage(config.directory)
    needed_bytes = config.size_bytes + min(RESERVE_BYTES, usage.total // 20)
    if usage.free < needed_bytes:
        raise Refusal(
            f"The directory has {format_bytes(usage.free)} free, but the test file and a reserve "
            f"need {format_bytes(needed_bytes)}.",
            config,
        )
