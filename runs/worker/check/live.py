"""The curve and progress while `check` or `measure` runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

import numpy as np
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from drives.units import format_seconds, format_speed
from runs.analysis.terminal import BARS
from runs.fio.records import Floats
from runs.worker.benchmark.progress import Point, Progress, repeating
from runs.worker.benchmark.signals import Signals

CHART_ROWS = 6
WIDEST_CHART = 80
LABEL_WIDTH = len("10,000 MB/s")
# In a log or a pipe, where nothing can be redrawn.
LINE_EVERY_SECONDS = 30


class Measuring(Protocol):
    progress: Progress
    signals: Signals

    @property
    def title(self) -> str:
        """Of the present step."""

    @property
    def shows_curve(self) -> bool:
        """Whether the present step's speed is drawn."""


@contextmanager
def showing(measuring: Measuring, console: Console) -> Iterator[None]:
    if not console.is_interactive:
        with repeating(
            lambda: console.print(_status(measuring)), LINE_EVERY_SECONDS, wait_first=True
        ):
            yield
        return
    view = _View(measuring, console)
    with Live(
        console=console,
        get_renderable=view.render,
        refresh_per_second=2,
        transient=True,
        redirect_stdout=False,
    ):
        yield


class _View:
    def __init__(self, measuring: Measuring, console: Console) -> None:
        self.measuring, self.console = measuring, console
        self.write_curve: list[Point] = []

    def render(self) -> RenderableType:
        progress = self.measuring.progress
        curve = progress.curve[:]
        if self.measuring.shows_curve:
            self.write_curve = curve
        width = min(self.console.width, WIDEST_CHART)
        # A bar ends no line by itself, but a row of a grid does.
        bar = Table.grid()
        bar.add_row(ProgressBar(total=1, completed=progress.fraction, width=width))
        return Group(*_live_chart(self.write_curve, width), bar, Text(_status(self.measuring)))


def _status(measuring: Measuring) -> str:
    if measuring.signals.number:
        return "Stopping, as soon as the drive has finished what it was given."
    progress, parts = measuring.progress, [measuring.title]
    if measuring.shows_curve and progress.curve:
        parts.append(format_speed(progress.curve[-1][1]))
    if progress.seconds_left:
        parts.append(f"up to {format_seconds(max(round(progress.seconds_left), 1))} left")
    return ", ".join(parts)


def _live_chart(curve: Sequence[Point], width: int) -> list[Text]:
    if not curve:
        return []
    ends, speeds = np.array([(0, 0), *curve], dtype=float).T
    return chart(ends, np.cumsum(speeds * np.diff(ends, prepend=0)), width)


def chart(seconds: Floats, done_bytes: Floats, width: int) -> list[Text]:
    """Speed over time. Each column is its bytes over its time, and a stall is a gap."""
    if not done_bytes[-1]:
        return []
    columns = max(min(width - LABEL_WIDTH - 1, len(seconds) - 1), 1)
    edges = np.linspace(0, seconds[-1], columns + 1)
    speeds = np.diff(np.interp(edges, seconds, done_bytes)) / np.diff(edges)
    heights = np.ceil(speeds / speeds.max() * CHART_ROWS * len(BARS)).astype(int)
    labels = {CHART_ROWS - 1: format_speed(speeds.max()), 0: "0"}
    rows = []
    for row in reversed(range(CHART_ROWS)):
        bars = "".join(f" {BARS}"[each] for each in (heights - row * len(BARS)).clip(0, len(BARS)))
        label = f"{labels.get(row, ''):>{LABEL_WIDTH}} "
        rows.append(Text.assemble((label, "dim"), (bars, "cyan"), no_wrap=True, overflow="crop"))
    length = format_seconds(round(float(seconds[-1])))
    return [*rows, Text(length.rjust(LABEL_WIDTH + 1 + columns), "dim")]
