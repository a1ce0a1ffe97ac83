"""What a workload is made of: discards, rests and fio jobs."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

KIB = 2**10
MIB = 2**20

DEFAULT_REST_SECONDS = 300
MAX_REST_SECONDS = 6 * 3600
MAX_DURATION_SECONDS = 24 * 3600
DEFAULT_PAUSE_SECONDS = (10, 60, 300, 1800)
MAX_PAUSE_SECONDS = 6 * 3600
MAX_PAUSES = 5


@dataclass(frozen=True)
class Settings:
    """All that an order can choose. The site and the worker each hold it to the limits above."""

    rest_seconds: int = DEFAULT_REST_SECONDS
    # Replaces the time limit of every job that has one.
    duration_seconds: int | None = None
    # None given means the default ones.
    pause_seconds: tuple[int, ...] = ()
    directory: bool = False


@dataclass(frozen=True)
class Discard:
    """TRIM of the whole device, where it supports that."""


@dataclass(frozen=True)
class Rest:
    """Idle time, in which a drive can empty its cache."""

    seconds: int
    # A pause is what the workload varies. Any other rest is a condition of the run.
    is_pause: bool = False


@dataclass(frozen=True)
class Job:
    """One start of fio. It ends after one pass over its part of the target or at its time limit."""

    name: str
    pattern: Literal["read", "write", "randread", "randwrite", "randrw"]
    block_bytes: int
    queue_depth: int
    limit_seconds: int | None = None
    # Start over at the end of the target, so that only the time limit ends the job.
    repeats: bool = False
    start_percent: int = 0
    end_percent: int = 100
    # fdatasync after each write.
    flushes: bool = False
    # A write puts a checksum and its offset in each block, and a read checks them.
    verifies: bool = False
    # Each 4 KiB that it writes holds its own offset, so that samples can be read back.
    stamps: bool = False
    # False only for a test file on a file system that has no O_DIRECT.
    direct: bool = True
    # Once the rounds so far are steady, the workload ends.
    is_round: bool = False

    @property
    def write_share(self) -> float:
        return {"write": 1.0, "randwrite": 1.0, "randrw": 0.5}.get(self.pattern, 0.0)

    @property
    def fills(self) -> bool:
        """Whether it writes every block of its part."""
        return self.pattern == "write" and not self.limit_seconds

    def offset_bytes(self, size_bytes: int) -> int:
        return self._whole_blocks(size_bytes * self.start_percent // 100)

    def span_bytes(self, size_bytes: int) -> int:
        """Its part of the target, up to the last whole block."""
        end_bytes = self._whole_blocks(size_bytes * self.end_percent // 100)
        return end_bytes - self.offset_bytes(size_bytes)

    def lasting(self, duration_seconds: int | None) -> "Job":
        if duration_seconds and self.limit_seconds:
            return replace(self, limit_seconds=duration_seconds)
        return self

    def _whole_blocks(self, size_bytes: int) -> int:
        return size_bytes - size_bytes % self.block_bytes


Step = Discard | Rest | Job

# Fills a new test file so that reads reach the drive. Its output is not part of the result.
LAYOUT_JOB = Job("layout", "write", MIB, 32)


@dataclass(frozen=True)
class Workload:
    """Give it a `recipe`, from which `jobs` and `fills` follow.

    Without one, its steps are a discard if it fills, a rest, and the jobs.
    """

    name: str
    title: str
    # Its jobs under the default settings.
    jobs: tuple[Job, ...] = ()
    # Begins by filling the target. All others want a full one to work on.
    fills: bool = False
    recipe: Callable[[Settings], Iterable[Step]] | None = None
    on_directory: bool = True
    # A regular expression, for a workload whose jobs look like plain writes and reads.
    job_names: str = ""

    def __post_init__(self) -> None:
        if self.recipe:
            jobs = tuple(step for step in self.recipe(Settings()) if isinstance(step, Job))
            object.__setattr__(self, "jobs", jobs)
            object.__setattr__(self, "fills", jobs[0].fills)

    @property
    def writes(self) -> bool:
        return any(job.write_share for job in self.jobs)

    @property
    def discards(self) -> bool:
        return Discard() in self.steps(Settings())

    @property
    def known_by_job_names(self) -> bool:
        """If not, a measurement is known as this test by what fio did."""
        return bool(self.job_names)

    def names_job(self, job_name: str) -> bool:
        return self.known_by_job_names and bool(re.fullmatch(self.job_names, job_name))

    def steps(self, settings: Settings) -> tuple[Step, ...]:
        """A directory is neither discarded nor rested, but may need its test file laid out."""
        steps = tuple(
            step.lasting(settings.duration_seconds) if isinstance(step, Job) else step
            for step in self._disk_steps(settings)
        )
        if not settings.directory:
            return steps
        jobs = tuple(step for step in steps if isinstance(step, Job))
        return jobs if self.fills else (LAYOUT_JOB, *jobs)

    def _disk_steps(self, settings: Settings) -> Iterable[Step]:
        if self.recipe:
            return self.recipe(settings)
        steps: tuple[Step, ...] = (Rest(settings.rest_seconds), *self.jobs)
        return (Discard(), *steps) if self.fills else steps
