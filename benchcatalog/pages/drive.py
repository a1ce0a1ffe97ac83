from collections import Counter

from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from benchcatalog.charts import styles
from benchcatalog.charts.curves import annotated_speed_chart, latency_chart, overlay_charts
from benchcatalog.charts.details import advertised_chart
from benchcatalog.charts.subjects import Subject, label_of, subjects_of
from benchcatalog.pages.compare import other_charts
from benchcatalog.pages.rendering import PAGE_SIZE, curve_view, page_of, render_with_charts
from drives.models import Drive, Role
from runs.analysis.figures import is_sequential_write
from runs.analysis.verdict import verdict
from runs.models import Measurement, Run
from runs.rankings.comparison import (
    MAX_COMPARED,
    baseline_of,
    disagreeing_speeds,
    line_up,
    references_for,
)
from runs.rankings.filters import drives_with_standings

MAX_PRICES_SHOWN = 100


def drive_detail(request: HttpRequest, slug: str) -> HttpResponse:
    drive = get_object_or_404(drives_with_standings(), slug=slug)
    references = [each for each in references_for([drive]) if each.role == Role.HDD_BASELINE]
    contenders = line_up([drive], references)
    contender, baseline = contenders[0], baseline_of(contenders)
    subject, *beside = subjects_of(contenders)
    curves = _curve_of_each_run(drive)
    writes = [each for each in curves if is_sequential_write(each.figures)]
    if not subject.measurement and writes:
        subject = Subject(
            label_of(drive, "not ranked"), subject.style, drive, _loaded(writes[:1])[0]
        )
    overlaid = [each for each in curves if str(each.run_id) in request.GET.getlist("run")]
    view, toggles = curve_view(request)
    others = other_charts([subject], None)
    charts = [
        annotated_speed_chart([subject, *beside] if subject.curve else [], view),
        latency_chart([subject], view),
        advertised_chart(subject, next(iter(beside), None)),
        *others,
        *overlay_charts(_run_subjects(drive, overlaid[:MAX_COMPARED]), view),
    ]
    rival = baseline.curve if baseline and baseline is not contender else None
    rival_speed = rival["sustained_bytes_per_second"] if rival else None
    runs_by_pattern = Counter(each.pattern or "write" for each in curves)
    context = {
        "drive": drive,
        "run": subject.measurement and subject.measurement.run,
        "verdict": contender.curve and verdict(contender.curve, rival_speed),
        "curve": contender.curve,
        "baseline": baseline and baseline.drive,
        "break_even_bytes": contender.break_even_bytes(baseline),
        "disagreement": disagreeing_speeds(drive),
        "toggles": toggles,
        "unmeasured": [chart.slug.replace("-", " ") for chart in others if chart.is_empty],
        "repeated": [each for each in curves if runs_by_pattern[each.pattern or "write"] > 1],
        "overlaid": overlaid,
        "prices": drive.prices.all()[:MAX_PRICES_SHOWN],
        "page": page_of(request, Run.objects.filter(drive=drive).visible_to(request.user).listed()),
    }
    return render_with_charts(request, "drive.html", context, charts, about=str(drive))


def _curve_of_each_run(drive: Drive) -> list[Measurement]:
    """The write that a published run was judged by, or else its first measurement; newest first."""
    found = Measurement.objects.filter(
        run__drive=drive,
        run__published=True,
        position=Coalesce("run__judged_position", 0),
        series_blob__isnull=False,
    )
    newest_first = found.select_related("run__host").order_by("-run__measured_at", "-run_id")
    return list(newest_first[:PAGE_SIZE])


def _loaded(measurements: list[Measurement]) -> list[Measurement]:
    with_series = Measurement.objects.with_series().select_related("run__host")
    by_id = with_series.in_bulk([each.pk for each in measurements])
    return [by_id[each.pk] for each in measurements]


def _run_subjects(drive: Drive, measurements: list[Measurement]) -> list[Subject]:
    subjects = []
    for each, style in zip(_loaded(measurements), styles.drive_styles(), strict=False):
        run = each.run
        controller = run.controller or (run.host.controller if run.host else "")
        notes = ", ".join(filter(None, [controller, "simulated" * run.simulated]))
        label = f"{run} on {run.host or 'an unrecorded host'}" + f" ({notes})" * bool(notes)
        subjects.append(Subject(label, style, drive, each))
    return subjects
