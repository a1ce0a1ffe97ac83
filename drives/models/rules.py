"""Constraints and validators that several models share."""

import datetime

from babel.numbers import is_currency
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Q
from django.utils import timezone

EARLIEST_YEAR = 1970


def one_of(field: str, choices: type[models.TextChoices]) -> models.CheckConstraint:
    return models.CheckConstraint(
        condition=Q(**{f"{field}__in": choices.values}), name=f"%(class)s_{field}_is_a_choice"
    )


def above_zero(field: str) -> models.CheckConstraint:
    return models.CheckConstraint(
        condition=Q(**{f"{field}__gt": 0}), name=f"%(class)s_{field}_above_zero"
    )


def validate_currency(code: str) -> None:
    if not is_currency(code):
        raise ValidationError(f"“{code}” is not an ISO currency code such as EUR or USD.")


def validate_not_future(date: datetime.date) -> None:
    # A mistyped year would stay the newest price. One day of slack covers time zones.
    if date > timezone.localdate() + datetime.timedelta(days=1):
        raise ValidationError(f"{date} is in the future.")


def validate_not_ancient(date: datetime.date) -> None:
    # A browser's date input takes "26" for the year 0026.
    if date.year < EARLIEST_YEAR:
        raise ValidationError(f"{date} is before {EARLIEST_YEAR}. Check the year.")
