"""The separate starts of any tool among many files, each with the files that it needs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from posixpath import dirname

from runs.fio.check_note import is_check_note
from runs.fio.inventory import Inventory, OtherReader, take_inventory
from runs.fio.jobs.names import parse_log_name
from runs.fio.limits import Limits
from runs.fio.pairing import Pairing, pair
from runs.fio.reader import read_logs, why_unused
from runs.fio.recordings.joining import recordings_of
from runs.fio.recordings.log_set import LogSet
from runs.fio.records import Recording, Skipped, Workload
from runs.fio.run_note import is_run_note
from runs.fio.sources import Source


@dataclass
class Start:
    """Starts that were reported in one file count as one, because a file is never cut."""

    files: set[str] = field(default_factory=set)
    # Only to tell what ran: those that have a report lack their curves.
    recordings: list[Recording] = field(default_factory=list)


def starts_in(
    sources: Sequence[Source], limits: Limits, stated: Workload, read_other: OtherReader
) -> tuple[list[Start], list[Skipped]]:
    """Also returns the files that belong to none. No source may be an archive."""
    inventory = take_inventory(sources, limits, read_other)
    by_name = {source.name: source for source in sources}
    start_of: dict[str, Start] = {}
    skipped = inventory.skipped
    for pairing in pair(inventory):
        log_set = LogSet(pairing)
        if not pairing.report:
            read_logs([by_name[log.source_name] for log in log_set.wanted], [log_set], limits)
        if recordings := recordings_of(log_set, stated):
            _join(Start(_files_of(pairing), recordings), start_of)
        else:
            skipped += why_unused(log_set)
    starts = list({id(start): start for start in start_of.values()}.values())
    _add_companions(starts, inventory, list(by_name))
    for file, found in inventory.of_other_tools.items():
        if file in start_of:
            start_of[file].recordings += found
        else:
            starts.append(Start({file}, found))
    used = {file for start in starts for file in start.files}
    return starts, [each for each in [*skipped, *inventory.empty_logs] if each.file not in used]


def _files_of(pairing: Pairing) -> set[str]:
    return {*pairing.report_files, *(log.file for log in pairing.logs)}


def _join(new: Start, start_of: dict[str, Start]) -> None:
    for earlier in {id(start_of[f]): start_of[f] for f in new.files if f in start_of}.values():
        new.files |= earlier.files
        new.recordings = earlier.recordings + new.recordings
    start_of.update(dict.fromkeys(new.files, new))


def _add_companions(starts: list[Start], inventory: Inventory, files: list[str]) -> None:
    """Files without results that change how the others are read."""
    shared = defaultdict(set)
    notes = [file for file in files if is_check_note(file) or is_run_note(file)]
    notes += inventory.temperature_logs
    for file in [*inventory.job_files, *inventory.interruptions, *notes]:
        shared[dirname(file)].add(file)
    empty_logs = defaultdict(set)
    for each in inventory.empty_logs:
        empty_logs[_log_set_of(each.file)].add(each.file)
    for start in starts:
        folders, log_sets = set(map(dirname, start.files)), set(map(_log_set_of, start.files))
        start.files.update(*(shared[each] for each in folders))
        start.files.update(*(empty_logs[each] for each in log_sets))


def _log_set_of(file: str) -> tuple[str, str] | None:
    return (name.folder, name.prefix) if (name := parse_log_name(file)) else None
