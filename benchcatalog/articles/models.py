"""Articles, their photos, and the drives and runs that each was written about."""

from typing import Any, Self

from django.db import models
from django.urls import reverse

from benchcatalog.web.identity import MAX_TEXT_CHARACTERS
from drives.models import Drive, Role
from runs.models import Run


class Photo(models.Model):
    """An uploaded picture. It is public only while a published article shows it."""

    # The end of its address.
    name = models.CharField(max_length=20, unique=True)
    # Its name in the storage of raw files.
    file = models.CharField(max_length=100)
    sha256 = models.CharField(max_length=64)
    width_pixels = models.PositiveIntegerField()
    height_pixels = models.PositiveIntegerField()
    # When it was last uploaded, or known to be in an article.
    used_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("photo", args=[self.name])


class ArticleQuerySet(models.QuerySet["Article"]):
    def published(self) -> Self:
        return self.filter(published=True)

    def visible_to(self, user: Any) -> Self:
        return self if user.is_staff else self.published()


class Article(models.Model):
    headline = models.CharField(max_length=150)
    slug = models.SlugField(max_length=160, unique=True, editable=False)
    text = models.TextField(max_length=MAX_TEXT_CHARACTERS)
    published = models.BooleanField(default=False, editable=False)
    pinned = models.BooleanField("pin to the home page", default=False)
    # When it was first published. Its address is fixed from then on.
    published_at = models.DateTimeField(null=True, editable=False)
    updated_at = models.DateTimeField(editable=False)
    # It came with the demo, and leaves with it.
    from_demo = models.BooleanField(default=False, editable=False)
    # Such as {"x": "gb"}. They hold for each of its charts that does not say otherwise.
    chart_options = models.JSONField(default=dict, editable=False)
    photos = models.ManyToManyField(Photo, related_name="articles", editable=False)

    objects = ArticleQuerySet.as_manager()

    class Meta:
        ordering = ["published", "-published_at", "-id"]

    def __str__(self) -> str:
        return self.headline

    def get_absolute_url(self) -> str:
        return reverse("article", args=[self.slug])

    @property
    def simulated(self) -> bool:
        return any(entry.simulated for entry in self.entries.all())


class ArticleEntry(models.Model):
    """One drive or chosen run of an article's comparison, with role and price as they were."""

    article = models.ForeignKey(Article, models.CASCADE, related_name="entries")
    position = models.PositiveSmallIntegerField()
    drive = models.ForeignKey(Drive, models.SET_NULL, null=True, related_name="+")
    simulated = models.BooleanField()
    # False for a reference that came along by itself.
    chosen = models.BooleanField()
    # The writer chose a run, which all its kept runs then are, and not the drive.
    of_one_run = models.BooleanField(default=False)
    role = models.CharField(max_length=20, choices=Role)
    amount = models.DecimalField(max_digits=12, decimal_places=2, null=True)
    currency = models.CharField(max_length=3, blank=True)
    priced_on = models.DateField(null=True)
    price_is_old = models.BooleanField(default=False)
    site_price = models.FloatField(null=True)
    site_currency = models.CharField(max_length=3)

    class Meta:
        ordering = ["position"]

    def __str__(self) -> str:
        return f"Drive {self.position + 1} of {self.article}"

    @property
    def run_id(self) -> int | None:
        """Of the chosen run, unless that has been deleted."""
        kept = self.kept_runs.all() if self.of_one_run else []
        return next((each.run_id for each in kept), None)


class KeptRun(models.Model):
    """The run that stood for an entry's drive in one test when the article was written."""

    entry = models.ForeignKey(ArticleEntry, models.CASCADE, related_name="kept_runs")
    test = models.CharField(max_length=20)
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.test} of {self.entry}"
