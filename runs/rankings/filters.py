"""Search, filters and ordering, shared by the pages and the API."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import django_filters as filters
from django.db.models import Case, F, Q, QuerySet, When

from drives.models import Dram, Drive, DriveQuerySet, FlashType, Interface, Kind, Price, Role
from drives.models.drives import made_by
from drives.names.matching import MAX_TEXT_CHARACTERS
from drives.search import matching, search
from drives.units import GB
from runs.analysis.rules.uses import RULES, Rating
from runs.analysis.rules.validity import Status
from runs.models import Measurement, Origin, Run, State
from runs.models.runs import STATUS_CHOICES, WORKLOAD_CHOICES
from runs.rankings.filter_kinds import (
    BooleanFilter,
    ChoiceFilter,
    DateFilter,
    DayFilter,
    DriveSlugFilter,
    IntegerFilter,
    NumberFilter,
)
from runs.rankings.prices import has_old_price
from runs.rankings.standings import TIERS
from runs.workloads.identify import OTHER

USE_CHOICES = [(name, rule.title) for name, rule in RULES.items()]
TEST_CHOICES = [*WORKLOAD_CHOICES, (OTHER, "Other")]
OF_WRITE = "Of the drive's published sustained write."
DAY_OF_WRITE = f"{OF_WRITE} The day itself is included."
DEFAULT_ORDERING = "-sustained_bytes_per_second"
# These come from the sustained write, so provisional figures sort apart from ranked ones.
TIERED_ORDERINGS = (
    "sustained_bytes_per_second",
    "price_per_sustained_mb_s",
    "cache_bytes",
    "latency_seconds",
)
STANDING_ORDERINGS = (
    *TIERED_ORDERINGS,
    "price_per_tb",
    "test_count",
    "sequential_read_bytes_per_second",
    "random_read_iops",
    "random_read_latency_seconds",
    "sync_latency_seconds",
    "sync_p99_seconds",
    "sync_iops",
)
PRICE_ORDERINGS = ("price", "price_per_tb", "price_per_sustained_mb_s")
ORDERING_COLUMNS = {name: f"standing__{name}" for name in STANDING_ORDERINGS} | {
    "price": "standing__site_price",
    "capacity_bytes": "capacity_bytes",
    "name": "slug",
}


def drives_with_standings() -> DriveQuerySet:
    # The filter makes it an inner join, which lets the database start from a standing's index.
    drives = Drive.objects.filter(standing__isnull=False)
    return drives.select_related("standing__price")


def ranked_drives() -> QuerySet[Drive]:
    return drives_with_standings().filter(standing__tier=TIERS[Status.RANKED])


def shows_the_demo() -> bool:
    """The demo's drives lead the home and value pages until a real drive is ranked."""
    ranked = ranked_drives()
    return not ranked.filter(simulated=False).exists() and ranked.exists()


def in_order(drives: QuerySet[Drive], ordering: str) -> QuerySet[Drive]:
    """Ranked drives come before provisional ones, and current prices before old ones.

    Unknown figures come last. All of that holds in either direction.
    """
    name = ordering.removeprefix("-")
    path = ORDERING_COLUMNS[name]
    column = F(path)
    order = [column.desc(nulls_last=True) if ordering != name else column.asc(nulls_last=True)]
    if name in PRICE_ORDERINGS:
        after_current = has_old_price() | Q(**{f"{path}__isnull": True})
        order.insert(0, Case(When(after_current, then=1), default=0).asc())
    if sorts_by_tier(ordering):
        return drives.order_by("standing__tier", *order, "-standing__test_count", "slug")
    return drives.order_by(*order, "slug")


def sorts_by_tier(ordering: str) -> bool:
    return ordering.removeprefix("-") in TIERED_ORDERINGS


def _either_way(names: Iterable[str]) -> list[tuple[str, str]]:
    return [(sign + name, sign + name) for name in names for sign in ("", "-")]


class MakerFilter(filters.CharFilter):  # type: ignore[misc]
    def filter(self, records: QuerySet[Any], maker: str) -> QuerySet[Any]:
        return records.filter(made_by(maker, self.field_name)) if maker else records


