"""Who is making the present change, for code that is given no request."""

from contextvars import ContextVar

from django.http import HttpRequest, HttpResponse

from benchcatalog.http.turns import Handler

COMMAND_LINE = "A command"
_request: ContextVar[HttpRequest | None] = ContextVar("request", default=None)


def note_actor(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        token = _request.set(request)
        try:
            return get_response(request)
        finally:
            _request.reset(token)

    return middleware


def actor() -> str:
    """The request is asked only now, because the API checks a token inside its view."""
    request = _request.get()
    return request.user.get_username() if request else COMMAND_LINE
