"""Paging, and lists as CSV."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from rest_framework.pagination import PageNumberPagination
from rest_framework.renderers import BaseRenderer, JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from drives.spreadsheet.safe_csv import to_csv
from runs.rankings.paging import KeysFirstPaginator

CSV_PAGE_SIZE = 5000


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
        return response


class CsvRenderer(BaseRenderer):
    """A row for each result. Nested objects become dotted columns, and lists stay JSON."""

    media_type = "text/csv"
    format = "csv"

    def render(
        self, data: Any, accepted_media_type: Any = None, renderer_context: Any = None
    ) -> bytes:
        records = [dict(_cells(record)) for record in data.get("results", [data])] if data else []
        names = dict.fromkeys(name for record in records for name in record)
        # An object that is null in one row has its dotted columns from another.
        objects = {name[:at] for name in names for at, mark in enumerate(name) if mark == "."}
        columns = [name for name in names if name not in objects]
        return to_csv([columns, *([record.get(name) for name in columns] for record in records)])


RENDERERS: list[type[BaseRenderer]] = [JSONRenderer, CsvRenderer]


def _cells(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, Mapping):
            yield from _cells(value, f"{prefix}{name}.")
        else:
            yield prefix + name, json.dumps(value) if isinstance(value, list) else value
