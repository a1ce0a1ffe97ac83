"""Middleware that receives a request whole before any view runs.

gunicorn and Django take the end of a broken connection for the end of the body, so a view would
store what there is.
"""

import io
import logging
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest, HttpResponse
from knox.auth import TokenAuthentication
from rest_framework.exceptions import (
    APIException,
    NotAuthenticated,
    PermissionDenied,
)
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from benchcatalog.web.errors import RefusalError, plain_refusal
from benchcatalog.web.permissions import HostTokenAuthentication
from benchcatalog.web.threads import Handler, in_thread_pool
from benchcatalog.web.uploads import close_spools
from drives.units import format_bytes
from runs.models import Host

log = logging.getLogger(__name__)

# Anyone may send this much, and it stays in memory. Only a known sender's body reaches the disk.
SMALL_BODY_BYTES = 2**16
BLOCK_BYTES = 2**16
# Text may follow the closing boundary of a multipart body.
EPILOGUE_BYTES = 2**13


class IncompleteError(RefusalError):
    def __init__(self) -> None:
        # Not 400: a worker of release 0.1.0 sends its result again only after 401, 408 or 429.
        message = "The request did not arrive whole, so nothing was stored. Send it again."
        super().__init__(408, "incomplete", message)


class Allowance(NamedTuple):
    size_bytes: int
    too_large: RefusalError


def allow_body(request: HttpRequest, size_bytes: int, too_large: RefusalError) -> None:
    """For an earlier middleware that vouches for this request, whoever sends it."""
    vars(request)["body_allowance"] = Allowance(size_bytes, too_large)


def limit_request_size(get_response: Handler) -> Handler:
    """Refuse by the declared length, before a byte of the body is read."""

    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            _require_within_limit(request, size_bytes := declared_bytes(request))
            if size_bytes > SMALL_BODY_BYTES and not _allowance(request):
                in_thread_pool(_require_known_sender, request)
        except APIException as refusal:
            return plain_refusal(request, refusal)
        return get_response(request)

    return middleware


def receive_whole_body(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method in SAFE_METHODS:
            # These have no use for a body, and reading one would wait for the client.
            _replace_body(request, io.BytesIO())
            return get_response(request)
        folder = str(settings.FILE_UPLOAD_TEMP_DIR)
        with SpooledTemporaryFile(SMALL_BODY_BYTES, dir=folder) as body:
            try:
                _receive(request, body)
            except APIException as refusal:
                return plain_refusal(request, refusal)
            _replace_body(request, body)
            try:
                return get_response(request)
            finally:
                close_spools(request)

    return middleware


def _receive(request: HttpRequest, body: IO[bytes]) -> None:
    expected_bytes = declared_bytes(request)
    sender_checked = expected_bytes > SMALL_BODY_BYTES or bool(_allowance(request))
    for block in _blocks(request):
        # A chunked body tells its size only by arriving.
        _require_within_limit(request, size_bytes := body.tell() + len(block))
        if size_bytes > SMALL_BODY_BYTES and not sender_checked:
            in_thread_pool(_require_known_sender, request)
            sender_checked = True
        body.write(block)
    if body.tell() < expected_bytes or _lacks_closing_boundary(request, body):
        log.warning("%s broke off after %d bytes", request.get_full_path(), body.tell())
        raise IncompleteError


def _blocks(request: HttpRequest) -> Iterator[bytes]:
    chunked = "Transfer-Encoding" in request.headers
    if chunked and not request.META.get("wsgi.input_terminated"):
        raise RefusalError(411, "length_required", "Send the request with a Content-Length.")
    # Django reads no further than the declared length, which a chunked body does not have.
    stream = request.META["wsgi.input"] if chunked else request
    try:
        while block := stream.read(BLOCK_BYTES):
            yield block
    except Exception as error:
        # The socket and each server's parser of chunks have errors of their own.
        raise IncompleteError from error


def _lacks_closing_boundary(request: HttpRequest, body: IO[bytes]) -> bool:
    """A proxy may pass on what it got of a broken upload, under a length that is right."""
    boundary = (request.content_params or {}).get("boundary")
    if not boundary or not str(request.content_type).startswith("multipart/"):
        return False
    body.seek(max(0, body.tell() - EPILOGUE_BYTES))
    _, found, after = body.read().rpartition(f"--{boundary}".encode())
    return not (found and after.startswith(b"--"))


def _replace_body(request: HttpRequest, body: IO[bytes]) -> None:
    """The request is then as it was before anything read from it."""
    request.META["CONTENT_LENGTH"] = str(body.seek(0, io.SEEK_END))
    body.seek(0)
    request.META["wsgi.input"] = body
    vars(request).update(_stream=body, _read_started=False)


def declared_bytes(request: HttpRequest) -> int:
    declared = str(request.META.get("CONTENT_LENGTH", ""))
    return int(declared) if declared.isdecimal() else 0


def _allowance(request: HttpRequest) -> Allowance | None:
    return vars(request).get("body_allowance")


def _require_within_limit(request: HttpRequest, size_bytes: int) -> None:
    if (allowance := _allowance(request)) and size_bytes > allowance.size_bytes:
        raise allowance.too_large
    if size_bytes > settings.LIMITS.upload_bytes:
        limit = format_bytes(settings.LIMITS.upload_bytes)
        message = f"An upload may be at most {limit} (BENCHCATALOG_MAX_UPLOAD_BYTES)."
        raise RefusalError(413, "too_large", message, "files")


def _require_known_sender(request: HttpRequest) -> None:
    """A maintainer or a test host. What that sender may do is for the view to decide."""
    request.session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    if get_user(request).is_staff:
        return
    if not request.path.startswith("/api/"):
        message = "You are not logged in, so nothing was stored. Log in again, then retry."
        raise RefusalError(403, "not_authenticated", message)
    by_token = Request(request, authenticators=[HostTokenAuthentication(), TokenAuthentication()])
    if by_token.auth is None:
        raise NotAuthenticated
    if not (isinstance(by_token.auth, Host) or by_token.user.is_staff):
        raise PermissionDenied
