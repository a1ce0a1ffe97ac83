"""The addresses for machines: sitemaps, robots.txt and the health check."""

from django.contrib.sitemaps import Sitemap
from django.db import DatabaseError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache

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
