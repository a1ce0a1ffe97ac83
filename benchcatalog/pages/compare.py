from collections.abc import Sequence
from decimal import Decimal
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from benchcatalog.pages.comparison_charts import Choices, draw_comparison
from benchcatalog.pages.filtering import given
from benchcatalog.pages.rendering import curve_view, render_with_charts, toggle
from benchcatalog.pages.template_tags import format_money
from drives.forms import NumberField, SizeField
from drives.models import Drive, Role
from drives.units import GB
from runs.analysis.validity import Status
from runs.rankings.comparison import MAX_COMPARED, Comparison, find_drives
from runs.rankings.filters import DEFAULT_ORDERING, drives_with_standings, in_order, shows_the_demo
from runs.rankings.standings import TIERS
from runs.rankings.summary import summarise

# What a reader has set on this page, which goes along to the list and back.
CHOICES = ("x", "span", "scale", "copy_gb", "fill", "budget_ms", "hide")
DEFAULT_COPY_GB = 100
DEFAULT_DRIVES = 4
BUDGETS_MS = {"0.25": "250 µs", "1": "1 ms", "2": "2 ms", "20": "20 ms"}


class CopySizeField(NumberField):
    """A number of GB, or a size with its unit."""

    def to_python(self, value: Any) -> Any:
        if isinstance(value, str) and value.strip()[-1:].isalpha():
            return Decimal(SizeField().to_python(value) or 0) / GB
        return super().to_python(value)


class CopyForm(forms.Form):
    copy_gb = CopySizeField(min_value=Decimal("0.001"), max_value=1_000_000, required=False)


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
    listed_baseline = next((each for each in references if each.role == Role.HDD_BASELINE), None)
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
        "summary": summarise(comparison, format_money),
        "choose_url": f"{reverse('drives')}?{urlencode(given(request, ['drive', *CHOICES]))}",
        "is_sample": not slugs,
        "unknown": unknown,
        "left_out": len(slugs) - MAX_COMPARED if len(slugs) > MAX_COMPARED else 0,
        "has_hidden": any(each.slug in hidden for each in references),
        "has_baseline": bool(listed_baseline and listed_baseline.standing.run_id),
        "listed_baseline": listed_baseline,
        "has_premium": any(each.role == Role.PREMIUM_REFERENCE for each in references),
        "toggles": toggles,
        "budget": budget,
        "copy_form": copy_form,
        "copy_gb": request.GET["copy_gb"]
        if copy_form.errors
        else f"{Decimal(copy_gb).normalize():f}",
        "kept": [(k, v) for k, values in request.GET.lists() for v in values if k != "copy_gb"],
    }
    return render_with_charts(
        request, "compare.html", context, [*drawing.charts, *drawing.further_charts]
    )


def _starting_drives() -> list[Drive]:
    """Something to look at before the reader chooses: the cheapest ranked, or any tested."""
    drives = drives_with_standings().filter(simulated=shows_the_demo())
    ranked = drives.filter(standing__tier=TIERS[Status.RANKED])
    return list(in_order(ranked.filter(role=Role.NONE), "price")[:DEFAULT_DRIVES]) or list(
        in_order(drives.filter(standing__test_count__gt=0), DEFAULT_ORDERING)[:DEFAULT_DRIVES]
    )


def _without(
    request: HttpRequest, drive: Drive, chosen: list[str], references: Sequence[Drive]
) -> str:
    """The address of this comparison without that drive; none for the last one chosen."""
    query = request.GET.copy()
    query.setlist("drive", [slug for slug in chosen if slug != drive.slug])
    if drive in references:
        query.appendlist("hide", drive.slug)
    return f"?{query.urlencode()}" if query.getlist("drive") else ""
