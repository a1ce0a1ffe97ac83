"""Derived rows that keep pages fast. `runs.rankings.standings` rebuilds them from the others."""

from django.db import models

from drives.models import Drive, Price
from runs.analysis.validity import Status
from runs.models.measurements import Measurement
from runs.models.runs import STATUS_CHOICES, Run


class Standing(models.Model):
    """A drive's published figures and newest price, flat so that lists can sort by them."""

    drive = models.OneToOneField(Drive, models.CASCADE, primary_key=True, related_name="standing")
    # Sorts ranked drives before provisional ones, and those before the rest.
    tier = models.PositiveSmallIntegerField()
    status = models.CharField(max_length=12, choices=STATUS_CHOICES)
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    measurement = models.ForeignKey(Measurement, models.SET_NULL, null=True, related_name="+")
    sustained_bytes_per_second = models.FloatField(null=True)
    burst_bytes_per_second = models.FloatField(null=True)
    slowest_phase_bytes_per_second = models.FloatField(null=True)
    cache_bytes = models.PositiveBigIntegerField(null=True)
    latency_seconds = models.FloatField(null=True)
    latency_source = models.CharField(max_length=10, blank=True)
    longest_stall_seconds = models.FloatField(null=True)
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


class Revision(models.Model):
    """The one row of `runs.rankings.revision`."""

    stamp = models.CharField(max_length=32)

    def __str__(self) -> str:
        return self.stamp
