"""Test files on Linux."""

import ctypes
import errno
import fcntl
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from runs.processes import PR_SET_PDEATHSIG
from runs.worker.devices import storage
from runs.worker.devices.platforms import posix
from runs.worker.devices.platforms.interface import Fio, HeldFolder, Process, Reader
from runs.worker.devices.system import fd_path

FIO = Fio(
    install_command="sudo apt install fio",
    # The first that times a flush.
    oldest_version=(3, 5),
    folders=(),
    engine="libaio",
    # From fio 3.41, libaio turns fdatasync into a full fsync.
    flush_options={"ioengine": "psync", "fdatasync": 1},
)
SYSTEM_FOLDER = Path("/")
DISKS = Path("/sys/block")
FALLOC_FL_ZERO_RANGE = 0x10

storage_under = storage.storage_under
removed_afterwards = posix.removed_afterwards
interrupt = posix.interrupt


def is_attached(folder: Path, storage: storage.Storage) -> bool:
    return all((DISKS / each.kernel_name).exists() for each in storage.drives)


def takes_direct_writes(folder: Path) -> bool:
    with tempfile.TemporaryFile(dir=folder, prefix="benchcatalog-") as file:
        try:
            fcntl.fcntl(file, fcntl.F_SETFL, os.O_DIRECT)
        except OSError as error:
            if error.errno != errno.EINVAL:
                raise
            return False
    return True


@contextmanager
def locked(folder: Path) -> Iterator[HeldFolder | None]:
    with posix.flocked(folder) as fd:
        yield None if fd is None else HeldFolder(Path(fd_path(fd)), fd)


def reserve(file: Path, size_bytes: int) -> bool:
    """FAT and exFAT cannot. They answer a plain fallocate or ftruncate by writing zeros, which
    uses up the drive's cache, but they refuse this kind.
    """
    libc = ctypes.CDLL(None, use_errno=True)
    # musl has only the plain name, and 64-bit offsets everywhere.
    fallocate = getattr(libc, "fallocate64", libc.fallocate)
    with file.open("r+b") as opened:
        span = ctypes.c_int64(0), ctypes.c_int64(size_bytes)
        failed = fallocate(opened.fileno(), FALLOC_FL_ZERO_RANGE, *span)
    if failed and (number := ctypes.get_errno()) not in (errno.EOPNOTSUPP, errno.EFBIG):
        raise OSError(number, os.strerror(number))
    # ZFS reports success, and leaves the file empty.
    return file.stat().st_size == size_bytes


@contextmanager
def reading(file: Path, *, direct: bool) -> Iterator[Reader]:
    fd = os.open(file, os.O_RDONLY | (os.O_DIRECT if direct else 0))
    try:
        os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
        yield lambda buffer, offset: os.preadv(fd, [buffer], offset)
    finally:
        os.close(fd)


@contextmanager
def started(command: list[str], **options: Any) -> Iterator[Process]:
    prctl = ctypes.CDLL(None).prctl
    parent_pid = os.getpid()

    def die_with_parent() -> None:
        # The parent may have died before the signal was asked for.
        if prctl(PR_SET_PDEATHSIG, signal.SIGKILL) != 0 or os.getppid() != parent_pid:
            os._exit(1)

    yield subprocess.Popen(command, start_new_session=True, preexec_fn=die_with_parent, **options)
