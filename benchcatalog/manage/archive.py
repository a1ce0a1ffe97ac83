"""The plan for an upload of several drives, as a form."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, cast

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
from runs.ingest.archive.folder_dates import date_in
from runs.ingest.archive.splitting import PlannedRun
from runs.ingest.corrections import twin_warnings
from runs.ingest.forms import MeasuredOnField, StatedForm
from runs.ingest.intake import accept_upload
from runs.ingest.results import storable
from runs.models import Run, Upload
from runs.models.runs import validate_measured_at

UNDATED_REPEAT = (
    "Another folder has the same test of this drive, and the newest is published. "
    "Give this one's date, or leave it out."
)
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
    # What the form's fields hold until someone changes them.
    suggested: dict[str, str]
    # Each planned run, with the stored run that has its files.
    runs: list[tuple[PlannedRun, Run | None]]

    @property
    def waiting(self) -> list[PlannedRun]:
        return [planned for planned, stored in self.runs if not stored]

    @property
    def listed(self) -> list[tuple[PlannedRun, str, Run | None]]:
        shown = self.folder.part or self.folder.path
        return [(each, each.folder_in(shown), stored) for each, stored in self.runs]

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
        upload = Upload.objects.filter(key=key)
        typed = upload.values_list("typed", flat=True).first() or staged.stated
        rows = [_row(request, *each, names, typed) for each in enumerate(staged.folders)]
        if request.method == "POST":
            upload.update(typed=storable(staged.stated | _choices_in(rows)))
            if all(row.form.is_valid() for row in rows) and _repeats_have_dates(rows):
                _store(request, rows, staged, stated)
                return redirect(request.path)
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
    typed: dict[str, Any],
) -> Row:
    """Matched anew each time, so that a drive which has been added meanwhile is found."""
    match, prefix = names.match_folder(folder.path), f"f{number}"
    named_dates = {date_in(each.folder, match.drive) for each in folder.runs if not each.dated}
    named = named_dates.pop() if len(named_dates) == 1 else None
    suggested = {
        "drive": match.drive.slug if match.drive else "",
        "measured_at": typed["measured_at"] or (f"{named:%Y-%m-%d}" if named else ""),
    }
    # Back from "Add a drive", the address holds what the form held.
    earlier = typed | request.GET.dict()
    initial = {name: earlier.get(f"{prefix}-{name}", value) for name, value in suggested.items()}
    if request.GET.get("for") == prefix and "drive" in request.GET:
        initial["drive"] = request.GET["drive"]
    form = FolderForm(request.POST or None, prefix=prefix, initial=initial)
    cast(DriveChoiceField, form.fields["drive"]).offer_newest(
        form["drive"].value(), match.candidates
    )
    runs = [(each, matching.stored_before(folder.path, match.drive, each)) for each in folder.runs]
    return Row(folder, match, form, suggested, runs)


def _choices_in(rows: list[Row]) -> dict[str, str]:
    """What the maintainer has changed, to be shown whenever the page is opened again."""
    return {
        field.html_name: field.data
        for row in rows
        for field in row.form
        if field.data not in (None, row.suggested[field.name])
    }


def _repeats_have_dates(rows: list[Row]) -> bool:
    """Otherwise the order of their folders' names would decide which one is published."""
    by_drive = defaultdict(list)
    for row in rows:
        for planned, stored in row.runs:
            if drive := stored.drive if stored else row.form.cleaned_data["drive"]:
                by_drive[drive].append(planned)
    repeats = [each for runs in by_drive.values() for each in matching.repeats_among(runs)]
    lacking = [
        row
        for row in rows
        if not row.form.cleaned_data["measured_at"]
        and any(planned is repeat for planned in row.waiting for repeat in repeats)
    ]
    for row in lacking:
        row.form.add_error("measured_at", UNDATED_REPEAT)
    return not lacking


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
