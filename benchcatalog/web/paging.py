"""The paginator of the pages' and the API's lists."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet


class KeysFirstPaginator(Paginator[Any]):
    """Sorts and skips bare keys, so that only the page's own rows are joined and read whole."""

    def page(self, number: int | str) -> Page[Any]:
        page = super().page(number)
        if isinstance(self.object_list, QuerySet):
            keys = list(self.rows_of(page).values_list("pk", flat=True))
            whole = self.object_list.order_by()
            # The keys have passed the filters. With them, SQLite would go through the list again.
            whole.query.clear_where()
            rows = {row.pk: row for row in whole.filter(pk__in=keys)}
            # A row may have gone between the two queries.
            page.object_list = [rows[key] for key in keys if key in rows]
        return page

    def rows_of(self, page: Page[Any]) -> Any:
        return page.object_list
