"""One claimed run, from the checks to the last fio job."""

import logging
import subprocess
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from runs.worker import fio, smart
from runs.worker.background import repeating
from runs.worker.claim import Claim
from runs.worker.config import DeviceConfig, DirectoryConfig, DiskConfig
from runs.worker.fills import Fills
from runs.worker.progress import Point, Progress
from runs.worker.survey import directory_controller
from runs.worker.targets import LockedDisk, locked_disk, scratch_file
from runs.workloads.estimates import estimate_job
from runs.workloads.steps import LAYOUT_JOB, MIB, Job

logger = logging.getLogger(__name__)

SAMPLE_SECONDS = 0.5
RECENT_SAMPLES = 60
# A SMART command makes a SATA drive drain its queue, so ask seldom.
TEMPERATURE_SECONDS = 60
# Small enough that a cancel is noticed between two of them.
DISCARD_BYTES = 4096 * MIB
PLANNED_BYTES_PER_SECOND = 200e6


class Stopped(Exception):
    """A maintainer cancelled the run, or the worker is shutting down."""


@dataclass
class Conditions:
    target: str = "device"
    trimmed: bool | None = None
    rest_seconds: int = 0
    filled_first: bool | None = None
    controller: str = ""
    behind_raid: bool | None = None
    link_speed: str = ""
    link_below_best: bool | None = None
    firmware: str = ""
    temperatures: list[Point] = field(default_factory=list)


