"""The first pass over an input: tell each file's kind from its content, and read the small ones."""

import io
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from posixpath import dirname

from runs.fio.check_note import is_check_note, parse_check_note
from runs.fio.jobs.names import LogName, parse_log_name
from runs.fio.jobs.options import parse_job_file
from runs.fio.limits import Budget, Limits
from runs.fio.logs.rows import Layout, find_layout
from runs.fio.records import BadFileError, CheckNote, Recording, Report, Skipped
from runs.fio.reports.formats import parse_reports
from runs.fio.reports.json_report import SIGNAL_LINE
from runs.fio.run_note import is_run_note
from runs.fio.sources import HEAD_BYTES, ZIP_START, Source, printable, visit_files
from runs.fio.temperature_log import TemperatureLog, is_temperature_log, parse_temperature_log

MAX_JOB_FILE_CHARACTERS = 2**16
PIECE_CHARACTERS = 2**18
WHY_LOG_IS_EMPTY = "is empty; fio logs nothing for a run shorter than log_avg_msec"
BAD_BLOCK_LINE = re.compile(
    r"(?m)^(?:verify: bad .*|\w+: verify failed at .*| +(?:Expected|Received) CRC: .*)\n"
)
# Version 2 of the terse format, with a job named by a number, starts like a row of a log.
TERSE_START = re.compile(r";[\d.]+%=\d")
SCRAP_OF_TEXT = re.compile(r"percentiles \([num]sec\)|: IOPS=")
CONTROL_CHARACTER = re.compile(r"[\x00-\x06\x0e-\x1a]")

# Given a file, what `read_content` has of it, and whether it holds a fio report too, returns
# the recordings of other tools in it, if any.
OtherReader = Callable[[str, str | bytes, Budget, bool], list[Recording]]


@dataclass(frozen=True)
class LogFile:
    file: str
    source_name: str
    name: LogName
    layout: Layout


@dataclass
class Inventory:
    reports: list[Report] = field(default_factory=list)
    logs: list[LogFile] = field(default_factory=list)
    job_files: dict[str, str] = field(default_factory=dict)
    interrupted_folders: set[str] = field(default_factory=set)
    skipped: list[Skipped] = field(default_factory=list)
    # fio leaves empty logs in good runs too, so they matter only if nothing else can be read.
    empty_logs: list[Skipped] = field(default_factory=list)
    check_notes: dict[str, CheckNote] = field(default_factory=dict)
    temperature_logs: dict[str, TemperatureLog] = field(default_factory=dict)
    # The files that made a folder one of `interrupted_folders`.
    interruptions: list[str] = field(default_factory=list)
    # The recordings in each file of another tool.
    of_other_tools: dict[str, list[Recording]] = field(default_factory=dict)

    def extend(self, other: "Inventory") -> None:
        self.reports += other.reports
        self.logs += other.logs
        self.job_files |= other.job_files
        self.interrupted_folders |= other.interrupted_folders
        self.skipped += other.skipped
        self.empty_logs += other.empty_logs
        self.check_notes |= other.check_notes
        self.temperature_logs |= other.temperature_logs
        self.interruptions += other.interruptions
        self.of_other_tools |= other.of_other_tools


def as_text(stream: io.BufferedReader) -> io.TextIOWrapper:
    encoding = json.detect_encoding(stream.peek(4)[:4])
    return io.TextIOWrapper(stream, encoding=encoding, errors="replace")


def read_text(stream: io.BufferedReader, limits: Limits) -> str:
    """All of a file that is not a log."""
    reader, pieces, size = as_text(stream), [], 0
    while piece := reader.read(PIECE_CHARACTERS):
        piece += reader.readline(limits.line_bytes)
        # A fake drive fails its check millions of times, and the report counts them anyway.
        if "verify" in piece or "CRC" in piece:
            piece = BAD_BLOCK_LINE.sub("", piece)
        pieces.append(piece)
        limits.require_report_size(size := size + len(piece))
    return "".join(pieces)


def read_content(stream: io.BufferedReader, limits: Limits) -> str | bytes:
    """A file's text, a workbook's bytes, or the first bytes of any other binary file."""
    head = stream.peek(HEAD_BYTES)
    if head.startswith(ZIP_START):
        content = stream.read(limits.json_bytes + 1)
        limits.require_report_size(len(content))
        return content
    return head if CONTROL_CHARACTER.search(_decoded(head)) else read_text(stream, limits)


def _decoded(head: bytes) -> str:
    return head.decode(json.detect_encoding(head), errors="replace")


