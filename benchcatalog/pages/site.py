"""The rest of a site: feed, sitemap, health and error pages."""

import re
import sys
from datetime import datetime
from typing import Any

from django.contrib.sitemaps import Sitemap
from django.contrib.syndication.views import Feed
from django.core.exceptions import DisallowedHost, TooManyFilesSent
from django.db import DatabaseError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape
from django.views.decorators.cache import never_cache

from benchcatalog.api.errors import TOO_MANY_FILES, outage_refusal, plain_error, plain_refusal
from drives.models import Drive
from drives.units import format_speed
from runs.models import Revision, Run, State
from runs.outages import database_is_down

FEED_LENGTH = 30
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class WellFormedAtom(Atom1Feed):
    """XML cannot hold some characters even when escaped, and one of them spoils the whole feed."""

    def add_item(self, *args: Any, **fields: Any) -> None:
        texts = {name: text for name, text in fields.items() if isinstance(text, str)}
        fields |= {name: NOT_IN_XML.sub("", text) for name, text in texts.items()}
        super().add_item(*args, **fields)


class NewRunsFeed(Feed[Run, None]):
    feed_type = WellFormedAtom
    title = "benchcatalog: new runs"
    link = "/runs/"
    author_name = "benchcatalog"

    def items(self) -> QuerySet[Run]:
        return Run.objects.published().listed().filter(state=State.DONE)[:FEED_LENGTH]

    def item_title(self, item: Run) -> str:
        return f"{item.drive}: {item.title or item}"

    def item_description(self, item: Run) -> str:
        speed = item.sustained_bytes_per_second
        sustained = f" Sustained {format_speed(speed)}." if speed else ""
        status = "Sound" if item.sound and item.status == "unranked" else item.get_status_display()
        host = f"Host: {item.host or 'not recorded'}."
        return escape(f"{status}.{sustained} {host} {item.remarks}".strip())

    def item_updateddate(self, item: Run) -> datetime:
        return item.created_at


class PageSitemap(Sitemap[str]):
    def items(self) -> list[str]:
        return ["home", "drives", "compare", "value", "runs", "method"]

    def location(self, item: str) -> str:
        return reverse(item)


class DriveSitemap(Sitemap[Drive]):
    limit = 200

    def items(self) -> QuerySet[Drive]:
        return Drive.objects.only("slug")


SITEMAPS: dict[str, Any] = {"pages": PageSitemap, "drives": DriveSitemap}


def robots(request: HttpRequest) -> HttpResponse:
    # Toggles and comparisons multiply into more addresses than a small server can draw.
    rules = [
        "User-agent: *",
        "Disallow: /*?",
        "Allow: /static/",
        "Allow: /sitemap",
        "Disallow: /manage/",
    ]
    sitemap = f"Sitemap: {request.build_absolute_uri(reverse('sitemap'))}"
    return HttpResponse("\n".join([*rules, sitemap, ""]), "text/plain")


@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """Healthy while the database answers. Pages and uploads do not need the broker."""
    try:
        Revision.objects.exists()
    except DatabaseError as error:
        if not database_is_down(error):
            raise
        return JsonResponse({"status": "the database is unavailable"}, status=503)
    return JsonResponse({"status": "ok"})


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    causes: dict[type, str] = {
        DisallowedHost: "This name for the site is not in BENCHCATALOG_ALLOWED_HOSTS.",
        TooManyFilesSent: TOO_MANY_FILES,
    }
    message = causes.get(type(exception), "The request could not be understood.")
    return plain_error(request, 400, "bad_request", message)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return plain_error(request, 404, "not_found", "There is nothing at this address.")
    return render(request, "404.html", status=404)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the error, be that a view's or a middleware's."""
    if refusal := outage_refusal(sys.exception()):
        return plain_refusal(request, refusal)
    message = "Something went wrong on our side, and it has been logged. Please try again soon."
    return plain_error(request, 500, "server_error", message)
