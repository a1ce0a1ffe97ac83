"""The main menu, which takes the ticked drives along from one of its pages to the next."""

from typing import NamedTuple
from urllib.parse import urlencode

from django.http import HttpRequest
from django.template import Context
from django.urls import reverse

from benchcatalog.web.choices import CHOICES
from benchcatalog.web.exporting import is_export
from benchcatalog.web.rendering import given

# By the names of their addresses.
MENU = ("drives", "compare", "value", "check", "articles", "method")


class MenuItem(NamedTuple):
    name: str
    url: str
    is_current: bool


def url_with_ticks(request: HttpRequest, name: str) -> str:
    query = urlencode(given(request, ["drive", *CHOICES]))
    return f"{reverse(name)}?{query}" if query else reverse(name)


def menu(context: Context) -> list[MenuItem]:
    """On other pages `drive` means something else. An error page may have no request."""
    request = context.get("request")
    here = request.resolver_match.view_name if request and request.resolver_match else ""
    if is_export(request):
        return [MenuItem(name, reverse(name), name == here) for name in MENU if name != "check"]
    return [
        MenuItem(
            name,
            url_with_ticks(request, name) if request and here in MENU else reverse(name),
            name == here,
        )
        for name in MENU
    ]
