from django.db import models
from django.urls import reverse

from runs.models.runs import Run


class RawFile(models.Model):
    """A file exactly as it was given. Every figure can be recomputed from these."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="files")
    name = models.TextField()
    size_bytes = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    file = models.FileField(max_length=200)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["run", "name"], name="one_file_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("api:file-download", args=[self.pk])
