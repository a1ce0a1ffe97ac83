from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from drives.admin import link_to_list
from drives.editing import ChangesOnlyAdmin
from runs.ingest.analysis_requests import ask_for_analysis
from runs.ingest.corrections import STATED_FIELDS, delete_runs, save_correction
from runs.ingest.forms import CorrectionForm
from runs.models import Device, Host, Measurement, RawFile, Run
from runs.rankings.revision import mark_changed

ROWS_SHOWN = 20
FILE_FIELDS = ("name", "size_bytes", "sha256", "private")
MEASUREMENT_FIELDS = ("pattern", "block_bytes", "queue_depth", "jobs")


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


class FirstRowsFormSet(forms.BaseInlineFormSet[Any, Any, Any]):
    def get_queryset(self) -> QuerySet[Any]:
        return self._rows

    @cached_property
    def _rows(self) -> QuerySet[Any]:
        return super().get_queryset()[:ROWS_SHOWN]

    def initial_form_count(self) -> int:
        """Nothing here is edited, so it is no fault if an analysis replaced the rows since."""
        return 0 if self.is_bound else super().initial_form_count()

    def total_form_count(self) -> int:
        return self.initial_form_count()


class RawFileInline(ReadOnlyInline):
    model = RawFile
    formset = FirstRowsFormSet
    verbose_name_plural = "First raw files"
    fields = FILE_FIELDS


class MeasurementInline(ReadOnlyInline):
    model = Measurement
    formset = FirstRowsFormSet
    verbose_name_plural = "First measurements"
    fields = MEASUREMENT_FIELDS


class RunPartAdmin(admin.ModelAdmin[Any]):
    """A paged list to look at. Its rows come and go with their run."""

    list_select_related = ["run"]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return False  # Reached from a run, not from the index.

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Measurement)
class MeasurementAdmin(RunPartAdmin):
    list_display = ["run", "position", *MEASUREMENT_FIELDS]
    fields = ["run", "position", *MEASUREMENT_FIELDS]


@admin.register(RawFile)
class RawFileAdmin(RunPartAdmin):
    list_display = ["run", *FILE_FIELDS]
    fields = ["run", *FILE_FIELDS]


@admin.register(Host)
class HostAdmin(ChangesOnlyAdmin[Host]):
    list_display = ["name", "cpu", "controller", "last_seen", "simulated"]
    search_fields = ["name"]
    inlines = [DeviceInline]

    def get_readonly_fields(self, request: HttpRequest, obj: Host | None = None) -> list[str]:
        # A worker's queue and its Redis ACL carry the name.
        return ["name"] if obj and obj.token_digest else []

    def save_model(self, request: HttpRequest, obj: Host, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        mark_changed()

    def delete_model(self, request: HttpRequest, obj: Host) -> None:
        super().delete_model(request, obj)
        mark_changed()

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Host]) -> None:
        super().delete_queryset(request, queryset)
        mark_changed()


@admin.register(Run)
class RunAdmin(ChangesOnlyAdmin[Run]):
    form = CorrectionForm
    list_display = ["id", "drive", "host", "state", "status", "published", "measured_at"]
    list_filter = ["state", "status", "origin", "published"]
    list_select_related = ["drive", "host"]
    search_fields = ["drive__manufacturer", "drive__model", "host__name"]
    autocomplete_fields = ["drive", "host"]
    readonly_fields = [
        *("state", "status", "error", "origin", "analysis_version"),
        *("all_measurements", "all_files"),
    ]
    fields = ["drive", "host", "published", *readonly_fields, *STATED_FIELDS]
    inlines = [MeasurementInline, RawFileInline]
    actions = ["reanalyse"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Run | None = None) -> bool:
        return not (obj and obj.is_open) and super().has_delete_permission(request, obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Counts a run's parts, which go with it, instead of naming thousands."""
        runs = list(objs)
        counts = {"runs": len(runs)} | {
            str(part._meta.verbose_name_plural): part.objects.filter(run__in=runs).count()
            for part in (Measurement, RawFile)
        }
        allowed = all(self.has_delete_permission(request, run) for run in runs)
        return [str(run) for run in runs], counts, set() if allowed else {"run"}, []

    @admin.display(description="Measurements")
    def all_measurements(self, run: Run) -> str:
        return link_to_list(run.measurements.all(), run=run.pk)

    @admin.display(description="Raw files")
    def all_files(self, run: Run) -> str:
        return link_to_list(run.files.all(), run=run.pk)

    def save_model(self, request: HttpRequest, obj: Run, form: Any, change: bool) -> None:
        save_correction(obj, form.changed_data)

    def delete_model(self, request: HttpRequest, obj: Run) -> None:
        delete_runs(Run.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Run]) -> None:
        delete_runs(queryset)

    @admin.action(description="Analyse again from the raw files")
    def reanalyse(self, request: HttpRequest, runs: QuerySet[Run]) -> None:
        self.message_user(request, f"{sum(map(ask_for_analysis, runs))} run(s) will be analysed.")
