"""Keeps the processes of `serve` running, and stops them together."""

import ctypes
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

log = logging.getLogger(__name__)

PR_SET_PDEATHSIG = 1
# A process that ends this soon after its first start would only do so again.
SETTLED_SECONDS = 10
STOP_SECONDS = 20


@dataclass
class Child:
    name: str
    python_arguments: list[str]
    essential: bool = True
    # The next child starts only once this one is ready.
    is_ready: Callable[[], bool] = lambda: True
    process: subprocess.Popen[bytes] | None = None
    first_started_at: float = 0
    folder: Path | None = None

    def start(self) -> None:
        # -P keeps the current folder, which may hold a `runs` of the user's, off the import path.
        command = [sys.executable, "-P", *self.python_arguments]
        self.process = subprocess.Popen(
            command, cwd=self.folder, start_new_session=True, preexec_fn=end_with_parent
        )
        self.first_started_at = self.first_started_at or time.monotonic()


def end_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def stop_requests() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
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
    killed = child.process.returncode < 0
    if killed or time.monotonic() - child.first_started_at > SETTLED_SECONDS:
        log.warning("The %s ended; starting it again.", child.name)
        child.start()
        return True
    log.error("The %s could not start.", child.name)
    child.process = None
    return not child.essential


def _kill_leftovers(process: subprocess.Popen[bytes]) -> None:
    """gunicorn's workers outlive a killed master, and would keep its port from the next."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    """The first goes last: the web server can then still take a stopped worker's result."""
    for together in (processes[1:], processes[:1]):
        for process in together:
            process.terminate()
        for process in together:
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                _kill_leftovers(process)
