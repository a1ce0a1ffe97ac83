"""The stored figures and reduced curve of one fio reporting group on one drive."""

from typing import TYPE_CHECKING, Any

from django.db import models

from drives.models import Kind
from runs.analysis.curves.cause import with_noted_heat
from runs.analysis.curves.series import Series
from runs.analysis.figures import MeasurementFigures, as_hard_drive, with_every_key
from runs.analysis.measured import Measured, Provenance
from runs.analysis.rules.caveats import caveats_of
from runs.analysis.rules.evidence import distinct_name
from runs.models.runs import Run
from runs.workloads.identify import OTHER


class FiguresField(models.JSONField):
    """Reads the figures of any earlier analysis too."""

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        stored = super().from_db_value(value, expression, connection)
        is_whole = isinstance(stored, dict) and "workload" in stored
        return with_every_key(stored) if is_whole else stored


class MeasurementManager(models.Manager["Measurement"]):
    def get_queryset(self) -> models.QuerySet["Measurement"]:
        return super().get_queryset().defer("series_blob")

    def with_series(self) -> models.QuerySet["Measurement"]:
        return super().get_queryset()


class Measurement(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="measurements")
    position = models.PositiveIntegerField()
    # Copies of figures, to filter by.
    test = models.CharField(max_length=20, default=OTHER)
    pattern = models.CharField(max_length=10, blank=True)
    block_bytes = models.PositiveBigIntegerField(null=True)
    queue_depth = models.PositiveBigIntegerField(null=True)
    jobs = models.PositiveBigIntegerField(null=True)
    # Whether it may stand for its drive. A sustained write has its run's status instead.
    comparable = models.BooleanField(default=False)
    if TYPE_CHECKING:
        figures: MeasurementFigures
    else:
        figures = FiguresField()
    series_blob = models.BinaryField(null=True)

    objects = MeasurementManager()

    class Meta:
        ordering = ["run_id", "position"]
        # These have every column that lists filter by, so that counting never reads the large rows.
        indexes = [
            models.Index(
                fields=[
                    *("run", "position", "test", "comparable"),
                    *("pattern", "block_bytes", "queue_depth", "jobs"),
                ],
                name="measurement_filters",
            ),
            models.Index(fields=["test", "run"], name="runs_by_test"),
            models.Index(fields=["pattern", "queue_depth", "run", "position"], name="by_pattern"),
            models.Index(
                fields=["run", "position"],
                condition=models.Q(series_blob__isnull=False),
                name="measurements_with_curve",
            ),
            models.Index(
                fields=["run", "position"],
                condition=models.Q(series_blob__isnull=True),
                name="measurements_without_curve",
            ),
        ]
        constraints = [
            models.UniqueConstraint(fields=["run", "position"], name="one_measurement_per_position")
        ]

    def __str__(self) -> str:
        return distinct_name(self.figures)

    @property
    def series(self) -> Series | None:
        return Series.from_blob(self.series_blob) if self.series_blob else None

    @property
    def change_points_seconds(self) -> list[float]:
        curve = self.figures["curve"]
        return [phase["start_seconds"] for phase in curve["phases"][1:]] if curve else []

    @property
    def shown_figures(self) -> MeasurementFigures:
        """The figures as they hold for this kind of drive, and this run's temperatures."""
        figures = with_noted_heat(self.figures, self.run.temperatures)
        return as_hard_drive(figures) if self.run.drive.kind == Kind.HDD else figures

    def plain(self) -> Measured:
        """With its curve only if that has been loaded."""
        series = self.series if "series_blob" in vars(self) else None
        return Measured(self.shown_figures, series, self.provenance)

    @property
    def provenance(self) -> Provenance:
        run = self.run
        conditions = run.known_conditions
        recording = run.drive.recording if run.drive.kind == Kind.HDD else None
        return Provenance(
            host=run.host.name if run.host else "",
            measured_on=run.measured_at.date(),
            began_empty=conditions.began_empty,
            caveats=caveats_of(self.shown_figures, run.drive.capacity_bytes, conditions, recording),
            credit=run.credit_line,
        )


def with_runs(measurements: dict[int, Measurement]) -> dict[int, Measurement]:
    """Gives each its run, drive and host, loaded once however many steps a run has."""
    runs = Run.objects.select_related("drive", "host").defer("job_files", "skipped", "progress")
    runs_by_id = runs.order_by().in_bulk({each.run_id for each in measurements.values()})
    # A run may have been deleted between the two queries.
    kept = {pk: each for pk, each in measurements.items() if each.run_id in runs_by_id}
    for each in kept.values():
        each.run = runs_by_id[each.run_id]
    return kept
