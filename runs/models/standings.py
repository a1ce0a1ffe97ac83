"""Derived rows that keep pages fast. `runs.rankings` rebuilds them from the others."""

from typing import TYPE_CHECKING, TypedDict

from django.db import models

from drives.models import Drive, Price, site_currency
from drives.offers import price_age
from drives.units import format_bytes, format_speed
from runs.analysis.measured import credit_line
from runs.analysis.rules.caveats import in_brief, tool_in
from runs.analysis.rules.evidence import RANKED_TEST
from runs.analysis.rules.uses import LongWrite, Rating, Uses, rate_uses
from runs.analysis.rules.validity import Status
from runs.fio.records import Note
from runs.models.measurements import Measurement
from runs.models.runs import STATUS_CHOICES, Run

DOUBT_FIELDS = (
    *("failed_units", "runs_disagree", "speeds_disagree", "caches_disagree"),
    *("slowest_run_bytes_per_second", "fastest_run_bytes_per_second"),
    *("smallest_cache_bytes", "largest_cache_bytes"),
)


class PublishedResult(TypedDict):
    """The run that stands for a drive in one test, and what must be said beside its figures."""

    run: int
    measurements: list[int]
    caveats: list[Note]
    credit: str
    licence: str
    from_owner: bool


class FailedUnit(TypedDict):
    run: int
    good_bytes: int
    bad_bytes: int


