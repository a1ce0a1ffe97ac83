"""fio's files in, recordings out. Reports are read first, because they say how to read the logs."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import IO, Any

from runs.fio.check_note import with_notes
from runs.fio.inventory import LogFile, OtherReader, as_text, take_inventory
from runs.fio.limits import Budget, Limits
from runs.fio.logs.tracks import LATE_WINDOWS
from runs.fio.pairing import ONLY_TRIMS, pair
from runs.fio.recordings.joining import hides_short_stalls, recordings_of
from runs.fio.recordings.labels import with_distinct_names, with_drive_labels
from runs.fio.recordings.log_set import LogSet
from runs.fio.records import BadFileError, InputError, Reading, Skipped, Workload
from runs.fio.sources import Source, visit_files
from runs.fio.temperature_log import with_temperatures

MAX_FILES_NAMED = 50
SORTED_DIGITS = 12


def read_fio(
    sources: Sequence[Source],
    limits: Limits,
    stated: Workload | None = None,
    read_other: OtherReader | None = None,
) -> Reading:
    """`stated` fills in what the files leave unknown. Raises if nothing can be read."""
    inventory = take_inventory(sources, limits, read_other)
    log_sets = [LogSet(pairing) for pairing in pair(inventory)]
    read_logs(sources, log_sets, limits)

    again = [index for index, log_set in enumerate(log_sets) if hides_short_stalls(log_set)]
    for index in again:
        log_sets[index] = LogSet(log_sets[index].pairing, merged_windows=LATE_WINDOWS)
    read_logs(sources, [log_sets[index] for index in again], limits)

    recordings, skipped = [], inventory.skipped
    for log_set in log_sets:
        found = recordings_of(log_set, stated or Workload())
        recordings += found
        skipped += log_set.skipped if found else why_unused(log_set)
    others = [each for found in inventory.of_other_tools.values() for each in found]
    if not recordings and not others:
        raise InputError(explain_skipped(skipped + inventory.empty_logs))
    recordings.sort(key=lambda recording: natural_order(recording.name.partition(": ")[0]))
    recordings = with_distinct_names(with_drive_labels(recordings + others))
    recordings = with_notes(recordings, inventory.check_notes)
    recordings = with_temperatures(recordings, inventory.temperature_logs)
    # Several checks in one input name no one drive.
    notes = list(inventory.check_notes.values())
    note = notes[0] if len(notes) == 1 else None
    return Reading(recordings, skipped, inventory.job_files, note)


def explain_skipped(skipped: list[Skipped]) -> str:
    lines = [str(each) for each in skipped[:MAX_FILES_NAMED]] or ["There are no files."]
    if len(skipped) > MAX_FILES_NAMED:
        lines.append(f"… and {len(skipped) - MAX_FILES_NAMED:,} more")
    return "\n".join(["No results could be read.", *lines])


def with_progress(source: Source, on_read: Callable[[int], None]) -> Source:
    """The same source, reporting the bytes read from it in each of the passes."""
    return replace(source, open=lambda: io.BufferedReader(_Watched(source.open(), on_read)))


class _Watched(io.RawIOBase):
    def __init__(self, stream: IO[bytes], on_read: Callable[[int], None]) -> None:
        self.stream = stream
        self.on_read = on_read

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self.stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        data = self.stream.read(len(buffer))
        buffer[: len(data)] = data
        self.on_read(len(data))
        return len(data)

    def close(self) -> None:
        self.stream.close()
        super().close()


def read_logs(sources: Sequence[Source], log_sets: list[LogSet], limits: Limits) -> None:
    unread: dict[str, dict[str, tuple[LogSet, LogFile]]] = {}
    for log_set in log_sets:
        for log in log_set.wanted:
            unread.setdefault(log.source_name, {})[log.file] = log_set, log
    budget = Budget(limits)
    for source in sources:
        if wanted := unread.pop(source.name, None):
            try:
                visit_files(source, budget, partial(_read_log, wanted, budget))
            except BadFileError as error:
                for log_set, log in wanted.values():
                    log_set.skipped.append(Skipped(log.file, str(error)))


def _read_log(
    wanted: dict[str, tuple[LogSet, LogFile]], budget: Budget, file: str, stream: io.BufferedReader
) -> None:
    if file not in wanted:
        return
    log_set, log = wanted[file]
    try:
        with as_text(stream) as text:
            log_set.read(log, text, budget)
    except BadFileError as error:
        log_set.skipped.append(Skipped(file, str(error)))
    del wanted[file]


def why_unused(log_set: LogSet) -> list[Skipped]:
    explained = {each.file for each in log_set.skipped}
    unexplained = [log for log in log_set.pairing.logs if log.file not in explained]
    return log_set.skipped + [Skipped(log.file, _lack(log, log_set)) for log in unexplained]


def _lack(log: LogFile, log_set: LogSet) -> str:
    summed = log_set.groups[0].by_kind.values()
    if any(each.trims for each in summed) and not any(e.flows or e.delays for e in summed):
        return f"logs {ONLY_TRIMS}"
    if log.name.kind != "bw":
        return "needs a usable bandwidth log or report of the same run beside it"
    if any(each.flows for each in summed):
        return "adds up to less than a byte, or to more than any drive holds"
    return "logs no reads or writes"


def natural_order(name: str) -> list[str]:
    return [
        part.zfill(SORTED_DIGITS) if part.isdecimal() else part for part in re.split(r"(\d+)", name)
    ]
