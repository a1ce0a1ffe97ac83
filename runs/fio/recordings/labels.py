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
YEAR = r"20(?:0[5-9]|[1-3]\d)"
MONTH = r"(?:\d\d?|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)"
DATE = (
    rf"{YEAR}(?:\d{{4}}|[-_. ]{MONTH}(?:[-_. ]\d\d?)?)?"
    rf"|(?:{MONTH}[-_. ]){{1,2}}{YEAR}|\d\d-\d\d-\d\d"
)
TIME = r"[-_ t]?\d\d(?:[-_.:h]?\d\d){1,2}z?"
COUNTED = r"run|test|try|pass|round|rep(?:eat)?|iter(?:ation)?|trial|attempt|day|results?|logs?"
# What tells one occasion from another: a date, a Unix time, or a count. Not the number in disk2
# or 860, which may well tell drives apart.
OCCASION = re.compile(
    rf"(?i)(?<![a-z\d])(?:(?:{DATE})(?:{TIME})?|1[2-9]\d{{8}}|(?:{COUNTED})[-_ ]?\d+)(?![a-z\d])"
    r"|\(\d+\)$|^(?:\d\d?|0\d+)$"
)


def with_drive_labels(recordings: list[Recording]) -> list[Recording]:
    """Drives differ by host, by device, or by folder where several folders hold the same test.

    Folders that differ only by a date or a count hold repeats on one drive.
    """
    by_folder = folders_repeat_a_test(recordings, _on_any_occasion)
    hosts = {each.host for each in recordings if each.host}
    devices = {each.device for each in recordings if each.device}
    if len(hosts) < 2 and len(devices) < 2 and not by_folder:
        return recordings
    labels: dict[tuple[str, str, str], str] = {}
    labelled = []
    for each in recordings:
        device = each.device if len(devices) > 1 else ""
        drive = each.host, device, _on_any_occasion(dirname(each.file)) if by_folder else ""
        # The kernel's names hold no serial number and no private path.
        shown = f" ({device})" if KERNEL_NAME.fullmatch(device) else ""
        label = labels.setdefault(drive, f"drive {len(labels) + 1}{shown}")
        labelled.append(replace(each, drive_label=label))
    return labelled


def drive_folder(folder: str) -> str:
    while SETTING_FOLDER.fullmatch(basename(folder)):
        folder = dirname(folder)
    return folder


def without_occasion(name: str) -> str:
    """One folder's name without its date or count. Empty if that is all it has."""
    return OCCASION.sub("", name).strip("-_. ") if OCCASION.search(name) else name


def _on_any_occasion(folder: str) -> str:
    return drive_folder("/".join(filter(None, map(without_occasion, folder.split("/")))))


def folders_repeat_a_test(recordings: list[Recording], place_of: Callable[[str], str]) -> bool:
    folders: dict[object, set[str]] = defaultdict(set)
    for each in recordings:
        ran = each.workload
        test = ran.pattern, ran.block_bytes, ran.queue_depth, ran.jobs, ran.direct, ran.flushes
        folders[test, frozenset(each.totals)].add(place_of(dirname(each.file)))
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
