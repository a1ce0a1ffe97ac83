"""The comparison page."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from benchcatalog.pages.lists import given
from benchcatalog.web.choices import BUDGETS_MS, CHOICES, DEFAULT_BUDGET_MS, ChoicesForm
from benchcatalog.web.comparison_charts import draw_comparison
from benchcatalog.web.rendering import curve_view, render_with_charts, toggle
from benchcatalog.web.sharing import Preview, pictured_chart
from benchcatalog.web.template_tags import format_money
from drives.models import Drive, Role
from drives.units import GB
from runs.analysis.rules.validity import Status
from runs.rankings.comparison import MAX_COMPARED, Comparison, find_drives
from runs.rankings.filters import DEFAULT_ORDERING, drives_with_standings, in_order, shows_the_demo
from runs.rankings.standings import TIERS
from runs.rankings.summary import summarise

DEFAULT_DRIVES = 4


def compare(request: HttpRequest) -> HttpResponse:
    slugs = list(dict.fromkeys(request.GET.getlist("drive")))
    drives, unknown = find_drives(slugs[:MAX_COMPARED])
    if not slugs:
        drives = _starting_drives()
    hidden = request.GET.getlist("hide")
    comparison = Comparison.of(drives, hidden_slugs=hidden)
    references = comparison.references
    form = ChoicesForm(request.GET)
    choices = form.choices()
    fills = {f"{100 * each:.0f}": f"{each:.0%} full" for each in comparison.measured_fill_fractions}
    fill = toggle(request, "fill", "Drive is", {"0": "Empty"} | fills)
    choices = replace(choices, fill_fraction=int(fill.value) / 100)
    drawing = draw_comparison(comparison, choices, only=pictured_chart(request))
    listed_baseline = next((each for each in references if each.role == Role.HDD_BASELINE), None)
    chosen = [drive.slug for drive in drives]
    summary = summarise(comparison, format_money)
    # It names the sample's drives too, so that a shared picture keeps showing them.
    pinned_query = urlencode([*(("drive", slug) for slug in chosen), *given(request, CHOICES)])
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
        "summary": summary,
        "choose_url": f"{reverse('drives')}?{urlencode(given(request, ['drive', *CHOICES]))}",
        "is_sample": not slugs,
        "unknown": unknown,
        "left_out": len(slugs) - MAX_COMPARED if len(slugs) > MAX_COMPARED else 0,
        "has_hidden": any(each.slug in hidden for each in references),
        "has_baseline": bool(listed_baseline and listed_baseline.standing.run_id),
        "listed_baseline": listed_baseline,
        "has_premium": any(each.role == Role.PREMIUM_REFERENCE for each in references),
        "toggles": curve_view(request)[1],
        "budget": toggle(request, "budget_ms", "Latency budget", BUDGETS_MS, DEFAULT_BUDGET_MS),
        "copy_errors": form["copy_gb"].errors,
        "copy_gb": request.GET["copy_gb"]
        if "copy_gb" in form.errors
        else f"{choices.copy_bytes / GB:.10g}",
        "pinned_query": pinned_query,
        "kept": [(k, v) for k, values in request.GET.lists() for v in values if k != "copy_gb"],
    }
    title = (
        " against ".join(map(str, drives)) if len(drives) < 3 else f"{len(drives)} drives compared"
    )
    return render_with_charts(
        request,
        "compare.html",
        context,
        [*drawing.charts, *drawing.further_charts],
        preview=Preview(title, "".join(summary[:1])) if drives else None,
        simulated=any(drive.simulated for drive in drives),
        shared_query=pinned_query,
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
    query = dict(request.GET.lists()) | {"drive": [slug for slug in chosen if slug != drive.slug]}
    if drive in references:
        query["hide"] = [*query.get("hide", []), drive.slug]
    return f"?{urlencode(query, doseq=True)}" if query["drive"] else ""
