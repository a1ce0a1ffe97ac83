"""What pages know of the static export: which requests are its own, and what it can offer.

A template leaves out a control that needs the server with `{% if not request.is_export %}`.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec

from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpRequest, HttpResponse

Arguments = ParamSpec("Arguments")

# Pages are drawn for this host, which cannot exist. The export then rewrites their addresses.
HOST = "export.invalid"
# Each value of these parameters gets a page. A page for each mix of the others would be too many.
VARIANTS = ("page", "ordering", "simulated", "min_capacity_gb", "span", "measurement")


class ExportRequest(WSGIRequest):
    """Only the export makes one, so no client can pass for it."""

    is_export = True
    # Gives the address that a page of the site will have once it is published.
    published_url: Callable[[str], str]
    # Answers a request for one of this page's charts without running its view again.
    redraw: Callable[[HttpRequest], HttpResponse] | None = None

    def get_host(self) -> str:
        return HOST

    def is_secure(self) -> bool:
        return True


def is_export(request: Any) -> bool:
    """Also for the API's requests, which wrap Django's."""
    return getattr(request, "is_export", False)


def published_url(request: HttpRequest, url: str) -> str:
    """For an address that is drawn into a picture, where it cannot be rewritten."""
    return request.published_url(url) if isinstance(request, ExportRequest) else url


def redrawable(
    render: Callable[Concatenate[HttpRequest, Arguments], HttpResponse],
) -> Callable[Concatenate[HttpRequest, Arguments], HttpResponse]:
    """A page has up to thirty downloads, and building its charts anew for each takes too long."""

    @wraps(render)
    def remembering(
        request: HttpRequest, /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> HttpResponse:
        if isinstance(request, ExportRequest):
            request.redraw = lambda other: render(other, *args, **kwargs)
        return render(request, *args, **kwargs)

    return remembering
