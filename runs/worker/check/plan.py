"""What a check will do: how much it writes, with which jobs, and about how long that takes."""

import os
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from drives.units import GB, MB, format_bytes, parse_bytes
from runs.analysis.rules.own_uses import rounded_down
from runs.worker.check.synced import require_unsynced
from runs.worker.devices import scratch
from runs.worker.devices.platforms import native
from runs.worker.devices.storage import Storage
from runs.worker.errors import Refusal
from runs.workloads.definitions import WORKLOADS
from runs.workloads.estimates import estimate_job
from runs.workloads.steps import Job

SHORT_JOB_SECONDS = 5
WRITE = replace(WORKLOADS["sustained-write"].jobs[0], stamps=True)
SYNC_WRITE = WORKLOADS["sync-write"].jobs[0].lasting(SHORT_JOB_SECONDS)
RANDOM_READ = WORKLOADS["random-read"].jobs[0].lasting(SHORT_JOB_SECONDS)
JOBS = (WRITE, SYNC_WRITE, RANDOM_READ)

SMALLEST_BYTES = 10 * MB
# Three-bit flash can use at most a third of its free space as a one-bit cache.
DEFAULT_SHARE_OF_FREE = 1 / 2
# A drive with no cliff writes the whole file, which costs time and wear.
LARGEST_DEFAULT_BYTES = 500 * GB
LARGEST_HARD_DRIVE_DEFAULT_BYTES = 100 * GB
# The free space of a virtual disk says nothing about the room on its host.
LARGEST_VIRTUAL_DEFAULT_BYTES = 20 * GB
# Left free for other programs, whatever size is asked for.
RESERVE_SHARE = 1 / 20
LARGEST_RESERVE_BYTES = 10 * GB
TYPICAL_BYTES_PER_SECOND = {"nvme": 1500 * MB, "sata": 400 * MB, "sas": 400 * MB, "mmc": 20 * MB}
OTHER_BYTES_PER_SECOND = 150 * MB


@dataclass(frozen=True)
class Plan:
    folder: Path
    storage: Storage
    size_bytes: int
    free_bytes: int
    # The most that may be asked for.
    largest_bytes: int

    @property
    def typical_bytes_per_second(self) -> float:
        drive = self.storage.drive
        if not drive or drive.is_hard_drive:
            return OTHER_BYTES_PER_SECOND
        return TYPICAL_BYTES_PER_SECOND.get(drive.transport, OTHER_BYTES_PER_SECOND)

    def seconds_at(self, bytes_per_second: float) -> float:
        return sum(estimate_job(job, self.size_bytes, bytes_per_second).seconds for job in JOBS)


def make_plan(folder: Path, asked_bytes: int | None) -> Plan:
    """Writes nothing."""
    if not folder.is_dir():
        cause = "is not a folder" if folder.exists() else "does not exist"
        raise Refusal(f"{folder} {cause}. Name a folder on the drive, such as its mount point.")
    storage = native.storage_under(folder)
    require_unsynced(folder)
    if not os.access(folder, os.W_OK | os.X_OK):
        is_read_only = os.statvfs(folder).f_flag & os.ST_RDONLY
        cause = "is mounted read-only" if is_read_only else "is not yours to write to"
        raise Refusal(f"{folder} {cause}. Name a folder on the drive that you may write to.")
    free_bytes, total_bytes = scratch.free_bytes(folder), shutil.disk_usage(folder).total
    return sized_plan(folder, storage, asked_bytes, free_bytes=free_bytes, total_bytes=total_bytes)


def sized_plan(
    folder: Path, storage: Storage, asked_bytes: int | None, *, free_bytes: int, total_bytes: int
) -> Plan:
    reserve_bytes = min(int(RESERVE_SHARE * total_bytes), LARGEST_RESERVE_BYTES)
    largest_bytes = free_bytes - reserve_bytes
    room = f"{format_bytes(free_bytes)} is free, and {format_bytes(reserve_bytes)} must stay so"
    if largest_bytes < 2 * SMALLEST_BYTES:
        raise Refusal(f"There is no room for a test file: {room}.")
    if asked_bytes and asked_bytes > largest_bytes:
        raise Refusal(
            f"There is no room for a test file of {format_bytes(asked_bytes)}: {room}. "
            f"Try --size {as_typed(rounded_down(largest_bytes))} or less."
        )
    is_hard_drive = storage.drive and storage.drive.is_hard_drive
    cap_bytes = LARGEST_HARD_DRIVE_DEFAULT_BYTES if is_hard_drive else LARGEST_DEFAULT_BYTES
    if storage.is_virtual:
        cap_bytes = LARGEST_VIRTUAL_DEFAULT_BYTES
    default_bytes = rounded_down(min(DEFAULT_SHARE_OF_FREE * free_bytes, cap_bytes, largest_bytes))
    return Plan(folder, storage, asked_bytes or default_bytes, free_bytes, largest_bytes)


def jobs(plan: Plan, *, direct: bool) -> list[Job]:
    possible = (job for job in JOBS if plan.storage.can_flush or not job.flushes)
    return [replace(job, direct=direct) for job in possible]


def parse_size(text: str) -> int:
    """As `parse_bytes`, and also "1,5 GB", "8Gi" and a count that can only be of bytes."""
    typed = re.sub(r",(?=\d\d?(?!\d))", ".", text.strip())
    typed = re.sub(r"(?i)(?<=[kmgt]i)$|(?<=\d{7})$", "B", typed)
    try:
        size_bytes = parse_bytes(typed)
    except ValueError:
        raise ValueError(f"{text!r} is not a size with a unit, such as 50GB or 1.5TB") from None
    if size_bytes < SMALLEST_BYTES:
        raise ValueError(
            f"{text!r} is too small to measure; give {as_typed(SMALLEST_BYTES)} or more"
        )
    return size_bytes


def as_typed(size_bytes: int) -> str:
    return format_bytes(size_bytes).replace(" ", "")
