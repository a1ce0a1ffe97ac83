from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from benchcatalog.charts import styles
from benchcatalog.charts.curves import annotated_speed_chart, latency_chart, speed_chart
from benchcatalog.charts.details import advertised_chart
from benchcatalog.charts.subjects import Subject, label_of, subjects_of
from benchcatalog.pages.compare import other_charts
from benchcatalog.pages.rendering import PAGE_SIZE, curve_view, page_of, render_with_charts
from benchcatalog.pages.verdict import verdict
from drives.models import Drive, Role
from runs.comparison import MAX_COMPARED, baseline_of, disagreeing_speeds, line_up, references_for
from runs.filters import drives_with_standings
from runs.models import Measurement, Run


def drive_detail(request: HttpRequest, slug: str) -> HttpResponse:
    drive = get_object_or_404(drives_with_standings(), slug=slug)
    references = [each for each in references_for([drive]) if each.role == Role.HDD_BASELINE]
    contenders = line_up([drive], references)
    contender, baseline = contenders[0], baseline_of(contenders)
    subject, *beside = subjects_of(contenders)
    writes = _sequential_writes(drive)
    if not subject.measurement and (newest := next(iter(writes), None)):
        subject = Subject(label_of(drive, "not ranked"), subject.style, drive, _loaded([newest])[0])
    overlaid = [each for each in writes if str(each.run_id) in request.GET.getlist("run")]
    view, toggles = curve_view(request)
    if overlay := _overlay(drive, overlaid[:MAX_COMPARED]):
        curves = [speed_chart(overlay, view), latency_chart(overlay, view)]
    else:
        shown = [subject, *(each for each in beside if subject.curve and each.curve)]
        curves = [annotated_speed_chart(shown, view), latency_chart([subject], view)]
    charts = [
        *curves,
        advertised_chart(subject, next(iter(beside), None)),
        *other_charts([subject], None),
    ]
    rival = baseline.curve if baseline and baseline is not contender else None
    rival_speed = rival["sustained_bytes_per_second"] if rival else None
    context = {
        "drive": drive,
        "run": subject.measurement and subject.measurement.run,
        "verdict": contender.curve and verdict(contender.curve, rival_speed),
        "curve": contender.curve,
        "baseline": baseline and baseline.drive,
        "break_even_bytes": contender.break_even_bytes(baseline),
        "disagreement": disagreeing_speeds(drive),
        "toggles": toggles,
        "writes": writes,
        "overlaid": overlaid,
        "prices": drive.prices.all()[: 4 * PAGE_SIZE],
        "page": page_of(request, Run.objects.filter(drive=drive).visible_to(request.user).listed()),
    }
    return render_with_charts(request, "drive.html", context, charts)


def _sequential_writes(drive: Drive) -> list[Measurement]:
    """The write that each published run was judged by, newest first."""
    judged = Measurement.objects.filter(
        run__drive=drive, run__published=True, position=F("run__judged_position")
    )
    newest_first = judged.select_related("run__host").order_by("-run__measured_at", "-run_id")
    return [each for each in newest_first[:PAGE_SIZE] if each.figures["curve"]]


def _loaded(writes: list[Measurement]) -> list[Measurement]:
    with_series = Measurement.objects.with_series().select_related("run__host")
    by_id = with_series.in_bulk([each.pk for each in writes])
    return [by_id[each.pk] for each in writes]


def _overlay(drive: Drive, writes: list[Measurement]) -> list[Subject]:
    subjects = []
    for each, style in zip(_loaded(writes), styles.drive_styles(), strict=False):
        run = each.run
        notes = [
            run.controller or (run.host.controller if run.host else ""),
            run.status * (not run.ranked),
            "simulated" * run.simulated,
        ]
        details = ", ".join(filter(None, notes))
        label = f"{run} on {run.host or 'an unrecorded host'}" + f" ({details})" * bool(details)
        subjects.append(Subject(label, style, drive, each))
    return subjects
