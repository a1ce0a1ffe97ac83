"""The test files of a benchmark on a mounted drive, in a folder of their own.

They have names, because btrfs and ZFS skip the flush of a file that has none. The folder is locked
while it is in use, so one without a lock was left by a run that lost its power or was killed.
"""

import logging
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from math import ceil
from pathlib import Path

from runs.worker.devices.platforms import native
from runs.worker.devices.platforms.interface import HeldFolder
from runs.workloads.steps import LAYOUT_JOB, MIB

logger = logging.getLogger(__name__)

FOLDER_NAME = re.compile(r"benchcatalog-test-[0-9a-f]{12}")
FILE_PREFIX = "data-"
# FAT32 holds no file of 4 GiB. With a prime, a fake drive whose addresses wrap cannot put one
# file's block on the block at the same offset in another, which has the same stamp.
GROWING_FILE_BYTES = 4093 * MIB
# Where fio is started in the folder, it writes its logs there as its job ends.
FILE_PATTERNS = (f"{FILE_PREFIX}[0-9]*", "*_*.1.log")
FILE_NAME = re.compile(rf"{FILE_PREFIX}\d+|[\w-]+_(bw|[cs]?lat|clat_hist)\.1\.log")


@dataclass(frozen=True)
class Target:
    """An open disk, or a folder of test files. fio is never told its path."""

    # None for a folder that fio must be started in.
    fd: int | None
    size_bytes: int
    folder: Path | None = None
    # The files start empty, and each write makes one longer.
    grows: bool = False

    @property
    def is_folder(self) -> bool:
        return self.folder is not None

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
    with _own_folder(directory) as held:
        first = held.path / f"{FILE_PREFIX}0"
        first.touch(0o600)
        target = Target(held.fd, size_bytes, held.path, grows=not native.reserve(first, size_bytes))
        for name in target.file_names[1:]:
            (held.path / name).touch(0o600)
        yield target


def pieces(target: Target) -> Iterator[tuple[Path, int]]:
    """Each file, and how many of the target's bytes it holds."""
    assert target.folder
    file_bytes = GROWING_FILE_BYTES if target.grows else target.size_bytes
    for number, name in enumerate(target.file_names):
        yield target.folder / name, min(file_bytes, target.size_bytes - number * file_bytes)


@contextmanager
def _own_folder(directory: Path) -> Iterator[HeldFolder]:
    with ExitStack() as stack:
        held = None
        # Another run may take the folder for a leftover in the moment before it is locked.
        while held is None:
            folder = directory.absolute() / f"benchcatalog-test-{secrets.token_hex(6)}"
            folder.mkdir(0o700)
            held = stack.enter_context(native.locked(folder))
        stack.enter_context(native.removed_afterwards(folder, *FILE_PATTERNS))
        stack.callback(_remove, folder, held)
        yield held


def leftovers(directory: Path) -> list[Path]:
    """The folders of runs that are over."""
    return [folder for folder, _ in _each_leftover(directory)]


def remove_leftovers(directory: Path) -> None:
    for folder, held in _each_leftover(directory):
        _remove(folder, held)


def free_bytes(directory: Path) -> int:
    """With the room that leftovers take, since a run removes those first."""
    free = shutil.disk_usage(directory).free
    for _, held in _each_leftover(directory):
        with suppress(OSError):
            free += sum(map(_taken_bytes, _test_files(held)))
    return free


def _taken_bytes(file: Path) -> int:
    facts = file.lstat()
    # Windows counts no blocks.
    return 512 * facts.st_blocks if hasattr(facts, "st_blocks") else facts.st_size


def is_test_file(path: Path) -> bool:
    return bool(FOLDER_NAME.fullmatch(path.parent.name) and FILE_NAME.fullmatch(path.name))


def _each_leftover(directory: Path) -> Iterator[tuple[Path, HeldFolder]]:
    """One that cannot be opened is another user's, or on a drive that has failed."""
    names = []
    with suppress(OSError):
        names = [each.name for each in directory.iterdir()]
    for name in filter(FOLDER_NAME.fullmatch, names):
        with suppress(OSError), native.locked(directory / name) as held:
            if held:
                yield directory / name, held


def _test_files(held: HeldFolder) -> list[Path]:
    return [each for each in held.path.iterdir() if FILE_NAME.fullmatch(each.name)]


def _remove(folder: Path, held: HeldFolder) -> None:
    """Only test files, whatever else was put there. A failure must not cost the run's result."""
    try:
        for file in _test_files(held):
            file.unlink()
        folder.rmdir()
    except OSError as error:
        logger.info("Could not remove %s: %s", folder, error.strerror)
