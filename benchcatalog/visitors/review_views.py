"""The maintainers' queue of offers. It shows only what was offered, and never a check's address."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.cache import never_cache

from benchcatalog.charts.builders.placing import View
from benchcatalog.charts.description import Chart
from benchcatalog.visitors import offers
from benchcatalog.visitors.doubts import doubts_about
from benchcatalog.visitors.forms import DecisionForm, SearchedDriveField, initial_for
from benchcatalog.visitors.models import Offer, OfferQuerySet, OfferState
from benchcatalog.visitors.report import Report
from benchcatalog.visitors.views import file_as_text
from benchcatalog.web.permissions import maintainer_required
from benchcatalog.web.rendering import render_with_charts
from runs.fio.records import InputError

OFFERS_PER_PAGE = 5


@dataclass(frozen=True)
class Review:
    offer: Offer
    report: Report
    doubts: list[str]
    chart: Chart
    form: DecisionForm


@maintainer_required
@never_cache
def queue(request: HttpRequest) -> HttpResponse:
    page = Paginator(_waiting(), OFFERS_PER_PAGE).get_page(request.GET.get("page"))
    return _render(request, [_review(request, offer) for offer in page], page=page)


@maintainer_required
@never_cache
def review(request: HttpRequest, pk: int) -> HttpResponse:
    """One offer, and the decision on it."""
    if not (offer := _waiting().filter(pk=pk).first()):
        return _too_late(request, pk)
    if request.method != "POST":
        return _render(request, [_review(request, offer)])
    form = DecisionForm(request.POST, auto_id=f"offer_{pk}_%s")
    try:
        if outcome := _decide(request, offer, form):
            messages.success(request, outcome)
            return redirect("manage-offers")
    except offers.StaleError:
        return _too_late(request, pk)
    return _render(request, [_review(request, offer, form)])


@maintainer_required
@never_cache
def show_file(request: HttpRequest, pk: int, number: int) -> HttpResponseBase:
    return file_as_text(get_object_or_404(_waiting(), pk=pk).parent, number)


def _waiting() -> OfferQuerySet:
    return Offer.objects.waiting().select_related("parent", "drive")


def _decide(request: HttpRequest, offer: Offer, form: DecisionForm) -> str | None:
    """Returns what was done, or else puts the reason in the form."""
    version, decision = request.POST.get("version"), request.POST.get("decision")
    if version != offer.version:
        raise offers.StaleError
    # Declining needs no drive.
    if decision == "decline" and not form.has_error("reply"):
        offers.decline(offer, form.cleaned_data["reply"])
        return f"{offer} is declined."
    if decision != "accept" or not form.is_valid():
        return None
    given = form.cleaned_data
    try:
        run, is_new = offers.accept(offer, given["drive"], given["credit"], given["reply"])
    except (InputError, ValidationError) as error:
        form.add_error(None, getattr(error, "messages", None) or str(error))
    except IntegrityError:
        form.add_error(None, "It clashed with a change just made. Nothing was stored; try again.")
    except FileNotFoundError:
        form.add_error(None, "Its files are missing from storage, so it can only be declined.")
    else:
        how = "is accepted as" if is_new else "adds nothing: the same files are"
        return f"{offer} {how} run {run.pk} of {run.drive}."
    return None


def _too_late(request: HttpRequest, pk: int) -> HttpResponse:
    offer = Offer.objects.filter(pk=pk).first()
    if offer and offer.state == OfferState.DECLINED:
        messages.info(request, f"{offer} has been declined already.")
    elif offer and offer.state != OfferState.WAITING:
        messages.info(request, f"{offer} has been accepted already.")
    elif _waiting().filter(pk=pk).exists():
        messages.info(
            request, f"Nothing was done: the visitor has changed result {pk}. Look again."
        )
        return redirect("manage-offer", pk)
    else:
        messages.info(request, f"Nothing was done: result {pk} has been withdrawn or has lapsed.")
    return redirect("manage-offers")


def _review(request: HttpRequest, offer: Offer, sent: DecisionForm | None = None) -> Review:
    report = Report(offer.parent, offer.offered_drive)
    initial = initial_for(report.drive) | {"credit": offer.credit}
    form = sent or DecisionForm(initial=initial, auto_id=f"offer_{offer.pk}_%s")
    drives = cast(SearchedDriveField, form.fields["drive"])
    drives.offer_found(request.GET.get("find", ""), form["drive"].value())
    chart = replace(report.chart(str(offer), View(x="gb")), slug=f"offer-{offer.pk}")
    return Review(offer, report, doubts_about(offer, report), chart, form)


def _render(request: HttpRequest, reviews: Sequence[Review], **more: Any) -> HttpResponse:
    charts = [each.chart for each in reviews]
    return render_with_charts(request, "visitors/queue.html", {"reviews": reviews, **more}, charts)
