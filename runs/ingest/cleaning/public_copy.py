"""Makes the public copy of a visitor's files, and proves that it gives the same figures.

Nothing is searched for and struck out. Each file is written anew from the parts that the figures
need, so whatever else it held, in whatever form, stays behind.
"""

import io
import json
import logging
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from posixpath import basename, commonpath, dirname, join
from typing import IO

from runs.analysis.measure import measure
from runs.fio.check_note import is_check_note, note_text, parse_check_note
from runs.fio.inventory import Inventory, as_text, read_content, read_text, take_inventory
from runs.fio.jobs.names import parse_log_name, stem
from runs.fio.limits import Budget, Limits
from runs.fio.pairing import pair
from runs.fio.reader import natural_order
from runs.fio.recordings.log_set import LogSet
from runs.fio.records import Note, Reading, Recording, Report, Tool, Workload
from runs.fio.sources import Source, sources_in, visit_files
from runs.fio.temperature_log import HEADER, rows_text
from runs.ingest.cleaning.aliases import Aliases, is_setting_folder
from runs.ingest.cleaning.json_report import STOPPED, clean_json
from runs.ingest.cleaning.logs import clean_log
from runs.ingest.cleaning.options import clean_job_file, public_engine
from runs.ingest.cleaning.text_report import clean_text
from runs.other_tools.formats import read_file
from runs.other_tools.reader import other_reader, read_results

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PublicCopy:
    # Empty if a cleaned copy would not give the same figures.
    sources: list[Source]
    # The originals' figures, in their order, under the copy's names.
    reading: Reading


@contextmanager
def public_copy(
    originals: Sequence[Source],
    reading: Reading,
    limits: Limits,
    scratch: IO[bytes],
    stated: Workload | None = None,
) -> Iterator[PublicCopy]:
    """`reading` is of the originals. The copy is kept in the empty file `scratch`."""
    inventory = take_inventory(originals, limits, other_reader(stated))
    cleaner = _Cleaner(inventory, reading, limits, stated or Workload())
    with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
        try:
            cleaner.write(originals, bundle)
            sources = sources_in(bundle)
            copied = _in_order_of(reading, read_results(sources, limits, stated))
        except (ValueError, LookupError) as error:
            log.info("A visitor's files have no public copy: %s", error)
            yield PublicCopy([], cleaner.without_names(reading))
        else:
            yield PublicCopy(sources, copied)


def _in_order_of(original: Reading, copy: Reading) -> Reading:
    """Recordings are sorted by name, so the copy may have them in another order."""
    unmatched = defaultdict(list)
    for recording in copy.recordings:
        unmatched[_figures_of(recording)].append(recording)
    same = [unmatched[_figures_of(each)] for each in original.recordings]
    matched = [found.pop(0) for found in same if found]
    if not len(matched) == len(original.recordings) == len(copy.recordings):
        raise ValueError("it would give other figures")
    if _groupings(matched) != _groupings(original.recordings):
        raise ValueError("it would tell drives apart in another way")
    return replace(copy, recordings=matched)


def _figures_of(recording: Recording) -> str:
    """All but the names, and the messages that may repeat them."""
    figures = measure(replace(_with_public_engine(recording), name="", file="", drive_label=None))
    codes = sorted(each["code"] for each in figures["warnings"])
    return json.dumps([{**figures, "warnings": codes}, recording.unix_seconds], sort_keys=True)


def _groupings(recordings: list[Recording]) -> list[list[int]]:
    """For each recording, the first of the same drive, and the first in the same folder."""
    labels = [each.drive_label or "" for each in recordings]
    folders = [dirname(each.file) for each in recordings]
    return [[names.index(name) for name in names] for names in (labels, folders)]


def _with_public_engine(recording: Recording) -> Recording:
    engine = recording.workload.engine
    workload = replace(recording.workload, engine=engine and public_engine(engine))
    return replace(recording, workload=workload)


