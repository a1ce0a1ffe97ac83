"""The comparison page."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse

from benchcatalog.charts.subjects import Subject
from benchcatalog.pages.scorecard import remarks_under, scorecard
from benchcatalog.web.choices import BUDGETS_MS, DEFAULT_BUDGET_MS, ChoicesForm
from benchcatalog.web.comparison_charts import draw_comparison, steps_to_draw
from benchcatalog.web.menu import url_with_ticks
from benchcatalog.web.rendering import (
    PAGE_SIZE,
    chosen_query,
    curve_view,
    given,
    render_with_charts,
    toggle,
)
from benchcatalog.web.sharing import Preview, pictured_chart
from benchcatalog.web.template_tags import format_money, shows_no_cache
from drives.models import Drive, Role
from drives.units import GB
from runs.analysis.rules.validity import Status
from runs.rankings.chosen_runs import find_runs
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
    run_ids = list(dict.fromkeys(request.GET.getlist("run")))
    runs, unknown_runs = find_runs(run_ids[: max(MAX_COMPARED - len(slugs), 0)])
    if not (slugs or run_ids):
        drives = _starting_drives()
    hidden = request.GET.getlist("hide")
    pictured = pictured_chart(request)
    comparison = Comparison.of(drives, None, hidden, runs, steps_to_draw(pictured))
    comparison = _without_unmeasured_references(comparison)
    references = comparison.references
    form = ChoicesForm(request.GET)
    choices = form.choices()
    fills = {f"{100 * each:.0f}": f"{each:.0%} full" for each in comparison.measured_fill_fractions}
    fill = toggle(request, "fill", "Drive is", {"0": "Empty"} | fills)
    choices = replace(choices, fill_fraction=int(fill.value) / 100)
    drawing = draw_comparison(comparison, choices, only=pictured)
    listed_baseline = next((each for each in references if each.role == Role.HDD_BASELINE), None)
    chosen = [each for each in comparison.contenders if each.is_chosen]
    chosen_drives = list(dict.fromkeys(each.drive for each in chosen))
    summary = summarise(comparison, format_money)
    # It names the sample's drives too, so that a shared picture keeps showing them.
    pinned_query = chosen_query(
        request,
        *map(_parameter, chosen),
        *(("hide", each.slug) for each in references if each.slug in hidden),
    )
    chips = [
        Chip(subject, _without(request, each, chosen), each)
        for subject, each in zip(drawing.subjects, comparison.contenders, strict=True)
    ]
    rivals = comparison.rivals
    copy_bytes = None if "copy_gb" in form.errors else choices.copy_bytes
    context = {
        "all_simulated": bool(chosen) and all(drive.simulated for drive in chosen_drives),
        "chips": chips,
        "warned_of": _once_each(comparison.contenders),
        "empty_runs": [
            each.run for each in chosen if each.run and not each.drive.standing.is_rated
        ],
        "columns": [chip for chip in chips if chip.contender in rivals],
        "also_drawn": [chip for chip in chips if chip.contender not in rivals],
        "scorecard": scorecard(rivals, copy_bytes) if rivals else [],
        "remarks": remarks_under(rivals),
        "unmeasured": _unmeasured(comparison),
        "verified": [each for each in comparison.contenders if each.findings["verify"]],
        "has_details": any(each.drive.standing.results for each in comparison.contenders),
        "lacks_own_cliff": not any(each.curve for each in chosen),
        "has_further_charts": not all(chart.is_empty for chart in drawing.further_charts),
        "has_copy_times": bool(fills) or any(each.curve for each in comparison.contenders),
        "shows_no_cache": [
            each.drive for each in comparison.contenders if shows_no_cache(each.findings)
        ],
        "further_charts": drawing.further_charts,
        "fill": fill,
        "summary": summary,
        "choose_url": url_with_ticks(request, "drives"),
        "is_sample": not (slugs or run_ids),
        "unknown": [*unknown, *(f"run {pk}" for pk in unknown_runs)],
        "left_out": max(len(slugs) + len(run_ids) - MAX_COMPARED, 0),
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
    preview = Preview(_title(chosen), " ".join([*_alarms(chosen_drives), *summary[:1]]))
    return render_with_charts(
        request,
        "compare.html",
        context,
        [*drawing.charts, *drawing.further_charts],
        preview=preview if chosen else None,
        simulated=any(drive.simulated for drive in chosen_drives),
        shared_query=pinned_query,
    )


def _title(chosen: Sequence[Contender]) -> str:
    if len(chosen) < 3:
        return " against ".join(map(str, chosen))
    if len({each.drive for each in chosen}) == 1:
        return f"{len(chosen)} runs of {chosen[0].drive}"
    return f"{len(chosen)} {'results' if any(each.run for each in chosen) else 'drives'} compared"


def _once_each(contenders: Sequence[Contender]) -> list[Drive]:
    """Drives come before single runs, so a drive that is there as both is kept as published."""
    return list(dict.fromkeys(each.drive for each in contenders))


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


def _parameter(contender: Contender) -> tuple[str, str]:
    return ("run", str(contender.run.pk)) if contender.run else ("drive", contender.drive.slug)


def _without(request: HttpRequest, gone: Contender, chosen: Sequence[Contender]) -> str:
    """The address of this comparison without that one; none for the last one chosen."""
    kept = [_parameter(each) for each in chosen if each is not gone]
    others = given(request, [name for name in request.GET if name not in ("drive", "run")])
    hide = [("hide", gone.drive.slug)] if gone.is_reference else []
    return f"?{urlencode([*kept, *others, *hide])}" if kept else ""
