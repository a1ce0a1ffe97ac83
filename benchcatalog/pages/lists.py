"""The pages that list drives, runs and hosts."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from benchcatalog.charts import styles
from benchcatalog.charts.description import Style
from benchcatalog.charts.prices import frontier_chart, value_chart
from benchcatalog.charts.subjects import Subject, label_of
from benchcatalog.pages.rendering import PAGE_SIZE, page_of, render_with_charts, toggle
from benchcatalog.pages.subjects import facts_of, standing_notes
from drives.models import Drive, Role
from runs.models import Host, Run
from runs.rankings.filters import (
    DEFAULT_ORDERING,
    DriveFilter,
    RunFilter,
    drives_with_standings,
    in_order,
    ranked_drives,
    sorts_by_tier,
)
from runs.rankings.value import frontier, priced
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
}
# Sorting by a figure of one of these tests adds its column to the list.
TESTS_BY_ORDERING = {
    "sequential_read_bytes_per_second": "sequential-read",
    "random_read_iops": "random-read",
    "random_read_latency_seconds": "random-read",
    "sync_latency_seconds": "sync-write",
    "sync_p99_seconds": "sync-write",
    "sync_iops": "sync-write",
}
CAPACITIES = {"0": "Any", "240": "240 GB", "480": "480 GB", "960": "1 TB", "1920": "2 TB"}
FILTER_FIELDS = (
    *("kind", "interface", "flash_type", "dram"),
    *("min_capacity_gb", "max_capacity_gb", "min_price", "max_price", "rpm"),
)
ROLE_NOTES: dict[str, list[str]] = {
    Role.HDD_BASELINE: ["baseline"],
    Role.PREMIUM_REFERENCE: ["reference"],
}
ROLE_STYLES: dict[str, Style] = {
    Role.HDD_BASELINE: styles.BASELINE,
    Role.PREMIUM_REFERENCE: next(styles.premium_styles()),
}


def drive_list(request: HttpRequest) -> HttpResponse:
    found = DriveFilter(request.GET, in_order(drives_with_standings(), DEFAULT_ORDERING))
    form: forms.Form = found.form
    sort = toggle(request, "ordering", "Sort by", SORTS)
    page = page_of(request, found.qs if found.is_valid() else [])
    ordering = request.GET.get("ordering", "").lower() or DEFAULT_ORDERING
    ticked, on_page = request.GET.getlist("drive"), {drive.slug for drive in page}
    context = {
        "page": page,
        "form": form,
        "filters": [form[name] for name in FILTER_FIELDS],
        "filtered": any(request.GET.get(name) for name in FILTER_FIELDS),
        "sort": sort,
        "grouped": sorts_by_tier(ordering),
        "sorted_test": WORKLOADS.get(TESTS_BY_ORDERING.get(ordering.removeprefix("-"), "")),
        "ticked": ticked,
        "ticked_elsewhere": [slug for slug in ticked if slug not in on_page],
    }
    return render(request, "drive_list.html", context)


def value(request: HttpRequest) -> HttpResponse:
    drives = DriveFilter(request.GET, ranked_drives()).qs
    page = page_of(request, in_order(priced(drives), "price_per_sustained_mb_s"))
    subjects = [_value_subject(drive) for drive in page]
    unpriced = drives.filter(standing__price_per_sustained_mb_s=None)
    # The frontier is of real drives if there are any, and simulated ones do not belong beside it.
    best = [facts_of(drive) for drive in frontier(drives)]
    rivals = [
        each.drive for each in subjects if not best or each.drive.simulated == best[0].simulated
    ]
    charts = [value_chart(subjects), frontier_chart(rivals, best)]
    context = {
        "page": page,
        "capacity": toggle(request, "min_capacity_gb", "At least", CAPACITIES),
        "unpriced": unpriced[:PAGE_SIZE],
        "unpriced_count": unpriced.count(),
    }
    return render_with_charts(request, "value.html", context, charts)


def _value_subject(drive: Drive) -> Subject:
    facts = facts_of(drive)
    label = label_of(facts, *ROLE_NOTES.get(drive.role, []), *standing_notes(drive.standing))
    return Subject(label, ROLE_STYLES.get(drive.role, styles.PLAIN), facts, None)


def run_list(request: HttpRequest) -> HttpResponse:
    runs = RunFilter(request.GET, Run.objects.visible_to(request.user).listed()).qs
    return render(request, "run_list.html", {"page": page_of(request, runs)})


def host_detail(request: HttpRequest, name: str) -> HttpResponse:
    host = get_object_or_404(Host.objects.visible_to(request.user), name=name)
    runs = Run.objects.filter(host=host).visible_to(request.user).listed()
    return render(request, "host.html", {"host": host, "page": page_of(request, runs)})
