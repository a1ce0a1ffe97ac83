"""The upload page."""

import io
import logging
from functools import partial
from typing import Any, cast

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html

from benchcatalog.web.errors import outage_refusal
from benchcatalog.web.forms import DriveChoiceField
from benchcatalog.web.permissions import maintainer_required
from benchcatalog.web.uploads import SpooledFile, sources_of
from drives.forms import SizeField
from drives.models import Drive, Kind
from runs.fio.records import InputError
from runs.fio.sources import Source
from runs.ingest.archive.matching import in_words, runs_holding
from runs.ingest.corrections import STATED_FIELDS, unsaved_details
from runs.ingest.forms import StatedForm
from runs.ingest.intake import accept_upload
from runs.ingest.uploads import queue_upload, stored_or_new_drive
from runs.models import Host, Run, Upload

log = logging.getLogger(__name__)

NEW_DRIVE = {
    "manufacturer": "manufacturer",
    "model": "model",
    "capacity": "capacity_bytes",
    "kind": "kind",
}


class UploadForm(StatedForm):
    text = forms.CharField(
        label="Or paste what the tool printed",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 3, "spellcheck": "false", "autocapitalize": "none"}),
    )
    several = forms.BooleanField(required=False)
    drive = DriveChoiceField(required=False, empty_label="A new drive")
    manufacturer = forms.CharField(max_length=60, required=False)
    model = forms.CharField(max_length=100, required=False)
    capacity = SizeField(required=False, help_text="As on the box, such as 240 GB or 1 TB.")
    kind = forms.ChoiceField(choices=Kind.choices, required=False)

    def clean(self) -> dict[str, Any]:
        given = super().clean() or {}
        if not self.errors and not given["several"]:
            self.instance.drive = given["drive"] or self._new_drive(given)
        return given

    def _new_drive(self, given: dict[str, Any]) -> Drive:
        if missing := [name for name in NEW_DRIVE if not given[name]]:
            raise forms.ValidationError(dict.fromkeys(missing, "Needed for a new drive."))
        try:
            return stored_or_new_drive({field: given[name] for name, field in NEW_DRIVE.items()})
        except forms.ValidationError as error:
            raise forms.ValidationError({"drive": error.messages}) from error


@maintainer_required
def upload(request: HttpRequest) -> HttpResponse:
    """The page's script posts in the background, to show progress, and gets JSON back."""
    initial = request.GET.dict()
    sent = (
        Upload.objects.filter(key=key).first()
        if (key := initial.get("sent", "")).isalnum()
        else None
    )
    if sent and request.method != "POST":
        if not sent.error:
            return _follow(request, sent)
        initial = sent.typed
    form = UploadForm(request.POST if request.method == "POST" else None, initial=initial)
    url, status = None, 200
    try:
        url = _store(request, form) if form.is_valid() else None
    except OSError as error:
        # Shown in the form, which keeps what was typed.
        if not (refusal := outage_refusal(error)):
            raise
        log.error("An upload met an outage: %s", error)
        form.add_error(None, str(refusal))
        status = refusal.status_code
    if request.method == "POST" and not request.accepts("text/html"):
        errors = [
            f"{form[name].label}: {message}" if name in form.fields else message
            for name, found in form.errors.items()
            for message in found
        ]
        return JsonResponse({"url": url, "errors": errors}, status=status)
    if url:
        return redirect(url)
    cast(DriveChoiceField, form.fields["drive"]).offer_newest(form["drive"].value())
    context = {
        "form": form,
        "unread": sent.error if sent and not form.is_bound else "",
        "new_drive_fields": [form[name] for name in NEW_DRIVE],
        "stated_fields": [form[name] for name in STATED_FIELDS],
        "hosts": Host.objects.filter(simulated=False),
        "limits": settings.LIMITS,
    }
    return render(request, "manage/upload.html", context, status=status)


def _follow(request: HttpRequest, sent: Upload) -> HttpResponse:
    if sent.waiting:
        return render(request, "manage/upload_waiting.html", {"upload": sent})
    return redirect(sent.run) if sent.run else redirect("manage-archive", sent.key)


def _store(request: HttpRequest, form: UploadForm) -> str | None:
    """Returns the address to go on to, or else puts the reason in the form."""
    try:
        files = cast(list[SpooledFile], request.FILES.getlist("files"))
        sources = sources_of(files, request.POST.get("paths", "")) if files else []
        if (text := form.cleaned_data["text"].encode()).strip():
            sources.append(Source("pasted.txt", len(text), partial(io.BytesIO, text)))
        if not sources:
            raise InputError("Choose files, their folder or an archive, or paste a result.")
        drive = None if form.cleaned_data["several"] else form.instance.drive
        if drive and drive.pk:
            return _store_run(request, form, sources).get_absolute_url()
        described = (
            {field: getattr(drive, field) for field in NEW_DRIVE.values()} if drive else None
        )
        typed = {name: request.POST.get(name) for name in form.fields}
        return f"{reverse('manage-upload')}?sent={queue_upload(sources, typed, described).key}"
    except (InputError, forms.ValidationError) as error:
        form.add_error(None, getattr(error, "messages", None) or str(error))
    return None


def _store_run(request: HttpRequest, form: UploadForm, sources: list[Source]) -> Run:
    sent, host_name = form.instance, form.cleaned_data["host_name"]
    held = runs_holding(sources, sent)
    run, created = (held[0], False) if held else accept_upload(sent, sources, host_name)
    if not created:
        where = f"They are {in_words(held)}." if len(held) > 1 else "This is their run."
        messages.info(request, f"These files were uploaded before. {where}")
        if unsaved := unsaved_details(sent, host_name, run):
            warning = format_html(
                'The new details were not saved ({}). <a href="{}">Correct the run</a> instead.',
                ", ".join(str(form.fields.get(name, form["host_name"]).label) for name in unsaved),
                reverse("manage-run", args=[run.pk]),
            )
            messages.warning(request, warning)
    return run
