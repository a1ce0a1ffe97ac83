"""The site's name, tagline and about page, and the terms on which it publishes its runs."""

from typing import Any

from django.db import models

from runs.rankings.revision import mark_changed

MAX_TEXT_CHARACTERS = 50_000


class SiteIdentity(models.Model):
    """There is one row, once the owner has edited it."""

    name = models.CharField("site name", max_length=40, default="benchcatalog")
    tagline = models.CharField(
        max_length=100,
        default="The box shows the first few seconds.",
        help_text="The home page's headline.",
    )
    disclosure = models.CharField(
        max_length=300,
        blank=True,
        help_text="On every page: who paid for the drives, and whether shop links earn money.",
    )
    about = models.TextField(
        "about page", blank=True, max_length=MAX_TEXT_CHARACTERS, help_text="Markdown."
    )
    default_credit = models.CharField(
        max_length=200, blank=True, help_text="Who measured a new run that does not say."
    )
    default_licence = models.CharField(
        max_length=100,
        blank=True,
        help_text="Such as CC BY 4.0. Not for visitors' runs, or those credited to someone else.",
    )

    class Meta:
        # Its table and migrations are with the articles'.
        app_label = "publication"

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        super().save(*args, **kwargs)
        mark_changed()

    @classmethod
    def current(cls) -> "SiteIdentity":
        return cls._default_manager.first() or cls()