@dataclass
class Benchmark:
    """`conditions` and `files` hold what there is to publish, however `run` ends."""

    folder: Path
    fills: Fills
    stop_reason: Callable[[], str]
    progress: Progress = field(default_factory=Progress)
    conditions: Conditions = field(default_factory=Conditions)
    files: list[Path] = field(default_factory=list)
    _clock_start: float = 0

    def run(self, claim: Claim, device: DeviceConfig) -> None:
        self.conditions.target = "device" if isinstance(device, DiskConfig) else "file"
        fio.require_fio()
        self._check_stop()
        if isinstance(device, DirectoryConfig):
            self._run_on_file(claim, device)
        else:
            self._run_on_disk(claim, device)

    def _run_on_file(self, claim: Claim, device: DirectoryConfig) -> None:
        jobs = claim.workload.jobs_lasting(claim.duration_seconds)
        layout = () if claim.workload.fills else (LAYOUT_JOB,)
        self._plan((*layout, *jobs), device.size_bytes, rest_seconds=0)
        with scratch_file(device) as fd:
            controller = directory_controller(device)
            self.conditions.controller = controller.description
            self.conditions.behind_raid = controller.behind_raid
            self.conditions.link_speed = controller.link_speed
            self.conditions.link_below_best = controller.link_below_best
            if layout:
                self._run_job(LAYOUT_JOB, fd, device.size_bytes)
                self.conditions.filled_first = True
            self._clock_start = time.monotonic()
            for job in jobs:
                self._run_job(job, fd, device.size_bytes)

    def _run_on_disk(self, claim: Claim, device: DiskConfig) -> None:
        with locked_disk(device, claim) as target:
            self._note_disk(target)
            if claim.workload.fills:
                self._fill_disk(claim, target)
                return
            self.conditions.filled_first = self.fills.recall(target)
            try:
                self._measure_disk(claim, target)
            finally:
                self.fills.remember(target, self.conditions.filled_first)

    def _fill_disk(self, claim: Claim, target: LockedDisk) -> None:
        self.fills.remember(target, None)
        self.conditions.trimmed = self._trim(target)
        filled = False if self.conditions.trimmed else None
        try:
            self._measure_disk(claim, target)
            filled = True
        finally:
            self.fills.remember(target, filled)

    def _note_disk(self, target: LockedDisk) -> None:
        disk = target.disk
        self.conditions.controller = disk.controller.description
        self.conditions.behind_raid = disk.controller.behind_raid
        self.conditions.link_speed = disk.link_speed
        self.conditions.link_below_best = disk.link_below_best
        self.conditions.firmware = disk.firmware

    def _measure_disk(self, claim: Claim, target: LockedDisk) -> None:
        disk = target.disk
        jobs = claim.workload.jobs_lasting(claim.duration_seconds)
        self._plan(jobs, disk.size_bytes, claim.rest_seconds)
        self._rest(claim.rest_seconds)
        self._clock_start = time.monotonic()
        with repeating(lambda: self._note_temperature(disk.node), TEMPERATURE_SECONDS):
            for job in jobs:
                target.verify()
                self._run_job(job, target.fd, disk.size_bytes)

    def _plan(self, jobs: tuple[Job, ...], size_bytes: int, rest_seconds: int) -> None:
        job_seconds = sum(_planned_seconds(job, size_bytes) for job in jobs)
        self.progress.planned_seconds = rest_seconds + job_seconds

    def _trim(self, target: LockedDisk) -> bool:
        """Whether the device accepted a discard of all of it."""
        if not target.disk.supports_trim:
            return False
        self.progress.begin("Trimming", 0)
        target.verify()
        size_bytes = target.disk.size_bytes
        for offset in range(0, size_bytes, DISCARD_BYTES):
            self._check_stop()
            try:
                target.discard(offset, min(DISCARD_BYTES, size_bytes - offset))
            except OSError as error:
                logger.warning("Going on without TRIM, which failed: %s", error)
                return False
        # When a device rejects a discard, the kernel may report success and stop offering TRIM.
        return target.verify().supports_trim

    def _rest(self, seconds: int) -> None:
        self.progress.begin("Resting", seconds)
        start = time.monotonic()
        while (rested := time.monotonic() - start) < seconds:
            self.conditions.rest_seconds = int(rested)
            self.progress.advance(rested / seconds, seconds - rested)
            self._check_stop()
            time.sleep(min(SAMPLE_SECONDS, seconds - rested))
        self.conditions.rest_seconds = seconds

    def _run_job(self, job: Job, fd: int, size_bytes: int) -> None:
        self._check_stop()
        step = "Laying out the test file" if job is LAYOUT_JOB else f"Running {job.name}"
        self.progress.begin(step, _planned_seconds(job, size_bytes))
        try:
            with fio.running(job, fd, size_bytes, self.folder) as process:
                self._watch(process, job, job.span_bytes(size_bytes))
        finally:
            if job is not LAYOUT_JOB:
                self.files += fio.published_files(job, self.folder)
        fio.judge(job, size_bytes, self.folder, process.returncode)

    def _watch(self, process: subprocess.Popen[bytes], job: Job, span_bytes: int) -> None:
        start = time.monotonic()
        recent = deque([(start, 0)], maxlen=RECENT_SAMPLES)
        while _still_runs_after(process, SAMPLE_SECONDS):
            self._check_stop()
            now, moved_bytes = time.monotonic(), fio.bytes_moved(process) or recent[-1][1]
            if moved_bytes and job is not LAYOUT_JOB:
                speed = (moved_bytes - recent[-1][1]) / (now - recent[-1][0])
                self.progress.curve.append((round(now - self._clock_start, 1), round(speed)))
            recent.append((now, moved_bytes))
            recent_speed = (moved_bytes - recent[0][1]) / (now - recent[0][0])
            # The job ends at whichever comes first: (fraction done, seconds left) for each.
            ends: list[tuple[float, float | None]] = []
            if job.limit_seconds:
                ends.append(((now - start) / job.limit_seconds, start + job.limit_seconds - now))
            if not job.repeats:
                left = (span_bytes - moved_bytes) / recent_speed if recent_speed else None
                ends.append((moved_bytes / span_bytes, left))
            self.progress.advance(*max(ends, key=lambda end: end[0]))

    def _note_temperature(self, node: Path) -> None:
        if (celsius := smart.read_celsius(node)) is not None:
            seconds = round(time.monotonic() - self._clock_start, 1)
            self.conditions.temperatures.append((seconds, celsius))

    def _check_stop(self) -> None:
        if reason := self.stop_reason():
            raise Stopped(reason)


def _planned_seconds(job: Job, size_bytes: int) -> float:
    return estimate_job(job, size_bytes, PLANNED_BYTES_PER_SECOND).seconds


def _still_runs_after(process: subprocess.Popen[bytes], seconds: float) -> bool:
    time.sleep(seconds)
    return process.poll() is None