class DriveFilter(filters.FilterSet):  # type: ignore[misc]
    search = filters.CharFilter(method="_search", label="Search", max_length=MAX_TEXT_CHARACTERS)
    match = filters.CharFilter(
        method="_match",
        max_length=MAX_TEXT_CHARACTERS,
        label="The one drive that this text names, or none",
    )
    good_for = ChoiceFilter(
        method="_good_for", choices=USE_CHOICES, empty_label="Anything", label="Good for"
    )
    fair_for = ChoiceFilter(
        method="_fair_for", choices=USE_CHOICES, empty_label="Anything", label="At least fair for"
    )
    tested = ChoiceFilter(
        "standing__results",
        "has_key",
        choices=WORKLOAD_CHOICES,
        empty_label="Anything",
        label="Tested for",
    )
    kind = ChoiceFilter(choices=Kind.choices, empty_label="Any")
    interface = ChoiceFilter(choices=Interface.choices, empty_label="Any")
    flash_type = ChoiceFilter(choices=FlashType.choices, empty_label="Any")
    dram = ChoiceFilter(choices=Dram.choices, empty_label="Any", label="DRAM")
    rpm = IntegerFilter(label="RPM", min_value=0)
    min_capacity_gb = NumberFilter(method="_at_least", label="At least (GB)", min_value=0)
    max_capacity_gb = NumberFilter(method="_at_most", label="At most (GB)", min_value=0)
    min_price = NumberFilter("gte", method="_priced", label="Price from", min_value=0)
    max_price = NumberFilter("lte", method="_priced", label="Price up to", min_value=0)
    role = ChoiceFilter(choices=Role.choices)
    status = ChoiceFilter("standing__status", choices=STATUS_CHOICES)
    simulated = BooleanFilter()
    runs_disagree = BooleanFilter("standing__runs_disagree")
    manufacturer = MakerFilter()
    test = ChoiceFilter("standing__results", "has_key", choices=WORKLOAD_CHOICES)
    has_curve = BooleanFilter("standing__measurement", "isnull", exclude=True, help_text=OF_WRITE)
    measured_after = DayFilter("standing__run__measured_at", "gte", help_text=DAY_OF_WRITE)
    measured_before = DayFilter("standing__run__measured_at", "lte", help_text=DAY_OF_WRITE)
    ordering = ChoiceFilter(
        method="_order",
        label="Sort by",
        choices=_either_way(ORDERING_COLUMNS),
    )

    def _search(self, drives: QuerySet[Drive], _: str, text: str) -> QuerySet[Drive]:
        return search(drives, text)

    def _match(self, drives: QuerySet[Drive], _: str, text: str) -> QuerySet[Drive]:
        return matching(drives, text)

    def _good_for(self, drives: QuerySet[Drive], _: str, use: str) -> QuerySet[Drive]:
        return drives.filter(**{f"standing__{use}": Rating.GOOD})

    def _fair_for(self, drives: QuerySet[Drive], _: str, use: str) -> QuerySet[Drive]:
        return drives.filter(**{f"standing__{use}__in": [Rating.GOOD, Rating.FAIR]})

    def _at_least(self, drives: QuerySet[Drive], _: str, size_gb: Decimal) -> QuerySet[Drive]:
        return drives.filter(capacity_bytes__gte=int(size_gb * GB))

    def _at_most(self, drives: QuerySet[Drive], _: str, size_gb: Decimal) -> QuerySet[Drive]:
        # A drive sold as 240 GB holds a little more than that.
        return drives.filter(capacity_bytes__lte=int(size_gb * GB * Decimal("1.005")))

    def _priced(self, drives: QuerySet[Drive], lookup: str, amount: Decimal) -> QuerySet[Drive]:
        """An old price says nothing of what the drive costs now."""
        return drives.filter(**{f"standing__site_price__{lookup}": amount}).exclude(has_old_price())

    def _order(self, drives: QuerySet[Drive], _: str, ordering: str) -> QuerySet[Drive]:
        return in_order(drives, ordering)


class RunFilter(filters.FilterSet):  # type: ignore[misc]
    drive = DriveSlugFilter("drive")
    host = filters.CharFilter("host__name")
    firmware = filters.CharFilter(lookup_expr="iexact")
    state = ChoiceFilter(choices=State.choices)
    status = ChoiceFilter(choices=STATUS_CHOICES)
    origin = ChoiceFilter(choices=Origin.choices)
    workload = ChoiceFilter(choices=WORKLOAD_CHOICES)
    published = BooleanFilter()
    manufacturer = MakerFilter("drive__manufacturer")
    test = ChoiceFilter(method="_of_test", choices=TEST_CHOICES)
    has_curve = BooleanFilter()
    measured_after = DayFilter("measured_at", "gte")
    measured_before = DayFilter("measured_at", "lte")
    ordering = ChoiceFilter(method="_order", choices=_either_way(["id", "measured_at"]))

    class Meta:
        model = Run
        fields: list[str] = []

    def _of_test(self, runs: QuerySet[Run], _: str, test: str) -> QuerySet[Run]:
        return runs.filter(pk__in=Measurement.objects.filter(test=test).values("run").distinct())

    def _order(self, runs: QuerySet[Run], _: str, ordering: str) -> QuerySet[Run]:
        return runs.order_by(ordering, "-id" if ordering.startswith("-") else "id")


class MeasurementFilter(filters.FilterSet):  # type: ignore[misc]
    run = IntegerFilter("run_id")
    test = ChoiceFilter(choices=TEST_CHOICES)
    drive = DriveSlugFilter("run__drive")
    firmware = filters.CharFilter("run__firmware", "iexact")
    block_bytes = IntegerFilter()
    queue_depth = IntegerFilter()
    jobs = IntegerFilter()
    manufacturer = MakerFilter("run__drive__manufacturer")
    has_curve = BooleanFilter(method="_with_curve")
    measured_after = DayFilter("run__measured_at", "gte")
    measured_before = DayFilter("run__measured_at", "lte")

    class Meta:
        model = Measurement
        fields = ["pattern"]

    def _with_curve(
        self, measurements: QuerySet[Measurement], _: str, wanted: bool
    ) -> QuerySet[Measurement]:
        return measurements.filter(series_blob__isnull=not wanted)


class PriceFilter(filters.FilterSet):  # type: ignore[misc]
    drive = DriveSlugFilter("drive")
    currency = filters.CharFilter(lookup_expr="iexact")
    manufacturer = MakerFilter("drive__manufacturer")
    date_after = DateFilter("date", "gte")
    date_before = DateFilter("date", "lte")

    class Meta:
        model = Price
        fields: list[str] = []
