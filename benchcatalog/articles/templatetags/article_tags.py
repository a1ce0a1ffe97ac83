"""What other pages show of the articles."""

from django import template
from django.db.models import QuerySet

from benchcatalog.articles.models import Article

register = template.Library()

MAX_PINNED_SHOWN = 5


@register.simple_tag
def pinned_articles(simulated: bool) -> QuerySet[Article]:
    """The demo's article leaves the home page with its drives."""
    pinned = Article.objects.published().filter(pinned=True).prefetch_related("entries")
    if not simulated:
        pinned = pinned.exclude(from_demo=True, entries__simulated=True)
    return pinned[:MAX_PINNED_SHOWN]
