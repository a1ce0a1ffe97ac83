"""The search box and filters that the drive list and the value page share."""

from collections.abc import Collection
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest

FILTER_FIELDS = (
    *("good_for", "fair_for", "tested", "kind", "interface", "flash_type", "dram"),
    *("min_capacity_gb", "max_capacity_gb", "min_price", "max_price", "rpm"),
)


def given(request: HttpRequest, names: Collection[str]) -> list[tuple[str, str]]:
    """These parameters of the address, repeats included."""
    return [(name, value) for name in names for value in request.GET.getlist(name) if value]


def filter_context(
    request: HttpRequest, form: forms.Form, carried: Collection[str]
) -> dict[str, object]:
    """`carried` names the parameters that outlast a new search, and Clear."""
    kept = urlencode(given(request, [*carried, "drive"]))
    return {
        "form": form,
        "filters": [form[name] for name in FILTER_FIELDS],
        "filtered": bool(given(request, FILTER_FIELDS)),
        "is_narrowed": bool(given(request, form.fields.keys() - {"ordering"})),
        "carried": given(request, carried),
        "unfiltered_url": f"{request.path}?{kept}" if kept else request.path,
    }
