"""The record of files that wait for the analyser before they can be a run."""

from django.db import models
from django.utils import timezone

from runs.models.runs import Run


class Upload(models.Model):
    """Files that must be read before they can be a run: those of a new drive, or of several."""

    # Names its files in the staging folder.
    key = models.CharField(max_length=32, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    # The history names them, although the analyser stores the run.
    sent_by = models.CharField(max_length=150, default="A maintainer")
    # What the upload form held.
    typed = models.JSONField()
    # The fields of the drive to add. Null if the files are of several drives.
    new_drive = models.JSONField(null=True)

    waiting = models.BooleanField(default=True)
    error = models.TextField(blank=True)
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+")

    enqueued_at = models.DateTimeField(null=True)
    analysis_attempts = models.PositiveIntegerField(default=0)
    analysis_nonce = models.CharField(max_length=32, blank=True)
    analysis_lease_until = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Upload {self.pk}"
