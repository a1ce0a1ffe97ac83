"""A run's page."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.cache import add_never_cache_headers

from benchcatalog.charts import description
from benchcatalog.charts.builders.block_sizes import block_sizes_chart
from benchcatalog.charts.builders.caches import cache_by_fill_chart, cache_recovery_chart
from benchcatalog.charts.builders.curves import annotated_speed_chart, latency_chart
from benchcatalog.charts.builders.details import histogram_chart, live_chart, temperature_chart
from benchcatalog.charts.builders.steady_state import steady_state_chart
from benchcatalog.charts.builders.tables import caveats_and_credits
from benchcatalog.charts.subjects import Subject, label_of
from benchcatalog.history.models import Edit
from benchcatalog.pages.run_sweeps import grids_of, run_sweep_chart
from benchcatalog.web.exporting import is_export
from benchcatalog.web.rendering import (
    PAGE_SIZE,
    chosen_query,
    curve_view,
    page_of,
    render_with_charts,
)
from runs.analysis.block_sizes import indexes_in
from runs.analysis.curves.series import OPENING_SECONDS
from runs.analysis.figures import (
    DirectionFigures,
    MeasurementFigures,
    has_warning,
    is_sequential_write,
    main_direction,
)
from runs.analysis.findings import Findings, find
from runs.analysis.measured import Measured
from runs.analysis.rules.against_catalog import against_catalog
from runs.analysis.rules.evidence import RANKED_TEST
from runs.analysis.rules.validity import NO_SEQUENTIAL_WRITE
from runs.analysis.steady_state import describe_steady_state
from runs.fio.warnings import WarningCode
from runs.ingest.corrections import twins_of
from runs.models import Measurement, Run
from runs.rankings.like_for_like import compared_in
from runs.workloads.definitions import BLOCK_SIZES, STEADY_STATE, WORKLOADS

SWEPT_TESTS = ("random-read", "random-write")
CACHE_TESTS = ("cache-by-fill", "cache-recovery")
MAX_WARNINGS_SHOWN = 20
MAX_CANDIDATES = 50


def run_detail(request: HttpRequest, pk: int) -> HttpResponse:
    runs = Run.objects.visible_to(request.user).select_related("drive", "host", "device")
    run = get_object_or_404(runs, pk=pk)
    measurements = list(run.measurements.all())
    page = page_of(request, measurements)
    shown = _chosen(request, run, measurements)
    view, toggles = curve_view(request)
    drive = run.drive
    plain = shown.plain() if shown else None
    # A finding that is newer than the run's analysis reads as unknown.
    findings = find([]) | run.findings
    steps = _staged_steps(measurements, findings)
    subject = Subject(label_of(drive), description.PLAIN, drive, plain, steps, findings)
    charts = [
        annotated_speed_chart([subject], view),
        latency_chart([subject], view),
        histogram_chart(plain.figures["latency_histogram"] if plain else []),
        temperature_chart(run.temperatures),
        live_chart(run.progress["curve"] if run.progress else []),
        *(run_sweep_chart(drive, measurements, test) for test in SWEPT_TESTS),
        cache_by_fill_chart([subject]),
        cache_recovery_chart([subject]),
        steady_state_chart([subject]),
        block_sizes_chart([replace(subject, measurement=None)]),
    ]
    figures = plain.figures if plain else None
    is_write = figures and is_sequential_write(figures) and not figures["workload"]["flushes"]
    if (
        is_export(request)
        and figures
        and (main_direction(figures)["seconds"] or inf) <= OPENING_SECONDS
    ):
        toggles = []  # Its opening is the whole run, and would double the files of a sweep.
    context = {
        "run": run,
        "all_simulated": run.simulated,
        "page": page,
        "shown": shown,
        "figures": figures,
        "is_write": is_write,
        "directions": _directions(shown) if shown else [],
        "compared_tests": _compared_tests(measurements, findings),
        "settling": _settling(measurements, findings),
        "unrecorded": _unrecorded(run, figures),
        "reasons": _reasons(run),
        "warnings": [*_burst_beside_catalog(run, measurements), *_warnings(run, measurements)],
        "candidates": _candidates(run, measurements),
        "toggles": [each for each in toggles if is_write or each.name in ("span", "scale")],
        "grids": grids_of(measurements, list(page)),
    }
    if request.user.is_staff:
        context |= {"twins": twins_of(run), "edits": Edit.objects.filter(run=run)[:PAGE_SIZE]}
        context["originals"] = run.files.filter(private=True)
    response = render_with_charts(
        request,
        "run.html",
        context,
        charts,
        f"{run} of {run.drive}",
        simulated=run.simulated,
        shared_query=chosen_query(
            request,
            *([("measurement", shown.pk)] if shown and "measurement" in request.GET else []),
        ),
        warnings=[
            *_reasons(run),
            *_warnings(run, [shown] if shown else []),
            *caveats_and_credits({subject.label: [plain]} if plain else {}),
        ],
    )
    if run.is_open:
        add_never_cache_headers(response)
    return response


def _chosen(request: HttpRequest, run: Run, measurements: list[Measurement]) -> Measurement | None:
    asked = (each for each in measurements if str(each.pk) == request.GET.get("measurement"))
    judged = (each for each in measurements if each.position == run.judged_position)
    comparable = (each for each in measurements if each.comparable and each.figures["curve"])
    with_curve = (each for each in measurements if each.figures["curve"])
    chosen = next(iter([*asked, *judged, *comparable, *with_curve, *measurements]), None)
    return run.measurements.defer(None).filter(pk=chosen.pk).first() if chosen else None


def _staged_steps(
    measurements: Sequence[Measurement], findings: Findings
) -> dict[str, list[Measured]]:
    """A chart of findings takes its workload, date, caveats and credit from its first step."""
    first = {each.test: each for each in reversed(measurements)}
    steps = {test: [first[test].plain()] for test in CACHE_TESTS if test in first}
    if swept := indexes_in(findings["block_sizes"]):
        steps[BLOCK_SIZES] = [each.plain() for each in measurements if each.position == min(swept)]
    if findings["steady_state"]:
        steps[STEADY_STATE] = [each.plain() for each in measurements if each.test == STEADY_STATE]
    return steps


def _settling(measurements: Sequence[Measurement], findings: Findings) -> str:
    if not (found := findings["steady_state"]):
        return ""
    jobs = (each for each in measurements if each.position == found["measurement_index"])
    return describe_steady_state(found, next((each.figures for each in jobs), None))


def _directions(measurement: Measurement) -> list[tuple[str, DirectionFigures]]:
    figures = measurement.figures
    named = {"Written": figures["write"], "Read": figures["read"], "Moved": figures["mixed"]}
    return [(name, totals) for name, totals in named.items() if totals]


def _compared_tests(measurements: Sequence[Measurement], findings: Findings) -> list[str]:
    tests = {test for each in measurements for test in compared_in(each, findings["block_sizes"])}
    return [workload.title.lower() for test, workload in WORKLOADS.items() if test in tests]


def _unrecorded(run: Run, figures: MeasurementFigures | None) -> list[str]:
    known = {
        "the host": run.host,
        "the controller": run.controller or (run.host and run.host.controller),
        "whether it used a file": run.target or (figures and figures["workload"]["target"]),
        "whether the drive was emptied first (TRIM)": run.trimmed is not None,
    }
    return [what for what, is_known in known.items() if not is_known]


def _reasons(run: Run) -> list[str]:
    """A run of another test was never meant to be ranked, so that is not held against it."""
    if run.reasons != [NO_SEQUENTIAL_WRITE] or run.judged_position is not None:
        return [reason["message"] for reason in run.reasons]
    if run.comparable:
        return []
    if not run.completed:
        return ["The run did not finish."]
    return ["It holds no usable measurement of a test that drives are compared by."]


def _warnings(run: Run, measurements: Sequence[Measurement]) -> list[str]:
    said = {note["message"] for note in [*run.reasons, *run.caveats]}
    found = (note["message"] for each in measurements for note in each.figures["warnings"])
    unsaid = [message for message in dict.fromkeys(found) if message not in said]
    if (more := len(unsaid) - MAX_WARNINGS_SHOWN) > 0:
        return [*unsaid[:MAX_WARNINGS_SHOWN], f"There are {more:,} more in the run's JSON."]
    return unsaid


def _burst_beside_catalog(run: Run, measurements: Sequence[Measurement]) -> list[str]:
    """What the drive falls to after a short test's speed, if another run has measured that."""
    judged = (each.figures for each in measurements if each.position == run.judged_position)
    burst = next((each for each in judged if has_warning(each, WarningCode.BURST_ONLY)), None)
    if not burst or not (published := run.drive.standing.measurement):
        return []
    return [against_catalog(burst, published.shown_figures)["sentence"]]


def _candidates(run: Run, measurements: Sequence[Measurement]) -> list[Measurement]:
    """What a maintainer can pick: each sustained write, and one measurement of each other drive."""
    if not run.holds_several_drives and not run.picked_measurement:
        return []
    writes = [each for each in measurements if each.test == RANKED_TEST]
    others = {each.figures["drive_label"]: each for each in reversed(measurements)}
    for each in writes:
        others.pop(each.figures["drive_label"], None)
    return sorted([*writes, *others.values()], key=lambda each: each.position)[:MAX_CANDIDATES]
