"""Turning a running fio's byte count into progress and a live curve."""

import subprocess
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from runs.worker import fio
from runs.workloads.steps import Job

SAMPLE_SECONDS = 0.5
# A small test file is written within a second or two, and should still show a curve.
OPENING_SECONDS = 2
OPENING_SAMPLE_SECONDS = 0.1
RECENT_SAMPLES = 60


@dataclass(frozen=True)
class Sample:
    fraction: float
    seconds_left: float | None
    # None while fio is starting or finishing.
    bytes_per_second: float | None


def samples(process: subprocess.Popen[bytes], job: Job, span_bytes: int) -> Iterator[Sample]:
    """Until the process ends."""
    start = time.monotonic()
    # The kernel counts a write as it is submitted, so the first queueful would look instant.
    queued_bytes = job.queue_depth * job.block_bytes
    recent = deque([(start, 0)], maxlen=RECENT_SAMPLES)
    while _still_runs_after(process, _interval_seconds(recent[-1][0] - start)):
        last_at, last_bytes = recent[-1]
        now, submitted_bytes = time.monotonic(), fio.bytes_moved(process) or 0
        moved_bytes = max(submitted_bytes - queued_bytes, last_bytes)
        recent.append((now, moved_bytes))
        under_way = last_bytes > 0 and (job.repeats or submitted_bytes < span_bytes)
        speed = (moved_bytes - last_bytes) / (now - last_at) if under_way else None
        recent_speed = (moved_bytes - recent[0][1]) / (now - recent[0][0])
        # The job ends at whichever comes first: (fraction done, seconds left) for each.
        ends: list[tuple[float, float | None]] = []
        if job.limit_seconds:
            ends.append(((now - start) / job.limit_seconds, start + job.limit_seconds - now))
        if not job.repeats:
            left = (span_bytes - moved_bytes) / recent_speed if recent_speed else None
            ends.append((max(submitted_bytes, moved_bytes) / span_bytes, left))
        yield Sample(*max(ends, key=lambda end: end[0]), speed)


def _interval_seconds(elapsed_seconds: float) -> float:
    return OPENING_SAMPLE_SECONDS if elapsed_seconds < OPENING_SECONDS else SAMPLE_SECONDS


def _still_runs_after(process: subprocess.Popen[bytes], seconds: float) -> bool:
    """Returns as soon as fio ends, since the drive's next pause has begun by then."""
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        return True
    return False
