"""The benchmarks a host can run. The site names one; it never sends job text."""

from dataclasses import dataclass, replace
from typing import Literal

KIB = 2**10
MIB = 2**20

DEFAULT_REST_SECONDS = 300
MAX_REST_SECONDS = 6 * 3600
MAX_DURATION_SECONDS = 24 * 3600

QUEUE_DEPTHS = (1, 2, 4, 8, 16, 32, 64)
# For estimates only: what a SATA SSD does with small blocks.
TYPICAL_IOPS_PER_QUEUE_SLOT = 10_000


@dataclass(frozen=True)
class Job:
    """One start of fio. It ends after one pass over the target or at its time limit."""

    name: str
    pattern: Literal["read", "write", "randread", "randwrite", "randrw"]
    block_bytes: int
    queue_depth: int
    limit_seconds: int | None = None
    # Start over at the end of the target, so that only the time limit ends the job.
    repeats: bool = False

    @property
    def write_share(self) -> float:
        return {"write": 1.0, "randwrite": 1.0, "randrw": 0.5}.get(self.pattern, 0.0)

    def span_bytes(self, size_bytes: int) -> int:
        """The target up to its last whole block."""
        return size_bytes - size_bytes % self.block_bytes


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    jobs: tuple[Job, ...]
    # Starts from a trimmed device and leaves it full. All others want a full one to work on.
    fills: bool = False

    @property
    def writes(self) -> bool:
        return any(job.write_share for job in self.jobs)

    def jobs_lasting(self, duration_seconds: int | None) -> tuple[Job, ...]:
        """The jobs, with every time limit replaced if a duration is given."""
        return tuple(
            replace(job, limit_seconds=duration_seconds)
            if duration_seconds and job.limit_seconds
            else job
            for job in self.jobs
        )


@dataclass(frozen=True)
class Estimate:
    seconds: float
    written_bytes: int


def _sweep(pattern: Literal["randread", "randwrite"]) -> tuple[Job, ...]:
    return tuple(
        Job(f"{pattern}-qd{depth}", pattern, 4 * KIB, depth, limit_seconds=60, repeats=True)
        for depth in QUEUE_DEPTHS
    )


# Fills a new test file so that reads reach the drive. Its output is not part of the result.
LAYOUT_JOB = Job("layout", "write", MIB, 32)

# In the suite's order: reads of trimmed flash never touch it, so the fill comes first.
WORKLOADS: dict[str, Workload] = {
    workload.name: workload
    for workload in (
        Workload(
            "sustained-write",
            "Sustained write",
            (Job("sustained-write", "write", MIB, 32),),
            fills=True,
        ),
        Workload(
            "sequential-read",
            "Sequential read",
            (Job("sequential-read", "read", MIB, 32, limit_seconds=60, repeats=True),),
        ),
        Workload("random-read", "Random read", _sweep("randread")),
        Workload("random-write", "Random write", _sweep("randwrite")),
        Workload(
            "mixed-consistency",
            "Mixed consistency",
            (Job("mixed-consistency", "randrw", 4 * KIB, 1, limit_seconds=3 * 3600),),
        ),
    )
}


def estimate(
    workload: Workload,
    *,
    size_bytes: int,
    write_bytes_per_second: float,
    rest_seconds: int,
    duration_seconds: int | None,
    directory: bool = False,
) -> Estimate:
    """Rough time and wear. A directory does not rest, but may need its test file laid out."""
    jobs = workload.jobs_lasting(duration_seconds)
    if directory and not workload.fills:
        jobs = (LAYOUT_JOB, *jobs)
    parts = [estimate_job(job, size_bytes, write_bytes_per_second) for job in jobs]
    return Estimate(
        seconds=(0 if directory else rest_seconds) + sum(part.seconds for part in parts),
        written_bytes=sum(part.written_bytes for part in parts),
    )


def estimate_job(job: Job, size_bytes: int, sequential_bytes_per_second: float) -> Estimate:
    bytes_per_second = min(
        sequential_bytes_per_second,
        job.block_bytes * job.queue_depth * TYPICAL_IOPS_PER_QUEUE_SLOT,
    )
    seconds = job.span_bytes(size_bytes) / bytes_per_second
    if job.limit_seconds:
        seconds = job.limit_seconds if job.repeats else min(seconds, job.limit_seconds)
    return Estimate(seconds, round(seconds * bytes_per_second * job.write_share))
