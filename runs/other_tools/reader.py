"""Any tool's files in, recordings out."""

import re
from collections.abc import Sequence
from functools import partial

from runs.fio.inventory import OtherReader
from runs.fio.limits import Budget, Limits
from runs.fio.reader import read_fio
from runs.fio.records import BadFileError, Reading, Recording, Workload
from runs.fio.reports.formats import as_printed
from runs.fio.sources import ZIP_START, Source
from runs.other_tools.crystaldiskmark import read_crystaldiskmark
from runs.other_tools.dd import read_dd
from runs.other_tools.f3 import read_f3
from runs.other_tools.h2testw import read_h2testw
from runs.other_tools.records import ToolResult
from runs.other_tools.refusals import is_kdiskmark, refuse_binary, refuse_other_tools
from runs.other_tools.table import read_csv, read_sheets
from runs.other_tools.table_cells import workbook_sheets

MAX_RECORDINGS = 1000


def read_results(
    sources: Sequence[Source], limits: Limits, stated: Workload | None = None
) -> Reading:
    """As `read_fio`, and also of the other tools' files."""
    return read_fio(sources, limits, stated, other_reader(stated))


def other_reader(stated: Workload | None = None) -> OtherReader:
    return partial(_recordings, stated=stated or Workload())


def _recordings(
    file: str, content: str | bytes, budget: Budget, has_fio: bool, stated: Workload
) -> list[Recording]:
    recordings = read_file(file, content, budget, stated, has_fio=has_fio).recordings
    if len(recordings) > MAX_RECORDINGS:
        raise BadFileError(f"holds more than {MAX_RECORDINGS:,} results")
    most_seconds = budget.limits.log_seconds
    for trace in filter(None, (each.trace for each in recordings)):
        budget.spend_points(len(trace.seconds))
        if trace.seconds[-1] > most_seconds:
            limit = f"{most_seconds:,} s (BENCHCATALOG_MAX_LOG_SECONDS)"
            raise BadFileError(f"has a curve that is longer than {limit}")
    return recordings


def read_file(
    file: str, content: str | bytes, budget: Budget, stated: Workload, *, has_fio: bool = False
) -> ToolResult:
    """It has no recordings if the file is of no tool that is known."""
    if isinstance(content, str):
        return _read_text(file, content, stated, has_fio=has_fio)
    if content.startswith(ZIP_START):
        return read_sheets(file, workbook_sheets(content, budget), stated)
    refuse_binary(content)
    return ToolResult([], "")


def _read_text(file: str, text: str, stated: Workload, *, has_fio: bool) -> ToolResult:
    # A pager shows dd's carriage returns as ^M.
    text = as_printed(text).replace("^M", "\n")
    # Copying from a page or a mail may turn spaces into tabs.
    spaced = re.sub(r"[^\S\n]", " ", text)
    # One paste may hold the results of several tools.
    readers = [read_dd, read_f3, read_h2testw]
    if not is_kdiskmark(spaced):
        readers.append(read_crystaldiskmark)
    found = [result for read in readers if (result := read(file, spaced))]
    if found or has_fio:
        recordings = [each for result in found for each in result.recordings]
        return ToolResult(recordings, "\n".join(result.public_text for result in found))
    refuse_other_tools(spaced)
    if table := read_csv(file, text, stated):
        return table
    if "CrystalDiskMark" in text:
        raise BadFileError("has no row of results as CrystalDiskMark 5 to 8 prints them")
    return ToolResult([], "")
