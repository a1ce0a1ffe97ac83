"""Derived rows that keep pages fast. `runs.rankings` rebuilds them from the others."""

from typing import TYPE_CHECKING, TypedDict

from django.db import models

from drives.models import Drive, Price, site_currency
from drives.offers import price_age
from runs.analysis.measured import credit_line
from runs.analysis.rules.caveats import in_brief, tool_in
from runs.analysis.rules.uses import LongWrite, Rating, Uses, rate_uses
from runs.analysis.rules.validity import RANKED_TEST, Status
from runs.fio.records import Note
from runs.models.measurements import Measurement
from runs.models.runs import STATUS_CHOICES, Run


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
    cache_bytes = models.PositiveBigIntegerField(null=True)
    latency_seconds = models.FloatField(null=True)
    latency_source = models.CharField(max_length=10, blank=True)
    longest_stall_seconds = models.FloatField(null=True)
    began_empty = models.BooleanField(
        default=False, help_text="The sustained write is known to have begun on an empty drive."
    )
    runs_disagree = models.BooleanField(
        default=False, help_text="Its ranked runs differ by more than 15%."
    )
    slowest_run_bytes_per_second = models.FloatField(null=True, help_text="Of its ranked runs.")
    fastest_run_bytes_per_second = models.FloatField(null=True, help_text="Of its ranked runs.")
    sequential_read_bytes_per_second = models.FloatField(null=True)
    random_read_iops = models.FloatField(null=True, help_text="4 KiB at queue depth 1.")
    random_read_latency_seconds = models.FloatField(null=True, help_text="The mean of those.")
    sync_latency_seconds = models.FloatField(null=True, help_text="The mean.")
    sync_p99_seconds = models.FloatField(null=True)
    sync_iops = models.FloatField(null=True)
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
    def tool(self) -> str | None:
        """What measured its sustained write."""
        write = self.results.get(RANKED_TEST)
        return tool_in(write["caveats"]) if write else None

    @property
    def uses(self) -> Uses:
        speed, is_bound = self.rated_bytes_per_second, self.sustained_bytes_per_second is None
        return rate_uses(
            write=None if speed is None else LongWrite(speed, self.longest_stall_seconds, is_bound),
            sync_p99_seconds=self.sync_p99_seconds,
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


class Revision(models.Model):
    """The one row of `runs.rankings.revision`."""

    stamp = models.CharField(max_length=32)

    def __str__(self) -> str:
        return self.stamp
