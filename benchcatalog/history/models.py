"""The history's entries."""

from django.db import models
from django.utils import timezone

from drives.models import Drive
from runs.models import Run


class Edit(models.Model):
    """One change to the catalog. It outlasts what was changed, and the account."""

    at = models.DateTimeField(default=timezone.now)
    who = models.CharField(max_length=150)
    what = models.TextField()
    drive = models.ForeignKey(Drive, models.SET_NULL, null=True, related_name="+")
    # Where a run or a price was moved from.
    former_drive = models.ForeignKey(Drive, models.SET_NULL, null=True, related_name="+")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.who} {self.what}"
