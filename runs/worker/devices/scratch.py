"""The test files of a benchmark on a mounted drive, in a folder of their own.

They have names, because btrfs and ZFS skip the flush of a file that has none. The folder is locked
while it is in use, so one without a lock was left by a run that lost its power or was killed.
"""

import ctypes
import errno
import fcntl
import logging
import os
import re
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from math import ceil
from pathlib import Path

from runs.workloads.steps import LAYOUT_JOB, MIB

logger = logging.getLogger(__name__)

FOLDER_NAME = re.compile(r"benchcatalog-test-[0-9a-f]{12}")
FILE_PREFIX = "data-"
# FAT32 holds no file of 4 GiB. With a prime, a fake drive whose addresses wrap cannot put one
# file's block on the block at the same offset in another, which has the same stamp.
GROWING_FILE_BYTES = 4093 * MIB


FILE_NAME = re.compile(rf"{FILE_PREFIX}\d+")
FALLOC_FL_ZERO_RANGE = 0x10


@dataclass(frozen=True)
class Target:
    """An open disk, or an open folder of test files. fio knows it only by its descriptor."""

    fd: int
    size_bytes: int
    is_folder: bool = False
    # The files start empty, and each write makes one longer.
    grows: bool = False

    @property
    def file_names(self) -> list[str]:
        count = ceil(self.size_bytes / GROWING_FILE_BYTES) if self.grows else 1
        return [f"{FILE_PREFIX}{number}" for number in range(count)]


@contextmanager
def scratch_files(directory: Path, size_bytes: int) -> Iterator[Target]:
    """Nothing is written to them here: the measured write must be the drive's first."""
    remove_leftovers(directory)
    # A fill writes whole blocks, and later jobs must find nothing past its end.
    size_bytes -= size_bytes % LAYOUT_JOB.block_bytes
    with _own_folder(directory) as (folder, fd):
        (folder / f"{FILE_PREFIX}0").touch(0o600)
        grows = not _reserve(folder / f"{FILE_PREFIX}0", size_bytes)
        target = Target(fd, size_bytes, is_folder=True, grows=grows)
        for name in target.file_names[1:]:
            (folder / name).touch(0o600)
        yield target


def _reserve(file: Path, size_bytes: int) -> bool:
    """Whether the file system gave the file its length and its blocks, without writing them.

    FAT and exFAT cannot. They answer a plain fallocate or ftruncate by writing zeros, which uses up
    the drive's cache, but they refuse this kind.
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


def flush(target: Target) -> None:
    for name in target.file_names:
        fd = os.open(name, os.O_RDWR, dir_fd=target.fd)
        try:
            os.fsync(fd)
        finally:
            os.close(fd)


def pieces(target: Target) -> Iterator[tuple[str, int]]:
    """Each file's name, and how many of the target's bytes it holds."""
    file_bytes = GROWING_FILE_BYTES if target.grows else target.size_bytes
    for number, name in enumerate(target.file_names):
        yield name, min(file_bytes, target.size_bytes - number * file_bytes)


@contextmanager
def _own_folder(directory: Path) -> Iterator[tuple[Path, int]]:
    with ExitStack() as stack:
        fd = None
        # Another run may take the folder for a leftover in the moment before it is locked.
        while fd is None:
            folder = directory.absolute() / f"benchcatalog-test-{secrets.token_hex(6)}"
            folder.mkdir(0o700)
            fd = stack.enter_context(_locked(folder))
        stack.enter_context(removed_afterwards(folder, f"{FILE_PREFIX}[0-9]*"))
        stack.callback(_remove, folder, fd)
        yield folder, fd


@contextmanager
def removed_afterwards(folder: Path, file_pattern: str) -> Iterator[None]:
    """A shell removes the files and their folder once its input closes: at a `kill -9` too."""
    script = f'read -r _; command -p rm -f -- "$1"/{file_pattern}; command -p rmdir -- "$1"'
    with subprocess.Popen(
        ["/bin/sh", "-c", script, "tidy", folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    ):
        yield


@contextmanager
def _locked(folder: Path) -> Iterator[int | None]:
    """Its descriptor, or None if it is in use or gone."""
    with ExitStack() as stack:
        try:
            fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            stack.callback(os.close, fd)
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
            folder.lstat()
        except (BlockingIOError, FileNotFoundError):
            yield None
        else:
            yield fd


def leftovers(directory: Path) -> list[Path]:
    """The folders of runs that are over."""
    return [folder for folder, _ in _each_leftover(directory)]


def remove_leftovers(directory: Path) -> None:
    for folder, fd in _each_leftover(directory):
        _remove(folder, fd)


def free_bytes(directory: Path) -> int:
    """With the room that leftovers take, since a run removes those first."""
    free = shutil.disk_usage(directory).free
    for _, fd in _each_leftover(directory):
        with suppress(OSError):
            free += sum(512 * os.lstat(name, dir_fd=fd).st_blocks for name in _test_files(fd))
    return free


def is_test_file(path: Path) -> bool:
    return bool(FOLDER_NAME.fullmatch(path.parent.name) and FILE_NAME.fullmatch(path.name))


def _each_leftover(directory: Path) -> Iterator[tuple[Path, int]]:
    """One that cannot be opened is another user's, or on a drive that has failed."""
    names = []
    with suppress(OSError):
        names = [each.name for each in directory.iterdir()]
    for name in filter(FOLDER_NAME.fullmatch, names):
        with suppress(OSError), _locked(directory / name) as fd:
            if fd is not None:
                yield directory / name, fd


def _test_files(folder_fd: int) -> list[str]:
    return list(filter(FILE_NAME.fullmatch, os.listdir(folder_fd)))


def _remove(folder: Path, fd: int) -> None:
    """Only test files, whatever else was put there. A failure must not cost the run's result."""
    try:
        for name in _test_files(fd):
            os.unlink(name, dir_fd=fd)
        folder.rmdir()
    except OSError as error:
        logger.info("Could not remove %s: %s", folder, error.strerror)
