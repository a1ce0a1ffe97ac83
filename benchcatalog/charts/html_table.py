"""A table's rows as HTML. A template is slow for the hundreds of cells of a comparison."""

from collections.abc import Sequence
from html import escape
from itertools import zip_longest

from django.utils.safestring import SafeString, mark_safe

from benchcatalog.charts.description import Table


def rows_html(table: Table) -> SafeString:
    labels = [escape(heading) for heading in table.headings[1:]]
    rows = (
        f"<tr>{_name(row[0], link, remark)}{_cells(row[1:], labels)}</tr>"
        for row, link, remark in zip_longest(table.rows, table.links, table.remarks)
    )
    return mark_safe("\n".join(rows))


def _name(name: str, link: str | None, remark: str | None) -> str:
    shown = f'<a href="{escape(link)}">{escape(name)}</a>' if link else escape(name)
    small_print = f"<small>{escape(remark)}</small>" if remark else ""
    return f'<th scope="row">{shown}{small_print}</th>'


def _cells(cells: Sequence[str], labels: Sequence[str]) -> str:
    return "".join(
        f'<td data-label="{label}">{escape(cell)}</td>'
        for cell, label in zip(cells, labels, strict=True)
    )
