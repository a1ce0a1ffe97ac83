from decimal import Decimal

import pytest
from django import forms

from drives.forms import NumberField, PriceForm, SizeField, SpeedField
from drives.models import Drive, ExchangeRate, Price
from tests.catalog import make_drive

pytestmark = pytest.mark.django_db


def price_form(amount, currency=""):
    given = {"amount": amount, "currency": currency, "date": "2024-01-01"}
    return PriceForm(given, instance=Price(drive=make_drive()))


@pytest.mark.parametrize(
    ("amount", "currency", "stored"),
    [
        ("15,99", "", "15.99 EUR"),
        ("€ 15,99", "", "15.99 EUR"),
        ("$20", "", "20.00 USD"),
        ("1,299.00", "gbp", "1299.00 GBP"),
    ],
)
def test_a_price_is_read_as_typed(amount, currency, stored):
    assert str(price_form(amount, currency).save()) == f"{stored} on 2024-01-01"


@pytest.mark.parametrize(
    ("amount", "currency", "field"),
    [("1.299", "", "amount"), ("$20", "EUR", "amount"), ("", "", "amount"), ("5", "x", "currency")],
)
def test_an_unclear_price_is_refused(amount, currency, field):
    assert list(price_form(amount, currency).errors) == [field]


def test_a_decimal_comma_is_read_unless_it_could_mean_thousands():
    assert NumberField().clean("0,92") == NumberField().clean("0.92") == Decimal("0.92")
    with pytest.raises(forms.ValidationError, match="could mean"):
        NumberField().clean("1,920")


@pytest.mark.parametrize("field", [SizeField(), SpeedField()])
@pytest.mark.parametrize("value", [240 * 10**9, 240_057_409_536, 1_920 * 10**9, 1_474_560])
def test_saving_a_form_unedited_keeps_exact_figures(field, value):
    assert field.clean(field.prepare_value(value)) == value


def test_the_admin_reads_typed_figures_and_has_no_number_input_for_money(client, admin_user):
    client.force_login(admin_user, "django.contrib.auth.backends.ModelBackend")
    drive = {"manufacturer": "Testco", "model": "One", "capacity_bytes": "240 GB", "kind": "ssd"}
    drive |= dict.fromkeys(["interface", "flash_type", "dram", "recording"], "unknown")
    prices = {"TOTAL_FORMS": 1, "INITIAL_FORMS": 0, "0-amount": "15,99", "0-date": "2024-01-01"}
    inline = {f"prices-{name}": value for name, value in prices.items()}
    client.post("/admin/drives/drive/add/", drive | {"role": "none"} | inline)
    rate = {"currency": "usd", "rate": "0,92", "date": "2024-01-01"}
    client.post("/admin/drives/exchangerate/add/", rate)
    assert Drive.objects.get().standing.price_per_tb == pytest.approx(15.99 / 0.24)
    assert str(ExchangeRate.objects.get()) == "1 USD = 0.92 EUR"
    for model in ("price", "exchangerate"):
        assert 'type="number"' not in client.get(f"/admin/drives/{model}/add/").text
