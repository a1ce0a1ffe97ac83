"""The whole public catalog as one file. Only a change to the catalog has it made again."""

import fcntl
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.conf import settings
from django.utils import timezone

from benchcatalog.mirrors.csv_files import write_tables
from benchcatalog.mirrors.feed import latest_cursor
from benchcatalog.mirrors.models import Change
from benchcatalog.web.identity import SiteIdentity
from drives.models import site_currency
from runs.ingest.raw_files import sync

ABOUT_ENTRY = "about.json"
TERMS = (
    "Each run has its own credit and licence, in runs.csv and measurements.csv. Show them beside "
    "any figure that you republish. Rows with simulated = True are invented, not measured."
)
# A file that took longer than this to make is kept for twenty times as long, through any change
# but a removal. So a large and busy catalog spends little of its time on it.
QUICK_SECONDS = 5
KEEP_PER_SECOND_OF_WORK = 20
WAIT_SECONDS = 1


class BusyError(Exception):
    """Another request is making the file."""


@dataclass(frozen=True)
class Download:
    stream: IO[bytes]
    cursor: str


def _path() -> Path:
    # In a folder of its own, since an owner may keep a backup under this very name.
    return Path(settings.DATA_DIR, "download", "catalog.zip")


def discard_download() -> None:
    _path().unlink(missing_ok=True)


def open_download() -> Download:
    path = _path()
    path.parent.mkdir(exist_ok=True)
    cursor = latest_cursor()
    if kept := _kept(path, cursor):
        return kept
    with _one_at_a_time(path.with_suffix(".lock")):
        cursor = latest_cursor()
        if kept := _kept(path, cursor):
            return kept
        _make(path, cursor)
        return Download(path.open("rb"), cursor)


def _kept(path: Path, cursor: str) -> Download | None:
    with suppress(FileNotFoundError):
        stream = path.open("rb")
        with suppress(BadZipFile), ZipFile(stream) as archive:
            note = json.loads(archive.comment)
            is_recent = time.time() < note["keep_until"]
            if note["cursor"] == cursor or (is_recent and not has_removal(note["cursor"], cursor)):
                stream.seek(0)
                return Download(stream, note["cursor"])
        stream.close()
    return None


def has_removal(since: str, cursor: str) -> bool:
    """Whether a copy made at `since` may hold something that is no longer public."""
    epoch, _, number = since.partition("-")
    removals = Change.objects.filter(pk__gt=number, removed=True)
    return not cursor.startswith(epoch) or removals.exists()


@contextmanager
def _one_at_a_time(lock_path: Path) -> Iterator[None]:
    """Requests that waited for long would take up the threads that serve pages."""
    deadline = time.monotonic() + WAIT_SECONDS
    with lock_path.open("a") as lock:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if time.monotonic() > deadline:
                raise BusyError
            time.sleep(0.05)
        yield


def _make(path: Path, cursor: str) -> None:
    """The cursor is from before any row is read, so going on from it misses nothing."""
    draft, started = path.with_suffix(".partial"), time.monotonic()
    about = {
        "site": SiteIdentity.current().name,
        "made_at": timezone.now().isoformat(),
        "cursor": cursor,
        "site_currency": site_currency(),
        "terms": TERMS,
    }
    try:
        with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(ABOUT_ENTRY, json.dumps(about, indent=1))
            write_tables(archive)
            seconds = time.monotonic() - started
            keep_seconds = KEEP_PER_SECOND_OF_WORK * seconds if seconds > QUICK_SECONDS else 0
            note = {"cursor": cursor, "keep_until": time.time() + keep_seconds}
            archive.comment = json.dumps(note).encode()
        sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
