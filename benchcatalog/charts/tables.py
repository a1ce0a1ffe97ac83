"""The tables that stand beside the curves."""

from collections.abc import Sequence

from benchcatalog.charts.description import Table
from benchcatalog.charts.subjects import Subject
from drives.units import UNKNOWN, format_bytes, format_number, format_seconds, format_speed
from runs.analysis.figures import (
    CurveFigures,
    DirectionFigures,
    LatencyFigures,
    SyncFigures,
    main_direction,
)


def speed_table(subjects: Sequence[Subject]) -> Table:
    rows = [
        [
            subject.label,
            format_bytes(curve["cliff"]["at_bytes"]) if curve["cliff"] else "No cliff",
            format_speed(curve["burst_bytes_per_second"]),
            format_speed(curve["sustained_bytes_per_second"]),
            format_speed(curve["slowest_phase_bytes_per_second"]),
            format_speed(curve["mean_bytes_per_second"]),
        ]
        for subject in subjects
        if (curve := subject.curve)
    ]
    return without_unknown_columns(
        ["Drive", "Cache", "Burst", "Sustained", "Slowest phase", "Whole run"], rows
    )


def phase_table(curve: CurveFigures) -> Table:
    rows = [
        [
            f"{format_bytes(phase['start_bytes'])} to {format_bytes(phase['end_bytes'])}",
            format_seconds(phase["end_seconds"] - phase["start_seconds"]),
            format_speed(phase["bytes_per_second"]),
        ]
        for phase in curve["phases"]
    ]
    return without_unknown_columns(["Phase", "Lasts", "Speed"], rows)


def latency_table(subjects: Sequence[Subject]) -> Table:
    rows = []
    for subject in subjects:
        if not subject.measurement:
            continue
        curve = subject.curve
        before = curve["latency_before_cliff_seconds"] if curve else None
        after = curve["latency_after_cliff_seconds"] if curve else None
        whole = main_direction(subject.measurement.figures)["latency_seconds"]
        stall = longest_stall(curve)
        if before and after:
            cells = zip(_latency_cells(before), _latency_cells(after), strict=True)
            pairs = [
                UNKNOWN if a == b == UNKNOWN else f"{_unbroken(a)} → {_unbroken(b)}"
                for a, b in cells
            ]
            source = _sources(before, after)
            rows.append([subject.label, *pairs, stall, f"Before → after the cliff{source}"])
        known = whole["mean"] or whole["max"] or (curve and curve["stall_count"])
        if known and (not (before and after) or (whole["p99"] and not after["p99"])):
            rows.append(
                [subject.label, *_latency_cells(whole), stall, f"Whole run{_sources(whole)}"]
            )
    return without_unknown_columns(
        ["Drive", "Mean", "Median", "99th percentile", "Slowest I/O", "Longest stall", "Basis"],
        rows,
    )


def mixed_table(subjects: Sequence[Subject]) -> Table:
    rows = [
        [
            subject.label,
            iops_with_latency(subject.measurement.figures["read"]),
            iops_with_latency(subject.measurement.figures["write"]),
            format_speed(curve["mean_bytes_per_second"]),
            format_speed(curve["slowest_phase_bytes_per_second"]),
            longest_stall(curve),
        ]
        for subject in subjects
        if subject.measurement and (curve := subject.curve)
    ]
    return without_unknown_columns(
        ["Drive", "Reads", "Writes", "Write speed", "Slowest phase", "Longest stall"], rows
    )


def longest_stall(curve: CurveFigures | None) -> str:
    if not curve:
        return UNKNOWN
    return format_seconds(curve["longest_stall_seconds"]) if curve["stall_count"] else "None"


def iops_with_latency(totals: DirectionFigures | SyncFigures | None) -> str:
    """IOPS alone would hide that a deep queue buys them with waiting."""
    if not totals or not totals["iops"] or not (mean := totals["latency_seconds"]["mean"]):
        return UNKNOWN
    return f"{format_number(totals['iops'])} IOPS at {format_seconds(mean)}"


def without_unknown_columns(headings: list[str], rows: list[list[str]]) -> Table:
    kept = [n for n in range(len(headings)) if any(row[n] != UNKNOWN for row in rows)]
    return Table([headings[n] for n in kept], [[row[n] for n in kept] for row in rows])


def _unbroken(text: str) -> str:
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def _latency_cells(latency: LatencyFigures) -> list[str]:
    return [
        format_seconds(s) for s in (latency["mean"], latency["p50"], latency["p99"], latency["max"])
    ]


def _sources(*latencies: LatencyFigures) -> str:
    notes = dict.fromkeys(
        note
        for latency in latencies
        for note, applies in (
            ("window means", latency["mean_source"] == "windows"),
            (f"{latency['percentile_source']} percentiles", latency["percentile_source"]),
            ("estimated across jobs", latency["percentiles_estimated"]),
        )
        if applies
    )
    return "".join(f"; {note}" for note in notes)
