from drives.models.drives import (
    MAX_NOTES_LENGTH,
    Dram,
    Drive,
    DriveQuerySet,
    FlashType,
    FormerSlug,
    Interface,
    Kind,
    Recording,
    Role,
)
from drives.models.prices import ExchangeRate, Price, site_currency
from drives.models.rules import (
    above_zero,
    one_of,
    validate_currency,
    validate_not_ancient,
    validate_not_future,
)

__all__ = [
    "MAX_NOTES_LENGTH",
    "Dram",
    "Drive",
    "DriveQuerySet",
    "ExchangeRate",
    "FlashType",
    "FormerSlug",
    "Interface",
    "Kind",
    "Price",
    "Recording",
    "Role",
    "above_zero",
    "one_of",
    "site_currency",
    "validate_currency",
    "validate_not_ancient",
    "validate_not_future",
]
