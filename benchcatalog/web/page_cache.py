"""The cache of finished pages for anonymous readers, which any change to the catalog ends."""

from collections.abc import Callable
from hashlib import sha256

from django.conf import settings
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse
from django.utils.cache import get_conditional_response

from runs.rankings.revision import current_stamp

Handler = Callable[[HttpRequest], HttpResponse]

UNCACHED_PATHS = ("/api/", "/admin/", "/manage/", "/check/", "/healthz")
MAX_PAGE_BYTES = 200_000


def page_cache(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if not _may_share(request):
            return get_response(request)
        key = _key(request, current_stamp())
        if cached := caches["pages"].get(key):
            response = HttpResponse(cached[0], headers=cached[1])
            return (
                get_conditional_response(request, response.get("ETag"), None, response) or response
            )
        response = get_response(request)
        if _is_keepable(response):
            page = response.content, dict(response.headers)
            caches["pages"].set(key, page, settings.PAGE_CACHE_SECONDS)
        return response

    return middleware


def _may_share(request: HttpRequest) -> bool:
    return (
        settings.PAGE_CACHE_SECONDS > 0
        and request.method == "GET"
        and settings.SESSION_COOKIE_NAME not in request.COOKIES
        and not request.path.startswith(UNCACHED_PATHS)
    )


def _key(request: HttpRequest, stamp: str | None) -> str:
    gzipped = "gzip" in request.META.get("HTTP_ACCEPT_ENCODING", "")
    return sha256(f"{stamp} {gzipped} {request.build_absolute_uri()}".encode()).hexdigest()


def _is_keepable(response: HttpResponse) -> bool:
    return (
        response.status_code == 200
        and not response.streaming
        and not response.cookies
        and "no-store" not in response.get("Cache-Control", "")
        and len(response.content) <= MAX_PAGE_BYTES
    )
