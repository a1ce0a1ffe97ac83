from django.contrib import admin

from drives.forms import DriveForm, ExchangeRateForm, PriceForm
from drives.models import Drive, ExchangeRate, Price
from drives.units import format_bytes


class PriceInline(admin.TabularInline[Price, Drive]):
    model = Price
    form = PriceForm
    extra = 1


@admin.register(Drive)
class DriveAdmin(admin.ModelAdmin[Drive]):
    form = DriveForm
    list_display = ["__str__", "slug", "capacity", "kind", "interface", "role"]
    list_filter = ["kind", "interface", "flash_type", "dram", "role", "simulated"]
    search_fields = ["manufacturer", "model", "part_number", "slug"]
    inlines = [PriceInline]

    @admin.display(ordering="capacity_bytes")
    def capacity(self, drive: Drive) -> str:
        return format_bytes(drive.capacity_bytes)


@admin.register(Price)
class PriceAdmin(admin.ModelAdmin[Price]):
    form = PriceForm
    fields = ["drive", *PriceForm.Meta.fields]
    list_display = ["drive", "amount", "currency", "date", "source"]
    list_filter = ["currency"]
    search_fields = ["drive__manufacturer", "drive__model"]
    autocomplete_fields = ["drive"]


@admin.register(ExchangeRate)
class ExchangeRateAdmin(admin.ModelAdmin[ExchangeRate]):
    form = ExchangeRateForm
    list_display = ["__str__", "date"]
