"""Which folder of a tree is which drive's, and the runs that it holds. Nothing here writes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from posixpath import basename, dirname

from django.db.models import QuerySet

from drives.models import Drive
from drives.names.matching import AMBIGUOUS, DriveNames, Match
from runs.fio.pairing import LOG_FOLDER
from runs.fio.recordings.labels import drive_folder
from runs.fio.records import InputError, Skipped, Workload
from runs.fio.sources import Source
from runs.ingest.archive.splitting import PlannedRun, split_by_test, with_parents
from runs.ingest.archive.unpacking import unpacked
from runs.ingest.corrections import STATED_FIELDS
from runs.ingest.intake import survey
from runs.ingest.raw_files import checksum
from runs.models import RawFile, Run

SKIPPED_BY_MAP = "the map says to skip it"


@dataclass(frozen=True)
class Choice:
    """What a person says of a folder and all that is under it.

    An empty one is a row that was left blank. Its folder takes no drive from a folder above it.
    """

    drive: Drive | None = None
    measured_at: datetime | None = None
    skip: bool = False


@dataclass(frozen=True)
class Folder:
    match: Match[Drive]
    measured_at: datetime | None
    sources: list[Source] = field(default_factory=list)


@dataclass(frozen=True)
class Contents:
    runs: list[PlannedRun]
    skipped: list[Skipped]


def real_drive_names() -> DriveNames[Drive]:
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


def _folder_of(directory: str, names: DriveNames[Drive], choices: Mapping[str, Choice]) -> Folder:
    said = {path: choices[path] for path in with_parents(directory) if path in choices}
    if LOG_FOLDER.fullmatch(basename(directory)):
        directory = dirname(directory)
    match = names.match_folder(drive_folder(directory))
    left_blank = False
    for path, choice in said.items():
        if choice.skip:
            match = Match(path, None, SKIPPED_BY_MAP)
        elif choice.drive and not left_blank:
            match = _chosen(path, choice.drive, drive_folder(directory), names)
        if choice.skip or choice.drive:
            break
        left_blank = left_blank or choice == Choice()
    dated = next((path for path, choice in said.items() if choice.measured_at), None)
    if dated and len(dated) > len(match.folder):
        match = Match(dated, match.drive, match.why_not, match.candidates)
    return Folder(match, said[dated].measured_at if dated else None)


def _chosen(path: str, drive: Drive, directory: str, names: DriveNames[Drive]) -> Match[Drive]:
    """A choice for a folder does not overrule a folder inside it that may name another drive."""
    by_name = names.match_folder(directory)
    if by_name.drive not in (None, drive) and len(by_name.folder) > len(path):
        return by_name
    inner = names.match_folder(directory[len(path) + 1 :])
    lacks_only_capacity = inner.why_not == AMBIGUOUS and all(
        each.model == drive.model for each in inner.candidates
    )
    if inner.drive == drive or lacks_only_capacity or not (inner.drive or inner.candidates):
        return Match(path, drive)
    return replace(inner, folder=f"{path}/{inner.folder}")


def contents_of(folder: Folder, stated: Workload) -> Contents:
    try:
        return Contents(*split_by_test(folder.sources, stated))
    except InputError as error:
        return Contents([], [Skipped(folder.match.folder, str(error))])


def stored_before(path: str, drive: Drive | None, planned: PlannedRun) -> Run | None:
    """A run that has these files, even if it has since been withdrawn or moved to another drive."""
    runs = Run.objects.listed().filter(fingerprint__in=[planned.fingerprint, *planned.wholes])
    return next((run for run in runs if run.drive == drive or _came_from(run, path)), None)


def _came_from(run: Run, path: str) -> bool:
    """The tree may have been renamed since, or given from further up or down."""
    shorter, longer = sorted((run.archive_folder.split("/"), path.split("/")), key=len)
    tail = shorter[1:] or shorter
    return bool(run.archive_folder) and longer[-len(tail) :] == tail


def runs_holding(sources: Sequence[Source], run: Run) -> list[Run]:
    """The runs into which an archive's import has split these results, for `run`'s drive.

    Results of which only some are stored are refused: the rest would come with second copies.
    """
    split_runs = Run.objects.filter(drive=run.drive.pk).exclude(archive_folder="").order_by("id")
    if not split_runs.exists():
        return []
    with unpacked(sources) as tree:
        files = list(tree.files.values())
        # Reading the results takes far longer than this, and is seldom needed.
        if not _has_all_files_of_one(files, split_runs):
            return []
        planned = split_by_test(files, run.stated_workload())[0]
    wanted = {each.fingerprint for each in planned}
    found = list(split_runs.filter(fingerprint__in=wanted))
    if 0 < len(found) < len(wanted):
        if whole := run.drive.runs.filter(fingerprint=survey(sources).fingerprint).first():
            return [whole]
        raise InputError(
            f"Some of these results are already {in_words(found)}. Send only the others, or "
            "import the folder as an archive of several drives, which skips what is stored."
        )
    return found


def _has_all_files_of_one(files: Sequence[Source], runs: QuerySet[Run]) -> bool:
    sent, stored = set(map(checksum, files)), defaultdict(set)
    raw_files = RawFile.objects.filter(run__in=runs, size_bytes__gt=0)
    for run_id, sha256 in raw_files.values_list("run", "sha256"):
        stored[run_id].add(sha256)
    return any(each <= sent for each in stored.values())


def in_words(runs: Sequence[Run]) -> str:
    return " and ".join(map(str, runs)).lower()


def repeats_among(runs: Iterable[PlannedRun]) -> list[PlannedRun]:
    """Those of one drive's runs that repeat a test, and whose files do not say when."""
    runs = list(runs)
    counts = Counter(each.title for each in runs)
    return [each for each in runs if counts[each.title] > 1 and not each.dated]


def run_for(path: str, drive: Drive, stated: Run, measured_at: datetime | None) -> Run:
    """A date counts only where the files have none, as one date is stated for many runs."""
    details = {name: getattr(stated, name) for name in STATED_FIELDS}
    details["measured_at"] = measured_at or stated.measured_at
    return Run(drive=drive, archive_folder=path, **details)
