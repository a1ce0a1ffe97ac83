"""The API's lists: their paging, their unknown parameters, and their CSV."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

from rest_framework import serializers
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import PageNumberPagination
from rest_framework.renderers import BaseRenderer, JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from benchcatalog.web.paging import KeysFirstPaginator
from drives.spreadsheet.safe_csv import to_csv

CSV_PAGE_SIZE = 5000
MAX_HEADER_CHARACTERS = 1000


class ListSerializer(serializers.Serializer[Any]):
    """For the schema of a list that has no pages."""

    ignored_parameters = serializers.ListField(child=serializers.CharField(), read_only=True)


def naming_ignored(response: Response, request: Request, known: Iterable[str]) -> Response:
    """A mistyped filter would otherwise pass for one that matches everything."""
    ignored = sorted(request.query_params.keys() - {*known, "format"})
    response.data["ignored_parameters"] = ignored
    if ignored:
        # CSV has no other place for them.
        response["Ignored-Parameters"] = ", ".join(map(quote, ignored))[:MAX_HEADER_CHARACTERS]
    return response


class Pagination(PageNumberPagination):
    django_paginator_class = KeysFirstPaginator
    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 500

    def get_page_size(self, request: Request) -> int | None:
        if request.accepted_renderer.format == "csv":
            self.page_size = self.max_page_size = CSV_PAGE_SIZE
        return super().get_page_size(request)

    def get_paginated_response(self, data: Any) -> Response:
        response = super().get_paginated_response(data)
        if link := self.get_next_link():
            response["Link"] = f'<{link}>; rel="next"'
        request: Any = self.request
        filter_set = getattr(request.parser_context["view"], "filterset_class", None)
        filters = filter_set.base_filters if filter_set else []
        return naming_ignored(response, request, ["page", "page_size", *filters])

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        paged = super().get_paginated_response_schema(schema)
        paged["properties"]["ignored_parameters"] = {"type": "array", "items": {"type": "string"}}
        return paged


class CsvRenderer(BaseRenderer):
    """A row for each result. Nested objects become dotted columns, and lists stay JSON."""

    media_type = "text/csv"
    format = "csv"

    def render(
        self, data: Any, accepted_media_type: Any = None, renderer_context: Any = None
    ) -> bytes:
        records = [dict(cells_of(record)) for record in data.get("results", [data])] if data else []
        columns = columns_among(dict.fromkeys(name for record in records for name in record))
        return to_csv([columns, *([record.get(name) for name in columns] for record in records)])


RENDERERS: list[type[BaseRenderer]] = [JSONRenderer, CsvRenderer]


class AnyAccept(DefaultContentNegotiation):
    """For a download, which is what it is whatever the client asks for."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


def cells_of(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, Mapping):
            yield from cells_of(value, f"{prefix}{name}.")
        else:
            yield prefix + name, json.dumps(value) if isinstance(value, list) else value


def columns_among(names: Mapping[str, Any]) -> list[str]:
    """An object that is null in one row has its dotted columns from another."""
    objects = {name[:at] for name in names for at, mark in enumerate(name) if mark == "."}
    return [name for name in names if name not in objects]
