from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.html import format_html

from drives.editing import ChangesOnlyAdmin
from drives.forms import DriveForm, ExchangeRateForm, PriceForm
from drives.models import Drive, ExchangeRate, Price
from drives.units import format_bytes

# Each price is ten inputs, and Django refuses a request of over 1,000.
PRICES_SHOWN = 20


def link_to_list(records: QuerySet[Any], **filters: object) -> str:
    """The number of records, as a link to the admin's paged list of them."""
    meta = records.model._meta
    url = reverse(f"admin:{meta.app_label}_{meta.model_name}_changelist", query=filters)
    return format_html('<a href="{}">{} in all</a>', url, f"{records.count():,}")


class NewestPricesFormSet(forms.BaseInlineFormSet[Price, Drive, Any]):
    def get_queryset(self) -> QuerySet[Price]:
        return self._prices

    @cached_property
    def _prices(self) -> QuerySet[Price]:
        prices = super().get_queryset()
        # A page that is sent back may hold prices that are no longer among the newest.
        return prices if self.is_bound else prices[:PRICES_SHOWN]

    def clean(self) -> None:
        if any(form.instance.pk is None for form in self.initial_forms):
            raise forms.ValidationError(
                "The prices have changed since you opened the page: one was deleted or moved. "
                "Nothing is saved. Open the drive again."
            )
        super().clean()


class PriceInline(admin.TabularInline[Price, Drive]):
    model = Price
    form = PriceForm
    formset = NewestPricesFormSet
    verbose_name_plural = "Newest prices"
    extra = 1


@admin.register(Drive)
class DriveAdmin(ChangesOnlyAdmin[Drive]):
    form = DriveForm
    list_display = ["__str__", "slug", "capacity", "kind", "interface", "role"]
    list_filter = ["kind", "interface", "flash_type", "dram", "role", "simulated"]
    search_fields = ["manufacturer", "model", "part_number", "slug"]
    readonly_fields = ["price_history"]
    inlines = [PriceInline]

    @admin.display(ordering="capacity_bytes")
    def capacity(self, drive: Drive) -> str:
        return format_bytes(drive.capacity_bytes)

    def price_history(self, drive: Drive) -> str:
        return link_to_list(drive.prices.all(), drive=drive.pk) if drive.pk else "None yet"


@admin.register(Price)
class PriceAdmin(ChangesOnlyAdmin[Price]):
    form = PriceForm
    fields = ["drive", *PriceForm.Meta.fields]
    list_display = ["drive", "amount", "currency", "date", "source"]
    list_filter = ["currency"]
    search_fields = ["drive__manufacturer", "drive__model"]
    autocomplete_fields = ["drive"]


@admin.register(ExchangeRate)
class ExchangeRateAdmin(ChangesOnlyAdmin[ExchangeRate]):
    form = ExchangeRateForm
    list_display = ["__str__", "date"]
