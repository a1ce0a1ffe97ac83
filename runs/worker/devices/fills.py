"""The notes of which disks this worker has filled, since reads of trimmed flash mislead."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from runs.worker.devices.targets import LockedDisk
from runs.workloads.steps import KIB, MIB, Job

# In place of a fingerprint.
WHATEVER_IT_HOLDS = "*"
SAMPLES = 64
SAMPLE_BYTES = 4 * KIB
MAX_BLANK_SHARE = 0.1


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
            if fingerprint in (WHATEVER_IT_HOLDS, _fingerprint(target)):
                return state == "filled"
        with suppress(OSError):
            if _has_unwritten_flash(target):
                return False
        return None

    def remember(self, target: LockedDisk, filled: bool | None) -> None:
        # A note that cannot be written leaves the answer unknown, which is no reason to fail.
        with suppress(OSError):
            if filled is None:
                self._note(target).unlink(missing_ok=True)
            else:
                self._write(target, f"{_fingerprint(target)} {'filled' if filled else 'trimmed'}")

    def remember_unfilled_from_now(self, target: LockedDisk) -> None:
        """For before a step that changes the first block, as a killed worker notes nothing."""
        with suppress(OSError):
            self._write(target, f"{WHATEVER_IT_HOLDS} trimmed")

    def _write(self, target: LockedDisk, text: str) -> None:
        self.folder.mkdir(exist_ok=True)
        with self._note(target).open("w") as note:
            note.write(text)
            note.flush()
            os.fsync(note.fileno())

    def _note(self, target: LockedDisk) -> Path:
        return self.folder / hashlib.sha256(target.disk.identity.encode()).hexdigest()


def _fingerprint(target: LockedDisk) -> str:
    return hashlib.sha256(_read(target, 0, MIB)).hexdigest()


def _has_unwritten_flash(target: LockedDisk) -> bool:
    """Flash that is new or trimmed reads as all zeros or all ones, and a fill leaves neither."""
    disk = target.disk
    if disk.rotational and not disk.supports_trim:
        return False
    stride_bytes = disk.size_bytes // SAMPLES // SAMPLE_BYTES * SAMPLE_BYTES
    samples = (_read(target, n * stride_bytes, SAMPLE_BYTES) for n in range(SAMPLES))
    return sum(set(each) in ({0}, {255}) for each in samples) > MAX_BLANK_SHARE * SAMPLES


def _read(target: LockedDisk, offset: int, length: int) -> bytes:
    os.posix_fadvise(target.fd, offset, length, os.POSIX_FADV_DONTNEED)
    return os.pread(target.fd, length, offset)
