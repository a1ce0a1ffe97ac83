"""Which folder of a tree is which drive's, and the runs that it holds. Nothing here writes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from posixpath import basename, dirname

from drives.folder_names import DriveNames, Match
from drives.models import Drive
from runs.fio.labels import drive_folder
from runs.fio.pairing import LOG_FOLDER
from runs.fio.records import InputError, Skipped, Workload
from runs.fio.sources import Source
from runs.ingest.archive.splitting import PlannedRun, split_by_test
from runs.ingest.corrections import STATED_FIELDS
from runs.ingest.intake import survey
from runs.models import Run

SKIPPED_BY_MAP = "the map says to skip it"


@dataclass(frozen=True)
class Choice:
    """What a person says of a folder and all that is under it."""

    drive: Drive | None = None
    measured_at: datetime | None = None
    skip: bool = False


@dataclass(frozen=True)
class Folder:
    match: Match
    measured_at: datetime | None
    sources: list[Source] = field(default_factory=list)


@dataclass(frozen=True)
class Contents:
    runs: list[PlannedRun]
    skipped: list[Skipped]
    # The fingerprint that `import_runs` would give the whole folder.
    whole: str = ""


def real_drive_names() -> DriveNames:
    return DriveNames(Drive.objects.filter(simulated=False))


def folders_of(files: Iterable[Source], choices: Mapping[str, Choice]) -> list[Folder]:
    by_directory = defaultdict(list)
    for file in files:
        by_directory[dirname(file.name)].append(file)
    names = real_drive_names()
    folders: dict[str, Folder] = {}
    for directory in sorted(by_directory):
        found = _folder_of(directory, names, choices)
        folders.setdefault(found.match.folder, found).sources.extend(by_directory[directory])
    return list(folders.values())


def with_parents(path: str) -> list[str]:
    """The deepest first."""
    parts = path.split("/")
    return ["/".join(parts[:length]) for length in range(len(parts), 0, -1)]


def _folder_of(directory: str, names: DriveNames, choices: Mapping[str, Choice]) -> Folder:
    said = {path: choices[path] for path in with_parents(directory) if path in choices}
    if LOG_FOLDER.fullmatch(basename(directory)):
        directory = dirname(directory)
    match = names.match(drive_folder(directory))
    for path, choice in said.items():
        if choice.skip:
            match = Match(path, None, SKIPPED_BY_MAP)
        elif choice.drive:
            match = _chosen(path, choice.drive, match)
        else:
            continue
        break
    dated = next((path for path, choice in said.items() if choice.measured_at), None)
    if dated and len(dated) > len(match.folder):
        match = Match(dated, match.drive, match.why_not, match.candidates)
    return Folder(match, said[dated].measured_at if dated else None)


def _chosen(path: str, drive: Drive, by_name: Match) -> Match:
    """A choice for a folder does not overrule a folder inside it that names another drive."""
    if by_name.drive not in (None, drive) and len(by_name.folder) > len(path):
        return by_name
    return Match(path, drive)


def contents_of(folder: Folder, stated: Workload) -> Contents:
    try:
        runs, skipped = split_by_test(folder.sources, stated)
    except InputError as error:
        return Contents([], [Skipped(folder.match.folder, str(error))])
    try:
        return Contents(runs, skipped, survey(folder.sources).fingerprint if runs else "")
    except InputError:  # It is too large to have been stored whole.
        return Contents(runs, skipped)


def stored_before(path: str, drive: Drive | None, planned: PlannedRun, whole: str) -> Run | None:
    """A run that has these files, even if it has since been withdrawn or moved to another drive."""
    same_files = Run.objects.listed().filter(fingerprint__in={planned.fingerprint, whole} - {""})
    return next(
        (run for run in same_files if run.drive == drive or run.archive_folder == path), None
    )


def run_for(path: str, drive: Drive, stated: Run, measured_at: datetime | None) -> Run:
    """A date counts only where the files have none, as one date is stated for many runs."""
    details = {name: getattr(stated, name) for name in STATED_FIELDS}
    details["measured_at"] = measured_at or stated.measured_at
    return Run(drive=drive, archive_folder=path, **details)
