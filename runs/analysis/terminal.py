"""What `analyze` shows in a terminal."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from rich import box
from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn
from rich.table import Table

from drives.units import format_bytes, format_number, format_seconds, format_speed
from runs.analysis.figures import (
    CurveFigures,
    LatencyFigures,
    MeasurementFigures,
    is_sequential_write,
)
from runs.analysis.wording import describe_workload
from runs.fio.reader import with_progress
from runs.fio.records import Trace
from runs.fio.sources import Source

BARS = "▁▂▃▄▅▆▇█"
MAX_DETAILED = 3


@contextmanager
def showing_progress(sources: Sequence[Source]) -> Iterator[list[Source]]:
    columns = (*Progress.get_default_columns()[:-1], TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("Reading", total=sum(source.size_bytes for source in sources))

        def advance(size_bytes: int) -> None:
            # An archive is read twice, so the bar may start again.
            shown = progress.tasks[0]
            progress.update(task, completed=(shown.completed + size_bytes) % (shown.total or 1))

        yield [with_progress(source, advance) for source in sources]


def print_measurements(results: list[tuple[MeasurementFigures, Trace | None]]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    many = len(results) > MAX_DETAILED
    brief = [r for r in results if many and not (r[1] and is_sequential_write(r[0]))]
    for figures, trace in results:
        if not any(figures is other for other, _ in brief):
            console.print(f"{figures['name']}: {describe_workload(figures)}", style="bold")
            console.print(_details(figures, trace, console.width))
            console.print()
    if brief:
        console.print(_summary(brief))
    for figures, _ in results:
        for warning in figures["warnings"]:
            console.print(f"Warning, {figures['name']}: {warning['message']}", style="yellow")


def sparkline(trace: Trace, width: int) -> str:
    edges = np.linspace(0, trace.seconds[-1], min(width, len(trace.seconds) - 1) + 1)
    done = np.diff(np.interp(edges, trace.seconds, trace.bytes))
    return "".join(BARS[round(share * (len(BARS) - 1))] for share in done / done.max())


def _details(figures: MeasurementFigures, trace: Trace | None, width: int) -> Table:
    table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
    table.add_column(style="dim", no_wrap=True)
    for name in ("read", "write", "mixed"):
        if totals := figures[name]:
            iops = f", {format_number(totals['iops'])} IOPS" if totals["iops"] else ""
            latency = _latency(totals["latency_seconds"])
            table.add_row(
                name.capitalize(),
                f"{format_bytes(totals['bytes'])} in {format_seconds(totals['seconds'])}, "
                f"{format_speed(totals['bytes_per_second'])}{iops if latency else ''}",
            )
            if latency:
                table.add_row("Latency", latency)
    if trace and figures["curve"]:
        table.add_row("Over time", sparkline(trace, max(10, min(60, width - 20))))
        for row in _curve_rows(figures["curve"], sequential_write=is_sequential_write(figures)):
            table.add_row(*row)
    return table


def _curve_rows(curve: CurveFigures, *, sequential_write: bool) -> Iterator[tuple[str, str]]:
    if cliff := curve["cliff"]:
        after = f"after {format_bytes(cliff['at_bytes'])} ({format_seconds(cliff['at_seconds'])})"
        yield "Cliff", f"{after}, a fall of {cliff['fall_fraction']:.0%}"
        yield "Burst", format_speed(curve["burst_bytes_per_second"])
    elif sequential_write:
        yield "Cliff", "none within this run"
    yield "Sustained", format_speed(curve["sustained_bytes_per_second"])
    if len(curve["phases"]) > 1:
        phases = (
            f"{format_speed(phase['bytes_per_second'])} up to {format_bytes(phase['end_bytes'])}"
            for phase in curve["phases"]
        )
        yield "Phases", "\n".join(phases)
    longest = format_seconds(curve["longest_stall_seconds"])
    yield "Stalls", f"{curve['stall_count']}, longest {longest}" if curve["stall_count"] else "none"
    if before := curve["latency_before_cliff_seconds"]:
        yield "Before cliff", _latency(before)
    if after_cliff := curve["latency_after_cliff_seconds"]:
        yield "After cliff", _latency(after_cliff)


def _latency(latency: LatencyFigures) -> str:
    mean_label = "mean of windows" if latency["mean_source"] == "windows" else "mean"
    shown = {
        mean_label: latency["mean"],
        f"p99 ({latency['percentile_source']})": latency["p99"],
        "max": latency["max"],
    }
    return ", ".join(f"{name} {format_seconds(value)}" for name, value in shown.items() if value)


def _summary(results: list[tuple[MeasurementFigures, Trace | None]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("Measurement", overflow="fold")
    table.add_column()
    for heading in ("Speed", "IOPS", "Latency", "p99"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("Over time", no_wrap=True)
    for figures, trace in results:
        for name in ("read", "write", "mixed"):
            if totals := figures[name]:
                latency = totals["latency_seconds"]
                table.add_row(
                    figures["name"],
                    name,
                    format_speed(totals["bytes_per_second"]),
                    format_number(totals["iops"] if latency["mean"] else None),
                    format_seconds(latency["mean"]),
                    format_seconds(latency["p99"]),
                    sparkline(trace, 12) if trace and trace.direction == name else "",
                )
    return table
