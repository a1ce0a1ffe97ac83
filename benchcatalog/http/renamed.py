"""A drive's old addresses lead to its present ones: pages, pictures and the API alike."""

import re

from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.utils.cache import add_never_cache_headers

from benchcatalog.http.turns import Handler
from drives.models import FormerSlug

DRIVE_PATH = re.compile(r"(?:/api/v1|/manage)?/drives/([-\w]+)/")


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
