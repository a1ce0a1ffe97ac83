"""Children that are copies of this process, and so share the memory of what it has imported."""

import ctypes
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

log = logging.getLogger(__name__)

PR_SET_PDEATHSIG = 1
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
POLL_SECONDS = 0.02
# In /proc/self/stat, counted from the field after the program's name.
COMMAND_LINE_BOUNDS = slice(45, 47)


class Fork:
    """Runs `work` in a session of its own, and answers as a `Popen` does.

    The caller must have no other thread, and no open connection to a database or a broker.
    """

    def __init__(self, title: str, work: Callable[[], object]) -> None:
        self.returncode: int | None = None
        _flush()
        # Until the child has dropped this process's handlers, they would swallow its signals.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            self.pid = os.fork()
            if not self.pid:
                _run_and_exit(title, work)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def poll(self) -> int | None:
        if self.returncode is None:
            ended, status = os.waitpid(self.pid, os.WNOHANG)
            self.returncode = os.waitstatus_to_exitcode(status) if ended else None
        return self.returncode

    def terminate(self) -> None:
        if self.poll() is None:
            os.kill(self.pid, signal.SIGTERM)

    def wait(self, timeout: float = float("inf")) -> int:
        deadline = time.monotonic() + timeout
        while (status := self.poll()) is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(str(self.pid), timeout)
            time.sleep(POLL_SECONDS)
        return status


def end_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def _run_and_exit(title: str, work: Callable[[], object]) -> NoReturn:
    """Never returns into the parent's code, whose clean-up would stop the other children."""
    status = 1
    try:
        os.setsid()
        end_with_parent()
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        _show_as(f"benchcatalog {title}")
        work()
        status = 0
    except SystemExit as leaving:
        # gunicorn's workers end this way too, and their status tells it why.
        status = leaving.code if isinstance(leaving.code, int) else int(bool(leaving.code))
    except BaseException:
        log.exception("benchcatalog %s crashed", title)
    finally:
        _flush()
        os._exit(status)


def _show_as(title: str) -> None:
    """Overwrites the command line, or `ps` would list every fork as another `serve`."""
    with suppress(OSError):
        fields = Path("/proc/self/stat").read_text().rpartition(") ")[2].split()
        start, end = map(int, fields[COMMAND_LINE_BOUNDS])
        room = max(end - start, 0)
        ctypes.memmove(start, title.encode()[: room - 1].ljust(room, b"\0"), room)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
