"""The names that tell one input's recordings apart, and the drive that each seems to be of."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from posixpath import basename, commonpath, dirname

from runs.fio.jobs.targets import KERNEL_NAME
from runs.fio.records import Recording

# bench-fio's folders for a mix, a block size and a pass all belong to the drive above them.
SETTING_FOLDER = re.compile(r"(?i)\d+[km]|run-\d+|(randrw|readwrite|rw)\d+")


def with_drive_labels(recordings: list[Recording]) -> list[Recording]:
    """Drives differ by host, by device, or by folder where several folders hold the same test."""
    by_folder = _folders_repeat_a_test(recordings)
    hosts = {each.host for each in recordings if each.host}
    devices = {each.device for each in recordings if each.device}
    if len(hosts) < 2 and len(devices) < 2 and not by_folder:
        return recordings
    labels: dict[tuple[str, str, str], str] = {}
    labelled = []
    for each in recordings:
        device = each.device if len(devices) > 1 else ""
        drive = each.host, device, drive_folder(dirname(each.file)) if by_folder else ""
        # The kernel's names hold no serial number and no private path.
        shown = f" ({device})" if KERNEL_NAME.fullmatch(device) else ""
        label = labels.setdefault(drive, f"drive {len(labels) + 1}{shown}")
        labelled.append(replace(each, drive_label=label))
    return labelled


def drive_folder(folder: str) -> str:
    while SETTING_FOLDER.fullmatch(basename(folder)):
        folder = dirname(folder)
    return folder


def _folders_repeat_a_test(recordings: list[Recording]) -> bool:
    folders: dict[object, set[str]] = defaultdict(set)
    for each in recordings:
        ran = each.workload
        test = ran.pattern, ran.block_bytes, ran.queue_depth, ran.jobs, ran.direct, ran.flushes
        folders[test, frozenset(each.totals)].add(drive_folder(dirname(each.file)))
    return any(len(found) > 1 for found in folders.values())


def with_distinct_names(recordings: list[Recording]) -> list[Recording]:
    """Where names clash, add the folder; failing that the drive; failing that a number."""
    recordings = _extend_clashing(recordings, _own_folder, "{extra}/{name}")
    recordings = _extend_clashing(recordings, lambda each, _: each.drive_label, "{name}, {extra}")
    totals = Counter(each.name for each in recordings)
    taken = set(totals)
    numbers: Counter[str] = Counter()
    named = []
    for each in recordings:
        name = each.name
        while totals[each.name] > 1 and name in taken:
            numbers[each.name] += 1
            name = f"{each.name} ({numbers[each.name]})"
        taken.add(name)
        named.append(replace(each, name=name))
    return named


def _extend_clashing(
    recordings: list[Recording], extra_of: Callable[[Recording, str], str | None], form: str
) -> list[Recording]:
    shared = _shared_folder(recordings)
    extras: dict[str, set[str | None]] = defaultdict(set)
    for each in recordings:
        extras[each.name].add(extra_of(each, shared))
    return [
        replace(each, name=form.format(name=each.name, extra=extra))
        if len(extras[each.name]) > 1 and (extra := extra_of(each, shared))
        else each
        for each in recordings
    ]


def _shared_folder(recordings: list[Recording]) -> str:
    return commonpath([dirname(each.file).lstrip("/") for each in recordings])


def _own_folder(recording: Recording, shared: str) -> str:
    return dirname(recording.file).lstrip("/").removeprefix(shared).lstrip("/")