def take_inventory(
    sources: Iterable[Source], limits: Limits, read_other: OtherReader | None = None
) -> Inventory:
    inventory = Inventory()
    budget = Budget(limits)
    for source in sources:
        sorter = _Sorter(source.name, budget, read_other)
        try:
            visit_files(source, budget, sorter.sort)
        except BadFileError as error:
            # Part of an unsafe or damaged archive is not to be trusted either.
            inventory.skipped.append(Skipped(source.name, str(error)))
        else:
            inventory.extend(sorter.found)
    return inventory


@dataclass
class _Sorter:
    source_name: str
    budget: Budget
    read_other: OtherReader | None
    found: Inventory = field(default_factory=Inventory)

    @property
    def limits(self) -> Limits:
        return self.budget.limits

    def sort(self, file: str, stream: io.BufferedReader) -> None:
        if is_run_note(file):
            return
        try:
            self._sort(file, stream)
        except BadFileError as error:
            self.found.skipped.append(Skipped(file, str(error)))

    def _sort(self, file: str, stream: io.BufferedReader) -> None:
        raw_head = stream.peek(HEAD_BYTES)
        head = _decoded(raw_head)
        log_name = parse_log_name(file)
        if is_temperature_log(file):
            text = read_text(stream, self.limits)
            self.found.temperature_logs[file] = parse_temperature_log(text)
        elif (layout := find_layout(head)) and not TERSE_START.search(head):
            # A table of whole numbers looks like a log with a title.
            may_be_table = layout.title_lines and not log_name
            if not (may_be_table and self._add_other(file, read_content(stream, self.limits))):
                self._add_log(file, log_name, layout)
        elif not head.strip() and len(raw_head) < HEAD_BYTES:
            if not log_name:
                raise BadFileError("is empty")
            self.found.empty_logs.append(Skipped(file, WHY_LOG_IS_EMPTY))
        elif file.endswith(".fz"):
            raise BadFileError("is compressed by fio; unpack it with fio --inflate-log")
        elif CONTROL_CHARACTER.search(head):
            if not self._add_other(file, read_content(stream, self.limits)):
                raise BadFileError("is binary data, not a result or an archive")
        elif is_check_note(file):
            self.found.check_notes[file] = parse_check_note(read_text(stream, self.limits))
        else:
            self._add_text(file, read_text(stream, self.limits))

    def _add_other(self, file: str, content: str | bytes, *, has_fio: bool = False) -> bool:
        if self.read_other and (recordings := self.read_other(file, content, self.budget, has_fio)):
            self.found.of_other_tools[file] = recordings
        return file in self.found.of_other_tools

    def _add_log(self, file: str, name: LogName | None, layout: Layout) -> None:
        if not name:
            raise BadFileError(
                "looks like a fio log, but only its name can say what it logs: "
                "name it like run_bw.1.log or run_lat.1.log"
            )
        if (name.kind == "hist") != (layout.columns is None):
            raise BadFileError(f"has {layout.column_count} columns, unlike a {name.kind} log")
        self.found.logs.append(LogFile(file, self.source_name, name, layout))

    def _add_text(self, file: str, text: str) -> None:
        reports = parse_reports(file, text, self.limits)
        if reports:
            self.found.reports += reports
            # A terminal's log may hold other tools' output too. Plain JSON is spared the search.
            if not (text.startswith("{") and text[-100:].rstrip().endswith("}")):
                self._add_other(file, text, has_fio=True)
        elif len(text) <= MAX_JOB_FILE_CHARACTERS and parse_job_file(text):
            self.found.job_files[file] = text
        elif SIGNAL_LINE in text:
            self.found.interrupted_folders.add(dirname(file))
            self.found.interruptions.append(file)
            raise BadFileError("holds no results, only that fio was stopped by a signal")
        elif re.match(r"\d;fio-", text):
            raise BadFileError("is terse output that is cut short in line 1")
        elif SCRAP_OF_TEXT.search(text):
            raise BadFileError("is part of a fio report; it needs a whole “write:” or “read:” line")
        elif not parse_log_name(file) and self._add_other(file, text):
            return
        elif message := re.search(r"^fio: .*", text, re.MULTILINE):
            raise BadFileError(
                f"holds no results, only the message “{printable(message[0][:200])}”"
            )
        elif parse_log_name(file):
            start = text.lstrip().partition("\n")[0][:40]
            raise BadFileError(f"is cut short or not a fio log: it starts with {start!r}")
        else:
            raise BadFileError(
                "is not a fio report, log or job file, nor a result of CrystalDiskMark, dd, f3 or "
                "H2testw, nor a table of speeds"
            )
