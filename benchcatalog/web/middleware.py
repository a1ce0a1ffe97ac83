"""Small middleware: private replies, compression, and drives' old addresses."""

import re

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponsePermanentRedirect
from django.middleware.gzip import GZipMiddleware
from django.utils.cache import add_never_cache_headers, patch_cache_control

from benchcatalog.web.threads import Handler
from drives.models import FormerSlug

# Larger files, such as the API browser's, would cost too much to compress for each request.
MAX_STATIC_BYTES = 100_000
DRIVE_PATH = re.compile(r"(?:/api/v1|/manage)?/drives/([-\w]+)/")


def private_replies(get_response: Handler) -> Handler:
    """A maintainer sees withdrawn runs and tokens, which no shared cache may keep."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        personal = (
            "HTTP_AUTHORIZATION" in request.META
            or settings.SESSION_COOKIE_NAME in request.COOKIES
            or response.cookies
        )
        if personal and "public" not in response.get("Cache-Control", ""):
            patch_cache_control(response, private=True)
        return response

    return middleware


class TextGZipMiddleware(GZipMiddleware):
    """Leaves alone raw files, which must keep their checksums, and PNGs, which cannot shrink."""

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        if response.streaming or response.get("Content-Type") == "image/png":
            return response
        return super().process_response(request, response)


class StaticGZipMiddleware(GZipMiddleware):
    """WhiteNoise sends only files that were compressed beforehand, and the site builds none."""

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        is_whole = request.method == "GET" and response.status_code == 200
        is_static = request.path.startswith(settings.STATIC_URL)
        if is_whole and is_static and int(response.get("Content-Length", "0")) < MAX_STATIC_BYTES:
            return super().process_response(request, response)
        return response


def follow_renames(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if response.status_code != 404 or not (found := DRIVE_PATH.match(request.path_info)):
            return response
        if not (former := FormerSlug.objects.filter(slug=found[1]).first()):
            return response
        address = request.get_full_path().replace(
            f"/drives/{found[1]}/", f"/drives/{former.drive.slug}/", 1
        )
        is_write = request.method not in ("GET", "HEAD")
        moved = HttpResponsePermanentRedirect(address, preserve_request=is_write)
        add_never_cache_headers(moved)  # The drive may get its old address back.
        return moved

    return middleware
