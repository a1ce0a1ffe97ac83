import datetime
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_currency, format_decimal
from hypothesis import given
from hypothesis import strategies as st

from drives.spreadsheet.cells import Cell, read_text, write_text
from drives.spreadsheet.dates import parse_date
from drives.spreadsheet.money import choose_currency, parse_amount, split_price
from drives.spreadsheet.quantities import parse_rpm, parse_size, parse_speed
from drives.spreadsheet.safe_csv import escape
from drives.spreadsheet.words import describe, parse_choice, parse_dram
from drives.units import GB, MB, TB

LOCALES = st.sampled_from(["en_US", "en_GB", "de_DE", "de_CH", "nl_NL", "fr_FR"])


def price(text):
    currency = choose_currency(split_price(Cell(text))[1], "EUR") or "EUR"
    return f"{parse_amount(Cell(text), currency)} {currency}"


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("240 GB", 240 * GB),
        ("1TB", TB),
        ("1,92 TB", 1920 * GB),
        ("1.920 TB", 1920 * GB),
        ("1,920 GB", 1920 * GB),
        ("1.000 GB", TB),
        ("240.057 GB", 240_057 * MB),
        ("２４０\xa0gb", 240 * GB),
        ("1 TiB", 2**40),
        ("240,057,409,536 bytes", 240_057_409_536),
    ],
)
def test_sizes(text, size):
    assert parse_size(Cell(text)) == size


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("€ 15,99", "15.99 EUR"),
        ("$1,299.00", "1299.00 USD"),
        ("$1,299", "1299.00 USD"),
        ("1.299,00 €", "1299.00 EUR"),
        ("€ 1.299,-", "1299.00 EUR"),
        ("2.085E+01", "20.85 EUR"),
        ("£20", "20.00 GBP"),
        ("20 chf", "20.00 CHF"),
        ("JPY 12,800", "12800.00 JPY"),
        ("$20 CAD", "20.00 CAD"),
    ],
)
def test_prices(text, expected):
    assert price(text) == expected


@pytest.mark.parametrize(
    "text", ["1.299", "€1,299", "-5", "-$5", "(5)", "0", "2TB $149", "15-20", "1,2,3", "200 kr"]
)
def test_doubtful_prices_are_refused(text):
    with pytest.raises(ValueError):
        price(text)


@pytest.mark.parametrize("text", ["7200", "7,200", "7.200", "7.2K", "7,2k rpm", "7 200 RPM"])
def test_rpm(text):
    assert parse_rpm(Cell(text)) == 7200


@pytest.mark.parametrize("text", ["3500 MB/s", "3,500MB/s", "3.5 GB/s", "up to 3500 MBps"])
def test_speeds(text):
    assert parse_speed(Cell(text)) == 3500 * MB


def test_a_link_speed_in_bits_is_no_write_speed():
    with pytest.raises(ValueError, match="bits"):
        parse_speed(Cell("6 Gb/s"))


@pytest.mark.parametrize(
    ("field", "text", "choice"),
    [
        ("flash_type", "3D TLC", "tlc"),
        ("flash_type", "V-NAND 3-bit MLC", "tlc"),
        ("flash_type", "QLC with SLC cache", "qlc"),
        ("interface", "SATA III", "sata"),
        ("interface", "SATA3", "sata"),
        ("interface", "M.2 NVMe", "nvme"),
        ("interface", "M.2 SATA", "sata"),
        ("interface", "PCIe 4.0 x4", "nvme"),
        ("kind", "Hard disk", "hdd"),
        ("role", "HDD baseline", "hdd_baseline"),
    ],
)
def test_choices(field, text, choice):
    assert parse_choice(field, Cell(text)) == choice


@pytest.mark.parametrize(
    ("field", "text"), [("interface", "M.2"), ("flash_type", "TLC/QLC"), ("recording", "non-SMR")]
)
def test_doubtful_choices_are_refused(field, text):
    with pytest.raises(ValueError, match="one of"):
        parse_choice(field, Cell(text))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("yes", {"dram": "own"}),
        ("DRAM-less", {"dram": "none"}),
        ("HMB", {"dram": "host_buffer"}),
        ("DRAM-less (HMB)", {"dram": "host_buffer"}),
        ("DRAM-less, no HMB", {"dram": "none"}),
        ("1GB LPDDR4", {"dram": "own", "dram_bytes": GB}),
    ],
)
def test_dram(text, values):
    assert parse_dram(Cell(text), "") == values


@pytest.mark.parametrize(
    "text",
    [
        *("2023-03-26", "2023/3/26", "20230326", "26.03.2023", "3/26/23", "26-Mar-23", "45011"),
        *("March 26th, 2023", "26. März 2023", "2023-03-26T10:00:00Z", "3/26/2023 1:05 PM"),
    ],
)
def test_dates(text):
    assert parse_date(text, set()) == datetime.date(2023, 3, 26)


@given(st.decimals("0.01", "9999999.99", places=2), st.sampled_from(["EUR", "USD", "GBP"]), LOCALES)
def test_any_price_reads_back_as_a_locale_writes_it(amount, currency, locale):
    if locale == "fr_FR":
        currency = "EUR"  # French has symbols of its own for the others.
    assert price(format_currency(amount, currency, locale=locale)) == f"{amount} {currency}"


@given(st.integers(120, 29_000), LOCALES)
def test_any_usual_capacity_reads_back_as_a_locale_writes_it(gigabytes, locale):
    assert parse_size(Cell(format_decimal(gigabytes, locale=locale)), "GB") == gigabytes * GB


@given(st.integers(1, 2**63 - 1) | st.integers(1, 10**7).map(lambda count: count * MB))
def test_any_described_size_reads_back_exactly(size):
    assert parse_size(Cell(describe("capacity_bytes", size))) == size


@given(st.dates(datetime.date(2000, 1, 1), datetime.date(2040, 1, 1)), LOCALES)
def test_any_date_reads_back_as_a_locale_writes_it(date, locale):
    order = "month first" if locale == "en_US" else "day first"
    for style in ("short", "medium", "long"):
        assert parse_date(Cell(format_date(date, style, locale)).text, {order}) == date


@given(st.text("'=-? \t\nae\u0301") | st.text())
def test_any_text_reads_back_exactly(text):
    assert read_text(escape(write_text(text))) == text


@given(st.text("0123456789.,'eE -/€$kKGB", max_size=14))
def test_parsers_give_a_value_or_a_reason(text):
    cell = Cell(text)
    for parse in (parse_size, parse_speed, parse_rpm, lambda cell: parse_amount(cell, "EUR")):
        try:
            value = parse(cell)
        except ValueError as error:
            assert str(error).endswith(".")
        else:
            assert value is None or Decimal(value) >= 0
