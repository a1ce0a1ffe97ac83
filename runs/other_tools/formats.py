"""One file's results, in whichever tool's format they are."""

import re

from runs.fio.limits import Budget
from runs.fio.records import BadFileError, Workload
from runs.fio.reports.formats import as_printed
from runs.fio.sources import ZIP_START
from runs.other_tools.crystaldiskmark import read_crystaldiskmark
from runs.other_tools.dd import read_dd
from runs.other_tools.f3 import read_f3
from runs.other_tools.h2testw import read_h2testw
from runs.other_tools.records import ToolResult
from runs.other_tools.refusals import is_kdiskmark, refuse_binary, refuse_other_tools
from runs.other_tools.table import read_csv, read_sheets
from runs.other_tools.table_cells import workbook_sheets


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
