"""Results as a Markdown table."""

import os
import platform
import re
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from benchmarks.rounds import Rounds
from drives.units import GB, MB, format_number


class BenchmarkError(Exception):
    """The work was not done, or done wrong, so its time means nothing."""


def check(condition: object, problem: str) -> None:
    if not condition:
        raise BenchmarkError(problem)


@dataclass(frozen=True)
class Row:
    work: str
    figure: str
    baseline: str
    ratio: str
    target: str
    # None if the rounds differ too much to tell.
    met: bool | None


def faster(work: str, seconds: Rounds, baseline_seconds: Rounds, *, at_least: float) -> Row:
    ratio = baseline_seconds / seconds
    figures = duration(seconds), duration(baseline_seconds), ratio.told("{:.1f}".format, "× less")
    return Row(work, *figures, f"≥ {at_least:g}× less", ratio.median >= at_least)


def within(work: str, seconds: Rounds, baseline_seconds: Rounds, *, at_most: float) -> Row:
    ratio = seconds / baseline_seconds
    figures = duration(seconds), duration(baseline_seconds), factor(ratio)
    return Row(work, *figures, f"≤ {at_most:g}×", ratio.median <= at_most)


def factor(ratio: Rounds) -> str:
    return ratio.told("{:.2f}".format, "×")


def duration(seconds: Rounds) -> str:
    if seconds.median >= 0.5:
        return seconds.told("{:.2f}".format, " s")
    return seconds.told(lambda each: format_number(each * 1000), " ms")


def megabytes(size_bytes: Rounds) -> str:
    return (size_bytes / MB).told("{:.0f}".format, " MB")


def table(rows: Iterable[Row]) -> str:
    lines = [("Work", "Figure", "Baseline", "Ratio", "Target", "Result"), ("---",) * 6]
    lines += [
        (row.work, row.figure, row.baseline, row.ratio, row.target, _result(row)) for row in rows
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _result(row: Row) -> str:
    if not row.target:
        return ""
    return {True: "met", False: "**missed**", None: "cannot tell"}[row.met]


def hardware() -> str:
    model = re.search(r"^(?:model name|Model)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    memory_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (
        f"Measured on {os.cpu_count()} cores of {model[1] if model else 'an unnamed CPU'} "
        f"({platform.machine()}) with {memory_bytes / GB:.0f} GB of memory; "
        f"Python {platform.python_version()}, NumPy {version('numpy')}, "
        f"Django {version('django')}, SQLite {sqlite3.sqlite_version}."
    )
