"""Middleware for visitors' requests: admission before the body is read, and privacy after."""

import threading
from contextlib import suppress
from functools import partial

from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.utils.cache import add_never_cache_headers

from benchcatalog.visitors import admission
from benchcatalog.visitors.models import Attempt
from benchcatalog.web.bodies import SMALL_BODY_BYTES, allow_body, declared_bytes
from benchcatalog.web.errors import RefusalError, plain_refusal
from benchcatalog.web.threads import Handler, in_thread_pool

PAGES, API = "/check/", "/api/v1/checks/"

_storing = threading.Lock()


def keep_checks_private(get_response: Handler) -> Handler:
    """Here and not in the views, so that it holds for errors and downloads too."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if request.path.startswith((PAGES, API)):
            add_never_cache_headers(response)
            if request.path != PAGES:
                response["X-Robots-Tag"] = "noindex, nofollow, noarchive"
                response["Referrer-Policy"] = "no-referrer"
        return response

    return middleware


def admit_checks(get_response: Handler) -> Handler:
    """A check is the one large body that anyone may send, and only while there is room for it."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if not _is_upload(request):
            return get_response(request)
        try:
            attempt = _admit(request)
        except RefusalError as refusal:
            return plain_refusal(request, refusal)
        allow_body(request, settings.CHECK_LIMITS.upload_bytes, admission.too_large())
        vars(request)["check_attempt"] = attempt
        try:
            return get_response(request)
        finally:
            # Its room is free in a few minutes anyway.
            with suppress(DatabaseError):
                in_thread_pool(lambda _: _settle(attempt), request)

    return middleware


def store_checks_one_by_one(get_response: Handler) -> Handler:
    """However many have arrived, they take only one of the threads that also draw pages."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if not _is_upload(request):
            return get_response(request)
        with _storing:
            return get_response(request)

    return middleware


def attempt_of(request: HttpRequest) -> Attempt:
    attempt: Attempt = vars(request)["check_attempt"]
    return attempt


def _is_upload(request: HttpRequest) -> bool:
    return request.method == "POST" and request.path_info in (PAGES, API)


def _admit(request: HttpRequest) -> Attempt:
    if not settings.VISITOR_UPLOADS:
        raise admission.uploads_off()
    most_bytes = settings.CHECK_LIMITS.upload_bytes
    # A chunked body does not say how large it is.
    size_bytes = most_bytes if "Transfer-Encoding" in request.headers else declared_bytes(request)
    if size_bytes > most_bytes:
        raise admission.too_large()
    return in_thread_pool(partial(admission.admit, size_bytes=size_bytes), request)


def _settle(attempt: Attempt) -> None:
    """Frees the room of an upload that made no check."""
    unused = Attempt.objects.filter(pk=attempt.pk, reserved_bytes__gt=0)
    unused.update(reserved_bytes=0, is_mistake=attempt.reserved_bytes <= SMALL_BODY_BYTES)
