"""The archive's layout. Every later release must be able to read it.

manifest.json            a Manifest
tables/APP.MODEL.jsonl   one row a line, by field name
raw/NAME                 a raw file or a photo, under its name in storage
"""

import json
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self
from zipfile import ZipFile

FORMAT = 1
MANIFEST_ENTRY = "manifest.json"
STOP_SIGNALS = (signal.SIGTERM, signal.SIGHUP)


class BackupError(Exception):
    pass


def table_entry(label: str) -> str:
    return f"tables/{label}.jsonl"


def raw_entry(stored_name: str) -> str:
    return f"raw/{stored_name}"


@dataclass(frozen=True)
class Manifest:
    format: int
    release: str
    made_at: str
    # The rows have the shape that these migrations give, each named as "app.0001_name".
    migrations: list[str]
    row_counts: dict[str, int]
    # What was wrong with a stored file already when the backup was made, by its name in storage.
    damage: dict[str, str]

    @classmethod
    def read(cls, archive: ZipFile) -> Self:
        if MANIFEST_ENTRY not in archive.namelist():
            raise BackupError("it is not a benchcatalog backup")
        values = json.loads(archive.read(MANIFEST_ENTRY))
        if values["format"] > FORMAT:
            raise BackupError(f"it needs benchcatalog {values['release']} or newer")
        return cls(**values)

    def summary(self) -> str:
        drives, runs = self.row_counts["drives.drive"], self.row_counts["runs.run"]
        files = f"{self.row_counts['runs.rawfile']} raw file(s)"
        if photos := self.row_counts.get("publication.photo"):
            return f"{drives} drive(s), {runs} run(s), {files} and {photos} photo(s)"
        return f"{drives} drive(s), {runs} run(s) and {files}"


@contextmanager
def cleaning_up_if_stopped() -> Iterator[None]:
    """Python ends at once on these signals. This unwinds first, as Ctrl-C does."""

    def stop(number: int, _: object) -> None:
        # A closing terminal sends two, and the second must not cut the cleaning short.
        for each in fatal:
            signal.signal(each, signal.SIG_IGN)
        raise SystemExit(f"Stopped by {signal.Signals(number).name}.")

    # Under nohup, SIGHUP stays ignored.
    fatal = [each for each in STOP_SIGNALS if signal.getsignal(each) == signal.SIG_DFL]
    for each in fatal:
        signal.signal(each, stop)
    try:
        yield
    finally:
        for each in fatal:
            signal.signal(each, signal.SIG_DFL)
