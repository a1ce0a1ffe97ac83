"""Prices, and the rates that make them comparable."""

from decimal import Decimal
from typing import Any

from django.conf import settings
from django.core.validators import MinValueValidator
from django.db import models, transaction
from django.db.models import Q
from django.utils import timezone

from drives.models.drives import Drive
from drives.models.rules import (
    above_zero,
    validate_currency,
    validate_not_ancient,
    validate_not_future,
)


def site_currency() -> str:
    return str(settings.SITE_CURRENCY)


class Price(models.Model):
    """One sighting of a price. Of each shop's newest, the cheapest that has not lapsed counts."""

    drive = models.ForeignKey(Drive, models.CASCADE, related_name="prices")
    amount = models.DecimalField(
        max_digits=12, decimal_places=2, validators=[MinValueValidator(Decimal("0.01"))]
    )
    currency = models.CharField(max_length=3, default=site_currency, validators=[validate_currency])
    date = models.DateField(
        default=timezone.localdate, validators=[validate_not_ancient, validate_not_future]
    )
    source = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["-date", "-id"]
        indexes = [models.Index(fields=["date", "id"], name="prices_by_date")]
        constraints = [above_zero("amount")]

    def __str__(self) -> str:
        return f"{self.amount} {self.currency} on {self.date}"


class ExchangeRate(models.Model):
    currency = models.CharField(max_length=3, validators=[validate_currency])
    # Stored, so that changing the site's currency cannot reuse rates made for the old one.
    base = models.CharField(max_length=3, default=site_currency, editable=False)
    rate = models.DecimalField(
        max_digits=18,
        decimal_places=8,
        validators=[MinValueValidator(Decimal("0.00000001"))],
        help_text="What one unit of this currency is worth in the site's currency.",
    )
    date = models.DateField(
        default=timezone.localdate, validators=[validate_not_ancient, validate_not_future]
    )

    class Meta:
        ordering = ["currency"]
        constraints = [
            models.UniqueConstraint(fields=["currency", "base"], name="one_rate_per_currency"),
            models.CheckConstraint(
                condition=~Q(currency=models.F("base")),
                name="rate_is_for_another_currency",
                violation_error_message="The site's own currency needs no rate.",
            ),
            above_zero("rate"),
        ]

    def __str__(self) -> str:
        return f"1 {self.currency} = {self.rate.normalize():f} {self.base}"

    @transaction.atomic
    def save(self, *args: Any, **kwargs: Any) -> None:
        """One transaction holds the rate and all that `post_save` converts with it."""
        super().save(*args, **kwargs)

    def validate_constraints(self, exclude: Any = None) -> None:
        # Forms leave `base` out, which would make Django skip the rules that mention it.
        super().validate_constraints(exclude=set(exclude or ()) - {"base"})
