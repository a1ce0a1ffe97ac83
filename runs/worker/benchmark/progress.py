"""The progress of a run: read from a running fio, and shown by another thread."""

import logging
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import itemgetter

from runs.worker.benchmark import fio
from runs.worker.devices.scratch import Target
from runs.worker.protocol import Heartbeat
from runs.worker.protocol import Point as Point
from runs.workloads.steps import Job

MAX_CURVE_POINTS = 300
SAMPLE_SECONDS = 0.5
# A small test file is written within a second or two, and should still show a curve.
OPENING_SECONDS = 2
OPENING_SAMPLE_SECONDS = 0.1
RECENT_SAMPLES = 60
logger = logging.getLogger(__name__)


@dataclass
class Progress:
    """Each step's share of the whole is its planned time; the time left is measured."""

    step: str = "Checking the device"
    planned_seconds: float = 0
    curve: list[Point] = field(default_factory=list)
    fraction: float = 0
    seconds_left: float | None = None
    _step_starts_at: float = 0
    _step_seconds: float = 0

    def begin(self, step: str, planned_seconds: float) -> None:
        self.step = step
        self._step_starts_at += self._step_seconds
        self._step_seconds = planned_seconds
        self.advance(0, None)

    def advance(self, step_fraction: float, step_seconds_left: float | None) -> None:
        done = self._step_starts_at + self._step_seconds * min(step_fraction, 1)
        later = max(self.planned_seconds - self._step_starts_at - self._step_seconds, 0)
        self.fraction = min(done / self.planned_seconds, 1) if self.planned_seconds else 0
        self.seconds_left = None if step_seconds_left is None else max(step_seconds_left, 0) + later

    def heartbeat(self) -> Heartbeat:
        return {
            "step": self.step,
            "fraction": self.fraction,
            "seconds_left": self.seconds_left,
            "curve": thin(self.curve[:], MAX_CURVE_POINTS),
        }


def thin(points: Sequence[Point], limit: int) -> list[Point]:
    """Keep the opening whole, where a cache shows, and after it each stretch's extremes."""
    if len(points) <= limit:
        return list(points)
    opening = limit // 3
    stretches = (limit - opening) // 2
    length = -(-(len(points) - opening) // stretches)
    kept = list(points[:opening])
    for start in range(opening, len(points), length):
        stretch = points[start : start + length]
        kept += sorted({min(stretch, key=itemgetter(1)), max(stretch, key=itemgetter(1))})
    return kept


@dataclass(frozen=True)
class Sample:
    fraction: float
    seconds_left: float | None
    # None while fio is starting or finishing.
    bytes_per_second: float | None


def samples(process: subprocess.Popen[bytes], job: Job, target: Target) -> Iterator[Sample]:
    """Until the process ends."""
    start, span_bytes = time.monotonic(), job.span_bytes(target.size_bytes)
    # The kernel counts a write as it is submitted, so the first queueful would look instant.
    queued_bytes = job.queue_depth * job.block_bytes
    recent = deque([(start, 0)], maxlen=RECENT_SAMPLES)
    while _still_runs_after(process, _interval_seconds(recent[-1][0] - start)):
        last_at, last_bytes = recent[-1]
        now, submitted_bytes = time.monotonic(), fio.bytes_moved(process, job, target) or 0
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


@contextmanager
def repeating(
    action: Callable[[], object], seconds: float, *, wait_first: bool = False
) -> Iterator[None]:
    """Call the action in a thread until the block ends. No failure of it ends either."""
    ended = threading.Event()

    def repeat() -> None:
        if wait_first:
            ended.wait(seconds)
        while not ended.is_set():
            try:
                action()
            except Exception:
                logger.exception("Background work failed and will be tried again.")
            ended.wait(seconds)

    # Not joined: a call stuck on a silent site or drive must not hold up the run's end.
    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
