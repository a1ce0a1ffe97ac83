"""Keeps the processes of `serve` running, and stops them together."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from benchcatalog.serving.forks import STOP_SIGNALS, Fork, end_with_parent

log = logging.getLogger(__name__)

Process = subprocess.Popen[bytes] | Fork

# A process that ends this soon after its first start would only do so again.
SETTLED_SECONDS = 10
STOP_SECONDS = 20


@dataclass
class Child:
    """A new Python process."""

    name: str
    python_arguments: list[str]
    essential: bool = True
    # The next child starts only once this one is ready.
    is_ready: Callable[[], bool] = lambda: True
    process: Process | None = None
    first_started_at: float = 0

    def start(self) -> None:
        self.process = self._new_process()
        self.first_started_at = self.first_started_at or time.monotonic()

    def _new_process(self) -> Process:
        # -P keeps the current folder, which may hold a `runs` of the user's, off the import path.
        command = [sys.executable, "-P", *self.python_arguments]
        return subprocess.Popen(command, start_new_session=True, preexec_fn=end_with_parent)


@dataclass(kw_only=True)
class ForkedChild(Child):
    """A copy of this process, which `ps` shows under `title`."""

    title: str
    work: Callable[[], object]
    python_arguments: list[str] = field(default_factory=list)

    def _new_process(self) -> Process:
        return Fork(self.title, self.work)


def stop_requests() -> threading.Event:
    stop = threading.Event()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: stop.set())
    return stop


def supervise(
    children: Sequence[Child], stop: threading.Event, on_ready: Callable[[], None]
) -> str | None:
    """Runs until asked to stop. Returns the name of a child that would not stay up, if any."""
    try:
        for child in children:
            child.start()
            while not child.is_ready() and not stop.wait(0.1):
                if not _keep_up(child):
                    return child.name
        on_ready()
        while not stop.wait(0.5):
            for child in children:
                if not _keep_up(child):
                    return child.name
        print("Stopping…", flush=True)
        return None
    finally:
        _stop([child.process for child in children if child.process])


def _keep_up(child: Child) -> bool:
    if not child.process or child.process.poll() is None:
        return True
    _kill_leftovers(child.process)
    killed = child.process.wait() < 0
    if killed or time.monotonic() - child.first_started_at > SETTLED_SECONDS:
        log.warning("The %s ended; starting it again.", child.name)
        child.start()
        return True
    log.error("The %s could not start.", child.name)
    child.process = None
    return not child.essential


def _kill_leftovers(process: Process) -> None:
    """gunicorn's workers outlive a killed master, and would keep its port from the next."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def _stop(processes: list[Process]) -> None:
    """The first goes last: the web server can then still take a stopped worker's result."""
    for together in (processes[1:], processes[:1]):
        for process in together:
            process.terminate()
        for process in together:
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                _kill_leftovers(process)
