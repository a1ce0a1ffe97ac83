"""The plan for an upload of several drives, as a form."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, cast
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.utils.timezone import now
from django.views.decorators.cache import never_cache

from benchcatalog.web.forms import DriveChoiceField
from benchcatalog.web.permissions import maintainer_required
from drives.models import Drive
from drives.names.matching import DriveNames, Match
from runs.fio.records import InputError
from runs.ingest.archive import matching, staging
from runs.ingest.archive.splitting import PlannedRun
from runs.ingest.corrections import twin_warnings
from runs.ingest.forms import MeasuredOnField, StatedForm
from runs.ingest.intake import accept_upload
from runs.models import Run
from runs.models.runs import validate_measured_at

GONE = "That upload has been discarded or is over a day old. Runs that were stored from it stay."


class FolderForm(forms.Form):
    drive = DriveChoiceField(required=False, empty_label="Leave it out")
    measured_at = MeasuredOnField(
        required=False,
        validators=[validate_measured_at],
        help_text="For its logs, which hold no date. If empty, today counts.",
    )


@dataclass(frozen=True)
class Row:
    folder: staging.StagedFolder
    match: Match[Drive]
    form: FolderForm
    # Each planned run, with the stored run that has its files.
    runs: list[tuple[PlannedRun, Run | None]]

    @property
    def waiting(self) -> list[PlannedRun]:
        return [planned for planned, stored in self.runs if not stored]

    @property
    def needs_date(self) -> bool:
        return not all(planned.dated for planned in self.waiting)


@maintainer_required
@never_cache
def review_plan(request: HttpRequest, key: str) -> HttpResponse:
    if "discard" in request.POST:
        staging.discard(key)
        messages.success(request, "The upload is discarded. Runs that were stored from it stay.")
        return redirect("manage-upload")
    with staging.opened(key) as staged:
        if not staged or not (stated := StatedForm(staged.stated)).is_valid():
            messages.warning(request, GONE)
            return redirect("manage-upload")
        names = matching.real_drive_names()
        rows = [_row(request, *each, names, staged.stated) for each in enumerate(staged.folders)]
        if request.method == "POST" and all(row.form.is_valid() for row in rows):
            _store(request, rows, staged, stated)
            return redirect(f"{request.path}?{_left_out(rows)}".removesuffix("?"))
    context = {
        "rows": rows,
        "skipped": staged.skipped,
        "has_waiting": any(row.waiting for row in rows),
        "has_errors": any(row.form.errors for row in rows),
    }
    return render(request, "manage/archive.html", context)


def _row(
    request: HttpRequest,
    number: int,
    folder: staging.StagedFolder,
    names: DriveNames[Drive],
    stated: dict[str, Any],
) -> Row:
    """Matched anew each time, so that a drive which has been added meanwhile is found."""
    match, prefix = names.match_folder(folder.path), f"f{number}"
    initial = {"drive": match.drive and match.drive.slug, "measured_at": stated["measured_at"]}
    # Back from "Add a drive", the address holds what the form held.
    initial |= {
        name: request.GET[key] for name in initial if (key := f"{prefix}-{name}") in request.GET
    }
    if request.GET.get("for") == prefix and "drive" in request.GET:
        initial["drive"] = request.GET["drive"]
    form = FolderForm(request.POST or None, prefix=prefix, initial=initial)
    cast(DriveChoiceField, form.fields["drive"]).offer_newest(
        form["drive"].value(), match.candidates
    )
    runs = [(each, matching.stored_before(folder.path, match.drive, each)) for each in folder.runs]
    return Row(folder, match, form, runs)


def _left_out(rows: list[Row]) -> str:
    """As a query, so that the page does not choose these folders' drives again."""
    forms_left = [row.form for row in rows if row.waiting and not row.form.cleaned_data["drive"]]
    return urlencode(
        {
            field.html_name: field.data or ""
            for form in forms_left
            for field in form
            if field.name in form.changed_data
        }
    )


def _store(
    request: HttpRequest, rows: list[Row], staged: staging.Staged, stated: StatedForm
) -> None:
    tally: Counter[bool] = Counter()
    for row in rows:
        drive, measured_at = (row.form.cleaned_data[name] for name in ("drive", "measured_at"))
        for planned in row.waiting if drive else []:
            if matching.stored_before(row.folder.path, drive, planned):
                tally[False] += 1
                continue
            run = matching.run_for(row.folder.path, drive, stated.instance, measured_at or now())
            sources = [staged.files[file] for file in planned.files]
            try:
                run, is_new = accept_upload(run, sources, stated.cleaned_data["host_name"])
            except (InputError, forms.ValidationError) as error:
                cause = " ".join(getattr(error, "messages", [str(error)]))
                messages.error(request, f"{row.folder.path} was not stored. {cause}")
                continue
            tally[is_new] += 1
            for warning in twin_warnings(run):
                messages.warning(request, f"{run}: {warning}")
    said = f"{tally[True]} run{pluralize(tally[True], ' is,s are')} newly stored."
    if tally[False]:
        said += f" The chosen drives already had {tally[False]}."
    messages.success(request, said)
