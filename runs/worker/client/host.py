"""A test host's dealings with the site: report, claim, heartbeat, result."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeVar

from runs.worker.benchmark.fio import STOP_TIMEOUT_SECONDS
from runs.worker.benchmark.progress import Progress, repeating
from runs.worker.benchmark.runner import Benchmark, Stopped, outcome_of
from runs.worker.claim import parse_claim
from runs.worker.client.site import Rejected, Result, Site, SiteError, Unavailable
from runs.worker.client.spool import Spool
from runs.worker.config import Config, DiskConfig
from runs.worker.devices.fills import Fills
from runs.worker.devices.safety import is_held
from runs.worker.devices.survey import Surveys
from runs.worker.devices.system import host_facts
from runs.worker.errors import Refusal
from runs.worker.protocol import ClaimReply, DeviceReport, HostFacts, Readiness
from runs.workloads.definitions import WORKLOADS

logger = logging.getLogger(__name__)

MAX_RETRY_SECONDS = 15

T = TypeVar("T")
# They come quickly at first, or a short run would end before its curve showed.
OPENING_SECONDS = 10
OPENING_INTERVAL_SECONDS = 0.5


class Host:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.site = Site(config.server, config.token)
        self.spool = Spool(config.state_dir)
        # A plain flag, because a signal handler sets it and must not wait for a lock.
        self.stopping = False
        self.readiness = Readiness(workloads=list(WORKLOADS))
        self._run_id: int | None = None
        self._reporting = threading.Lock()
        self._devices_in_use = threading.Lock()
        self._surveys = Surveys()
        self._facts: HostFacts = {}
        self._devices: list[DeviceReport] = []
        self._wait_for_disks_until = 0.0

    def recover(self) -> None:
        # The fio that was killed with the last worker holds its disk until its queue has drained.
        if self.spool.recover():
            self._wait_for_disks_until = time.monotonic() + STOP_TIMEOUT_SECONDS

    def register(self) -> str:
        """Report until the site answers, and return this host's name."""
        return self._persist(self._report)

    def report(self) -> None:
        try:
            self._report()
        except SiteError as error:
            logger.warning("Could not report to the site: %s", error)

    def send_results(self) -> None:
        self.spool.send(self.site)

    def _survey(self) -> bool:
        """Whether a device has changed. While a run has the devices, the last survey stands."""
        before = self._devices
        if self._devices_in_use.acquire(blocking=False):
            try:
                self._facts = host_facts()
                self._devices = list(map(self._surveys.report, self.config.devices.values()))
            finally:
                self._devices_in_use.release()
        return self._devices != before

    def _report(self) -> str:
        self._survey()
        with self._reporting:
            # In this order: a run enters the spool before it stops being the current one.
            current = self._run_id
            busy = sorted(self.spool.run_ids() | ({current} if current else set()))
            return self.site.report(self._facts, self._devices, busy, self.readiness)

    def run_benchmark(self, run_id: object) -> None:
        """Answer a message. It may be a copy, stale or forged: only the claim starts a run."""
        if type(run_id) is not int or not 0 < run_id < 2**63:
            logger.warning("Dropping a message whose run id is %r.", run_id)
            return
        nonce = secrets.token_hex(16)
        # A claim must not overtake a report that says idle: the site would end the run.
        with self._reporting:
            self._run_id = run_id
        try:
            reply = self._persist(lambda: self.site.claim(run_id, nonce))
        except Rejected as error:
            logger.info("Run %d is not this host's to run now: %s", run_id, error)
        except (SiteError, Stopped) as error:
            logger.warning("Run %d was not claimed: %s", run_id, error)
        else:
            self._run_claimed(run_id, nonce, reply)
        finally:
            self._run_id = None
        # At once, since the site holds back this host's next run until it has the result.
        self.send_results()

    def _run_claimed(self, run_id: int, nonce: str, reply: ClaimReply) -> None:
        cancelled = threading.Event()

        def stop_reason() -> str:
            if cancelled.is_set():
                return "A maintainer cancelled the run."
            return "The worker was stopped." if self.stopping else ""

        folder = self.spool.new_folder(run_id, nonce)
        benchmark = Benchmark(folder, Fills(self.config.state_dir / "fills"), stop_reason)
        seconds = self.config.heartbeat_seconds
        with (
            heartbeats(self.site, run_id, nonce, benchmark.progress, seconds, cancelled),
            self._devices_in_use,
        ):
            outcome, error = outcome_of(
                lambda: self._run(benchmark, run_id, reply), f"Run {run_id}"
            )
            logger.info("Run %d: %s. %s", run_id, outcome, error)
            conditions = benchmark.conditions_to_publish
            names = [file.name for file in benchmark.files]
            self.spool.add(Result(run_id, nonce, outcome, error, conditions, names), folder)
            self._surveys.forget()
        # Before the result, so that a refused run's page can already show the device's problem.
        if outcome == "failed" and self._survey():
            self.report()

    def _run(self, benchmark: Benchmark, run_id: int, reply: ClaimReply) -> None:
        claim = parse_claim(run_id, reply)
        if claim.device not in self.config.devices:
            raise Refusal("The host's config has no device of that name.", claim.device)
        logger.info("Run %d: %s on %s.", run_id, claim.workload.name, claim.device)
        device = self.config.devices[claim.device]
        if isinstance(device, DiskConfig):
            self._wait_while_held(device)
        benchmark.run(claim, device)

    def _wait_while_held(self, disk: DiskConfig) -> None:
        while time.monotonic() < self._wait_for_disks_until and is_held(disk.path):
            if self.stopping:
                raise Stopped("The worker was stopped.")
            time.sleep(0.1)

    def _persist(self, call: Callable[[], T]) -> T:
        pause_seconds = 0.25
        while not self.stopping:
            try:
                return call()
            except Unavailable as error:
                logger.warning("Waiting for the site: %s", error)
            resume_at = time.monotonic() + pause_seconds
            while not self.stopping and time.monotonic() < resume_at:
                time.sleep(0.1)
            pause_seconds = min(2 * pause_seconds, MAX_RETRY_SECONDS)
        raise Stopped("the worker is stopping")


def heartbeats(
    site: Site,
    run_id: int,
    nonce: str,
    progress: Progress,
    interval_seconds: float,
    cancelled: threading.Event,
) -> AbstractContextManager[None]:
    """Beat until the block ends, and set `cancelled` if the site says so."""
    opening_ends_at = time.monotonic() + OPENING_SECONDS
    due_at = 0.0

    def beat_if_due() -> None:
        nonlocal due_at
        now = time.monotonic()
        if opening_ends_at < now < due_at:
            return
        due_at = now + interval_seconds
        try:
            if site.heartbeat(run_id, nonce, progress.heartbeat()):
                cancelled.set()
        except SiteError as error:
            logger.warning("Run %d goes on without a heartbeat: %s", run_id, error)

    return repeating(beat_if_due, min(interval_seconds, OPENING_INTERVAL_SECONDS))
