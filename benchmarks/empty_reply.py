"""The baseline of `load`: a reply that takes the road of a cached page, and does no work."""

from django.http import HttpRequest, HttpResponse

from benchcatalog.web.threads import Handler, in_quick_pool

EMPTY_PATH = "/empty"


def empty_reply(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path == EMPTY_PATH:
            return in_quick_pool(lambda _: HttpResponse(), request)
        return get_response(request)

    return middleware
