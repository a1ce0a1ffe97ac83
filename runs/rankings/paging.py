"""Paging for the pages and the API."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet


class KeysFirstPaginator(Paginator[Any]):
    """Finds a later page's keys in an index, from the nearer end, and only then builds its rows.

    The order must leave no ties, as for any paging.
    """

    def page(self, number: int | str) -> Page[Any]:
        page, rows = super().page(number), self.object_list
        if page.number > 1 and isinstance(rows, QuerySet):
            start, end = page.start_index() - 1, page.end_index()
            keys = rows.values_list("pk", flat=True)
            if start > self.count - end:
                keys, start, end = keys.reverse(), self.count - end, self.count - start
            page.object_list = rows.filter(pk__in=list(keys[start:end]))
        return page
