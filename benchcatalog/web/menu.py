"""The main menu, which takes the ticked drives from page to page, and the maintainers' menu."""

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
DESK = {
    "Overview": {"manage": "To do", "manage-history": "History"},
    "Results": {
        "manage-upload": "Upload",
        "manage-hosts": "Test hosts",
        "manage-offers": "From visitors",
    },
    "Drives": {
        "manage-add-drive": "Add a drive",
        "manage-spreadsheet": "Spreadsheet",
        "manage-rates": "Exchange rates",
    },
    "Site": {
        "manage-site": "Details",
        "manage-new-article": "New article",
        "articles": "All articles",
    },
    "Accounts": {
        "manage-maintainers": "Maintainers",
        "manage-tokens": "Tokens",
        "manage-password": "Password",
    },
}
# The groups of the pages that are reached from a record, by how their addresses go on.
RECORD_GROUPS = {"runs": "Results", "drives": "Drives", "articles": "Site"}


class MenuItem(NamedTuple):
    name: str
    url: str
    is_current: bool


class DeskMenu(NamedTuple):
    group: str
    groups: list[MenuItem]
    pages: list[MenuItem]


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


def desk_menu(path: str, waiting_count: int) -> DeskMenu:
    """All groups, and the pages of the one that is open. Visitors' results show their number."""
    urls = {name: reverse(name) for pages in DESK.values() for name in pages}
    below = [name for name, url in urls.items() if name != "manage" and path.startswith(url)]
    here = "manage" if path == urls["manage"] else "".join(below[:1])
    record = path.removeprefix(urls["manage"]).partition("/")[0]
    owners = (group for group, pages in DESK.items() if here in pages)
    group = next(owners, RECORD_GROUPS.get(record, "Overview"))
    counts = dict.fromkeys(
        ["Results", "manage-offers"], f" ({waiting_count})" if waiting_count else ""
    )
    return DeskMenu(
        group,
        [
            MenuItem(each + counts.get(each, ""), urls[next(iter(pages))], each == group)
            for each, pages in DESK.items()
        ],
        [
            MenuItem(label + counts.get(name, ""), urls[name], name == here)
            for name, label in DESK[group].items()
        ],
    )
