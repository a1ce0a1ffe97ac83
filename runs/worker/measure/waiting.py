"""Results that wait to be stored. Each run has a spool of its own, which it holds by a lock.

A spool begins in memory, so that a full disk cannot cost the logs that fio writes at its end.
It moves to disk when the run is over, if there is room, and goes once its result is stored.
"""

import fcntl
import json
import os
import pwd
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from runs.worker.client.spool import RESULT_FILE, Spool, flush
from runs.worker.protocol import HostFacts

SHARED_MEMORY = Path("/dev/shm")
ORDER_FILE = "order.json"


@dataclass(frozen=True)
class Order:
    """All that is needed to store a result, besides the result."""

    # A data folder, or with `to_file` an archive.
    destination: str
    to_file: bool
    workload: str
    host: str
    facts: HostFacts
    model: str
    size_bytes: int
    kind: str
    interface: str
    # It stays on this machine: no archive holds it.
    identity: str
    # The fields of the catalog's drive and of a price, where there is a catalog.
    drive: dict[str, Any]
    price: dict[str, str] | None


def state_folder() -> Path:
    # Not by HOME, which sudo may leave as another user's.
    home = Path(pwd.getpwuid(os.getuid()).pw_dir)
    return Path(os.environ.get("XDG_STATE_HOME") or home / ".local/state", "benchcatalog-measure")


@dataclass
class Waiting:
    folder: Path
    order: Order
    _locks: ExitStack

    @property
    def spool(self) -> Spool:
        return Spool(self.folder)

    @property
    def is_in_memory(self) -> bool:
        return self.folder.parent != state_folder()

    def move_to_disk(self) -> None:
        """Without room there it stays in memory, which lasts until the machine restarts."""
        if not self.is_in_memory:
            return
        moved = state_folder() / self.folder.name
        draft = moved.with_name(f"draft-{moved.name}")
        try:
            moved.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.copytree(self.folder, draft, dirs_exist_ok=True)
            for each in [*draft.rglob("*"), draft]:
                flush(each)
            self._locks.enter_context(_locked(draft))
            draft.rename(moved)
            flush(moved.parent)
        except OSError:
            shutil.rmtree(draft, ignore_errors=True)
        else:
            shutil.rmtree(self.folder)
            self.folder = moved

    def remove_if_empty(self) -> None:
        """fio writes no logs when it is killed, so a run with no result has left nothing."""
        if not any(self.folder.glob(f"*/*/{RESULT_FILE}")):
            shutil.rmtree(self.folder)


@contextmanager
def new_waiting(order: Order) -> Iterator[Waiting]:
    folder = Path(tempfile.mkdtemp(prefix=_prefix(), dir=_memory_folder()))
    with ExitStack() as locks:
        locks.enter_context(_locked(folder, wait=True))
        waiting = Waiting(folder, order, locks)
        locks.callback(waiting.remove_if_empty)
        (folder / ORDER_FILE).write_text(json.dumps(asdict(order)))
        yield waiting


def left_waiting() -> Iterator[Waiting]:
    """What earlier commands could not store. Each is held until the next is asked for."""
    pattern = f"{_prefix()}*"
    for folder in [*state_folder().glob(pattern), *_memory_folder().glob(pattern)]:
        with ExitStack() as locks:
            try:
                # Anyone can make a folder in shared memory.
                if folder.lstat().st_uid != os.getuid():
                    continue
                locks.enter_context(_locked(folder))
                order = Order(**json.loads((folder / ORDER_FILE).read_text()))
            except (OSError, ValueError, TypeError):
                continue  # Its command is still running, or has not got as far as an order.
            waiting = Waiting(folder, order, locks)
            locks.callback(waiting.remove_if_empty)
            if any(folder.glob(f"running/*/{RESULT_FILE}")):
                waiting.spool.recover()
            if waiting.spool.run_ids():
                waiting.move_to_disk()
                yield waiting


def _prefix() -> str:
    """Memory is shared, so a spool's name says which state folder it will move to."""
    return f"benchcatalog-measure-{zlib.crc32(bytes(state_folder())):08x}-"


def _memory_folder() -> Path:
    is_usable = os.access(SHARED_MEMORY, os.W_OK | os.X_OK)
    return SHARED_MEMORY if is_usable else Path(tempfile.gettempdir())


@contextmanager
def _locked(folder: Path, *, wait: bool = False) -> Iterator[None]:
    fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(fd)
