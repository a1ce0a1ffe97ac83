"""The pages of a visitor. They need no cookie: a check's address is all the proof there is."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import wraps
from itertools import chain
from typing import Any, cast

from django.conf import settings
from django.http import (
    Http404,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    JsonResponse,
    StreamingHttpResponse,
)
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from benchcatalog.charts.builders.curves import latency_chart
from benchcatalog.charts.builders.placing import View
from benchcatalog.visitors import admission, check_steps, files, fio_commands
from benchcatalog.visitors.forms import ChooseDriveForm, SearchedDriveField
from benchcatalog.visitors.keys import new_key
from benchcatalog.visitors.models import Check, CheckState, Offer
from benchcatalog.visitors.placing import placing_of
from benchcatalog.visitors.receiving import receive_check
from benchcatalog.visitors.report import Report
from benchcatalog.visitors.tasks import delete_check
from benchcatalog.web.errors import RefusalError
from benchcatalog.web.rendering import render_with_charts, toggle
from drives.models import Drive
from drives.units import MB, format_bytes

Page = Callable[..., HttpResponseBase]

YOUR_DRIVE = "Your drive"
# A small archive may unpack to a hundred megabytes, and anyone may ask for them again and again.
MAX_SHOWN_BYTES = 2 * MB


def by_key(view: Page) -> Page:
    """Gives the view its check. Another site cannot forge a request without the key."""

    @csrf_exempt
    @wraps(view)
    def with_check(request: HttpRequest, key: str, **more: Any) -> HttpResponseBase:
        if check := Check.objects.with_key(key).select_related("drive").first():
            return view(request, check, key, **more)
        return render(request, "visitors/gone.html", {"limits": settings.CHECK_LIMITS}, status=404)

    return with_check


@csrf_exempt
def start(request: HttpRequest) -> HttpResponse:
    """The page's script posts in the background, to show progress, and gets JSON back."""
    url, problem, status = None, "", 200
    try:
        if request.method == "POST":
            url = reverse("check-detail", args=[receive_check(request)[0]])
        elif settings.VISITOR_UPLOADS:
            # Said now, so that nobody sends megabytes in vain.
            admission.require_admissible(request)
    except RefusalError as refusal:
        problem = refusal.message
        status = refusal.status_code if request.method == "POST" else 200
    if request.method == "POST" and not request.accepts("text/html"):
        return JsonResponse({"url": url, "errors": [problem] if problem else []}, status=status)
    if url:
        return redirect(url)
    context = {
        "takes_uploads": settings.VISITOR_UPLOADS,
        "limits": settings.CHECK_LIMITS,
        "all_steps": check_steps.STEPS,
        "package_url": settings.PACKAGE_URL,
        "fio": fio_commands,
        "site_url": request.build_absolute_uri("/").rstrip("/"),
        "form_key": new_key(),
        "problem": problem,
    }
    return render(request, "visitors/start.html", context, status=status)


@by_key
@require_safe
def detail(request: HttpRequest, check: Check, key: str) -> HttpResponse:
    context: dict[str, Any] = {"check": check, "key": key}
    if check.state != CheckState.DONE:
        return render(request, "visitors/unfinished.html", context)
    report = Report(check, check.drive)
    toggles = [
        toggle(request, "x", "Along", {"gb": "GB written", "time": "Time"}),
        toggle(request, "scale", "Scale", {"auto": "Auto", "linear": "Linear", "log": "Log"}),
    ]
    view = View(**{each.name: each.value for each in toggles})
    own = [report.subject(YOUR_DRIVE)] if report.curve else []
    slug = check.drive.slug if check.drive else ""
    form = ChooseDriveForm(initial={"drive": slug})
    cast(SearchedDriveField, form.fields["drive"]).offer_found(request.GET.get("find", ""), slug)
    context |= {
        "report": report,
        "placing": placing_of(report),
        "toggles": toggles,
        "form": form,
        "offer": Offer.objects.filter(parent=check).select_related("drive", "run__drive").first(),
        "takes_offers": settings.VISITOR_UPLOADS,
        "has_demo": Drive.objects.references_for(simulated=True).exists(),
    }
    charts = [report.chart(YOUR_DRIVE, view), latency_chart(own, view)]
    return render_with_charts(
        request, "visitors/detail.html", context, charts, warnings=report.faults
    )


@by_key
@require_POST
def choose_drive(request: HttpRequest, check: Check, key: str) -> HttpResponse:
    # Only a drive that has left the catalog since is not valid, and the page then lists it no more.
    if (form := ChooseDriveForm(request.POST)).is_valid():
        Check.objects.filter(pk=check.pk).update(drive=form.cleaned_data["drive"])
    return redirect("check-detail", key)


@csrf_exempt
@require_POST
def delete(request: HttpRequest, key: str) -> HttpResponse:
    """The second request of a double click finds nothing, and gets the same answer."""
    for check_id in Check.objects.with_key(key).values_list("pk", flat=True):
        delete_check(check_id)
    return redirect(f"{reverse('check')}?deleted")


@by_key
@require_safe
def show_file(request: HttpRequest, check: Check, key: str, number: int) -> HttpResponseBase:
    return file_as_text(check, number, MAX_SHOWN_BYTES)


def file_as_text(check: Check, number: int, most_bytes: int | None = None) -> HttpResponseBase:
    if 0 < number <= len(check.files):
        described = check.files[number - 1]
        with suppress(FileNotFoundError):
            blocks = files.blocks_of(check.bundle, described["entry"], most_bytes)
            text: Iterator[str] = codecs.iterdecode(blocks, described["encoding"], "replace")
            if most_bytes and described["size_bytes"] > most_bytes:
                size = format_bytes(described["size_bytes"])
                text = chain(text, [f"\n\n… and so on for {size}."])
            return StreamingHttpResponse(text, content_type="text/plain; charset=utf-8")
    raise Http404
