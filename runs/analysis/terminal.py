"""What `analyze` shows in a terminal."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from posixpath import commonpath, dirname

import numpy as np
from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.progress import Progress, TimeElapsedColumn
from rich.table import Table

from drives.units import GB, format_bytes, format_number, format_seconds, format_speed
from runs.analysis.descriptions import (
    describe_cause,
    describe_percentile,
    describe_tool,
    describe_workload,
    verdict,
)
from runs.analysis.figures import (
    Cause,
    CurveFigures,
    DirectionFigures,
    LatencyFigures,
    MeasurementFigures,
    SyncFigures,
    falls_as_if_shingled,
    is_sequential_write,
    moved_bytes,
)
from runs.analysis.findings import (
    Findings,
    doubts_of,
    find,
    kept_data_verdict,
    lost_data_verdict,
    speed_sentences,
)
from runs.analysis.steady_state import describe_pace
from runs.fio.reader import with_progress
from runs.fio.records import Trace
from runs.fio.sources import Source
from runs.fio.warnings import WarningCode
from runs.workloads.definitions import BLOCK_SIZES, STEADY_STATE, workload_naming
from runs.workloads.identify import OTHER

# Outside Windows Terminal, the fonts of Windows' console have no eighths of a block.
BARS = "__▄▄▄▄██" if os.name == "nt" and "WT_SESSION" not in os.environ else "▁▂▃▄▅▆▇█"
MAX_DETAILED = 3
SPARKLINE_WIDTHS = (10, 60)
ROW_SPARKLINE_WIDTH = 12
LABEL_WIDTH = 20
# The files do not give the drive's size, but few drives are smaller than this.
SMALL_DRIVE_BYTES = 100 * GB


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


def print_measurements(
    results: list[tuple[MeasurementFigures, Trace | None]], findings: Findings | None = None
) -> None:
    """`findings` is for a caller that knows more of the run than its files."""
    console = Console(markup=False, emoji=False, highlight=False)
    measurements = [figures for figures, _ in results]
    results = [each for each in results if not doubts_of(each[0])]
    many = len(results) > MAX_DETAILED
    brief = [r for r in results if many and not (r[1] and _shows_cache(r[0]))]
    for figures, trace in results:
        if not any(figures is other for other, _ in brief):
            console.print(f"{figures['name']}: {describe_workload(figures)}", style="bold")
            console.print(_details(figures, trace, console.width))
            if sentence := _verdict(figures):
                console.print(Padding.indent(sentence, 2))
            console.print()
    if brief:
        console.print(_summary(brief))
    for figures in filter(doubts_of, measurements):
        console.print(f"{figures['name']}: no figures. The warnings say why.", style="bold")
    for line in _warning_lines(measurements):
        console.print(line, style="yellow")
    findings = findings or find(measurements)
    for line in speed_sentences(findings):
        console.print(line, style="bold")
    if sentence := lost_data_verdict(findings):
        console.print(sentence, style="bold red")
    elif sentence := kept_data_verdict(findings):
        console.print(sentence)


def _warning_lines(measurements: Sequence[MeasurementFigures]) -> Iterator[str]:
    """A warning that all of many measurements have is said once."""
    first = measurements[0]["warnings"] if len(measurements) > MAX_DETAILED else []
    shared = [note for note in first if all(note in each["warnings"] for each in measurements)]
    yield from (f"Warning, for all: {note['message']}" for note in shared)
    for figures in measurements:
        for note in figures["warnings"]:
            if note not in shared:
                yield f"Warning, {figures['name']}: {note['message']}"


def sparkline(trace: Trace, width: int) -> str:
    edges = np.linspace(0, trace.seconds[-1], min(width, len(trace.seconds) - 1) + 1)
    done = np.diff(np.interp(edges, trace.seconds, trace.bytes))
    return "".join(BARS[round(share * (len(BARS) - 1))] for share in done / done.max())


def _shows_cache(figures: MeasurementFigures) -> bool:
    """A write that waits for each block to be safe measures the flush, not the cache."""
    if figures["test"] in (STEADY_STATE, BLOCK_SIZES):
        return False
    return is_sequential_write(figures) and not figures["workload"].get("flushes")


def _verdict(figures: MeasurementFigures) -> str | None:
    """As on a drive's page, less what the files cannot tell: whether the drive was empty."""
    curve = figures["curve"]
    if not curve or not _shows_cache(figures) or figures["test"] == OTHER:
        return None
    is_long = moved_bytes(figures) >= SMALL_DRIVE_BYTES
    return verdict(
        curve,
        None,
        from_empty=False,
        covered_drive=is_long and figures["workload"]["target"] != "file",
        waves=any(warning["code"] == WarningCode.WAVES for warning in figures["warnings"]),
    )


def _details(figures: MeasurementFigures, trace: Trace | None, width: int) -> Table:
    table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    table.add_row("File", figures["file"])
    table.add_row("Tool", describe_tool(figures))
    table.add_row("Test", ", ".join(filter(None, (figures["test"], figures["drive_label"]))))
    for row in _total_rows(figures):
        table.add_row(*row)
    if trace and figures["curve"]:
        narrowest, widest = SPARKLINE_WIDTHS
        table.add_row(
            "Over time", sparkline(trace, max(narrowest, min(widest, width - LABEL_WIDTH)))
        )
        for row in _curve_rows(figures["curve"], sequential_write=_shows_cache(figures)):
            table.add_row(*row)
    if falls_as_if_shingled(figures):
        table.add_row("Hard drive?", "If it is one, it is probably shingled (SMR).")
    if heat := figures["temperature"]:
        span = f"{heat['start_celsius']:.0f} °C at first, at most {heat['highest_celsius']:.0f} °C"
        table.add_row("Temperature", f"{span}; it overheated" if heat["overheated"] else span)
    return table


