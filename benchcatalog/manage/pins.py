"""Pinning the run that stands for a drive."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from benchcatalog.web.permissions import maintainer_required
from runs.ingest.corrections import save_correction
from runs.models import Run


class PinForm(forms.ModelForm[Run]):
    pin_reason = forms.CharField(
        label="Reason",
        max_length=Run._meta.get_field("pin_reason").max_length,
        help_text="Readers see it, such as: “The parts that shops have sold since May.”",
    )

    class Meta:
        model = Run
        fields = ["pin_reason"]


@maintainer_required
def pin_run(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    form = PinForm(request.POST or None, instance=run)
    if form.is_valid():
        save_correction(run, ["pin_reason"])
        messages.success(request, f"{run} is pinned, and stands for {run.drive}.")
        return redirect(run)
    context = {
        "form": form,
        "title": f"Pin run {pk}",
        "intro": f"It will stand for {run.drive}, even once there are newer runs. "
        "Any other pin of that drive is lifted.",
        "action": "Pin",
        "cancel_url": run.get_absolute_url(),
    }
    return render(request, "manage/form.html", context)
