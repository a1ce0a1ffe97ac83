"""The paginator of the pages' and the API's lists."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet


class KeysFirstPaginator(Paginator[Any]):
    """Sorts and skips bare keys, so that only the page's own rows are joined and read whole."""

    def __init__(self, object_list: Any, per_page: int, count: int | None = None) -> None:
        """`count` is for a list that has a quicker way to count its rows."""
        super().__init__(object_list, per_page)
        if count is not None:
            self.count = count

    def page(self, number: int | str) -> Page[Any]:
        page = super().page(number)
        if isinstance(page.object_list, QuerySet) and isinstance(self.object_list, QuerySet):
            keys = list(page.object_list.values_list("pk", flat=True))
            whole = self.object_list.order_by()
            # The keys have passed the filters. With them, SQLite would go through the list again.
            whole.query.clear_where()
            rows = {row.pk: row for row in whole.filter(pk__in=keys)}
            # A row may have gone between the two queries.
            page.object_list = [rows[key] for key in keys if key in rows]
        return page
