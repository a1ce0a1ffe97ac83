"""An uploaded tree, kept with its plan while a maintainer says which drive each folder is."""

import json
import shutil
import time
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings

from runs.fio.reader import explain_skipped
from runs.fio.records import InputError, Workload
from runs.fio.sources import Source
from runs.ingest.archive.matching import contents_of, folders_of, repeats_among
from runs.ingest.archive.splitting import PlannedRun
from runs.ingest.archive.unpacking import unpacked
from runs.ingest.intake import survey
from runs.ingest.raw_files import sync

KEEP_SECONDS = 86_400
# Each is two inputs, and Django refuses a request of over 1,000.
MAX_FOLDERS = 300
MAX_SKIPPED_KEPT = 200
PLAN_ENTRY = "plan.json"


@dataclass(frozen=True)
class StagedFolder:
    path: str
    runs: list[PlannedRun]
    # Set if these are only the runs of one folder inside it.
    part: str = ""


@dataclass(frozen=True)
class Staged:
    # What the upload form held.
    stated: dict[str, Any]
    folders: list[StagedFolder]
    skipped: list[str]
    files: dict[str, Source]


def _folder() -> Path:
    return Path(settings.DATA_DIR, "staged")


def stage(
    key: str, sources: Sequence[Source], stated: Mapping[str, Any], workload: Workload
) -> None:
    found = survey(sources)
    with unpacked(found.sources) as tree:
        skipped, folders = [*found.left_out, *tree.skipped], []
        for folder in folders_of(tree.files.values(), {}):
            contents = contents_of(folder, workload)
            skipped += contents.skipped
            if contents.runs:
                folders += _parts_of(folder.match.folder, contents.runs)
            if len(folders) > MAX_FOLDERS:
                raise InputError(
                    f"There are results in over {MAX_FOLDERS} folders. "
                    "Upload fewer, or use `benchcatalog import_archive`."
                )
        if not folders:
            raise InputError(explain_skipped(skipped))
        plan = {
            "stated": stated,
            "folders": list(map(asdict, folders)),
            "skipped": list(map(str, skipped[:MAX_SKIPPED_KEPT])),
        }
        needed = {file for folder in folders for run in folder.runs for file in run.files}
        save(key, [tree.files[file] for file in sorted(needed)], plan)


def _parts_of(path: str, runs: list[PlannedRun]) -> list[StagedFolder]:
    """Repeats without dates are listed by their own folders, so that each can be given one."""
    if not repeats_among(runs):
        return [StagedFolder(path, runs)]
    return [
        StagedFolder(path, [run for run in runs if run.folder == folder], folder)
        for folder in sorted({run.folder for run in runs})
    ]


def save(key: str, files: Sequence[Source], plan: Mapping[str, Any] | None = None) -> None:
    _folder().mkdir(exist_ok=True)
    path = _folder() / f"{key}.zip"
    try:
        with zipfile.ZipFile(path, "w") as archive:
            if plan:
                archive.writestr(PLAN_ENTRY, json.dumps(plan))
            for file in files:
                entry = zipfile.ZipInfo(f"files/{file.name}")
                entry.file_size = file.size_bytes
                with file.open() as stream, archive.open(entry, "w") as packed:
                    shutil.copyfileobj(stream, packed)
        for each in (path, path.parent):
            sync(each)
    except BaseException:
        discard(key)
        raise


@contextmanager
def saved_files(key: str) -> Iterator[list[Source]]:
    try:
        archive = zipfile.ZipFile(_folder() / f"{key}.zip")
    except (FileNotFoundError, zipfile.BadZipFile) as error:
        raise InputError("The site has lost these files. Send them again.") from error
    with archive:
        yield list(_files_in(archive).values())


def _files_in(archive: zipfile.ZipFile) -> dict[str, Source]:
    return {
        name: Source(name, entry.file_size, partial(archive.open, entry))
        for entry in archive.infolist()
        if (name := entry.filename.partition("/")[2])
    }


@contextmanager
def opened(key: str) -> Iterator[Staged | None]:
    """None once it has been discarded or has expired."""
    try:
        archive = zipfile.ZipFile(_folder() / f"{key}.zip")
    except (FileNotFoundError, zipfile.BadZipFile):
        yield None
        return
    with archive:
        plan = json.loads(archive.read(PLAN_ENTRY))
        folders = [
            StagedFolder(
                each["path"], [PlannedRun(**run) for run in each["runs"]], each.get("part", "")
            )
            for each in plan["folders"]
        ]
        yield Staged(plan["stated"], folders, plan["skipped"], _files_in(archive))


def is_kept(key: str) -> bool:
    return (_folder() / f"{key}.zip").exists()


def discard(key: str) -> None:
    (_folder() / f"{key}.zip").unlink(missing_ok=True)


def discard_expired() -> None:
    for path in _folder().glob("*.zip"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - KEEP_SECONDS:
                path.unlink()
