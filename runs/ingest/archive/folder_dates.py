"""The date in a folder's name, for logs, which hold none."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from django.utils import timezone

from drives.models import Drive

# 2023, 2023-03, 2023-03-26 or 20230326. Not a size, such as 2024 GB.
DATE = re.compile(
    r"(?<![a-z\d])(20\d\d)(?:[-_.](\d\d)(?:[-_.](\d\d))?|(\d\d)(\d\d))?"
    r"(?![a-su-z\d]|t[a-z]| ?[kmgt]i?b)",
    re.IGNORECASE,
)
FIRST_YEAR_OF_FIO = 2005


def date_in(folder: str, drive: Drive | None) -> datetime | None:
    """That of the deepest name that has one. A year or a month counts from its first day."""
    model = f"{drive.model} {drive.part_number} {drive.other_names}" if drive else ""
    for name in reversed(folder.split("/")):
        for year, month, day, packed_month, packed_day in DATE.findall(name):
            if int(year) < FIRST_YEAR_OF_FIO or year in model:
                continue
            with suppress(ValueError):
                in_year = int(month or packed_month or 1), int(day or packed_day or 1)
                if (moment := datetime(int(year), *in_year, tzinfo=UTC)) <= timezone.now():
                    return moment
    return None
