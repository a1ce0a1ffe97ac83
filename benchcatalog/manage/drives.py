"""The pages for adding, editing and deleting a drive."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize

from benchcatalog.web.forms import way_back
from benchcatalog.web.permissions import maintainer_required
from drives.forms import DriveForm
from drives.locks import lock_table
from drives.models import Drive, Role

MAIN_FIELDS = ["manufacturer", "model", "capacity_bytes", "kind", "interface", "role"]
DETAILS = [
    *("advertised_write_bytes_per_second", "form_factor", "flash_type", "dram", "dram_bytes"),
    *("controller", "endurance_bytes", "power_loss_protection", "rpm", "recording"),
    *("part_number", "other_names", "slug", "notes"),
]


class DrivePageForm(DriveForm):
    class Meta:
        model = Drive
        fields = [*MAIN_FIELDS, *DETAILS]
        help_texts = {
            "role": "Every comparison shows the HDD baseline and the premium references.",
            "slug": "Its address. Made from the name if left empty. Old addresses redirect.",
        }


@maintainer_required
def add_drive(request: HttpRequest) -> HttpResponse:
    form = DrivePageForm(request.POST or None)
    if request.method == "POST":
        with transaction.atomic():
            lock_table(Drive)
            drive = form.save() if form.is_valid() else _same_drive(form)
        if drive:
            messages.success(request, f"{drive} is in the catalog.{_replacing(form)}")
            return redirect(way_back(request, drive=drive.slug) or drive)
    return _form_page(request, form, "Add a drive", "Add drive", way_back(request))


def _same_drive(form: DrivePageForm) -> Drive | None:
    """The stored drive of which the form says nothing new, as after a double click."""
    name = {field: getattr(form.instance, field) for field in MAIN_FIELDS[:3]}
    if not (stored := Drive.objects.filter(simulated=False, **name).first()):
        return None
    again = DrivePageForm(form.data, instance=Drive.objects.get(pk=stored.pk))
    is_same = again.is_valid() and all(
        value == getattr(stored, field) or (field, value) == ("slug", "")
        for field, value in again.cleaned_data.items()
    )
    return stored if is_same else None


@maintainer_required
def edit_drive(request: HttpRequest, slug: str) -> HttpResponse:
    drive = get_object_or_404(Drive, slug=slug)
    title, page_url = f"Edit {drive}", drive.get_absolute_url()
    if request.method != "POST":
        form = DrivePageForm(instance=drive)
    else:
        with transaction.atomic():
            lock_table(Drive)
            form = DrivePageForm(request.POST, instance=get_object_or_404(Drive, pk=drive.pk))
            if form.is_valid():
                saved = form.save()
                messages.success(request, f"The drive is saved.{_replacing(form)}")
                return redirect(saved)
    return _form_page(request, form, title, "Save", page_url, drive)


def _replacing(form: DrivePageForm) -> str:
    replaces = form.baseline and form.instance.role == Role.HDD_BASELINE and not form.errors
    return f" It is the HDD baseline in place of {form.baseline}." if replaces else ""


def _form_page(
    request: HttpRequest,
    form: DrivePageForm,
    title: str,
    action: str,
    cancel_url: str | None,
    drive: Drive | None = None,
) -> HttpResponse:
    context = {
        "form": form,
        "main_fields": [form[name] for name in MAIN_FIELDS],
        "details": [form[name] for name in DETAILS],
        "title": title,
        "action": action,
        "cancel_url": cancel_url,
        "drive": drive,
    }
    return render(request, "manage/drive.html", context)


@maintainer_required
def delete_drive(request: HttpRequest, slug: str) -> HttpResponse:
    """A GET asks, and a POST deletes."""
    with transaction.atomic():
        if not (drive := Drive.objects.select_for_update().filter(slug=slug).first()):
            messages.info(request, "No drive has that address now.")
            return redirect("drives")
        if drive.runs.exists():
            messages.warning(request, "This drive has runs, so it cannot be deleted.")
            return redirect(drive)
        if request.method == "POST":
            drive.delete()
            messages.success(request, f"{drive} is deleted.")
            return redirect("drives")
    count = drive.prices.count()
    context = {
        "title": f"Delete {drive}?",
        "intro": f"It has no runs, and {count} price{pluralize(count)}. This cannot be undone.",
        "action": "Delete",
        "cancel_url": drive.get_absolute_url(),
    }
    return render(request, "manage/form.html", context)
