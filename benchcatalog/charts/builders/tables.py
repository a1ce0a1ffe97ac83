"""The text beside a chart: its table, and notes on what is missing and how it was measured."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from benchcatalog.charts.description import Table
from benchcatalog.charts.subjects import Subject
from drives.units import UNKNOWN, format_bytes, format_number, format_seconds, format_speed
from runs.analysis.descriptions import cache_cell, describe_workload, leaves_out_submitting
from runs.analysis.figures import (
    CurveFigures,
    DirectionFigures,
    LatencyFigures,
    MeasurementFigures,
    SyncFigures,
    main_direction,
)
from runs.analysis.measured import Measured

LATENCY_HEADINGS = ["Mean", "Median", "99th percentile", "Slowest"]
BEFORE, AFTER, WHOLE = "Before the cliff", "After the cliff", "Whole run"


def speed_table(subjects: Sequence[Subject]) -> Table:
    rows = [
        [
            subject.label,
            cache_cell(curve),
            format_speed(curve["burst_bytes_per_second"]),
            format_speed(curve["sustained_bytes_per_second"]),
            format_speed(curve["slowest_phase_bytes_per_second"]),
            format_speed(curve["mean_bytes_per_second"]),
            longest_stall(curve),
        ]
        for subject in subjects
        if (curve := subject.curve)
    ]
    return without_unknown_columns(
        ["Drive", "Cache", "Burst", "Sustained", "Slowest phase", "Whole run", "Longest stall"],
        rows,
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
    """For one drive a row for each stretch of its run; for several, the stretch that lasts."""
    found = [(each, _stretches(each.measurement.figures)) for each in subjects if each.measurement]
    if len(subjects) == 1 and found:
        stretches = found[0][1]
        rows = [[name, *_latency_cells(latency)] for name, latency in stretches.items()]
        table = without_unknown_columns(["When", *LATENCY_HEADINGS], rows)
        return replace(table, remarks=[_sources(latency) for latency in stretches.values()])
    rows, remarks = [], []
    for subject, stretches in found:
        if name := next((each for each in (AFTER, WHOLE) if each in stretches), None):
            in_cache = format_seconds(stretches[BEFORE]["mean"]) if BEFORE in stretches else UNKNOWN
            cells = _latency_cells(stretches[name])
            rows.append([subject.label, in_cache, *cells, longest_stall(subject.curve)])
            remarks.append(f"{name}. {_sources(stretches[name])}".strip())
    headings = ["Drive", "Mean before the cliff", *LATENCY_HEADINGS, "Longest stall"]
    return replace(without_unknown_columns(headings, rows), remarks=remarks)


def _stretches(figures: MeasurementFigures) -> dict[str, LatencyFigures]:
    """The whole run is there only if it says what the two halves do not."""
    curve, whole = figures["curve"], main_direction(figures)["latency_seconds"]
    before = curve["latency_before_cliff_seconds"] if curve else None
    after = curve["latency_after_cliff_seconds"] if curve else None
    stretches = {BEFORE: before, AFTER: after} if before and after else {}
    adds_percentiles = whole["p99"] and not (after and after["p99"])
    if (whole["mean"] or whole["max"]) and (adds_percentiles or not stretches):
        stretches[WHOLE] = whole
    return stretches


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
    if not curve or curve["stall_count"] is None:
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


def _latency_cells(latency: LatencyFigures) -> list[str]:
    """The mean is of the same quantity as the percentiles beside it."""
    mean = latency.get("clat_mean") if leaves_out_submitting(latency) else latency["mean"]
    return [format_seconds(s) for s in (mean, latency["p50"], latency["p99"], latency["max"])]


def _sources(latency: LatencyFigures) -> str:
    submitting = (
        "Mean and percentiles count from when a request was sent to the drive; "
        f"with the wait before that, the mean is {format_seconds(latency['mean'])}."
    )
    notes = (
        submitting if leaves_out_submitting(latency) else "",
        "Averages of short stretches, not of single requests."
        if latency["mean_source"] == "windows"
        else "",
        "Estimated across jobs." if latency["percentiles_estimated"] else "",
    )
    return " ".join(filter(None, notes))


def missing_note(what: str, labels: Iterable[str]) -> list[str]:
    names = "; ".join(labels)
    return [f"No {what}: {names}."] if names else []


def conditions_note(
    measurements: Mapping[str, Measured], *, by_depth: bool = True, by_block: bool = True
) -> list[str]:
    """Names the workload and the host, and says so where one chart holds unlike ones."""
    workloads = {
        label: describe_workload(each.figures, with_depth=by_depth, with_block=by_block)
        for label, each in measurements.items()
    }
    hosts = {label: each.provenance.host or "not recorded" for label, each in measurements.items()}
    return [
        *_shared("Workload", workloads),
        *_shared("Host", hosts),
        *_dates(measurements.values()),
    ]


def _dates(measurements: Iterable[Measured]) -> list[str]:
    days = sorted({day for each in measurements if (day := each.provenance.measured_on)})
    ends = dict.fromkeys(f"{day.day} {day:%b %Y}" for day in days[:1] + days[-1:])
    return [f"Dated {' to '.join(ends)}."] if days else []


def _shared(what: str, values: Mapping[str, str]) -> list[str]:
    commonest = [value for value, _ in Counter(values.values()).most_common(1)]
    odd = [f"{label}: {value}." for label, value in values.items() if value not in commonest]
    if odd:
        return [f"{what}s differ.", *odd, f"Otherwise: {commonest[0]}."]
    return [f"{what}: {value}." for value in commonest]


def caveats_and_credits(shown: Mapping[str, Sequence[Measured]]) -> list[str]:
    """Each once, naming the lines that it concerns unless that is all of them."""
    concerned: dict[str, dict[str, None]] = defaultdict(dict)
    for label, steps in shown.items():
        for provenance in (step.provenance for step in steps):
            for caveat in provenance.caveats:
                concerned[caveat["message"]][label] = None
            if provenance.credit:
                concerned[f"{provenance.credit}."][label] = None
    return [
        sentence if len(labels) == len(shown) else f"{'; '.join(labels)}: {sentence}"
        for sentence, labels in concerned.items()
    ]
