from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.cache import patch_cache_control

from benchcatalog.http.turns import Handler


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
