"""How long ago a price was seen, in words."""

from datetime import UTC, date, datetime

OLD_AFTER_DAYS = 180
DAYS_PER_MONTH = 30.44


def price_age(priced_on: date) -> str:
    """Such as "7 months old". Empty while the price is recent."""
    days = (datetime.now(UTC).date() - priced_on).days
    if days <= OLD_AFTER_DAYS:
        return ""
    months = round(days / DAYS_PER_MONTH)
    return f"{months} months old" if months < 24 else f"{months // 12} years old"
