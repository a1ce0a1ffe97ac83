"""Finding and killing the processes that a test started, and only those."""

import os
from contextlib import suppress
from pathlib import Path
from signal import SIGKILL, SIGSTOP

from tests.programs import wait_for


def _state_and_parent(pid):
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return "X", 0
    return state, int(parent)


def is_running(pid):
    return _state_and_parent(pid)[0] not in "XZ"


def children(pid):
    pids = (int(path.name) for path in Path("/proc").glob("[0-9]*"))
    return [each for each in pids if _state_and_parent(each)[1] == pid and is_running(each)]


def child_named(pid, name):
    [found] = [p for p in children(pid) if Path(f"/proc/{p}/comm").read_text().strip() == name]
    return found


def kill(*pids):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, SIGKILL)
    wait_for(lambda: not any(map(is_running, pids)), f"{pids} to end")


def kill_tree(process):
    """As a container is killed: no process gets to clean up after another."""
    if process.poll() is None:
        kill(*_freeze(process.pid))
        process.wait()


def _freeze(pid):
    with suppress(ProcessLookupError):
        os.kill(pid, SIGSTOP)
    return [pid, *(each for child in children(pid) for each in _freeze(child))]
