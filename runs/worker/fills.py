"""Remembers which disks this worker has filled, since reads of trimmed flash mislead."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from runs.worker.targets import LockedDisk
from runs.workloads.steps import MIB, Job


@dataclass
class Fill:
    """Whether a disk is full, as a run's steps change that. None is unknown."""

    filled: bool | None
    written: bool = False
    _covered_percent: int = 0

    def begin(self, job: Job) -> None:
        if job.write_share:
            self.written = True

    def finish(self, job: Job) -> None:
        if job.fills and job.start_percent <= self._covered_percent:
            self._covered_percent = max(self._covered_percent, job.end_percent)
        if self._covered_percent == 100:
            self.filled = True


@dataclass(frozen=True)
class Fills:
    """A note holds only while the disk's first block is as the worker left it."""

    folder: Path

    def recall(self, target: LockedDisk) -> bool | None:
        with suppress(OSError):
            fingerprint, _, state = self._note(target).read_text().partition(" ")
            if fingerprint == _fingerprint(target):
                return state == "filled"
        return None

    def remember(self, target: LockedDisk, filled: bool | None) -> None:
        # A note that cannot be written leaves the answer unknown, which is no reason to fail.
        with suppress(OSError):
            self.folder.mkdir(exist_ok=True)
            self._note(target).unlink(missing_ok=True)
            if filled is not None:
                state = "filled" if filled else "trimmed"
                self._note(target).write_text(f"{_fingerprint(target)} {state}")

    def _note(self, target: LockedDisk) -> Path:
        return self.folder / hashlib.sha256(target.disk.identity.encode()).hexdigest()


def _fingerprint(target: LockedDisk) -> str:
    os.posix_fadvise(target.fd, 0, MIB, os.POSIX_FADV_DONTNEED)
    return hashlib.sha256(os.pread(target.fd, MIB, 0)).hexdigest()
