"""The worker's benchmark, run on a disk and put in a spool."""

import hmac
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from runs.worker.benchmark.progress import Progress
from runs.worker.benchmark.runner import Benchmark, outcome_of
from runs.worker.benchmark.signals import Signals
from runs.worker.claim import Claim
from runs.worker.client.site import Result
from runs.worker.client.spool import Spool
from runs.worker.config import DiskConfig
from runs.worker.devices.fills import Fills
from runs.worker.devices.system import read_attribute
from runs.worker.measure.waiting import state_folder

MACHINE_ID = Path("/etc/machine-id")
KILLED = "The command was killed during the run."


@dataclass
class Measuring:
    """The screen reads this from another thread."""

    device: DiskConfig
    claim: Claim
    signals: Signals
    progress: Progress = field(default_factory=Progress)
    _jobs_done: int = 0

    @property
    def title(self) -> str:
        return self.progress.step

    @property
    def shows_curve(self) -> bool:
        return self.progress.step.startswith("Running")

    def run(self, spool: Spool) -> Result:
        """However it ends, what fio has reported is then in the spool."""
        with suppress(OSError):
            state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        folder, fills = spool.new_folder(0, "run"), Fills(state_folder() / "fills")
        benchmark = Benchmark(folder, fills, self.signals.stop_reason, self.progress)

        def note_in_case_of_a_kill() -> None:
            self._jobs_done += 1
            is_last = self._jobs_done == len(self.claim.workload.jobs) or benchmark.has_settled
            outcome = ("done", "") if is_last else ("failed", KILLED)
            spool.note(self._result(benchmark, *outcome), folder)

        benchmark.after_job = note_in_case_of_a_kill
        outcome = outcome_of(lambda: benchmark.run(self.claim, self.device), "Details")
        result = self._result(benchmark, *outcome)
        if result.file_names:
            spool.add(result, folder)
        return result

    def _result(self, benchmark: Benchmark, outcome: str, error: str) -> Result:
        conditions = benchmark.conditions_to_publish
        conditions = replace(conditions, firmware=conditions.firmware.replace(self._serial, ""))
        if conditions.identity_is_own and (secret := read_attribute(MACHINE_ID)):
            # An archive has no serial number. This tells a catalog which runs are of one unit.
            conditions.insertion = hmac.digest(
                secret.encode(), self._serial.encode(), "sha256"
            ).hex()
        return Result(0, "run", outcome, error, conditions, [file.name for file in benchmark.files])

    @property
    def _serial(self) -> str:
        return self.claim.identity
