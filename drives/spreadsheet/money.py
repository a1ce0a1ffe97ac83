"""Prices as people type them. Each parser raises ValueError with the fix."""

import re
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

from babel import Locale
from babel.numbers import get_currency_precision, is_currency

from drives.spreadsheet.cells import Cell
from drives.spreadsheet.quantities import NUMBER, parse_number

CENT = Decimal("0.01")
PRICE = re.compile(rf"(\D{{0,6}}?) ?({NUMBER}) ?(\D{{0,6}})")
NO_CENTS = re.compile(r"(?<=\d[.,])[-–—]+")  # 15,- is a round price.
SYMBOLS = {symbol.upper(): {code} for code, symbol in Locale("en").currency_symbols.items()} | {
    "$": {"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN", "TWD"},
    "¥": {"JPY", "CNY"},
    "KR": {"SEK", "NOK", "DKK", "ISK"},
    "US$": {"USD"},
    "C$": {"CAD"},
    "AU$": {"AUD"},
    "ZŁ": {"PLN"},
    "KČ": {"CZK"},
    "₽": {"RUB"},
    "EURO": {"EUR"},
    "EUROS": {"EUR"},
}


@lru_cache
def currencies_meant(sign: str) -> set[str]:
    """The ISO codes that a code or symbol can stand for; none if it is not a currency."""
    sign = sign.upper().replace(" ", "").rstrip(".")
    return SYMBOLS.get(sign) or ({sign} if is_currency(sign) else set())


def split_price(cell: Cell) -> tuple[str, list[str]]:
    """The digits, and the currency signs around them."""
    match = PRICE.fullmatch(NO_CENTS.sub("00", cell.text))
    signs = [sign for sign in (match[1], match[3], cell.unit) if sign] if match else []
    if not match or not all(map(currencies_meant, signs)):
        raise ValueError("is not a price such as 15.99, € 15,99 or 15.99 USD.")
    return match[2], signs


def choose_currency(signs: Iterable[str], site_currency: str) -> str | None:
    """The one currency that the cell, the header and the Currency column agree on."""
    signs = list(dict.fromkeys(filter(None, signs)))
    if not signs:
        return None
    codes = set.intersection(*map(currencies_meant, signs))
    if not codes:
        raise ValueError(f"is given in both {' and '.join(signs)}. Keep one currency.")
    if len(codes) == 1:
        return codes.pop()
    for code in (site_currency, "USD"):
        if code in codes:
            return code
    raise ValueError(f"could be in {' or '.join(sorted(codes))}. Write the currency's code.")


def parse_amount(cell: Cell, currency: str) -> Decimal:
    digits, _ = split_price(cell)

    def is_likely(number: Decimal) -> bool:
        # Nobody writes ¥12,800 or $1,299 for a fraction.
        has_english_comma = currency in {"USD", "GBP"} and "," in digits
        return number >= 1000 and (has_english_comma or get_currency_precision(currency) == 0)

    amount = cell.number or parse_number(digits, is_likely)
    if not CENT <= amount < 10**10:
        raise ValueError("is not between 0.01 and 9,999,999,999.99. For no price, leave it empty.")
    rounded = amount.quantize(CENT, ROUND_HALF_UP)
    # Longer fractions are the results of formulas, but three decimals may be mistyped thousands.
    if amount.normalize().as_tuple().exponent == -3:
        raise ValueError(f"has three decimals. Write {rounded}, or {amount * 1000:.0f}.")
    return rounded
