"""What a check says before it writes, and after."""

from collections.abc import Callable, Iterable, Iterator
from typing import cast

from rich.console import Console
from rich.table import Table
from rich.text import Text

from drives.units import format_bytes, format_seconds, format_speed
from runs.analysis.descriptions import describe_cause
from runs.analysis.rules.against_catalog import Outcome
from runs.analysis.rules.uses import Rating, Use
from runs.fio import doubts
from runs.fio.records import Note
from runs.fio.sources import printable
from runs.fio.warnings import WarningCode
from runs.worker.check.catalog import Entry, Figures, Lookup
from runs.worker.check.live import WIDEST_CHART, chart
from runs.worker.check.plan import Plan
from runs.worker.check.result import CatalogComparison, Result
from runs.worker.devices.storage import Storage

SLOW_FACTOR = 5
STYLES: dict[str, str] = {
    Rating.GOOD: "green",
    Rating.FAIR: "yellow",
    Rating.POOR: "red",
    Rating.NOT_MEASURED: "dim",
    Outcome.AS_MEASURED: "bold green",
    Outcome.MUCH_SLOWER: "bold red",
    Outcome.NOT_COMPARABLE: "bold",
}
ROWS: dict[str, tuple[str, Callable[[float | None], str]]] = {
    "sustained_bytes_per_second": ("Sustained", format_speed),
    "burst_bytes_per_second": ("Burst", format_speed),
    "cache_bytes": ("Before cliff", format_bytes),
    "longest_stall_seconds": ("Longest stall", lambda s: "none" if s == 0 else format_seconds(s)),
    "sync_p99_seconds": ("Sync, p99", format_seconds),
    "random_read_latency_seconds": ("Random read", format_seconds),
}


def plain_console(*, stderr: bool) -> Console:
    """Names of drives and folders stay text, whatever brackets they hold."""
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    # A log or a pipe gets whole lines, which can be searched.
    console.soft_wrap = not console.is_terminal
    return console


def print_plan(console: Console, plan: Plan, *, files_at_risk: bool) -> None:
    storage = plan.storage
    drives = "; ".join(map(str, storage.drives)) or "Not known: this file system names no drive"
    layers = " on ".join((storage.file_system, *storage.layers))
    usual, slow = (
        f"{format_seconds(round(plan.seconds_at(speed)))} at {format_speed(speed)}"
        for speed in (plan.typical_bytes_per_second, plan.typical_bytes_per_second / SLOW_FACTOR)
    )
    facts = {
        "Drive": drives,
        "Folder": f"{printable(str(plan.folder))} ({layers}, {format_bytes(plan.free_bytes)} free)",
        "Writes": f"Up to {format_bytes(plan.size_bytes)}, to a test file that is then removed.",
        "Takes": f"About {usual}, or {slow}. It stops early once a cliff has lasted.",
    }
    for label, text in facts.items():
        console.print(Text.assemble((f"{label}: ", "bold"), text))
    for risk in _risks(storage, files_at_risk=files_at_risk):
        console.print(Text.assemble(("Take care: ", "bold yellow"), risk))
    print_doubts(console, storage.doubts)
    if storage.slow_link:
        message = doubts.slow_link(storage.slow_link)["message"]
        console.print(f"Warning: {message} A speed at its limit is not rated.", style="yellow")


def print_doubts(console: Console, codes: Iterable[WarningCode]) -> None:
    for code in codes:
        spoilt = doubts.SPOILS.get(code, doubts.ALL_JOBS)
        what = "Nothing" if spoilt == doubts.ALL_JOBS else f"No {' or '.join(spoilt)}"
        console.print(f"Warning: {doubts.MESSAGES[code]} {what} will be rated.", style="yellow")


def _risks(storage: Storage, *, files_at_risk: bool) -> Iterator[str]:
    if files_at_risk:
        yield (
            "This drive may hold other files. If it is a fake, which holds less than it claims, "
            "the test can destroy them."
        )
    if storage.is_virtual:
        yield (
            "A virtual disk, as in WSL, can grow by all that is written and not shrink again. "
            "Make sure that its host has that much room."
        )


def print_lookup(console: Console, lookup: Lookup) -> None:
    """Early, so that a wrong address or slug can be put right before the drive is worn."""
    found = _title(lookup.drive) if lookup.drive else f"Nothing to compare with: {lookup.problem}."
    console.print(f"Catalog: {found}")


def _print_warnings(console: Console, warnings: Iterable[Note]) -> None:
    for each in warnings:
        console.print(f"Warning: {each['message']}", style="yellow")


def print_result(console: Console, result: Result) -> None:
    console.print()
    if (trace := result.trace) and result.shows_curve:
        for row in chart(trace.seconds, trace.bytes, min(console.width, WIDEST_CHART)):
            console.print(row)
    console.print(result.verdict, style="bold red" if result.lost_data else "bold")
    console.print(result.outlook["message"])
    if result.lost_data:
        return
    curve = result.write["curve"] if result.shows_curve else None
    if curve and (cliff := curve["cliff"]):
        console.print(describe_cause(cliff))
    console.print()
    for use in result.uses.values():
        print_use(console, cast(Use, use))
    if comparison := result.catalog:
        console.print()
        _print_comparison(console, result.figures, comparison)
    if result.warnings:
        console.print()
        _print_warnings(console, result.warnings)


def print_use(console: Console, use: Use) -> None:
    rating = (use["rating"].replace("_", " "), STYLES[use["rating"]])
    console.print(Text.assemble((use["title"], "bold"), ": ", rating, ". ", use["sentence"]))


def _print_comparison(console: Console, own: Figures, comparison: CatalogComparison) -> None:
    entries = {
        heading: entry
        for heading, entry in (("Catalog", comparison["drive"]), ("HDD", comparison["baseline"]))
        if entry
    }
    if entries:
        console.print(_side_by_side(own, entries), soft_wrap=False)
    for heading, entry in entries.items():
        role = "HDD baseline" if heading == "HDD" else heading
        credit = f". {entry['credit']}" if entry["credit"] else ""
        console.print(f"{role}: {_title(entry)}{credit}")
        console.print(f"  {entry['url']}", style="dim", soft_wrap=True)
    if comparison["drive"] and not comparison["baseline"]:
        console.print("The catalog has no HDD baseline.")
    console.print(comparison["sentence"], style=STYLES[comparison["outcome"]])


def _side_by_side(own: Figures, entries: dict[str, Entry]) -> Table:
    table = Table(box=None, pad_edge=False, collapse_padding=True)
    table.add_column(style="dim", overflow="fold")
    table.add_column("Yours", justify="right", overflow="fold")
    for heading, entry in entries.items():
        flagged = f"{heading}\nsimulated" if entry["simulated"] else heading
        table.add_column(flagged, justify="right", overflow="fold")
    columns = [
        cast(dict[str, float | None], each)
        for each in (own, *(e["figures"] for e in entries.values()))
    ]
    for name, (label, in_words) in ROWS.items():
        table.add_row(label, *(in_words(figures[name]) for figures in columns))
    return table


def _title(entry: Entry) -> str:
    flags = [
        flag
        for flag, is_set in (
            ("simulated", entry["simulated"]),
            ("provisional", entry["provisional"]),
        )
        if is_set
    ]
    return f"{entry['name']} ({', '.join(flags)})" if flags else entry["name"]
