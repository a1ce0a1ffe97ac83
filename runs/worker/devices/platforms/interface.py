"""What each system's module provides."""

import subprocess
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from mmap import mmap
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from runs.worker.devices.storage import Storage

Process = subprocess.Popen[bytes]
# Fills a buffer from an offset. The drive's own faults are raised as EIO.
Reader = Callable[[mmap, int], object]


@dataclass(frozen=True)
class Fio:
    """How fio is had and used on a system."""

    install_command: str
    oldest_version: tuple[int, int]
    # Where it may be without being on the PATH.
    folders: tuple[str, ...]
    engine: str
    # For a job whose every write is flushed to the drive, and timed with its flush.
    flush_options: Mapping[str, int | str]


class HeldFolder(NamedTuple):
    path: Path
    # Where fio can be given the folder by its descriptor. If not, fio is started in it.
    fd: int | None = None


class Platform(Protocol):
    FIO: Fio
    SYSTEM_FOLDER: Path

    def storage_under(self, folder: Path) -> Storage:
        """The volume and its drives. Refuses what is no local drive."""

    def is_attached(self, folder: Path, storage: Storage) -> bool: ...

    def takes_direct_writes(self, folder: Path) -> bool: ...

    def locked(self, folder: Path) -> AbstractContextManager[HeldFolder | None]:
        """None if it is in use or gone. The lock ends with this process, however that ends."""

    def removed_afterwards(self, folder: Path, *patterns: str) -> AbstractContextManager[None]:
        """Another process removes those files and the folder, even if this one is killed."""

    def reserve(self, file: Path, size_bytes: int) -> bool:
        """Whether the file got its length and its blocks, without anything being written."""

    def reading(self, file: Path, *, direct: bool) -> AbstractContextManager[Reader]:
        """From the drive, and not from the computer's memory."""

    def started(self, command: list[str], **options: Any) -> AbstractContextManager[Process]:
        """A process that the terminal's Ctrl-C does not reach, and that dies with this one."""

    def interrupt(self, process: Process) -> None:
        """Asks fio to end its job and write its logs."""
