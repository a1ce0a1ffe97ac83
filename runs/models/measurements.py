"""The stored figures and reduced curve of one fio reporting group."""

from typing import TYPE_CHECKING

from django.db import models

from runs.analysis.figures import MeasurementFigures
from runs.analysis.series import Series
from runs.models.runs import Run


class MeasurementManager(models.Manager["Measurement"]):
    def get_queryset(self) -> models.QuerySet["Measurement"]:
        return super().get_queryset().defer("series_blob")

    def with_series(self) -> models.QuerySet["Measurement"]:
        return super().get_queryset()


class Measurement(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="measurements")
    position = models.PositiveIntegerField()
    # Copies of figures["workload"], to filter by.
    pattern = models.CharField(max_length=10, blank=True)
    block_bytes = models.PositiveBigIntegerField(null=True)
    queue_depth = models.PositiveBigIntegerField(null=True)
    jobs = models.PositiveBigIntegerField(null=True)
    if TYPE_CHECKING:
        figures: MeasurementFigures
    else:
        figures = models.JSONField()
    series_blob = models.BinaryField(null=True)

    objects = MeasurementManager()

    class Meta:
        ordering = ["run_id", "position"]
        # Has every column that lists filter by, so that counting never reads the large rows.
        indexes = [
            models.Index(
                fields=["run", "position", "pattern", "block_bytes", "queue_depth", "jobs"],
                name="measurement_filters",
            )
        ]
        constraints = [
            models.UniqueConstraint(fields=["run", "position"], name="one_measurement_per_position")
        ]

    def __str__(self) -> str:
        return self.figures["name"]

    @property
    def series(self) -> Series | None:
        return Series.from_blob(self.series_blob) if self.series_blob else None

    @property
    def turns_seconds(self) -> list[float]:
        curve = self.figures["curve"]
        return [phase["start_seconds"] for phase in curve["phases"][1:]] if curve else []