class _Cleaner:
    def __init__(
        self, inventory: Inventory, reading: Reading, limits: Limits, stated: Workload
    ) -> None:
        self.inventory, self.limits, self.stated = inventory, limits, stated
        self.refused = {each.file for each in inventory.skipped}
        self.reports: dict[str, list[Report]] = defaultdict(list)
        for report in inventory.reports:
            self.reports[report.file].append(report)
        unread = {each.file for each in reading.skipped}
        wanted = (log for pairing in pair(inventory) for log in LogSet(pairing).wanted)
        self.logs = {log.file: log for log in wanted if log.file not in unread}
        self.empty_logs = {each.file for each in inventory.empty_logs}
        self.others = {*self.reports, *inventory.job_files, *inventory.interruptions}
        self.others |= inventory.of_other_tools.keys()
        jobs = [job for report in inventory.reports for job in report.jobs]
        stems = list(map(stem, self.reports))
        self.aliases = Aliases([*stems, *(job.name for job in jobs)], (job.host for job in jobs))
        self.root = _shared_folder([*self.others, *self.empty_logs, *self.logs])
        # Numbered in the order of their names, the measurements keep their places.
        names = [*stems, *(log.name.prefix for log in self.logs.values())]
        for name in sorted(names, key=natural_order):
            self.aliases.name(name)

    def write(self, originals: Sequence[Source], bundle: zipfile.ZipFile) -> None:
        taken: set[str] = set()

        def add(file: str, stream: io.BufferedReader) -> None:
            if (pieces := self._cleaned(file, stream)) is None:
                return
            if (name := self._public_name(file)) in taken:
                raise ValueError(f"two files would be named {name}")
            taken.add(name)
            with bundle.open(name, "w", force_zip64=True) as packed:
                for piece in pieces:
                    packed.write(piece.encode())

        budget = Budget(self.limits)
        for source in originals:
            if source.name in self.others or source.name not in self.refused:
                visit_files(source, budget, add)

    def _cleaned(self, file: str, stream: io.BufferedReader) -> Iterable[str] | None:
        """None for a file that the figures do not need."""
        if file in self.logs:
            return clean_log(as_text(stream), self.logs[file].layout, self.limits)
        if file in self.reports:
            text = read_text(stream, self.limits)
            reports = self._reports(self.reports[file], text)
            if file not in self.inventory.of_other_tools:
                return reports
            other = read_file(file, text, Budget(self.limits), self.stated, has_fio=True)
            return [*reports, "\n", other.public_text]
        if file in self.inventory.of_other_tools:
            content = read_content(stream, self.limits)
            return [read_file(file, content, Budget(self.limits), self.stated).public_text]
        if file in self.inventory.job_files:
            return [clean_job_file(self.inventory.job_files[file], self.aliases)]
        if file in self.inventory.interruptions:
            return [STOPPED]
        if is_check_note(file) and file not in self.refused:
            note = parse_check_note(read_text(stream, self.limits))
            # These two are free text.
            return [note_text(replace(note, model="", doubts=()))]
        if jobs := self.inventory.temperature_logs.get(file):
            ran = {job.name for report in self.inventory.reports for job in report.jobs}
            kept = (name for name in jobs if name in ran)
            return [HEADER, *(rows_text(self.aliases.name(name), jobs[name]) for name in kept)]
        return [] if file in self.empty_logs else None

    def _reports(self, reports: list[Report], text: str) -> Iterator[str]:
        if not all(each.is_json for each in reports):
            yield clean_text(text, self.aliases)
        if any(each.is_json for each in reports):
            yield clean_json(text, self.aliases, self.limits)

    def _public_name(self, file: str) -> str:
        inside = f"{dirname(file)}/".startswith(f"{self.root}/") or not self.root
        folder = self.aliases.folder(dirname(file)[len(self.root) :].lstrip("/") if inside else "")
        if file not in self.reports and (recordings := self.inventory.of_other_tools.get(file)):
            tool = recordings[0].tool
            suffix = ".csv" if tool == Tool.TABLE else ".txt"
            return join(folder, self.aliases.numbered(tool.value, file) + suffix)
        if file not in self.others and (log_name := parse_log_name(file)):
            return join(folder, self.aliases.log_name(file, log_name))
        return join(folder, self.aliases.file_name(file))

    def without_names(self, reading: Reading) -> Reading:
        """The originals' own figures, for when there is no copy to take the names from."""
        files = sorted((log.file for log in self.inventory.logs), key=len, reverse=True)

        def nameless(warning: Note) -> Note:
            message = warning["message"]
            file = next((file for file in files if file in message), None)
            return warning | {"message": message.replace(file, "A log")} if file else warning

        recordings = [
            replace(
                _with_public_engine(each),
                name=f"measurement {number}",
                file=self._public_name(each.file),
                warnings=list(map(nameless, each.warnings)),
            )
            for number, each in enumerate(reading.recordings, start=1)
        ]
        return replace(reading, recordings=recordings, skipped=[], job_files={})


def _shared_folder(files: list[str]) -> str:
    """The folder or archive that holds them all. Only a setting in its name says anything."""
    folder = commonpath([dirname(file) for file in files])
    while is_setting_folder(basename(folder)):
        folder = dirname(folder)
    return folder