def _total_rows(figures: MeasurementFigures) -> Iterator[tuple[str, str]]:
    # A write that waits for a flush is only done once that is, so the flush comes first.
    if sync := figures["sync"]:
        pace = f", {format_number(sync['iops'])} a second" if sync["iops"] else ""
        yield "Sync latency", _latency(sync["latency_seconds"]) + pace
    for name in ("read", "write", "mixed"):
        if totals := figures[name]:
            latency = _latency(totals["latency_seconds"])
            moved = f"{format_bytes(totals['bytes'])} in {format_seconds(totals['seconds'])}"
            parts = [moved] if totals["bytes"] else []
            parts.append(format_speed(totals["bytes_per_second"]))
            if totals["iops"] and latency:
                parts.append(f"{format_number(totals['iops'])} IOPS")
            yield name.capitalize(), ", ".join(parts)
            if latency:
                yield "Latency", latency
    if steady := figures["steady_state"]:
        pace = describe_pace(steady["iops"], steady["latency_seconds"])
        yield "Steady state", pace if steady["reached"] else "not reached"
    if figures["bad_blocks"] is not None:
        yield "Bad blocks", f"{figures['bad_blocks']:,}"


def _curve_rows(curve: CurveFigures, *, sequential_write: bool) -> Iterator[tuple[str, str]]:
    if cliff := curve["cliff"]:
        if cliff["cause"] == Cause.HEAT:
            after = format_seconds(cliff["at_seconds"])
            yield "Cliff", f"after {after}, a fall of {cliff['fall_fraction']:.0%}"
        elif cliff["at_bytes"] is None:
            yield "Cliff", "yes, but ramp_time hides its place and the speed before it"
        else:
            after = f"{format_bytes(cliff['at_bytes'])} ({format_seconds(cliff['at_seconds'])})"
            yield "Cliff", f"after {after}, a fall of {cliff['fall_fraction']:.0%}"
        yield "Cause", describe_cause(cliff)
        if burst := curve["burst_bytes_per_second"]:
            yield "Burst", format_speed(burst)
    elif sequential_write:
        yield "Cliff", "none within this run"
    yield "Sustained", format_speed(curve["sustained_bytes_per_second"])
    if len(curve["phases"]) > 1:
        phases = (
            f"{format_speed(phase['bytes_per_second'])} up to {format_bytes(phase['end_bytes'])}"
            for phase in curve["phases"]
        )
        yield "Phases", "\n".join(phases)
    if count := curve["stall_count"]:
        yield "Stalls", f"{count}, longest {format_seconds(curve['longest_stall_seconds'])}"
    else:
        yield "Stalls", "none" if count == 0 else "unknown: its steps could hide them"
    if before := curve["latency_before_cliff_seconds"]:
        yield "Before cliff", _latency(before)
    if after_cliff := curve["latency_after_cliff_seconds"]:
        yield "After cliff", _latency(after_cliff)


def _latency(latency: LatencyFigures) -> str:
    mean_label = "mean of windows" if latency["mean_source"] == "windows" else "mean"
    parts = [
        latency["mean"] and f"{mean_label} {format_seconds(latency['mean'])}",
        latency["max"] and f"max {format_seconds(latency['max'])}",
        latency["p99"] and f"p99 {describe_percentile(latency)}",
    ]
    return ", ".join(part for part in parts if part)


def _summary(results: list[tuple[MeasurementFigures, Trace | None]]) -> Table:
    folder = commonpath([dirname(figures["file"] or "") for figures, _ in results])
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    tools = dict.fromkeys(describe_tool(figures) for figures, _ in results)
    table.caption, table.caption_justify = f"Measured with {', '.join(tools)}", "left"
    if folder:
        table.title, table.title_justify, table.title_style = f"Files in {folder}", "left", "bold"
    table.add_column("Measurement", overflow="fold")
    table.add_column()
    for heading in ("Speed", "IOPS", "Latency", "p99"):
        table.add_column(heading, justify="right", no_wrap=heading != "p99")
    if any(trace for _, trace in results):
        table.add_column("Over time", no_wrap=True)
    for figures, trace in results:
        title = _file_and_name(figures, folder)
        if sync := figures["sync"]:
            table.add_row(title, "sync", "", *_pace_cells(sync))
            title = ""
        for name in ("read", "write", "mixed"):
            if totals := figures[name]:
                cells = [
                    title,
                    name,
                    format_speed(totals["bytes_per_second"]),
                    *_pace_cells(totals),
                ]
                if trace and trace.direction == name:
                    cells.append(sparkline(trace, ROW_SPARKLINE_WIDTH))
                table.add_row(*cells)
                title = ""
        if figures["bad_blocks"]:
            table.add_row(f"{figures['bad_blocks']:,} bad blocks", style="yellow")
    return table


def _file_and_name(figures: MeasurementFigures, folder: str) -> str:
    """Most measurements are named after their file, and then the file says it all."""
    if workload_naming(figures["name"]) and not figures["drive_label"]:
        return figures["name"]
    path = figures["file"] or ""
    file = path.removeprefix(folder).lstrip("/")
    return file if figures["name"] in path else f"{file}\n{figures['name']}"


def _pace_cells(figures: DirectionFigures | SyncFigures) -> list[str]:
    latency = figures["latency_seconds"]
    return [
        format_number(figures["iops"] if latency["mean"] else None),
        format_seconds(latency["mean"]),
        describe_percentile(latency),
    ]
