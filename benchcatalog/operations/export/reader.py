"""Asking the site for an address as a reader who is not logged in, without a server."""

import io
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import urlencode, urlsplit

from django.contrib.auth.models import AnonymousUser
from django.core.handlers.base import BaseHandler
from django.http import Http404, HttpResponseBase
from django.urls import resolve
from django.utils.http import parse_header_parameters

from benchcatalog.operations.export.addresses import Address, ExportError, link_to, own_url
from benchcatalog.web.exporting import HOST, ExportRequest

# These need the server, or are private even though they ask for no login.
NEVER_EXPORTED = (
    *("/admin/", "/manage/", "/check/", "/healthz", "/robots.txt"),
    *("/api/v1/checks/", "/api/v1/docs/", "/api/v1/changes/"),
)
MOST_REDIRECTS = 5


class Reply:
    def __init__(self, request: ExportRequest, response: HttpResponseBase) -> None:
        self.request, self.response = request, response
        self.content_type = response.get("Content-Type", "").partition(";")[0]
        kind, details = parse_header_parameters(response.get("Content-Disposition", ""))
        self.download_name = details.get("filename", "") if kind == "attachment" else ""

    def blocks(self) -> Iterator[bytes]:
        try:
            yield from self.response
        finally:
            # The response's own close() would also close the database's connection.
            if stream := getattr(self.response, "file_to_stream", None):
                stream.close()

    @cached_property
    def text(self) -> str:
        return b"".join(self.blocks()).decode()


class Reader:
    def __init__(self, base_url: str) -> None:
        self._base_url = base_url
        self._handler = BaseHandler()
        self._handler.load_middleware()

    def get(self, address: Address) -> tuple[Address, Reply] | None:
        """The reply and, after any redirects, its address. None if a reader cannot have it."""
        for _ in range(MOST_REDIRECTS):
            if address.path.startswith(NEVER_EXPORTED) or ".." in address.path.split("/"):
                return None
            request = self._request(address)
            response = self._handler.get_response(request)
            if response.status_code == 200:
                return address, Reply(request, response)
            if response.status_code == 429 or response.status_code >= 500:
                raise ExportError(f"{address.path} answered {response.status_code}. Try again.")
            if "Location" not in response or not (url := own_url(response["Location"], address)):
                return None
            address = Address.of(url)
        return None

    def get_chart(self, address: Address, page: Address, reply: Reply) -> Reply | None:
        """A picture or the data of one of this page's charts, if that is what the address is."""
        if address.charted_page != page or not reply.request.redraw:
            return None
        request = self._request(address)
        request.user, request.resolver_match = AnonymousUser(), resolve(address.path)
        try:
            return Reply(request, reply.request.redraw(request))
        except Http404:
            return None

    def _request(self, address: Address) -> ExportRequest:
        request = ExportRequest(
            {
                "REQUEST_METHOD": "GET",
                "PATH_INFO": address.path.encode().decode("latin-1"),
                "QUERY_STRING": urlencode(address.query),
                "HTTP_HOST": HOST,
                "REMOTE_ADDR": "127.0.0.1",
                "wsgi.url_scheme": "https",
                "wsgi.input": io.BytesIO(),
            }
        )
        request.published_url = self._published_url
        return request

    def _published_url(self, url: str) -> str:
        path = link_to(Address.of(url).file_name())
        return f"{self._base_url}{path}#{urlsplit(url).fragment}".removesuffix("#")
