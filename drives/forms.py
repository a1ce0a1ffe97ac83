"""Forms that read figures as people type them, by the spreadsheet's rules.

They use text inputs: a browser's number input silently turns "15,99" into 1599.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from django import forms

from drives.editing import ChangesOnlyForm
from drives.models import Drive, ExchangeRate, Price, site_currency
from drives.prices import record_price
from drives.spreadsheet.cells import Cell
from drives.spreadsheet.money import choose_currency, currencies_meant, parse_amount, split_price
from drives.spreadsheet.quantities import (
    parse_endurance,
    parse_number,
    parse_size,
    parse_speed,
    readings_of,
)
from drives.spreadsheet.words import describe
from drives.units import MB, format_bytes, parse_bytes


@contextmanager
def _reading(text: str, field: str | None = None) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        message = f"“{text}” {error}"
        raise forms.ValidationError({field: message} if field else message) from error


class NumberField(forms.DecimalField):
    """A point is always the decimal mark. A comma may be one, where that is its only reading."""

    def __init__(self, **options: Any) -> None:
        options["widget"] = forms.TextInput({"inputmode": "decimal"})
        super().__init__(**options)

    def to_python(self, value: Any) -> Any:
        if isinstance(value, str) and "," in value:
            with _reading(value):
                if len(readings := readings_of(value.strip())) > 1:
                    small, large = readings
                    raise ValueError(f"could mean {small:f} or {large:f}. Write one of those.")
                value = parse_number(value.strip(), is_likely=lambda _: False)
        return super().to_python(value)


class RateField(NumberField):
    def prepare_value(self, value: Any) -> Any:
        return f"{value.normalize():f}" if isinstance(value, Decimal) else value


class SizeField(forms.Field):
    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, int):
            return value
        short = format_bytes(value)
        return short if "," not in short and parse_bytes(short) == value else f"{value} bytes"

    def to_python(self, value: Any) -> int | None:
        with _reading(value):
            return parse_size(Cell(value)) if value and value.strip() else None


class SpeedField(forms.Field):
    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, int):
            return value
        return f"{value} bytes/s" if value % MB else f"{value // MB} MB/s"

    def to_python(self, value: Any) -> int | None:
        with _reading(value):
            return parse_speed(Cell(value)) if value and value.strip() else None


class EnduranceField(forms.Field):
    def prepare_value(self, value: Any) -> Any:
        return describe("endurance_bytes", value) if isinstance(value, int) else value

    def to_python(self, value: Any) -> int | None:
        with _reading(value):
            return parse_endurance(Cell(value)) if value and value.strip() else None


class DriveForm(ChangesOnlyForm[Drive]):
    capacity_bytes = SizeField(label="Capacity", help_text="Such as 240 GB or 1 TB.")
    dram_bytes = SizeField(label="DRAM size", required=False)
    advertised_write_bytes_per_second = SpeedField(
        label="Advertised write speed", required=False, help_text="Such as 500 MB/s."
    )
    endurance_bytes = EnduranceField(
        label="Endurance", required=False, help_text="Such as 600 TBW or 1.2 PB."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.baseline = self.instance.other_baseline()
        if self.baseline and "role" in self.fields:
            self.fields["role"].help_text += f" A new HDD baseline replaces {self.baseline}."

    def clean_notes(self) -> str:
        return str(self.cleaned_data["notes"]).replace("\r\n", "\n")


class PriceForm(ChangesOnlyForm[Price]):
    amount = forms.CharField(help_text="Such as 15.99, € 15,99 or $20.")
    currency = forms.CharField(required=False)

    class Meta:
        model = Price
        fields = ["amount", "currency", "date", "source"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.instance.pk:
            self.initial.pop("currency", None)
        self.fields[
            "currency"
        ].help_text = f"If the amount does not say, and it is not {site_currency()}."

    def clean_currency(self) -> str:
        if (code := self.cleaned_data["currency"]) and not currencies_meant(code):
            raise forms.ValidationError(f"“{code}” is not a currency such as EUR.")
        return str(code)

    def clean(self) -> dict[str, Any]:
        given = super().clean() or {}
        text, code = given.pop("amount", ""), given.pop("currency", "")
        if text:
            with _reading(text, "amount"):
                signs = split_price(Cell(text))[1]
                if not self._overrules(signs, code):
                    signs.append(code)
                given["currency"] = choose_currency(signs, site_currency()) or site_currency()
                given["amount"] = parse_amount(Cell(text), given["currency"])
        return given

    def _overrules(self, signs: list[str], code: str) -> bool:
        """The amount's own sign beats a currency that the form filled in, but not a typed one."""
        is_filled_in = self.instance.pk and code == self.initial["currency"]
        return bool(is_filled_in) and any(code not in currencies_meant(sign) for sign in signs)

    def changed_fields(self) -> list[str]:
        # The amount may have brought its own currency.
        return [*self.changed_data, "currency"] if self.changed_data else []

    def save(self, commit: bool = True) -> Price:
        if self.instance.pk or not commit:
            return super().save(commit)
        price = super().save(commit=False)
        price.pk = record_price(price).pk  # The admin goes on with this very object.
        return price


class ExchangeRateForm(ChangesOnlyForm[ExchangeRate]):
    rate = RateField()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        rate, base = self.fields["rate"], self.instance.base
        rate.label = f"Rate in {base}"
        rate.help_text = f"What one unit of this currency is worth in {base}."

    def clean_currency(self) -> str:
        return str(self.cleaned_data["currency"]).upper()
