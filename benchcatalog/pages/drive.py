"""A drive's page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from benchcatalog.charts import description
from benchcatalog.charts.builders.by_test import charts_by_test, charts_of_further_tests
from benchcatalog.charts.builders.curves import annotated_speed_chart, latency_chart, overlay_charts
from benchcatalog.charts.builders.details import advertised_chart
from benchcatalog.charts.subjects import DriveFacts, Subject, label_of
from benchcatalog.web.comparison_charts import steps_to_draw, subjects_of
from benchcatalog.web.rendering import (
    PAGE_SIZE,
    chosen_query,
    curve_view,
    page_of,
    render_with_charts,
)
from benchcatalog.web.sharing import Preview
from drives.models import Drive, Kind, Role
from drives.offers import current_rates, offers_among
from drives.search import other_capacities
from drives.units import GB, UNKNOWN, format_bytes, format_number, format_seconds, format_speed
from runs.analysis.copy_time import CopyTime
from runs.analysis.rules.evidence import RANKED_TEST
from runs.models import Measurement, Run
from runs.models.measurements import with_runs
from runs.rankings.comparison import MAX_COMPARED, Comparison, Contender, references_for
from runs.rankings.filters import drives_with_standings
from runs.rankings.places import better_buys, place_among, rivals_of
from runs.rankings.samples import Sample, samples_of, to_overlay
from runs.rankings.value import TESTS_BY_USE, RatedUse, uses_of
from runs.workloads.definitions import WORKLOADS

MAX_PRICES_SHOWN = 100
# The page has a place for each of these tests, and one more for all others.
OWN_FOLDS = (
    RANKED_TEST,
    "random-read",
    "random-write",
    "sync-write",
    "cache-by-fill",
    "cache-recovery",
    "steady-state",
    "block-sizes",
)
COPY_SIZES = {
    1 * GB: "a day's photos",
    10 * GB: "a film",
    100 * GB: "a large game",
    500 * GB: "a backup",
}


class CopyRow(NamedTuple):
    size_bytes: int
    example: str
    time: CopyTime
    baseline_time: CopyTime | None


def drive_detail(request: HttpRequest, slug: str) -> HttpResponse:
    drive = get_object_or_404(drives_with_standings(), slug=slug)
    references = [each for each in references_for([drive]) if each.role == Role.HDD_BASELINE]
    comparison = Comparison.of([drive], references, steps=steps_to_draw())
    contender, baseline = comparison.contenders[0], comparison.baseline
    subject, *beside = subjects_of(comparison.contenders)
    curves = _curve_of_each_run(drive)
    write = contender.measurement or _unranked_write(curves)
    if write and not contender.measurement:
        label = label_of(subject.drive, "not ranked")
        subject = replace(subject, label=label, measurement=write.plain())
    overlaid = [each for each in curves if str(each.run_id) in request.GET.getlist("run")]
    view, toggles = curve_view(request)
    other_charts = charts_by_test([subject])
    further_charts = charts_of_further_tests([subject], other_charts)
    charts = [
        annotated_speed_chart([subject, *beside] if subject.curve else [], view),
        latency_chart([subject], view),
        *other_charts,
        *further_charts,
        *overlay_charts(_run_subjects(subject.drive, overlaid[:MAX_COMPARED]), view),
    ]
    if contender.curve:
        advertised = drive.advertised_write_bytes_per_second
        charts.append(advertised_chart(advertised, subject, next(iter(beside), None)))
    prices, samples = list(drive.prices.all()), samples_of(drive)
    verdict = contender.verdict(baseline) or _verdict_without_a_long_write(drive)
    runs_by_test = Counter(each.test for each in curves)
    standing, uses = drive.standing, uses_of(drive)
    speed = None if standing.provisional else standing.sustained_bytes_per_second
    context = {
        "drive": drive,
        "all_simulated": drive.simulated,
        "place": speed and place_among(rivals_of(drive), speed),
        "better_buys": None if contender.price_is_old else better_buys(drive),
        "copies": _copies(contender, baseline),
        "specifications": _specifications(drive),
        "contender": contender,
        "run": write and write.run,
        "verdict": verdict,
        "curve": contender.curve,
        "baseline": baseline and baseline.drive,
        "listed_baseline": next(iter(references), None),
        "uses": uses,
        "use_remarks": _use_remarks(uses),
        "other_tests": [
            WORKLOADS[test].title.lower()
            for test in WORKLOADS
            if test in standing.results and test not in OWN_FOLDS
        ],
        "break_even_bytes": contender.break_even_bytes(baseline),
        "toggles": toggles,
        "further_charts": further_charts,
        "has_further_charts": not all(chart.is_empty for chart in further_charts),
        "measured": [
            each.title.lower() for test, each in WORKLOADS.items() if test in standing.results
        ],
        "unmeasured": _unmeasured(drive),
        "repeated": [each for each in curves if runs_by_test[each.test] > 1 or each in overlaid],
        "overlaid": overlaid,
        "samples": samples[:PAGE_SIZE],
        "sample_count": len(samples),
        "overlay_url": _overlay_url(to_overlay(samples, standing, MAX_COMPARED)),
        "offers": offers_among(prices, current_rates())[:MAX_PRICES_SHOWN],
        "prices": prices[:MAX_PRICES_SHOWN],
        "siblings": other_capacities(Drive.objects.all(), drive)[:PAGE_SIZE],
        "page": page_of(request, Run.objects.filter(drive=drive).visible_to(request.user).listed()),
    }
    return render_with_charts(
        request,
        "drive.html",
        context,
        charts,
        str(drive),
        preview=Preview(str(drive), " ".join([*_doubts(drive), verdict])),
        simulated=drive.simulated,
        shared_query=chosen_query(request, *(("run", each.run_id) for each in overlaid)),
    )


def _overlay_url(samples: Sequence[Sample]) -> str:
    query = [("run", each.run.pk) for each in samples]
    return reverse("compare", query=query, fragment="cliff") if len(samples) > 1 else ""


def _verdict_without_a_long_write(drive: Drive) -> str:
    """The most telling thing that is known."""
    standing, unknown = drive.standing, "its sustained write speed is not known yet"
    if standing.rated_bytes_per_second:
        speed = format_speed(standing.rated_bytes_per_second)
        return f"A short write ran at {speed}, so it sustains no more than that."
    if standing.random_read_latency_seconds:
        wait = format_seconds(standing.random_read_latency_seconds)
        return f"A small random read takes {wait}, but {unknown}."
    if standing.sync_latency_seconds:
        wait = format_seconds(standing.sync_latency_seconds)
        return f"A small write takes {wait} to be safe, but {unknown}."
    if standing.sequential_read_bytes_per_second:
        speed = format_speed(standing.sequential_read_bytes_per_second)
        return f"It reads large files at {speed}, but {unknown}."
    return f"{unknown.capitalize()}."


def _use_remarks(uses: Sequence[RatedUse]) -> list[str]:
    """The caveats and credit of each test behind a rating, once."""
    said = {TESTS_BY_USE[each.name]: each.remarks for each in uses if each.use["figure"]}
    return [f"{WORKLOADS[test].title}: {remarks}" for test, remarks in said.items() if remarks]


def _copies(contender: Contender, baseline: Contender | None) -> list[CopyRow]:
    is_rival = baseline and baseline.drive != contender.drive and baseline.tool == contender.tool
    rival = baseline if is_rival else None
    return [
        CopyRow(size_bytes, example, time, rival.copy_time(size_bytes) if rival else None)
        for size_bytes, example in COPY_SIZES.items()
        if (time := contender.copy_time(size_bytes))
    ]


def _specifications(drive: Drive) -> dict[str, str]:
    """Those that are known."""
    dram = [
        drive.get_dram_display(),
        *([format_bytes(drive.dram_bytes)] if drive.dram_bytes else []),
    ]
    of_disk = {
        "RPM": format_number(drive.rpm),
        "Recording": drive.get_recording_display(),
    }
    protection = {True: "Yes", False: "No", None: ""}[drive.power_loss_protection]
    of_flash = {
        "Flash": drive.get_flash_type_display(),
        "DRAM": ", ".join(dram),
        "Endurance (TBW)": format_bytes(drive.endurance_bytes),
        "Power-loss protection": protection,
    }
    found = {
        "Kind": drive.get_kind_display(),
        "Capacity": format_bytes(drive.capacity_bytes),
        "Interface": drive.get_interface_display(),
        "Form factor": drive.form_factor,
        **(of_disk if drive.kind == Kind.HDD else of_flash),
        "Advertised write": format_speed(drive.advertised_write_bytes_per_second),
        "Controller": drive.controller,
        "Other names": drive.other_names,
        "Part number": drive.part_number,
    }
    return {name: text for name, text in found.items() if text not in ("", "Unknown", UNKNOWN)}


def _doubts(drive: Drive) -> list[str]:
    """These come first in a link's preview, whose end may be cut off."""
    doubts = {
        "A unit sold as this drive is fake or faulty.": drive.standing.failed_units,
        f"Its {drive.standing.disagreement}.": drive.standing.runs_disagree,
        "Provisional, from a short run.": drive.standing.provisional,
    }
    return [sentence for sentence, applies in doubts.items() if applies]


