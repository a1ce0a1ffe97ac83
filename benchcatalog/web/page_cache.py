"""The cache of finished pages for anonymous readers, which any change to the catalog ends."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from hashlib import sha256
from weakref import WeakValueDictionary

from django.conf import settings
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse
from django.utils.cache import get_conditional_response

from benchcatalog.web.exporting import is_export
from benchcatalog.web.threads import Handler, in_quick_pool
from runs.rankings.revision import current_stamp

UNCACHED_PATHS = ("/api/", "/admin/", "/manage/", "/check/", "/healthz")
MAX_PAGE_BYTES = 200_000
# Other sites add these to links, and some differ for every reader.
TRACKING_PARAMETERS = ("utm_", "fbclid=", "gclid=", "msclkid=")
# A page enters the first cache, and moves to the second once it is asked for again. So a crawler,
# which asks for endless addresses once each, pushes out no popular page.
NEW, POPULAR = "new-pages", "pages"
# One page that hangs must not hold up all other new ones.
LONGEST_WAIT_SECONDS = 1

_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
_finding_a_lock = threading.Lock()
_making_a_new_page = threading.Lock()


@dataclass(frozen=True)
class Look:
    """The catalog's stamp, and the moment just before it was read."""

    at_seconds: float
    stamp: str | None


@dataclass(frozen=True)
class Page:
    made_after: Look
    content: bytes
    headers: dict[str, str]

    def serves(self, asked: Look) -> bool:
        """A page that was begun after the request has every change that came before it."""
        age_seconds = asked.at_seconds - self.made_after.at_seconds
        unchanged = self.made_after.stamp == asked.stamp
        return age_seconds < 0 or (unchanged and age_seconds < settings.PAGE_CACHE_SECONDS)


def page_cache(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if not _may_share(request):
            return get_response(request)
        _drop_tracking_parameters(request)
        key, asked = _key(request), in_quick_pool(_look, request)
        if response := _cached(request, key, asked):
            response["Cache-Status"] = "benchcatalog; hit"
            return response
        # After a change, one reader has the page made, and the others wait for that copy.
        with _lock_of(key):
            if response := _cached(request, key, asked):
                return response
            is_popular = key in caches[POPULAR]
            with nullcontext() if is_popular else _turn_of_a_new_page():
                look = in_quick_pool(_look, request)
                response = get_response(request)
            if _is_keepable(response):
                page = Page(look, response.content, dict(response.headers))
                caches[POPULAR if is_popular else NEW].set(key, page)
            return response

    return middleware


@contextmanager
def _turn_of_a_new_page() -> Iterator[None]:
    """Threads share one interpreter, so a crawler's pages would slow the popular ones manyfold."""
    has_turn = _making_a_new_page.acquire(timeout=LONGEST_WAIT_SECONDS)
    try:
        yield
    finally:
        if has_turn:
            _making_a_new_page.release()


def _may_share(request: HttpRequest) -> bool:
    return (
        settings.PAGE_CACHE_SECONDS > 0
        and request.method == "GET"
        and not is_export(request)
        and settings.SESSION_COOKIE_NAME not in request.COOKIES
        and not request.path.startswith(UNCACHED_PATHS)
    )


def _drop_tracking_parameters(request: HttpRequest) -> None:
    pairs = request.META.get("QUERY_STRING", "").split("&")
    kept = [pair for pair in pairs if not pair.startswith(TRACKING_PARAMETERS)]
    request.META["QUERY_STRING"] = "&".join(kept)


def _key(request: HttpRequest) -> str:
    gzipped = "gzip" in request.META.get("HTTP_ACCEPT_ENCODING", "")
    return sha256(f"{gzipped} {request.build_absolute_uri()}".encode()).hexdigest()


def _look(request: HttpRequest) -> Look:
    return Look(time.monotonic(), current_stamp())


def _lock_of(key: str) -> threading.Lock:
    with _finding_a_lock:
        return _locks.setdefault(key, threading.Lock())


def _cached(request: HttpRequest, key: str, asked: Look) -> HttpResponse | None:
    page: Page | None = caches[POPULAR].get(key)
    if not page and (page := caches[NEW].get(key)):
        caches[POPULAR].add(key, page)
        caches[NEW].delete(key)
    if not page or not page.serves(asked):
        return None
    response = HttpResponse(page.content, headers=page.headers)
    return get_conditional_response(request, response.get("ETag"), None, response) or response


def _is_keepable(response: HttpResponse) -> bool:
    return (
        response.status_code == 200
        and not response.streaming
        and not response.cookies
        and "no-store" not in response.get("Cache-Control", "")
        and len(response.content) <= MAX_PAGE_BYTES
    )
