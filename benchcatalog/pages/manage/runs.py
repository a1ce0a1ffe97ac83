"""The maintainer's overview, and what can be done to a run."""

from collections.abc import Callable
from datetime import timedelta
from typing import cast

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from benchcatalog.pages.manage.access import maintainer_required
from benchcatalog.pages.manage.fields import DriveChoiceField
from benchcatalog.pages.rendering import PAGE_SIZE
from runs.hosts import orders
from runs.ingest.analysis_jobs import request_analysis
from runs.ingest.corrections import STATED_FIELDS, save_correction
from runs.models import Run, State
from runs.models.hosts import ONLINE_FOR
from runs.models.runs import OPEN_STATES

STUCK_AFTER = timedelta(minutes=5)


class RunForm(forms.ModelForm[Run]):
    drive = DriveChoiceField(empty_label="Choose a drive")

    class Meta:
        model = Run
        fields = ["drive", "host", *STATED_FIELDS]


def _publish(run: Run, *, published: bool) -> bool:
    run.published = published
    save_correction(run, ["published"])
    return True


ACTIONS: dict[str, tuple[Callable[[Run], bool], str]] = {
    "withdraw": (lambda run: _publish(run, published=False), "The run is withdrawn."),
    "publish": (lambda run: _publish(run, published=True), "The run is public again."),
    "reanalyse": (request_analysis, "The run will be analysed again."),
    "cancel": (orders.cancel, "The run is being cancelled."),
    "release": (orders.release, "The run is given up; its device is free."),
}


@maintainer_required
def overview(request: HttpRequest) -> HttpResponse:
    now, runs = timezone.now(), Run.objects.listed()
    stuck = Q(state=State.ANALYSING) & (
        Q(analysis_attempts__gt=1) | Q(created_at__lt=now - STUCK_AFTER, analysis_attempts=0)
    ) | Q(state=State.QUEUED, host__last_seen__lt=now - ONLINE_FOR)
    open_runs = runs.filter(state__in=OPEN_STATES)
    context = {
        "sections": [
            (
                "Lost",
                "Their workers fell silent. Each blocks its host until released.",
                runs.filter(state=State.LOST),
            ),
            (
                "Stuck",
                "The analyser or the host is not taking them. Check that it and the broker run.",
                open_runs.filter(stuck)[:PAGE_SIZE],
            ),
            ("Under way", "", open_runs.exclude(stuck).exclude(state=State.LOST)[:PAGE_SIZE]),
            (
                "Failed",
                "The newest. Withdraw one to clear it from here.",
                runs.published().filter(state=State.FAILED)[:PAGE_SIZE],
            ),
        ]
    }
    return render(request, "manage/overview.html", context)


@maintainer_required
def edit_run(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    form = RunForm(request.POST or None, instance=run, initial={"drive": run.drive.slug})
    if form.is_valid():
        save_correction(run, form.changed_data)
        messages.success(request, "The run is corrected.")
        return redirect(run)
    cast(DriveChoiceField, form.fields["drive"]).offer_newest(form["drive"].value())
    return render(
        request, "manage/form.html", {"form": form, "title": f"Correct run {pk}", "action": "Save"}
    )


@maintainer_required
@require_POST
def act_on_run(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    run, (act, done) = get_object_or_404(Run, pk=pk), ACTIONS[action]
    messages.info(request, done if act(run) else "The run has moved on, so nothing was done.")
    return redirect(run)
