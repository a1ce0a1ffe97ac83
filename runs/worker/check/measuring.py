"""The worker's benchmark, run on a folder until it ends or a signal stops it."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from runs.worker.benchmark import read_back
from runs.worker.benchmark.progress import Progress
from runs.worker.benchmark.runner import Benchmark, Stopped
from runs.worker.benchmark.signals import Signals
from runs.worker.benchmark.tuning import Tuning
from runs.worker.check import plan as plans
from runs.worker.check.plan import Plan
from runs.worker.check.stopping import cliff_has_lasted
from runs.worker.config import DirectoryConfig
from runs.worker.devices.fills import Fills
from runs.worker.devices.platforms import native
from runs.worker.devices.scratch import Target
from runs.worker.errors import RunError
from runs.workloads.steps import Job

SHARED_MEMORY = "/dev/shm"
JUDGE_EVERY_SECONDS = 2
READING_BACK = "Reading back"
TITLES = {
    "": "Making the test file",
    plans.WRITE.name: "1/3 Sequential write",
    plans.SYNC_WRITE.name: "2/3 Sync writes",
    plans.RANDOM_READ.name: "3/3 Random reads",
}


class Interrupted(Exception):
    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


@dataclass
class Measuring:
    """The screen reads this from another thread."""

    plan: Plan
    direct: bool
    progress: Progress = field(default_factory=Progress)
    files: dict[str, bytes] = field(default_factory=dict)
    stopped_past_cliff: bool = False
    # The share of the write's samples that did not read back.
    lost_fraction: float = 0
    # Why a job after the write failed. The write's result still stands.
    later_failure: str = ""
    signals: Signals = field(default_factory=Signals)
    _judged_at: float = 0

    def run(self) -> None:
        device = DirectoryConfig("check", self.plan.folder, self.plan.size_bytes)
        with self.signals.noting(), _folder_for_logs() as folder:
            benchmark = Benchmark(folder, Fills(folder), self.signals.stop_reason, self.progress)
            benchmark.has_written_enough = self._has_written_enough
            benchmark.after_fill = self._read_back
            try:
                benchmark.run_on_directory(plans.jobs(self.plan, direct=self.direct), device)
            except Stopped:
                pass
            except RunError as error:
                if self.job_name not in (plans.SYNC_WRITE.name, plans.RANDOM_READ.name):
                    raise
                self.later_failure = str(error)
            self.files = {file.name: file.read_bytes() for file in benchmark.files}
        if self.signals.number:
            raise Interrupted(self.signals.number)

    @property
    def job_name(self) -> str:
        """Of the job that runs, or ran last. Empty before the first, and in the read-back."""
        return next((job.name for job in plans.JOBS if job.name in self.progress.step), "")

    def _read_back(self, job: Job, target: Target, tuning: Tuning) -> None:
        self.progress.begin(READING_BACK, 0)
        kept = []
        for is_kept in read_back.samples_kept(job, target, tuning):
            if reason := self.signals.stop_reason():
                raise Stopped(reason)
            kept.append(is_kept)
        if all(kept):
            return
        if not native.is_attached(self.plan.folder, self.plan.storage):
            raise RunError("The drive was disconnected.")
        self.lost_fraction = kept.count(False) / len(kept)
        raise Stopped("The other jobs would only rate a drive that loses data.")

    @property
    def shows_curve(self) -> bool:
        """The later jobs add their speeds to the same curve, where they would look like a cliff."""
        return self.job_name == plans.WRITE.name

    @property
    def title(self) -> str:
        if self.progress.step == READING_BACK:
            return "Reading back samples of what was written"
        return TITLES[self.job_name]

    def _has_written_enough(self) -> bool:
        # Without direct writes, the cliff is where the computer's memory fills.
        if self.direct and time.monotonic() - self._judged_at >= JUDGE_EVERY_SECONDS:
            self.stopped_past_cliff = cliff_has_lasted(self.progress.curve)
            self._judged_at = time.monotonic()
        return self.stopped_past_cliff


@contextmanager
def _folder_for_logs() -> Iterator[Path]:
    """In memory on Linux, since the usual place may be on the drive, which may be full."""
    is_usable = sys.platform == "linux" and os.access(SHARED_MEMORY, os.W_OK | os.X_OK)
    parent = SHARED_MEMORY if is_usable else None
    folder = Path(tempfile.mkdtemp(prefix="benchcatalog-check-", dir=parent))
    with native.removed_afterwards(folder, "*"):
        yield folder