def _unmeasured(drive: Drive) -> list[str]:
    """The verdict already says so if there is no sustained write."""
    known = {RANKED_TEST, *drive.standing.results}
    if drive.standing.failed_units:
        known.add("verify")
    return [each.title.lower() for test, each in WORKLOADS.items() if test not in known]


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


def _unranked_write(curves: Sequence[Measurement]) -> Measurement | None:
    """A curve to look at while none counts, unless it may be of other hardware."""
    writes = [
        each
        for each in curves
        if each.run.judged_position is not None and not each.run.may_be_other_hardware
    ]
    return next(iter(_with_curves(writes[:1])), None)


def _with_curves(measurements: Sequence[Measurement]) -> list[Measurement]:
    by_id = with_runs(Measurement.objects.with_series().in_bulk([m.pk for m in measurements]))
    return [by_id[each.pk] for each in measurements if each.pk in by_id]


def _run_subjects(drive: DriveFacts, measurements: Sequence[Measurement]) -> list[Subject]:
    return [
        Subject(_run_label(each.run), style, drive, each.plain())
        for each, style in zip(_with_curves(measurements), description.drive_styles(), strict=False)
    ]


def _run_label(run: Run) -> str:
    label = f"{run} on {run.host or 'an unrecorded host'}"
    controller = run.controller or (run.host.controller if run.host else "")
    notes = ", ".join(filter(None, [controller, "simulated" if run.simulated else ""]))
    return f"{label} ({notes})" if notes else label
