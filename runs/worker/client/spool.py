"""The spool of results for the site. A run's folder moves by rename, so it is whole or absent.

running/   fio is writing here
spool/     finished, and sent until the site shows that it holds every file
kept/      refused by the site or cut off by a crash, for a person to look at
"""

import json
import logging
import os
import shutil
import threading
import time
from dataclasses import asdict
from pathlib import Path
from typing import Protocol

from runs.worker.client.site import Rejected, Result, SiteError, Unconfirmed
from runs.workloads.conditions import Conditions

logger = logging.getLogger(__name__)

RESULT_FILE = "result.json"
# Only a change on the site can help, such as an upgrade, and each try is a whole upload.
UNCONFIRMED_PAUSE_SECONDS = 3600


class Receiver(Protocol):
    """The site, or whatever takes its place. It returns only once it holds the result safely."""

    def send_result(self, result: Result, folder: Path) -> None: ...


class Spool:
    def __init__(self, state_dir: Path) -> None:
        self._running, self._waiting, self._kept = folders = [
            state_dir / name for name in ("running", "spool", "kept")
        ]
        self._sending = threading.Lock()
        self._paused_until: dict[Path, float] = {}
        for folder in folders:
            folder.mkdir(exist_ok=True)

    def recover(self) -> bool:
        """Clear up after a crash. Returns whether it came during a run."""
        for folder in (cut_off := list(self._running.iterdir())):
            if (folder / RESULT_FILE).exists():
                folder.rename(self._waiting / folder.name)
            else:
                self._keep(folder, "the worker died during the run")
        return bool(cut_off)

    def new_folder(self, run_id: int, nonce: str) -> Path:
        folder = self._running / f"{run_id}-{nonce}"
        folder.mkdir()
        return folder

    def note(self, result: Result, folder: Path) -> None:
        """What `recover` will send, if the run gets no further."""
        for name in result.file_names:
            flush(folder / name)
        draft = folder / f"{RESULT_FILE}.draft"
        draft.write_text(json.dumps(asdict(result)))
        flush(draft)
        draft.rename(folder / RESULT_FILE)
        flush(folder)

    def add(self, result: Result, folder: Path) -> None:
        for file in list(folder.iterdir()):
            if file.name not in (*result.file_names, RESULT_FILE):
                file.unlink()
        self.note(result, folder)
        folder.rename(self._waiting / folder.name)
        flush(self._waiting)

    def run_ids(self) -> set[int]:
        return {int(folder.name.partition("-")[0]) for folder in self._folders()}

    def send(self, site: Receiver) -> None:
        """Try each waiting result once."""
        with self._sending:
            for folder in self._folders():
                if time.monotonic() >= self._paused_until.get(folder, 0):
                    self._send_one(site, folder)

    def _folders(self) -> list[Path]:
        return sorted(self._waiting.glob("[0-9]*-*"))

    def _send_one(self, site: Receiver, folder: Path) -> None:
        try:
            result = _read_result(folder)
            site.send_result(result, folder)
        except Rejected as error:
            self._keep(folder, f"the site refused the result: {error}")
        except Unconfirmed as error:
            self._paused_until[folder] = time.monotonic() + UNCONFIRMED_PAUSE_SECONDS
            logger.error("The result in %s stays and is sent again hourly: %s", folder, error)
        except SiteError as error:
            logger.warning("The result in %s is not sent yet: %s", folder, error)
        except (FileNotFoundError, KeyError, ValueError, TypeError) as error:
            self._keep(folder, f"the result is damaged: {error}")
        else:
            logger.info("Run %d: the site has the result.", result.run_id)
            shutil.rmtree(folder)

    def _keep(self, folder: Path, reason: str) -> None:
        kept = self._kept / folder.name
        # A person may have copied it back to be sent again, instead of moving it.
        while kept.exists():
            kept = kept.with_name(f"{kept.name}-again")
        logger.error("Keeping %s, because %s", folder.rename(kept), reason)


def _read_result(folder: Path) -> Result:
    stored = json.loads((folder / RESULT_FILE).read_text())
    return Result(**stored | {"conditions": Conditions(**stored["conditions"])})


def flush(path: Path) -> None:
    fd = os.open(path, os.O_RDONLY)
    try:
        os.fsync(fd)
    finally:
        os.close(fd)
