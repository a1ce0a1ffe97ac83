"""One drive's files, split into a run for each test."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from posixpath import dirname

from django.conf import settings

from runs.analysis.validity import RANKED_TEST
from runs.fio.labels import drive_folder, with_drive_labels
from runs.fio.records import Skipped, Workload
from runs.fio.sources import Source
from runs.fio.starts import Start, starts_in
from runs.ingest.intake import survey
from runs.workloads.definitions import WORKLOADS
from runs.workloads.identify import identify


@dataclass(frozen=True)
class PlannedRun:
    title: str
    files: list[str]
    fingerprint: str
    # Whether a report says when it ran.
    dated: bool


def split_by_test(
    sources: Sequence[Source], stated: Workload
) -> tuple[list[PlannedRun], list[Skipped]]:
    """Also returns the files that hold no results."""
    # The limits on an input's size are for each run, and `survey` holds the run to them.
    limits = replace(settings.LIMITS, files=len(sources), unpacked_bytes=2**63)
    starts, skipped = starts_in(sources, limits, stated)
    by_test = defaultdict(list)
    for start in starts:
        by_test[tuple(sorted(set(map(identify, start.recordings))))].append(start)
    by_name = {source.name: source for source in sources}
    planned = [
        _planned(tests, together, by_name)
        for tests in sorted(by_test)
        for together in _occasions(tests, by_test[tests])
    ]
    return planned, skipped


def _occasions(tests: tuple[str, ...], starts: list[Start]) -> list[list[Start]]:
    """A sweep may be spread over folders. A test that another folder repeats is another run."""
    recordings = [each for start in starts for each in start.recordings]
    is_repeated = any(each.drive_label for each in with_drive_labels(recordings))
    by_folder = defaultdict(list)
    for start in starts:
        folder = dirname(start.recordings[0].file)
        if RANKED_TEST not in tests:
            folder = drive_folder(folder) if is_repeated else ""
        by_folder[folder].append(start)
    return [by_folder[folder] for folder in sorted(by_folder)]


def _planned(tests: tuple[str, ...], starts: list[Start], by_name: dict[str, Source]) -> PlannedRun:
    files = sorted({file for start in starts for file in start.files})
    titles = (WORKLOADS[test].title if test in WORKLOADS else "Other test" for test in tests)
    return PlannedRun(
        title=", ".join(titles).lower(),
        files=files,
        fingerprint=survey([by_name[file] for file in files]).fingerprint,
        dated=any(each.unix_seconds for start in starts for each in start.recordings),
    )
