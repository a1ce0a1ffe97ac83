from django.contrib import admin

from drives.models import Drive, ExchangeRate, Price
from drives.units import format_bytes


class PriceInline(admin.TabularInline[Price, Drive]):
    model = Price
    extra = 1


@admin.register(Drive)
class DriveAdmin(admin.ModelAdmin[Drive]):
    list_display = ["__str__", "slug", "capacity", "kind", "interface", "role"]
    list_filter = ["kind", "interface", "flash_type", "dram", "role", "simulated"]
    search_fields = ["manufacturer", "model", "part_number", "slug"]
    inlines = [PriceInline]

    @admin.display(ordering="capacity_bytes")
    def capacity(self, drive: Drive) -> str:
        return format_bytes(drive.capacity_bytes)


@admin.register(Price)
class PriceAdmin(admin.ModelAdmin[Price]):
    list_display = ["drive", "amount", "currency", "date", "source"]
    list_filter = ["currency"]
    search_fields = ["drive__manufacturer", "drive__model"]
    autocomplete_fields = ["drive"]


@admin.register(ExchangeRate)
class ExchangeRateAdmin(admin.ModelAdmin[ExchangeRate]):
    list_display = ["__str__", "date"]
