"""The record of each file that a run was given."""

from typing import Any, Self

from django.db import models
from django.urls import reverse

from runs.models.runs import Run


class RawFileQuerySet(models.QuerySet["RawFile"]):
    def public(self) -> Self:
        return self.filter(private=False)

    def visible_to(self, user: Any) -> Self:
        if user.is_staff:
            return self
        # Until an upload has been read, its files may be anything at all.
        unread = models.Q(run__device=None, run__analysis_version=None)
        return self.public().filter(~unread, run__published=True)


class RawFile(models.Model):
    """A file exactly as it was given, or the cleaned copy of a visitor's."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="files")
    name = models.TextField()
    size_bytes = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    file = models.FileField(max_length=200)
    # A visitor's original, which only maintainers may see. Not even its name is public.
    private = models.BooleanField(default=False)

    objects = RawFileQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["run", "private", "name"], name="one_file_per_name")
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("api:file-download", args=[self.pk])
