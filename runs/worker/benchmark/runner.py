"""The runner of a workload's steps, from the guards to the last fio job."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from runs.fio import check_note, temperature_log
from runs.fio.records import CheckNote
from runs.worker.benchmark import fio
from runs.worker.benchmark.progress import Progress, samples, thin
from runs.worker.benchmark.thermometer import Thermometer
from runs.worker.benchmark.tuning import Tuning, tune
from runs.worker.claim import Claim
from runs.worker.config import DeviceConfig, DirectoryConfig, DiskConfig
from runs.worker.devices import disks
from runs.worker.devices.controllers import Controller, find_controller
from runs.worker.devices.fills import Fill, Fills
from runs.worker.devices.scratch import Target, scratch_files
from runs.worker.devices.sensors import kernel_sensor, smartctl_sensor
from runs.worker.devices.survey import identified_storage
from runs.worker.devices.system import find_tool
from runs.worker.devices.targets import LockedDisk, check_directory, locked_disk
from runs.worker.errors import Refusal, RunError
from runs.workloads.conditions import Conditions
from runs.workloads.estimates import estimate_step
from runs.workloads.rounds import is_steady
from runs.workloads.steps import LAYOUT_JOB, MIB, Discard, Job, Rest, Settings, Step

logger = logging.getLogger(__name__)

STOP_CHECK_SECONDS = 0.5
# Small enough that a cancel is noticed between two of them.
DISCARD_BYTES = 4096 * MIB
PLANNED_BYTES_PER_SECOND = 200e6
MAX_TEMPERATURES = 2000


class Stopped(Exception):
    """A maintainer cancelled the run, or the worker is shutting down."""


def outcome_of(work: Callable[[], None], label: str) -> tuple[str, str]:
    """How the work ended, and an error that is fit to publish. The rest goes to the log."""
    try:
        work()
    except Stopped as reason:
        return "cancelled", str(reason)
    except RunError as error:
        if error.detail:
            logger.warning("%s, not published: %s", label, error.detail)
        return "failed", f"Refused. {error}" if isinstance(error, Refusal) else str(error)
    except Exception as error:
        logger.exception("%s failed.", label)
        # An exception's own text may name a path, and so a serial number.
        cause = isinstance(error, OSError) and error.strerror
        return "failed", f"The worker failed: {cause or type(error).__name__}. See its log."
    return "done", ""


@dataclass
class Benchmark:
    """`conditions` and `files` hold what there is to publish, however a run ends.

    `run` does what a site ordered. `run_on_directory` needs no site.
    """

    folder: Path
    fills: Fills
    stop_reason: Callable[[], str]
    progress: Progress = field(default_factory=Progress)
    conditions: Conditions = field(default_factory=Conditions)
    files: list[Path] = field(default_factory=list)
    # Set by the first job that counts.
    _clock_start: float = 0
    _thermometer: Thermometer = field(default_factory=Thermometer)
    # Asked while a job fills a test file. Once true, that job ends there and is no failure.
    has_written_enough: Callable[[], bool] = lambda: False
    # Given what a job has filled, before the next job can write over it.
    after_fill: Callable[[Job, Target, Tuning], None] = lambda *_: None
    # Told when a job has finished well, and its files are among `files`.
    after_job: Callable[[], None] = lambda: None
    _round_iops: list[float] = field(default_factory=list)

    @property
    def has_settled(self) -> bool:
        return is_steady(self._round_iops)

    @property
    def conditions_to_publish(self) -> Conditions:
        temperatures = thin(self._thermometer.temperatures(self._clock_start), MAX_TEMPERATURES)
        return replace(self.conditions, temperatures=temperatures)

    def run(self, claim: Claim, device: DeviceConfig) -> None:
        on_file = isinstance(device, DirectoryConfig)
        if on_file and not claim.workload.on_directory:
            raise Refusal(f"{claim.workload.title} needs a whole disk, not a directory.")
        steps = claim.workload.steps(
            Settings(claim.rest_seconds, claim.duration_seconds, claim.pause_seconds, on_file)
        )
        if isinstance(device, DirectoryConfig):
            self._run_on_ordered_directory(steps, device)
        else:
            self._run_on_disk(steps, claim, device)

    def _run_on_ordered_directory(self, steps: Sequence[Step], device: DirectoryConfig) -> None:
        """The site needs to know which disk it was, and what on the way there spoils a figure."""
        storage = identified_storage(device)
        if storage and (disk := storage.drive):
            self.conditions.disk_model, self.conditions.disk_bytes = disk.model, disk.capacity_bytes
        try:
            self.run_on_directory(steps, device)
        finally:
            if self.files and storage and storage.doubts:
                note = self.folder / check_note.FILE_NAME
                note.write_text(check_note.note_text(CheckNote(doubt_codes=tuple(storage.doubts))))
                self.files.append(note)

    def run_on_directory(self, steps: Sequence[Step], device: DirectoryConfig) -> None:
        """All the steps share the test files. A discard is left out, as files have none."""
        self._begin("file", steps, device.size_bytes)
        check_directory(device)
        with scratch_files(device.directory, device.size_bytes) as target:
            sysfs = disks.sysfs_folder_under(device.directory)
            controller = find_controller(sysfs)
            self._note_connection(controller, controller)
            tuning = tune(sysfs, controller.link_speed, writes=_writes(steps))
            with self._thermometer.running(kernel_sensor(sysfs)):
                for step in steps:
                    if isinstance(step, Rest):
                        self._rest(step)
                    elif isinstance(step, Job):
                        target = self._run_on_files(step, target, tuning)
                    if step is LAYOUT_JOB:
                        self.conditions.filled_first = True

    def _run_on_files(self, job: Job, target: Target, tuning: Tuning) -> Target:
        """Returns as much of the target as is written, since a read of the rest skips the drive."""
        if not job.fills:
            self._run_job(job, target, tuning)
            return target
        # Writes that make a file longer are done one by one. A queue would only hide when.
        ran = replace(job, queue_depth=1) if target.grows and job is not LAYOUT_JOB else job
        target = replace(target, size_bytes=self._run_job(ran, target, tuning))
        self.after_fill(job, target, tuning)
        return target

    def _run_on_disk(self, steps: Sequence[Step], claim: Claim, device: DiskConfig) -> None:
        self._begin("device", steps, claim.size_bytes or 0)
        with locked_disk(device, claim) as target:
            self._note_connection(target.disk.controller, target.disk)
            self.conditions.firmware = target.disk.firmware
            self.conditions.identity_is_own = target.disk.identity_is_own
            self.conditions.insertion = disks.insertion(target.sysfs)
            fill = Fill(self.fills.recall(target))
            if not claim.workload.fills:
                self.conditions.filled_first = fill.filled
            try:
                self._walk_disk(steps, target, fill)
            except RunError as error:
                if target.is_attached:
                    raise
                raise RunError("The drive was disconnected.") from error
            finally:
                if fill.written and target.is_attached:
                    target.clear_first_sector()
                self.fills.remember(target, fill.filled)

    def _walk_disk(self, steps: Sequence[Step], target: LockedDisk, fill: Fill) -> None:
        disk = target.disk
        tuning = tune(target.sysfs, disk.link_speed, writes=_writes(steps))
        has_smartctl = target.config.smartctl and find_tool("smartctl")
        sensor = smartctl_sensor(disk.node) if has_smartctl else kernel_sensor(target.sysfs)
        with self._thermometer.running(sensor):
            for step in steps:
                self._check_stop()
                if isinstance(step, Discard):
                    self._discard(target, fill)
                elif isinstance(step, Rest):
                    self._rest(step)
                else:
                    target.verify()
                    fill.begin(step)
                    if fill.written and fill.filled is False:
                        self.fills.remember_unfilled_from_now(target)
                    self._run_job(step, Target(target.fd, disk.size_bytes), tuning)
                    fill.finish(step)
                    if fill.filled:
                        self.fills.remember(target, True)
                    if self.has_settled:
                        return

    def _begin(self, target: str, steps: Sequence[Step], size_bytes: int) -> None:
        self.conditions.target, self.conditions.rest_seconds = target, 0
        self.progress.planned_seconds = sum(_planned_seconds(step, size_bytes) for step in steps)
        fio.require_fio()
        self._check_stop()

    def _note_connection(self, controller: Controller, link: Controller | disks.Disk) -> None:
        self.conditions.controller = controller.description
        self.conditions.behind_raid = controller.behind_raid
        self.conditions.link_speed = link.link_speed
        self.conditions.link_below_best = link.link_below_best

    def _discard(self, target: LockedDisk, fill: Fill) -> None:
        was_filled = fill.filled
        if target.disk.supports_trim:
            # From its first discard on, however the run ends.
            fill.filled = False
            self.fills.remember_unfilled_from_now(target)
        self.conditions.trimmed = target.disk.supports_trim and self._trim(target)
        if self.conditions.trimmed:
            return
        if target.disk.supports_trim and was_filled is not False:
            fill.filled = None
            self.fills.remember(target, None)
        # A hard drive is as fast full as empty.
        if was_filled and not target.disk.rotational:
            self.conditions.filled_first = True

    def _trim(self, target: LockedDisk) -> bool:
        """Whether the device accepted a discard of all of it."""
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

    def _rest(self, rest: Rest) -> None:
        self.progress.begin("Pausing" if rest.is_pause else "Resting", rest.seconds)
        opening = not self._clock_start
        if not opening:
            self._plot(0)
        start = time.monotonic()
        while (rested := time.monotonic() - start) < rest.seconds:
            if opening:
                self.conditions.rest_seconds = int(rested)
            self.progress.advance(rested / rest.seconds, rest.seconds - rested)
            self._check_stop()
            time.sleep(min(STOP_CHECK_SECONDS, rest.seconds - rested))
        if opening:
            self.conditions.rest_seconds = rest.seconds
        else:
            self._plot(0)

    def _run_job(self, job: Job, target: Target, tuning: Tuning) -> int:
        """Returns the target's size or, if a fill was ended early, the size that it wrote."""
        self._check_stop()
        size_bytes = target.size_bytes
        if not job.span_bytes(size_bytes):
            raise Refusal(f"The device is too small for {job.name}.")
        counts = job is not LAYOUT_JOB
        step = f"Running {job.name}" if counts else "Laying out the test file"
        self.progress.begin(step, _planned_seconds(job, size_bytes))
        if counts and not self._clock_start:
            self._clock_start = time.monotonic()
        may_end_early = job.fills and target.is_folder
        ended_early = False
        heat_log = self.folder / temperature_log.FILE_NAME
        try:
            with (
                self._thermometer.recording(job, heat_log) if counts else nullcontext(),
                fio.running(job, target, self.folder, tuning) as process,
            ):
                for sample in samples(process, job, target):
                    self._check_stop()
                    self.progress.advance(sample.fraction, sample.seconds_left)
                    if counts and sample.bytes_per_second is not None:
                        self._plot(sample.bytes_per_second)
                    if ended_early := may_end_early and self.has_written_enough():
                        break
        finally:
            if counts:
                self.files += fio.published_files(job, self.folder)
            if self.files and heat_log not in self.files and heat_log.exists():
                self.files.append(heat_log)
        if ended_early:
            return fio.judge_ended_early(job, self.folder)
        fio.judge(job, size_bytes, self.folder, process.returncode, tuning)
        if job.is_round:
            self._round_iops.append(fio.write_iops(job, self.folder))
        self.after_job()
        return size_bytes

    def _plot(self, bytes_per_second: float) -> None:
        seconds = round(time.monotonic() - self._clock_start, 1)
        self.progress.curve.append((seconds, round(bytes_per_second)))

    def _check_stop(self) -> None:
        if reason := self.stop_reason():
            raise Stopped(reason)


def _writes(steps: Sequence[Step]) -> bool:
    return any(isinstance(step, Job) and step.write_share for step in steps)


def _planned_seconds(step: Step, size_bytes: int) -> float:
    return estimate_step(step, size_bytes, PLANNED_BYTES_PER_SECOND).seconds
