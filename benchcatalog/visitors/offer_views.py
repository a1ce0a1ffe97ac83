"""The pages on which a visitor offers a result to the catalog."""

from contextlib import suppress
from typing import cast

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from benchcatalog.charts.builders.placing import View
from benchcatalog.visitors import admission, offers
from benchcatalog.visitors.forms import OfferForm, SearchedDriveField, initial_for
from benchcatalog.visitors.models import LICENCE, Check, CheckState, Offer, OfferState
from benchcatalog.visitors.report import Report
from benchcatalog.visitors.views import by_key
from benchcatalog.web.errors import plain_refusal
from benchcatalog.web.rendering import render_with_charts
from runs.models import Run

THIS_RESULT = "This result"


@by_key
def offer(request: HttpRequest, check: Check, key: str) -> HttpResponse:
    if not settings.VISITOR_UPLOADS:
        return plain_refusal(request, admission.uploads_off())
    earlier = Offer.objects.filter(parent=check).first()
    if check.state != CheckState.DONE or (earlier and earlier.state != OfferState.WAITING):
        return _back_to_check(key)
    form = _form(request, check, earlier)
    step = request.POST.get("step")
    draft = _draft(check, form) if step in ("preview", "offer") else None
    if draft and step == "offer" and request.POST.get("agree"):
        # If it is too late, the check's page says what came first.
        with suppress(offers.StaleError):
            offers.make_offer(draft)
        return _back_to_check(key)
    report = Report(check, draft.offered_drive if draft else check.drive)
    context = {
        "check": check,
        "key": key,
        "form": form,
        "offer": draft,
        "report": report,
        "licence": LICENCE,
        "lacks_agreement": step == "offer",
    }
    template = "visitors/preview.html" if draft else "visitors/offer.html"
    return render_with_charts(request, template, context, [report.own_chart(THIS_RESULT, View())])


def _form(request: HttpRequest, check: Check, earlier: Offer | None) -> OfferForm:
    initial = initial_for(check.drive)
    if earlier:
        initial = initial_for(earlier.offered_drive) | {"credit": earlier.credit}
    form = OfferForm(request.POST if request.method == "POST" else None, initial=initial)
    drives = cast(SearchedDriveField, form.fields["drive"])
    drives.offer_found(request.GET.get("find", ""), form["drive"].value())
    return form


def _draft(check: Check, form: OfferForm) -> Offer | None:
    if not form.is_valid():
        return None
    drive = form.cleaned_data["drive"]
    same = Run.objects.published().filter(drive=drive.pk, fingerprint=check.fingerprint)
    if run := same.first():
        form.add_error(None, f"The catalog has these files already, as run {run.pk} of {drive}.")
        return None
    return offers.draft(check, drive, form.cleaned_data["credit"])


@by_key
@require_POST
def withdraw(request: HttpRequest, check: Check, key: str) -> HttpResponse:
    with suppress(offers.StaleError):
        offers.withdraw(check)
    return _back_to_check(key)


def _back_to_check(key: str) -> HttpResponse:
    return redirect(f"{reverse('check-detail', args=[key])}#offer")
