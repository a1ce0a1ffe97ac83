"""The paginator of the pages' and the API's lists."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet


class KeysFirstPaginator(Paginator[Any]):
    """Sorts and skips bare keys, so that only the page's own rows are joined and read whole."""

    def page(self, number: int | str) -> Page[Any]:
        page = super().page(number)
        if isinstance(page.object_list, QuerySet) and isinstance(self.object_list, QuerySet):
            keys = list(page.object_list.values_list("pk", flat=True))
            rows = {row.pk: row for row in self.object_list.order_by().filter(pk__in=keys)}
            # A row may have gone between the two queries.
            page.object_list = [rows[key] for key in keys if key in rows]
        return page
