"""A visitor's private result, and its offer to the catalog. No backup holds any of these."""

from typing import TYPE_CHECKING, Any, Self

from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from benchcatalog.visitors import files
from benchcatalog.visitors.keys import key_digest
from drives.models import Drive, Kind, one_of
from runs.analysis.figures import MeasurementFigures
from runs.analysis.measured import credit_line
from runs.models import Run
from runs.models.measurements import FiguresField

LICENCE = "CC BY 4.0"


class CheckState(models.TextChoices):
    ANALYSING = "analysing"
    DONE = "done"
    FAILED = "failed"


class CheckQuerySet(models.QuerySet["Check"]):
    def live(self) -> Self:
        """An expired check is gone at once, however late the scheduler deletes it."""
        return self.filter(expires_at__gt=timezone.now())

    def with_key(self, key: str) -> Self:
        return self.live().filter(key_digest=key_digest(key))


class Check(models.Model):
    key_digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(db_index=True)
    state = models.CharField(
        max_length=10, choices=CheckState, default=CheckState.ANALYSING, db_index=True
    )
    error = models.TextField(blank=True)
    # A zip: first of the files as they were sent, then of fio's files among them and their copy.
    bundle = models.CharField(max_length=64, blank=True)
    # What it takes of the total for all checks, its rows included.
    size_bytes = models.PositiveBigIntegerField()
    # Whose share that comes from. Millions of addresses have each number, so it names nobody.
    address_group = models.PositiveSmallIntegerField(null=True, db_index=True)
    drive = models.ForeignKey(Drive, models.SET_NULL, null=True, related_name="+")

    analysis_attempts = models.PositiveIntegerField(default=0)
    analysis_nonce = models.CharField(max_length=32, blank=True)
    analysis_lease_until = models.DateTimeField(default=timezone.now)

    # As a run's, so that the same files can be told.
    fingerprint = models.CharField(max_length=64, blank=True)
    measured_at = models.DateTimeField(null=True)
    # What `benchcatalog check` noted about the drive.
    note = models.JSONField(null=True)
    skipped = models.JSONField(default=list)
    # Those of the public copy.
    files = models.JSONField(default=list)

    objects = CheckQuerySet.as_manager()

    class Meta:
        # Rows are wide, and the total is added up for each new check.
        indexes = [models.Index(fields=["expires_at", "size_bytes"], name="check_sizes")]
        constraints = [one_of("state", CheckState)]

    def __str__(self) -> str:
        return f"Check {self.pk}"


class CheckMeasurement(models.Model):
    # `check` is taken by a method of every model.
    parent = models.ForeignKey(Check, models.CASCADE, related_name="measurements")
    position = models.PositiveIntegerField()
    if TYPE_CHECKING:
        figures: MeasurementFigures
    else:
        figures = FiguresField()
    series_blob = models.BinaryField(null=True)

    class Meta:
        ordering = ["position"]

    def __str__(self) -> str:
        return self.figures["name"]


class OfferState(models.TextChoices):
    WAITING = "waiting"
    ACCEPTED = "accepted"
    # Accepted, but the drive had a run of these files already.
    KNOWN = "known"
    DECLINED = "declined"


class OfferQuerySet(models.QuerySet["Offer"]):
    def waiting(self) -> Self:
        # A subquery and no join, so that an UPDATE tests the state on the row that it locks.
        return self.filter(state=OfferState.WAITING, parent__in=Check.objects.live())


class Offer(models.Model):
    parent = models.OneToOneField(Check, models.CASCADE, related_name="offer")
    state = models.CharField(max_length=10, choices=OfferState, default=OfferState.WAITING)
    created_at = models.DateTimeField(default=timezone.now)
    # New with each change, so that a maintainer decides only on what their page showed.
    version = models.CharField(max_length=32)
    # The drive's name is kept too, for one that the catalog does not have, or loses meanwhile.
    drive = models.ForeignKey(Drive, models.SET_NULL, null=True, related_name="+")
    manufacturer = models.CharField(max_length=60)
    model = models.CharField(max_length=100)
    capacity_bytes = models.BigIntegerField()
    kind = models.CharField(max_length=10, choices=Kind)
    credit = models.CharField(max_length=100, blank=True)
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    # A maintainer's words to the visitor.
    reply = models.CharField(max_length=500, blank=True)

    objects = OfferQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [one_of("state", OfferState)]

    def __str__(self) -> str:
        return f"Result {self.pk}"

    @property
    def offered_drive(self) -> Drive:
        return self.drive or drive_named(
            self.manufacturer, self.model, self.capacity_bytes, self.kind
        )

    @property
    def credit_line(self) -> str:
        return credit_line(self.credit, LICENCE, from_owner=True)


def drive_named(manufacturer: str, model: str, capacity_bytes: int, kind: str) -> Drive:
    """The catalog's drive of that name, or else an unsaved one."""
    known = Drive.objects.named(manufacturer, model, capacity_bytes).filter(simulated=False)
    return known.first() or Drive(
        manufacturer=manufacturer, model=model, capacity_bytes=capacity_bytes, kind=kind
    )


class Attempt(models.Model):
    """One upload from one network. It is tied to no check, and deleted after an hour."""

    network_digest = models.CharField(max_length=64, db_index=True)
    address_group = models.PositiveSmallIntegerField(null=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    # Room held for the upload while it arrives.
    reserved_bytes = models.PositiveBigIntegerField()
    # It was small and made no check, as an empty form.
    is_mistake = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Attempt {self.pk}"


@receiver(post_delete, sender=Check)
def _remove_files_with_their_row(instance: Check, **_: Any) -> None:
    name = instance.bundle
    transaction.on_commit(lambda: files.remove(name))
