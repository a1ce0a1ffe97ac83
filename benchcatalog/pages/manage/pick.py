"""Saying which measurement is the drive's, in a run that seems to hold several drives."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from benchcatalog.pages.manage.access import maintainer_required
from runs.ingest.corrections import save_correction
from runs.models import Run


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
