"""The pages that list drives, runs and hosts, and the filters that they share with Value."""

from collections.abc import Collection
from urllib.parse import urlencode

from django import forms
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from benchcatalog.web.choices import CHOICES
from benchcatalog.web.exporting import is_export
from benchcatalog.web.menu import MENU, url_with_ticks
from benchcatalog.web.rendering import given, page_of, toggle
from drives.models import Drive
from drives.search import nearest
from runs.models import Host, Run, Standing
from runs.rankings.comparison import find_drives
from runs.rankings.filters import (
    DEFAULT_ORDERING,
    DriveFilter,
    RunFilter,
    drives_with_standings,
    in_order,
    sorts_by_tier,
)
from runs.workloads.definitions import WORKLOADS

SORTS = {
    DEFAULT_ORDERING: "Sustained speed",
    "price_per_sustained_mb_s": "Price per MB/s",
    "price_per_tb": "Price per TB",
    "-cache_bytes": "Cache size",
    "latency_seconds": "Latency",
    "-random_read_iops": "Random reads",
    "sync_latency_seconds": "Sync latency",
    "-sequential_read_bytes_per_second": "Sequential reads",
    "-test_count": "Most tested",
}
MAX_TICKED = 100
# Sorting by a figure of one of these tests adds its column to the list.
TESTS_BY_ORDERING = {
    "sequential_read_bytes_per_second": "sequential-read",
    "random_read_iops": "random-read",
    "random_read_latency_seconds": "random-read",
    "sync_latency_seconds": "sync-write",
    "sync_p99_seconds": "sync-write",
    "sync_iops": "sync-write",
}
FILTER_FIELDS = (
    *("good_for", "fair_for", "tested", "kind", "interface", "flash_type", "dram"),
    *("min_capacity_gb", "max_capacity_gb", "min_price", "max_price", "rpm"),
)


def drive_list(request: HttpRequest) -> HttpResponse:
    if url := _where_a_button_leads(request):
        return redirect(url)
    found = DriveFilter(request.GET, in_order(drives_with_standings(), DEFAULT_ORDERING))
    page = page_of(request, found.qs if found.is_valid() else [])
    ordering = request.GET.get("ordering", "").lower() or DEFAULT_ORDERING
    typed = found.form.cleaned_data.get("search") if found.is_bound else ""
    ticked, _ = find_drives(request.GET.getlist("drive")[:MAX_TICKED])
    near = nearest(Drive.objects.all(), typed) if typed and not page else []
    test = TESTS_BY_ORDERING.get(ordering.removeprefix("-"), "")
    if not test and any(d.standing.random_read_iops and not d.standing.run_id for d in page):
        test = "random-read"  # Or such a drive's row would have no figure at all.
    context = filter_context(request, found.form, ["ordering", *CHOICES]) | {
        "page": page,
        "has_ticks_form": not is_export(request),
        "all_simulated": _all_simulated([*page, *ticked, *near]),
        "nearest": near,
        "filters_in_words": filters_in_words(found.form),
        "sort": toggle(request, "ordering", "Sort by", _sorts_with_figures(), DEFAULT_ORDERING),
        "grouped": sorts_by_tier(ordering),
        "sorted_test": WORKLOADS.get(test),
        "ticked": [drive.slug for drive in ticked],
        "ticked_elsewhere": [drive for drive in ticked if drive not in page],
    }
    return render(request, "drive_list.html", context)


def _where_a_button_leads(request: HttpRequest) -> str | None:
    """The list is one form, so that each of its buttons takes the ticks along."""
    if (name := "compare" if "compare" in request.GET else request.GET.get("go")) in MENU:
        return url_with_ticks(request, str(name))
    if "clear" in request.GET:
        kept = given(request, ["ordering", *CHOICES, "drive"])
    elif "sort" in request.GET:
        others = [name for name in request.GET if name not in ("sort", "ordering")]
        kept = [("ordering", request.GET.get("sort", "")), *given(request, others)]
    else:
        return None
    return f"{request.path}?{urlencode(kept)}".removesuffix("?")


def _sorts_with_figures() -> dict[str, str]:
    counts = Standing.objects.aggregate(*(Count(each.removeprefix("-")) for each in SORTS))
    return {
        each: label for each, label in SORTS.items() if counts[f"{each.removeprefix('-')}__count"]
    }


def _all_simulated(shown: Collection[Drive | Run]) -> bool:
    return bool(shown) and all(each.simulated for each in shown)


def run_list(request: HttpRequest) -> HttpResponse:
    found = RunFilter(request.GET, Run.objects.visible_to(request.user).listed())
    page = page_of(request, found.qs if found.is_valid() else [])
    context = {
        "page": page,
        "all_simulated": _all_simulated(list(page)),
        "filters": given(request, found.form.fields.keys() - {"ordering"}),
    }
    return render(request, "run_list.html", context)


def host_detail(request: HttpRequest, name: str) -> HttpResponse:
    host = get_object_or_404(Host.objects.visible_to(request.user), name=name)
    runs = Run.objects.filter(host=host).visible_to(request.user).listed()
    context = {"host": host, "page": page_of(request, runs), "all_simulated": host.simulated}
    return render(request, "host.html", context)


def filter_context(
    request: HttpRequest, form: forms.Form, carried: Collection[str]
) -> dict[str, object]:
    """`carried` names the parameters that outlast a new search, and Clear."""
    kept = urlencode(given(request, carried))
    fieldless = form.fields.keys() - {*FILTER_FIELDS, *carried, "search", "ordering"}
    return {
        "form": form,
        "filters": [form[name] for name in FILTER_FIELDS],
        "filtered": bool(given(request, FILTER_FIELDS)),
        "is_narrowed": bool(given(request, form.fields.keys() - {"ordering"})),
        "carried": given(request, [*carried, *sorted(fieldless)]),
        "unfiltered_url": f"{request.path}?{kept}" if kept else request.path,
    }


def filters_set(form: forms.Form) -> dict[str, object]:
    cleaned = form.cleaned_data if form.is_valid() else {}
    return {
        name: value
        for name, value in cleaned.items()
        if value not in (None, "") and name not in ("simulated", "ordering")
        if not (name == "min_capacity_gb" and value == 0)
    }


def filters_in_words(form: forms.Form) -> str:
    said = []
    for name, value in filters_set(form).items():
        options = dict(getattr(form.fields[name], "choices", []))
        said.append(f"{form[name].label}: {options.get(value, value)}")
    return f"Filtered by {'; '.join(said)}." if said else ""
