"""One drive's files, split into a run for each test."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from posixpath import commonpath, dirname

from django.conf import settings

from runs.analysis.rules.evidence import RANKED_TEST
from runs.fio.limits import Budget, Limits
from runs.fio.recordings.labels import drive_folder, folders_repeat_a_test, with_drive_labels
from runs.fio.records import BadFileError, Skipped, Workload
from runs.fio.sources import Source, is_clutter
from runs.fio.starts import Start, starts_in
from runs.ingest.intake import digests_of, fingerprint_of, survey
from runs.other_tools.reader import other_reader
from runs.workloads.definitions import WORKLOADS
from runs.workloads.identify import identify


@dataclass(frozen=True)
class PlannedRun:
    title: str
    files: list[str]
    fingerprint: str
    # The fingerprints of the folders around it, any of which `import_runs` may have stored whole.
    wholes: list[str]
    # Whether a report says when it ran.
    dated: bool
    # The one that holds all of its results.
    folder: str = ""

    def folder_in(self, parent: str) -> str:
        return self.folder.removeprefix(parent).strip("/")


def with_parents(path: str) -> list[str]:
    """The deepest first."""
    parts = path.split("/")
    return ["/".join(parts[:length]) for length in range(len(parts), 0, -1)]


def split_by_test(
    sources: Sequence[Source], stated: Workload
) -> tuple[list[PlannedRun], list[Skipped]]:
    """Also returns the files that hold no results."""
    # The limits on an input's size are for each run, and `survey` holds the run to them.
    limits = replace(settings.LIMITS, files=len(sources), unpacked_bytes=2**63)
    starts, skipped = starts_in(sources, limits, stated, other_reader(stated))
    by_test = defaultdict(list)
    for start in starts:
        tests = tuple(sorted(set(map(identify, start.recordings))))
        by_test[tests, start.recordings[0].tool].append(start)
    by_name = {source.name: source for source in sources}
    wholes = _fingerprints_of_folders(sources, limits) if starts else {}
    planned = [
        _planned(tests, together, by_name, wholes)
        for tests, tool in sorted(by_test)
        for together in _occasions(tests, by_test[tests, tool])
    ]
    return planned, skipped


def _fingerprints_of_folders(sources: Sequence[Source], limits: Limits) -> dict[str, str]:
    digests: dict[str, list[str]] = defaultdict(list)
    budget = Budget(limits)
    for source in sources:
        with suppress(BadFileError):
            own = [] if is_clutter(source.name) else digests_of(source, budget)
            for folder in with_parents(dirname(source.name)):
                digests[folder] += own
    return {folder: fingerprint_of(each) for folder, each in digests.items()}


def _occasions(tests: tuple[str, ...], starts: list[Start]) -> list[list[Start]]:
    """A sweep may be spread over folders. A test that another folder repeats is another run."""
    recordings = [each for start in starts for each in start.recordings]
    is_repeated = folders_repeat_a_test(recordings, drive_folder) or any(
        each.drive_label for each in with_drive_labels(recordings)
    )
    by_folder = defaultdict(list)
    for start in starts:
        folder = dirname(start.recordings[0].file)
        if RANKED_TEST not in tests:
            folder = drive_folder(folder) if is_repeated else ""
        by_folder[folder].append(start)
    return [by_folder[folder] for folder in sorted(by_folder)]


def _planned(
    tests: tuple[str, ...], starts: list[Start], by_name: dict[str, Source], wholes: dict[str, str]
) -> PlannedRun:
    files = sorted({file for start in starts for file in start.files})
    titles = (WORKLOADS[test].title if test in WORKLOADS else "Other test" for test in tests)
    return PlannedRun(
        title=", ".join(titles).lower(),
        files=files,
        fingerprint=survey([by_name[file] for file in files]).fingerprint,
        wholes=[wholes[each] for each in with_parents(commonpath(files)) if each in wholes],
        dated=any(each.unix_seconds for start in starts for each in start.recordings),
        folder=commonpath([dirname(start.recordings[0].file) for start in starts]),
    )
