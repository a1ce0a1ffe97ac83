"""What can be done to a run."""

from typing import cast

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from benchcatalog.manage.run_actions import ACTIONS, LOGGED_OUT
from benchcatalog.web.forms import DriveChoiceField, is_own_path
from benchcatalog.web.permissions import maintainer_required
from runs.ingest.corrections import STATED_FIELDS, save_correction
from runs.ingest.forms import LABELS, CorrectionForm
from runs.models import Run


class RunForm(CorrectionForm):
    drive = DriveChoiceField(empty_label="Choose a drive")

    class Meta:
        model = Run
        fields = ["drive", "host", *STATED_FIELDS]
        labels = LABELS


@maintainer_required
def edit_run(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    form = RunForm(request.POST or None, instance=run, initial={"drive": run.drive.slug})
    if form.is_valid():
        save_correction(run, form.changed_data)
        messages.success(request, "The run is corrected.")
        return redirect(run)
    if not form.is_bound:
        # Back from "Add a drive", the address holds that drive and what the form held.
        for name in form.fields.keys() & request.GET.keys():
            form.suggest(name, request.GET.get(name, ""))
    cast(DriveChoiceField, form.fields["drive"]).offer_newest(form["drive"].value())
    context = {
        "form": form,
        "title": f"Correct run {pk}",
        "action": "Save",
        "cancel_url": run.get_absolute_url(),
        "add_drive_url": reverse("manage-add-drive", query={"next": request.path}),
    }
    return render(request, "manage/form.html", context)


@maintainer_required
def act_on_run(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    if request.method != "POST":
        messages.warning(request, LOGGED_OUT)
        return redirect(run)
    messages.info(request, ACTIONS[action](run) or "The run has moved on, so nothing was done.")
    came_from = request.POST.get("next", "")
    if is_own_path(came_from):
        return HttpResponseRedirect(came_from)
    return redirect(run)


@maintainer_required
def pick_measurement(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    # A browser sends a name's line ends and spaces changed, so the form sends the position.
    names = {str(each.position): str(each) for each in run.measurements.all()} | {"none": ""}
    picked = names.get(request.POST.get("position", ""))
    if picked is None:
        messages.info(request, "No measurement was chosen, so nothing was done.")
    else:
        run.picked_measurement = picked
        save_correction(run, ["picked_measurement"])
        done = f"{picked} now counts for {run.drive}." if picked else "The choice is cleared."
        messages.success(request, done)
    return redirect(run)
