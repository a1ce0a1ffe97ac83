"""Filters that read values as people type them, and refuse what they cannot read."""

from datetime import UTC, date, datetime, time
from typing import Any

import django_filters as filters
from django import forms
from django.db.models import QuerySet

from drives.forms import NumberField
from drives.models import Drive

# "2", "3" and "unknown" are what Django's own yes-or-no list sends.
YES_OR_NO = {
    **dict.fromkeys(["true", "yes", "1", "2"], True),
    **dict.fromkeys(["false", "no", "0", "3"], False),
    **dict.fromkeys(["", "unknown"]),
}


class _AnyCaseChoiceField(filters.fields.ChoiceField):  # type: ignore[misc]
    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).lower()


class ChoiceFilter(filters.ChoiceFilter):  # type: ignore[misc]
    field_class = _AnyCaseChoiceField


class NumberFilter(filters.NumberFilter):  # type: ignore[misc]
    field_class = NumberField


class IntegerFilter(filters.NumberFilter):  # type: ignore[misc]
    field_class = forms.IntegerField

    def filter(self, rows: QuerySet[Any], value: int | None) -> Any:
        """No row holds a number that a database cannot take."""
        return rows.none() if value and abs(value) >= 2**63 else super().filter(rows, value)


class _YesOrNoField(forms.Field):
    def to_python(self, value: Any) -> bool | None:
        if (text := str(value or "").strip().lower()) not in YES_OR_NO:
            raise forms.ValidationError("Give true or false.")
        return YES_OR_NO[text]


class BooleanFilter(filters.BooleanFilter):  # type: ignore[misc]
    field_class = _YesOrNoField


class DateFilter(filters.DateFilter):  # type: ignore[misc]
    """ISO only, since 03/04/2023 is two different days. The day itself is included."""

    def __init__(self, field_name: str, lookup_expr: str, **options: Any) -> None:
        options["error_messages"] = {"invalid": "Give a date such as 2023-03-26."}
        super().__init__(field_name, lookup_expr, input_formats=["%Y-%m-%d"], **options)


class DayFilter(DateFilter):
    """For a column that holds times too. Comparing it with a time keeps its index in use."""

    def filter(self, rows: QuerySet[Any], value: date | None) -> Any:
        edge = time.min if self.lookup_expr == "gte" else time.max
        return super().filter(rows, value and datetime.combine(value, edge, UTC))


class DriveSlugFilter(filters.CharFilter):  # type: ignore[misc]
    """Takes a drive's old slugs too, as its address does."""

    def filter(self, rows: QuerySet[Any], value: str) -> Any:
        if not value:
            return rows
        drive = Drive.objects.by_slugs([value]).get(value)
        return super().filter(rows, drive) if drive else rows.none()
