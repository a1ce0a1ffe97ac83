"""The comparison page."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse

from benchcatalog.charts.subjects import Subject
from benchcatalog.pages.scorecard import remarks_under, scorecard
from benchcatalog.web.choices import BUDGETS_MS, DEFAULT_BUDGET_MS, ChoicesForm
from benchcatalog.web.comparison_charts import draw_comparison
from benchcatalog.web.menu import url_with_ticks
from benchcatalog.web.rendering import (
    PAGE_SIZE,
    chosen_query,
    curve_view,
    render_with_charts,
    toggle,
)
from benchcatalog.web.sharing import Preview, pictured_chart
from benchcatalog.web.template_tags import format_money, shows_no_cache
from drives.models import Drive, Role
from drives.units import GB
from runs.analysis.rules.validity import Status
from runs.rankings.comparison import MAX_COMPARED, Comparison, Contender, find_drives
from runs.rankings.filters import DEFAULT_ORDERING, drives_with_standings, in_order, shows_the_demo
from runs.rankings.standings import TIERS
from runs.rankings.summary import summarise
from runs.workloads.definitions import WORKLOADS

DEFAULT_DRIVES = 4


class Chip(NamedTuple):
    subject: Subject
    remove_url: str
    contender: Contender


def compare(request: HttpRequest) -> HttpResponse:
    slugs = list(dict.fromkeys(request.GET.getlist("drive")))
    drives, unknown = find_drives(slugs[:MAX_COMPARED])
    if not slugs:
        drives = _starting_drives()
    hidden = request.GET.getlist("hide")
    comparison = _without_unmeasured_references(Comparison.of(drives, hidden_slugs=hidden))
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
    pinned_query = chosen_query(
        request,
        *(("drive", slug) for slug in chosen),
        *(("hide", each.slug) for each in references if each.slug in hidden),
    )
    chips = [
        Chip(subject, _without(request, each.drive, chosen, references), each)
        for subject, each in zip(drawing.subjects, comparison.contenders, strict=True)
    ]
    rivals = comparison.rivals
    copy_bytes = None if "copy_gb" in form.errors else choices.copy_bytes
    context = {
        "all_simulated": bool(drives) and all(drive.simulated for drive in drives),
        "chips": chips,
        "columns": [chip for chip in chips if chip.contender in rivals],
        "also_drawn": [chip for chip in chips if chip.contender not in rivals],
        "scorecard": scorecard(rivals, copy_bytes) if rivals else [],
        "remarks": remarks_under(rivals),
        "unmeasured": _unmeasured(comparison),
        "verified": [each for each in comparison.contenders if each.findings["verify"]],
        "has_details": any(each.drive.standing.results for each in comparison.contenders),
        "has_further_charts": not all(chart.is_empty for chart in drawing.further_charts),
        "has_copy_times": bool(fills) or any(each.curve for each in comparison.contenders),
        "shows_no_cache": [
            each.drive for each in comparison.contenders if shows_no_cache(each.findings)
        ],
        "further_charts": drawing.further_charts,
        "fill": fill,
        "summary": summary,
        "choose_url": url_with_ticks(request, "drives"),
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
        preview=Preview(title, " ".join([*_alarms(drives), *summary[:1]])) if drives else None,
        simulated=any(drive.simulated for drive in drives),
        shared_query=pinned_query,
    )


def _without_unmeasured_references(comparison: Comparison) -> Comparison:
    kept = [each for each in comparison.contenders if each.is_chosen or each.drive.standing.results]
    return replace(comparison, contenders=kept)


def _unmeasured(comparison: Comparison) -> list[str]:
    """The tests for which none of the drives has a result."""
    standings = [each.drive.standing for each in comparison.contenders]
    known = {test for standing in standings for test in standing.results}
    if any(standing.failed_units for standing in standings):
        known.add("verify")
    return [each.title.lower() for test, each in WORKLOADS.items() if test not in known]


def _alarms(drives: Sequence[Drive]) -> list[str]:
    """These come first in a link's preview, whose end may be cut off."""
    failed = (drive for drive in drives if drive.standing.failed_units)
    return [f"A unit sold as {drive} is fake or faulty." for drive in failed]


def _starting_drives() -> list[Drive]:
    """Something to look at before the reader chooses: the cheapest ranked, or some tested alike."""
    drives = drives_with_standings().filter(simulated=shows_the_demo())
    ranked = drives.filter(standing__tier=TIERS[Status.RANKED])
    if cheapest := list(in_order(ranked.filter(role=Role.NONE), "price")[:DEFAULT_DRIVES]):
        return cheapest
    tested = list(in_order(drives.filter(standing__test_count__gt=0), DEFAULT_ORDERING)[:PAGE_SIZE])
    by_test = ([each for each in tested if test in each.standing.results] for test in WORKLOADS)
    return next((alike for alike in by_test if len(alike) > 1), tested)[:DEFAULT_DRIVES]


def _without(
    request: HttpRequest, drive: Drive, chosen: list[str], references: Sequence[Drive]
) -> str:
    """The address of this comparison without that drive; none for the last one chosen."""
    query = dict(request.GET.lists()) | {"drive": [slug for slug in chosen if slug != drive.slug]}
    if drive in references:
        query["hide"] = [*query.get("hide", []), drive.slug]
    return f"?{urlencode(query, doseq=True)}" if query["drive"] else ""
