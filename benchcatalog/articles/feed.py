"""The Atom feed of new articles and runs, and the articles' sitemap."""

from datetime import datetime
from typing import Any

from django.contrib.sitemaps import Sitemap
from django.contrib.syndication.views import Feed
from django.db.models import QuerySet
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape

from benchcatalog.articles.models import Article
from benchcatalog.charts.renderers.picture_text import NOT_IN_XML
from benchcatalog.web.identity import SiteIdentity
from benchcatalog.web.markup import opening_of
from drives.units import format_speed
from runs.models import Run, State

FEED_LENGTH = 30
# Articles have places of their own, so that one suite of runs cannot push them out.
ARTICLES_IN_FEED = 10


class WellFormedAtom(Atom1Feed):
    """XML cannot hold some characters even when escaped, and one of them spoils the whole feed."""

    def __init__(self, *args: Any, **fields: Any) -> None:
        super().__init__(*args, **_well_formed(fields))

    def add_item(self, *args: Any, **fields: Any) -> None:
        super().add_item(*args, **_well_formed(fields))


def _well_formed(fields: dict[str, Any]) -> dict[str, Any]:
    texts = {name: text for name, text in fields.items() if isinstance(text, str)}
    return fields | {name: NOT_IN_XML.sub("", text) for name, text in texts.items()}


class NewRunsFeed(Feed[Run | Article, None]):
    feed_type = WellFormedAtom
    link = "/runs/"

    def title(self) -> str:
        return f"{self.author_name()}: new articles and runs"

    def author_name(self) -> str:
        return SiteIdentity.current().name

    def items(self) -> list[Run | Article]:
        runs = Run.objects.published().listed().filter(state=State.DONE)[:FEED_LENGTH]
        articles = Article.objects.published().prefetch_related("entries")[:ARTICLES_IN_FEED]
        return sorted([*runs, *articles], key=self.item_pubdate, reverse=True)

    def item_title(self, item: Run | Article) -> str:
        if isinstance(item, Article):
            return f"{item} (simulated drives)" if item.simulated else item.headline
        return f"{item.drive}: {item.title or item}"

    def item_description(self, item: Run | Article) -> str:
        return escape(opening_of(item.text) if isinstance(item, Article) else _about_run(item))

    def item_pubdate(self, item: Run | Article) -> datetime:
        if isinstance(item, Article):
            return item.published_at or item.updated_at
        return item.created_at

    def item_updateddate(self, item: Run | Article) -> datetime:
        return item.updated_at if isinstance(item, Article) else item.created_at


def _about_run(run: Run) -> str:
    speed = run.sustained_bytes_per_second
    sustained = f" Sustained {format_speed(speed)}." if speed else ""
    status = "Compared" if run.comparable and run.status == "unranked" else run.get_status_display()
    return f"{status}.{sustained} Host: {run.host or 'not recorded'}. {run.remarks}".strip()


class ArticleSitemap(Sitemap[Article]):
    limit = 200

    def items(self) -> QuerySet[Article]:
        return Article.objects.published().only("slug")