class Standing(models.Model):
    """A drive's published figures and cheapest offer, flat so that lists can sort by them."""

    drive = models.OneToOneField(Drive, models.CASCADE, primary_key=True, related_name="standing")
    # Sorts ranked drives before provisional ones, and those before the rest.
    tier = models.PositiveSmallIntegerField()
    status = models.CharField(max_length=12, choices=STATUS_CHOICES)
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    measurement = models.ForeignKey(Measurement, models.SET_NULL, null=True, related_name="+")
    sustained_bytes_per_second = models.FloatField(null=True)
    burst_bytes_per_second = models.FloatField(null=True)
    slowest_phase_bytes_per_second = models.FloatField(null=True)
    rated_bytes_per_second = models.FloatField(
        null=True, help_text="What its uses are rated on. For an unranked drive, an upper bound."
    )
    has_cliff = models.BooleanField(default=False)
    cliff_cause = models.CharField(
        max_length=10, blank=True, help_text="cache, heat or unknown. Empty without a cliff."
    )
    cliff_may_be_heat = models.BooleanField(
        default=False, help_text="Heat caused the cliff, or may have. Such a drive wins no pick."
    )
    cache_bytes = models.PositiveBigIntegerField(null=True)
    latency_seconds = models.FloatField(null=True)
    latency_source = models.CharField(max_length=10, blank=True)
    longest_stall_seconds = models.FloatField(null=True)
    began_empty = models.BooleanField(
        default=False, help_text="The sustained write is known to have begun on an empty drive."
    )
    pin_reason = models.CharField(
        max_length=300, blank=True, help_text="Why a maintainer pinned `run`. Empty if none did."
    )
    runs_disagree = models.BooleanField(
        default=False,
        help_text="Ranked runs that were measured alike differ by more than 15% in speed or cache.",
    )
    speeds_disagree = models.BooleanField(default=False)
    caches_disagree = models.BooleanField(default=False)
    slowest_run_bytes_per_second = models.FloatField(null=True, help_text="Of those runs.")
    fastest_run_bytes_per_second = models.FloatField(null=True, help_text="Of those runs.")
    smallest_cache_bytes = models.PositiveBigIntegerField(
        null=True, help_text="Of those runs. 0 if one lacks the cache that another has."
    )
    largest_cache_bytes = models.PositiveBigIntegerField(null=True, help_text="Of those runs.")
    sequential_read_bytes_per_second = models.FloatField(null=True)
    random_read_iops = models.FloatField(null=True, help_text="4 KiB at queue depth 1.")
    random_read_latency_seconds = models.FloatField(null=True, help_text="The mean of those.")
    sync_latency_seconds = models.FloatField(null=True, help_text="The mean, for 4 KiB writes.")
    sync_p99_seconds = models.FloatField(null=True)
    sync_iops = models.FloatField(null=True)
    rated_sync_p99_seconds = models.FloatField(
        null=True, help_text="What `databases` is rated on: writes of 4 KiB or less."
    )
    # Copies from `uses` and `results`, to filter and sort by.
    big_copies = models.CharField(max_length=12, default=Rating.NOT_MEASURED.value)
    network_storage = models.CharField(max_length=12, default=Rating.NOT_MEASURED.value)
    databases = models.CharField(max_length=12, default=Rating.NOT_MEASURED.value)
    system_disk = models.CharField(max_length=12, default=Rating.NOT_MEASURED.value)
    test_count = models.PositiveSmallIntegerField(default=0)
    if TYPE_CHECKING:
        results: dict[str, PublishedResult]
        failed_units: list[FailedUnit]
    else:
        results = models.JSONField(default=dict)
        failed_units = models.JSONField(default=list)
    price = models.ForeignKey(Price, models.SET_NULL, null=True, related_name="+")
    site_price = models.FloatField(null=True, help_text="In the site's currency.")
    price_per_tb = models.FloatField(null=True)
    price_per_sustained_mb_s = models.FloatField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["tier", "-sustained_bytes_per_second"], name="by_speed"),
            models.Index(fields=["tier", "price_per_sustained_mb_s"], name="by_value"),
        ]

    def __str__(self) -> str:
        return f"Standing of drive {self.pk}"

    @property
    def provisional(self) -> bool:
        return self.status == Status.PROVISIONAL

    @property
    def speed_range(self) -> str:
        """Such as "47 to 102 MB/s". Empty unless the speeds disagree."""
        ends = self.slowest_run_bytes_per_second, self.fastest_run_bytes_per_second
        return _range(*map(format_speed, ends)) if self.speeds_disagree else ""

    @property
    def cache_range(self) -> str:
        ends = self.smallest_cache_bytes, self.largest_cache_bytes
        if not self.caches_disagree:
            return ""
        return _range(*(format_bytes(end) if end else "none" for end in ends))

    @property
    def disagreement(self) -> str:
        """What must be said beside the sustained speed, or "" if the runs agree."""
        if self.speeds_disagree:
            return f"runs disagree: {self.speed_range}"
        return f"runs disagree: cache {self.cache_range}" if self.caches_disagree else ""

    @property
    def doubts(self) -> dict[str, object]:
        """The fields that are about the product, and so belong beside any result of it."""
        return {name: getattr(self, name) for name in DOUBT_FIELDS}

    @property
    def tool(self) -> str | None:
        """What measured its sustained write."""
        write = self.results.get(RANKED_TEST)
        return tool_in(write["caveats"]) if write else None

    @property
    def uses(self) -> Uses:
        speed, is_bound = self.rated_bytes_per_second, self.sustained_bytes_per_second is None
        return rate_uses(
            write=None if speed is None else LongWrite(speed, self.longest_stall_seconds, is_bound),
            sync_p99_seconds=self.rated_sync_p99_seconds,
            random_read_seconds=self.random_read_latency_seconds,
        )

    @property
    def is_rated(self) -> bool:
        return bool(self.results) or self.network_storage != Rating.NOT_MEASURED

    @property
    def site_currency(self) -> str:
        return site_currency()

    @property
    def price_age(self) -> str:
        return price_age(self.price.date) if self.price else ""

    @property
    def remarks(self) -> str:
        return self.remarks_on(RANKED_TEST)

    def remarks_on(self, test: str) -> str:
        """The caveats and credit of one test's figures, in a line."""
        if not (result := self.results.get(test)):
            return ""
        credit = credit_line(result["credit"], result["licence"], from_owner=result["from_owner"])
        return in_brief(result["caveats"], credit)


def _range(low: str, high: str) -> str:
    """A unit that both ends share is said once."""
    unit = high.split()[-1]
    return f"{low.removesuffix(f' {unit}')} to {high}"


class Revision(models.Model):
    """The one row of `runs.rankings.revision`."""

    stamp = models.CharField(max_length=32)

    def __str__(self) -> str:
        return self.stamp
