"""The rest of a site: sitemap, health and error pages."""

import sys
from typing import Any

from django.contrib.sitemaps import Sitemap
from django.core.exceptions import DisallowedHost, TooManyFilesSent
from django.db import DatabaseError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from benchcatalog.api.errors import TOO_MANY_FILES, outage_refusal, plain_error, plain_refusal
from benchcatalog.publication.models import Article
from drives.models import Drive
from runs.models import Revision
from runs.outages import database_is_down


class PageSitemap(Sitemap[str]):
    def items(self) -> list[str]:
        return [
            "home",
            "drives",
            "compare",
            "value",
            "runs",
            "method",
            "check",
            "articles",
            "about",
        ]

    def location(self, item: str) -> str:
        return reverse(item)


class DriveSitemap(Sitemap[Drive]):
    limit = 200

    def items(self) -> QuerySet[Drive]:
        return Drive.objects.only("slug")


class ArticleSitemap(Sitemap[Article]):
    limit = 200

    def items(self) -> QuerySet[Article]:
        return Article.objects.published().only("slug")


SITEMAPS: dict[str, Any] = {
    "pages": PageSitemap,
    "drives": DriveSitemap,
    "articles": ArticleSitemap,
}


def robots(request: HttpRequest) -> HttpResponse:
    # Toggles and comparisons multiply into more addresses than a small server can draw.
    rules = [
        # These fetch one address when a person posts it, to show its preview.
        *("User-agent: Twitterbot", "User-agent: facebookexternalhit", "Disallow: /manage/", ""),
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


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "You may not do this. Accounts are managed by owners, under Manage, Maintainers."
    return plain_error(request, 403, "permission_denied", message)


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
