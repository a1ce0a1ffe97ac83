from collections import defaultdict
from dataclasses import dataclass, replace

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.cache import add_never_cache_headers

from benchcatalog.charts import styles
from benchcatalog.charts.curves import annotated_speed_chart, latency_chart
from benchcatalog.charts.description import Chart
from benchcatalog.charts.details import histogram_chart, live_chart, temperature_chart
from benchcatalog.charts.subjects import Subject, label_of
from benchcatalog.charts.sweeps import sweep_chart
from benchcatalog.pages.rendering import curve_view, render_with_charts
from drives.units import format_block
from runs.analysis.figures import DirectionFigures, is_sequential_write, main_direction
from runs.analysis.wording import PATTERN_NAMES
from runs.models import Measurement, Run

RANDOM_PATTERNS = ("randread", "randwrite")
MAX_SWEEP_LINES = 8


@dataclass(frozen=True)
class Grid:
    """Queue depths down, job counts across. Each cell has its share of the most IOPS."""

    title: str
    job_counts: list[int]
    rows: list[tuple[int, list[tuple[DirectionFigures | None, int]]]]


def run_detail(request: HttpRequest, pk: int) -> HttpResponse:
    runs = Run.objects.visible_to(request.user).select_related("drive", "host", "device")
    run = get_object_or_404(runs, pk=pk)
    measurements = list(run.measurements.all())
    shown = _chosen(request, run, measurements)
    view, toggles = curve_view(request)
    subject = Subject(label_of(run.drive), styles.PLAIN, run.drive, shown)
    charts = [
        annotated_speed_chart([subject], view),
        latency_chart([subject], view),
        histogram_chart(shown.figures["latency_histogram"] if shown else []),
        temperature_chart(run.temperatures),
        live_chart(run.progress["curve"] if run.progress else []),
        *(_sweep(run, measurements, pattern) for pattern in RANDOM_PATTERNS),
    ]
    is_write = shown is not None and is_sequential_write(shown.figures)
    warnings = (note["message"] for each in measurements for note in each.figures["warnings"])
    said = {reason["message"] for reason in run.reasons}
    context = {
        "run": run,
        "measurements": measurements,
        "shown": shown,
        "is_write": is_write,
        "directions": _directions(shown) if shown else [],
        "warnings": [message for message in dict.fromkeys(warnings) if message not in said],
        "toggles": toggles if is_write else toggles[1:],
        "grids": _grids(measurements),
    }
    response = render_with_charts(
        request, "run.html", context, charts, about=f"{run} of {run.drive}"
    )
    if run.is_open:
        add_never_cache_headers(response)
    return response


def _chosen(request: HttpRequest, run: Run, measurements: list[Measurement]) -> Measurement | None:
    asked = (each for each in measurements if str(each.pk) == request.GET.get("measurement"))
    judged = (each for each in measurements if each.position == run.judged_position)
    with_curve = (each for each in measurements if each.figures["curve"])
    chosen = next(iter([*asked, *judged, *with_curve, *measurements]), None)
    return Measurement.objects.with_series().get(pk=chosen.pk) if chosen else None


def _directions(measurement: Measurement) -> list[tuple[str, DirectionFigures]]:
    figures = measurement.figures
    named = {"Written": figures["write"], "Read": figures["read"], "Moved": figures["mixed"]}
    return [(name, totals) for name, totals in named.items() if totals]


def _sweep(run: Run, measurements: list[Measurement], pattern: str) -> Chart:
    by_setup = defaultdict(list)
    for each in sorted(measurements, key=lambda each: each.queue_depth or 0):
        if each.pattern == pattern:
            by_setup[each.block_bytes or 0, each.jobs or 1].append(each)
    setups = sorted(by_setup)[:MAX_SWEEP_LINES]
    sweeps = [
        (Subject(_setup_label(run, *setup), style, run.drive, None), by_setup[setup])
        for setup, style in zip(setups, styles.drive_styles(), strict=False)
    ]
    chart = sweep_chart(sweeps if any(len(steps) > 1 for _, steps in sweeps) else [], pattern)
    # The legend already names each line's workload, and the page its host.
    return replace(chart, notes=chart.notes[:1])


def _setup_label(run: Run, block_bytes: int, jobs: int) -> str:
    label = f"{format_block(block_bytes or None)}, {jobs} job{'s' * (jobs > 1)}"
    return label + " (simulated)" * run.simulated


def _grids(measurements: list[Measurement]) -> list[Grid]:
    cells: dict[tuple[str, int | None], dict[tuple[int, int], DirectionFigures]] = defaultdict(dict)
    for each in measurements:
        if each.queue_depth and each.jobs and each.pattern in PATTERN_NAMES:
            totals = main_direction(each.figures)
            cells[each.pattern, each.block_bytes][each.queue_depth, each.jobs] = totals
    grids = []
    for (pattern, block_bytes), found in cells.items():
        depths, job_counts = (sorted(set(values)) for values in zip(*found, strict=True))
        most = max(totals["iops"] or 0 for totals in found.values())
        if len(depths) > 1 and len(job_counts) > 1 and most:
            shares = {at: round(100 * (totals["iops"] or 0) / most) for at, totals in found.items()}
            rows = [
                (depth, [(found.get((depth, n)), shares.get((depth, n), 0)) for n in job_counts])
                for depth in depths
            ]
            title = f"{PATTERN_NAMES[pattern].capitalize()}, {format_block(block_bytes)}"
            grids.append(Grid(title, job_counts, rows))
    return grids
