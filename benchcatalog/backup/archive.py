"""The archive's layout. Every later release must be able to read it.

manifest.json            a Manifest
tables/APP.MODEL.jsonl   one row a line, by field name
raw/NAME                 a raw file, under its name in storage
"""

import json
from dataclasses import dataclass
from typing import Self
from zipfile import ZipFile

FORMAT = 1
MANIFEST_ENTRY = "manifest.json"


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
    # What was wrong with a raw file already when the backup was made, by its name in storage.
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
        return f"{drives} drive(s), {runs} run(s) and {self.row_counts['runs.rawfile']} raw file(s)"
