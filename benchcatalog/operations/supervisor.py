"""The supervisor of `serve`'s processes, and the file by which a health check sees one working."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from pathlib import Path

from django.core.management import CommandParser

from runs.processes import end_with_parent

log = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# A process that ends this soon after its first start would only do so again.
SETTLED_SECONDS = 10
STOP_SECONDS = 20


@dataclass
class Child:
    name: str
    work: Callable[[], object]
    essential: bool = True
    # The next child starts only once this one is ready.
    is_ready: Callable[[], bool] = lambda: True
    process: BaseProcess | None = None
    first_started_at: float = 0

    def start(self) -> None:
        self.process = start_process(self.name, self.work)
        self.first_started_at = self.first_started_at or time.monotonic()


def start_process(name: str, work: Callable[[], object]) -> BaseProcess:
    """Forks, so the caller must have no other thread and no open connection."""
    process = multiprocessing.get_context("fork").Process(target=_run, args=[name, work], name=name)
    # Until the child has dropped this process's handlers, they would swallow its signals.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        process.start()
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    return process


def _run(name: str, work: Callable[[], object]) -> None:
    # In a session of its own, Ctrl-C reaches only the supervisor, which stops the rest in order.
    os.setsid()
    end_with_parent()
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    # The name that `ps -e` and `top` show on Linux.
    with suppress(OSError):
        Path("/proc/self/comm").write_text(name)
    work()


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
    if not child.process or (status := child.process.exitcode) is None:
        return True
    _kill_leftovers(child.process)
    killed = status < 0
    if killed or time.monotonic() - child.first_started_at > SETTLED_SECONDS:
        log.warning("The %s ended; starting it again.", child.name)
        child.start()
        return True
    log.error("The %s could not start.", child.name)
    child.process = None
    return not child.essential


def _kill_leftovers(process: BaseProcess) -> None:
    """gunicorn's workers outlive a killed master, and would keep its port from the next."""
    if process.pid:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def _stop(processes: list[BaseProcess]) -> None:
    """The first goes last: the web server can then still take a stopped worker's result."""
    for together in (processes[1:], processes[:1]):
        for process in together:
            process.terminate()
        # Not `join`, which ignores its timeout once the child has started another program.
        deadline = time.monotonic() + STOP_SECONDS
        while any(each.is_alive() for each in together) and time.monotonic() < deadline:
            time.sleep(0.02)
        for process in together:
            if process.is_alive():
                _kill_leftovers(process)


def add_alive_file_option(parser: CommandParser) -> None:
    parser.add_argument(
        "--alive-file",
        type=Path,
        metavar="FILE",
        help="touch this while at work, for health checks",
    )


def show_alive(alive_file: Path | None) -> None:
    if alive_file:
        # The check then fails, which is better than stopping the work.
        with suppress(OSError):
            alive_file.touch()
