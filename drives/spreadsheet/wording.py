"""A drive's values in words that read well and import back exactly."""

from decimal import Decimal
from functools import lru_cache
from typing import Any

from drives.models import Drive
from drives.units import GB, MB, TB


@lru_cache(maxsize=1024)
def describe(field: str, value: Any) -> str:
    if value is None or value == "":
        return "Unknown"
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if field.endswith("_bytes"):
        return _exact_size(value, TB=TB, GB=GB, MB=MB)
    if field.endswith("_bytes_per_second"):
        return f"{_exact_size(value, MB=MB)}/s"
    if field == "rpm":
        return f"{value:,}"
    choices = dict(getattr(Drive._meta.get_field(field), "flatchoices", ()))
    return str(choices.get(value, value))


def _exact_size(size_bytes: int, **units: int) -> str:
    # Always with a unit: a spreadsheet would round a bare 240057409536 to 2.40057E+11.
    for unit, unit_bytes in units.items():
        if size_bytes >= unit_bytes and size_bytes * 100 % unit_bytes == 0:
            return f"{Decimal(size_bytes) / unit_bytes:f} {unit}"
    return f"{size_bytes} B"
