from decimal import Decimal

from django import forms
from django.http import HttpRequest, HttpResponse

from benchcatalog.charts.curves import consistency_chart, latency_chart, speed_chart
from benchcatalog.charts.description import Chart
from benchcatalog.charts.details import copy_chart
from benchcatalog.charts.prices import value_chart
from benchcatalog.charts.subjects import Subject, subjects_of
from benchcatalog.charts.sweeps import sequential_read_chart, sweep_chart, sweeps_of
from benchcatalog.pages.rendering import curve_view, render_with_charts, toggle
from drives.forms import NumberField
from drives.models import Drive, Role
from drives.units import GB
from runs.models import Measurement
from runs.rankings.comparison import MAX_COMPARED, find_drives, line_up, other_tests, references_for
from runs.rankings.filters import DEFAULT_ORDERING, in_order, ranked_drives

DEFAULT_COPY_GB = 100
DEFAULT_DRIVES = 4
BUDGETS_MS = {"0.25": "250 µs", "1": "1 ms", "2": "2 ms", "20": "20 ms"}


class CopyForm(forms.Form):
    copy_gb = NumberField(min_value=Decimal("0.001"), max_value=1_000_000, required=False)


def compare(request: HttpRequest) -> HttpResponse:
    slugs = list(dict.fromkeys(request.GET.getlist("drive")))
    drives, unknown = find_drives(slugs[:MAX_COMPARED])
    if not slugs:
        drives = _starting_drives()
    references = references_for(drives) if drives else []
    hidden = request.GET.getlist("hide")
    contenders = line_up(drives, references, hidden)
    subjects = subjects_of(contenders)
    view, toggles = curve_view(request)
    budget = toggle(request, "budget_ms", "Latency budget", BUDGETS_MS, default="2")
    copy_form = CopyForm(request.GET)
    copy_gb = (copy_form.is_valid() and copy_form.cleaned_data["copy_gb"]) or DEFAULT_COPY_GB
    charts = [
        speed_chart(subjects, view),
        latency_chart(subjects, view),
        value_chart(subjects),
        copy_chart(subjects, contenders, float(copy_gb * GB)),
        *other_charts(subjects, float(budget.value) / 1000),
    ]
    chosen = [drive.slug for drive in drives]
    context = {
        "chips": [(each, _without(request, each.drive, chosen, references)) for each in subjects],
        "chosen": chosen,
        "is_sample": not slugs,
        "unknown": unknown,
        "left_out": len(slugs) - MAX_COMPARED if len(slugs) > MAX_COMPARED else 0,
        "has_hidden": any(each.slug in hidden for each in references),
        "has_baseline": any(each.role == Role.HDD_BASELINE for each in references),
        "has_premium": any(each.role == Role.PREMIUM_REFERENCE for each in references),
        "toggles": toggles,
        "budget": budget,
        "copy_form": copy_form,
        "copy_gb": copy_gb,
        "kept": [(k, v) for k, values in request.GET.lists() for v in values if k != "copy_gb"],
    }
    return render_with_charts(request, "compare.html", context, charts)


def other_charts(subjects: list[Subject], budget_seconds: float | None) -> list[Chart]:
    """Every workload but the sustained write, from each drive's newest run of it."""
    tests = other_tests([subject.drive for subject in subjects])
    mixed = {
        subject.label: sweep[0].pk
        for subject, sweep in sweeps_of(subjects, tests, "randrw")
        if sweep
    }
    with_curves = (
        Measurement.objects.with_series().select_related("run__host").in_bulk(mixed.values())
    )
    mixed_subjects = [
        Subject(each.label, each.style, each.drive, with_curves.get(mixed.get(each.label)))
        for each in subjects
    ]
    return [
        sweep_chart(sweeps_of(subjects, tests, "randread"), "randread", budget_seconds),
        sweep_chart(sweeps_of(subjects, tests, "randwrite"), "randwrite", budget_seconds),
        consistency_chart(mixed_subjects),
        sequential_read_chart(sweeps_of(subjects, tests, "read")),
    ]


def _starting_drives() -> list[Drive]:
    """Something to look at before the reader has chosen: the cheapest, real ones if any."""
    for simulated in (False, True):
        drives = ranked_drives().filter(simulated=simulated)
        cheapest = in_order(drives.filter(role=Role.NONE), "price")[:DEFAULT_DRIVES]
        if found := list(cheapest) or list(in_order(drives, DEFAULT_ORDERING)[:DEFAULT_DRIVES]):
            return found
    return []


def _without(request: HttpRequest, drive: Drive, chosen: list[str], references: list[Drive]) -> str:
    """The address of this comparison without that drive; none for the last one chosen."""
    query = request.GET.copy()
    query.setlist("drive", [slug for slug in chosen if slug != drive.slug])
    if drive in references:
        query.appendlist("hide", drive.slug)
    return f"?{query.urlencode()}" if query.getlist("drive") else ""
