"""The demo's one article."""

from django.utils import timezone

from benchcatalog.articles import saved_comparison
from benchcatalog.articles.models import Article
from runs.rankings.comparison import Comparison, find_drives

SLUGS = ["fablewick-spark-240gb", "makebelief-penny-120gb", "imaginel-steady-120gb"]
TEXT = """\
Three cheap SSDs look alike on the box. Keep writing to them, and they part ways within minutes.
These drives are invented and their figures simulated: this article shows how one is put together.

## The first minutes

Each drive starts near the limit of its cable, because it writes into a small, fast cache.
Then the cache is full.

[chart: write-cliff span=opening]

The dashed line is a hard drive. It never starts fast, and it never falls off a cliff.

## What that means for a copy

A small copy ends inside the cache, and any of these will do. A large one is decided by the
speed *after* the cliff.

[chart: copy-time copy_gb=100]

## What the money buys

Dividing the price by the sustained speed tells a different story from the price alone.

[chart: value]
"""


def write_article() -> None:
    now = timezone.now()
    article, is_new = Article.objects.get_or_create(
        slug="three-cheap-ssds-and-a-hard-drive",
        defaults={
            "headline": "Three cheap SSDs and a hard drive",
            "text": TEXT,
            "published": True,
            "pinned": True,
            "published_at": now,
            "updated_at": now,
            "from_demo": True,
        },
    )
    if is_new:
        saved_comparison.keep(article, Comparison.of(find_drives(SLUGS)[0]))


def remove_article() -> None:
    """Unless its drives have been swapped for real ones, which makes it the owner's."""
    Article.objects.filter(from_demo=True).exclude(entries__simulated=False).delete()
