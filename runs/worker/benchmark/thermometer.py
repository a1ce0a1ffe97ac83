"""The readings of a drive's heat through a run."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from runs.fio import temperature_log
from runs.fio.records import HeatReading
from runs.worker.benchmark.progress import repeating
from runs.worker.devices.sensors import Sensor
from runs.workloads.steps import Job

# A question can show in a latency, keep a resting drive awake, or make it drain its queue.
USUAL_SECONDS = 60
# While a cliff may come, if the drive can answer without holding up its writes.
CLOSE_SECONDS = 2
TICK_SECONDS = 0.25
logger = logging.getLogger(__name__)


@dataclass
class Thermometer:
    """Readings stay in memory until their job has ended. Without a sensor there are none."""

    sensor: Sensor | None = None
    # By the monotonic clock.
    readings: list[HeatReading] = field(default_factory=list)
    _asked_at: float = -math.inf
    _is_silent: bool = False
    _is_harmless: bool = False
    _may_fall: bool = False

    @contextmanager
    def running(self, sensor: Sensor | None) -> Iterator[None]:
        """It takes its first reading as the first job begins."""
        self.sensor = sensor
        with repeating(self._read_if_due, TICK_SECONDS):
            yield

    @contextmanager
    def recording(self, job: Job, log: Path) -> Iterator[None]:
        """Adds the job's readings to the log, however the job ends."""
        may_fall = job.pattern == "write" and not job.flushes
        first = len(self.readings)
        # Just outside a job a reading disturbs nothing, and even a brief write then has two.
        if self._asked_at == -math.inf or (may_fall and not self._is_silent):
            self._read()
        self._may_fall, start = may_fall, time.monotonic()
        try:
            yield
            if may_fall and not self._is_silent:
                self._read()
        finally:
            self._may_fall = False
            own = [HeatReading(max(at - start, 0), heat) for at, heat in self.readings[first:]]
            if own:
                # A full disk must not hide the fault that fio met.
                with suppress(OSError), log.open("a", newline="") as file:
                    header = "" if file.tell() else temperature_log.HEADER
                    file.write(header + temperature_log.rows_text(job.name, own))

    def temperatures(self, clock_start: float) -> list[tuple[float, float]]:
        """Pairs of seconds and °C."""
        return [(round(max(at - clock_start, 0), 1), heat.celsius) for at, heat in self.readings[:]]

    def _read_if_due(self) -> None:
        seconds = CLOSE_SECONDS if self._may_fall and self._is_harmless else USUAL_SECONDS
        if seconds <= time.monotonic() - self._asked_at < math.inf:
            self._read()

    def _read(self) -> None:
        if not self.sensor:
            return
        self._asked_at = time.monotonic()
        try:
            answer = self.sensor()
        except Exception:
            logger.exception("The drive's temperature could not be read.")
            answer = None
        # A bridge that hangs would otherwise hold up every job.
        self._is_silent = answer is None
        if answer:
            self._is_harmless = answer.is_harmless
            self.readings.append(HeatReading(time.monotonic(), answer.heat))
