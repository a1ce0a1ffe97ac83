from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from runs.ingest.analysis_jobs import request_analysis
from runs.ingest.corrections import STATED_FIELDS, save_correction
from runs.models import Device, Host, Measurement, RawFile, Run


class ReadOnlyInline(admin.TabularInline[Any, Any]):
    """Rows that only workers and the analysis write."""

    can_delete = False

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class DeviceInline(ReadOnlyInline):
    model = Device
    fields = ["name", "kind", "model", "identity", "size_bytes", "erase_allowed", "offered"]


class RawFileInline(ReadOnlyInline):
    model = RawFile
    fields = ["name", "size_bytes", "sha256"]


class MeasurementInline(ReadOnlyInline):
    model = Measurement
    fields = ["pattern", "block_bytes", "queue_depth", "jobs"]


@admin.register(Host)
class HostAdmin(admin.ModelAdmin[Host]):
    list_display = ["name", "cpu", "controller", "last_seen", "simulated"]
    search_fields = ["name"]
    inlines = [DeviceInline]

    def get_readonly_fields(self, request: HttpRequest, obj: Host | None = None) -> list[str]:
        # A worker's queue and its Redis ACL carry the name.
        return ["name"] if obj and obj.token_digest else []


@admin.register(Run)
class RunAdmin(admin.ModelAdmin[Run]):
    list_display = ["id", "drive", "host", "state", "status", "published", "measured_at"]
    list_filter = ["state", "status", "origin", "published"]
    list_select_related = ["drive", "host"]
    search_fields = ["drive__manufacturer", "drive__model", "host__name"]
    autocomplete_fields = ["drive", "host"]
    readonly_fields = ["state", "status", "error", "origin", "measured_at", "analysis_version"]
    fields = ["drive", "host", "published", *readonly_fields, *STATED_FIELDS]
    inlines = [MeasurementInline, RawFileInline]
    actions = ["reanalyse"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Run | None = None) -> bool:
        return not (obj and obj.is_open) and super().has_delete_permission(request, obj)

    def save_model(self, request: HttpRequest, obj: Run, form: Any, change: bool) -> None:
        save_correction(obj, form.changed_data)

    @admin.action(description="Analyse again from the raw files")
    def reanalyse(self, request: HttpRequest, runs: QuerySet[Run]) -> None:
        self.message_user(request, f"{sum(map(request_analysis, runs))} run(s) will be analysed.")
