from collections.abc import Sequence
from decimal import Decimal

from django import forms
from django.http import HttpRequest, HttpResponse

from benchcatalog.pages.comparison_charts import Choices, draw_comparison
from benchcatalog.pages.rendering import curve_view, render_with_charts, toggle
from drives.forms import NumberField
from drives.models import Drive, Role
from drives.units import GB
from runs.rankings.comparison import MAX_COMPARED, Comparison, find_drives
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
    hidden = request.GET.getlist("hide")
    comparison = Comparison.of(drives, hidden_slugs=hidden)
    references = comparison.references
    view, toggles = curve_view(request)
    budget = toggle(request, "budget_ms", "Latency budget", BUDGETS_MS, default="2")
    copy_form = CopyForm(request.GET)
    copy_gb = (copy_form.is_valid() and copy_form.cleaned_data["copy_gb"]) or DEFAULT_COPY_GB
    fills = {f"{100 * each:.0f}": f"{each:.0%} full" for each in comparison.measured_fill_fractions}
    fill = toggle(request, "fill", "Drive is", {"0": "Empty"} | fills)
    choices = Choices(view, float(copy_gb * GB), int(fill.value) / 100, float(budget.value) / 1000)
    drawing = draw_comparison(comparison, choices)
    chosen = [drive.slug for drive in drives]
    context = {
        "chips": [
            (subject, _without(request, each.drive, chosen, references))
            for subject, each in zip(drawing.subjects, comparison.contenders, strict=True)
        ],
        "verified": [
            each
            for each in comparison.contenders
            if each.findings["verify"] or each.drive.standing.failed_units
        ],
        "further_charts": drawing.further_charts,
        "fill": fill,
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
    return render_with_charts(
        request, "compare.html", context, [*drawing.charts, *drawing.further_charts]
    )


def _starting_drives() -> list[Drive]:
    """Something to look at before the reader has chosen: the cheapest, real ones if any."""
    for simulated in (False, True):
        drives = ranked_drives().filter(simulated=simulated)
        cheapest = in_order(drives.filter(role=Role.NONE), "price")[:DEFAULT_DRIVES]
        if found := list(cheapest) or list(in_order(drives, DEFAULT_ORDERING)[:DEFAULT_DRIVES]):
            return found
    return []


def _without(
    request: HttpRequest, drive: Drive, chosen: list[str], references: Sequence[Drive]
) -> str:
    """The address of this comparison without that drive; none for the last one chosen."""
    query = request.GET.copy()
    query.setlist("drive", [slug for slug in chosen if slug != drive.slug])
    if drive in references:
        query.appendlist("hide", drive.slug)
    return f"?{query.urlencode()}" if query.getlist("drive") else ""
