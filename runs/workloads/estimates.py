"""Roughly how long a workload takes, and how much it writes."""

from collections.abc import Sequence
from dataclasses import dataclass

from runs.workloads.steps import Job, Rest, Settings, Step, Workload

# What a SATA SSD does with small blocks.
TYPICAL_IOPS_PER_QUEUE_SLOT = 10_000
TYPICAL_FLUSHES_PER_SECOND = 1_000


@dataclass(frozen=True)
class Estimate:
    seconds: float
    written_bytes: int


def estimate(
    workload: Workload,
    *,
    size_bytes: int,
    write_bytes_per_second: float,
    rest_seconds: int,
    duration_seconds: int | None,
    directory: bool = False,
    pause_seconds: Sequence[int] = (),
) -> Estimate:
    settings = Settings(rest_seconds, duration_seconds, tuple(pause_seconds), directory)
    steps = workload.steps(settings)
    parts = [estimate_step(step, size_bytes, write_bytes_per_second) for step in steps]
    return Estimate(sum(part.seconds for part in parts), sum(part.written_bytes for part in parts))


def estimate_step(step: Step, size_bytes: int, sequential_bytes_per_second: float) -> Estimate:
    if isinstance(step, Job):
        return estimate_job(step, size_bytes, sequential_bytes_per_second)
    return Estimate(step.seconds if isinstance(step, Rest) else 0, 0)


def estimate_job(job: Job, size_bytes: int, sequential_bytes_per_second: float) -> Estimate:
    iops_per_slot = TYPICAL_FLUSHES_PER_SECOND if job.flushes else TYPICAL_IOPS_PER_QUEUE_SLOT
    bytes_per_second = min(
        sequential_bytes_per_second, job.block_bytes * job.queue_depth * iops_per_slot
    )
    seconds = job.span_bytes(size_bytes) / bytes_per_second
    if job.limit_seconds:
        seconds = job.limit_seconds if job.repeats else min(seconds, job.limit_seconds)
    return Estimate(seconds, round(seconds * bytes_per_second * job.write_share))
