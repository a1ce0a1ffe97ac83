"""The doubts about an offer that a maintainer should see before accepting it."""

from collections.abc import Iterator

from benchcatalog.visitors.models import Offer
from benchcatalog.visitors.report import Report
from drives.names.matching import is_named
from drives.units import format_bytes, format_speed
from runs.analysis.findings import find
from runs.analysis.rules.against_catalog import Outcome
from runs.analysis.rules.validity import NO_SEQUENTIAL_WRITE, Status, disagree
from runs.models import Run


def doubts_about(offer: Offer, report: Report) -> list[str]:
    validity = report.validity
    # A result of another test was never meant to be ranked.
    reasons = [
        each["message"]
        for each in validity.reasons
        if not (each == NO_SEQUENTIAL_WRITE and validity.comparable_indexes)
    ]
    return [
        *_against_the_catalog(report),
        *_about_the_drive(report),
        *_about_the_files(offer),
        *reasons,
        *(f"The owner's check noted: {doubt}" for doubt in report.note.doubts),
        *report.remarks,
    ]


def _against_the_catalog(report: Report) -> Iterator[str]:
    if not (report.published and (theirs := report.published.shown_figures["curve"])):
        return
    if report.write and report.write["tool"] != report.published.figures["tool"]:
        yield report.judgement["sentence"]
        return
    whose = "another owner's" if report.published.run.from_owner else "the site's own"
    their_speed = theirs["sustained_bytes_per_second"]
    if report.curve and report.validity.status != Status.UNRANKED:
        speed = report.curve["sustained_bytes_per_second"]
        if disagree([speed, their_speed]):
            speeds = f"{format_speed(speed)} sustained, against {format_speed(their_speed)}"
            yield f"It is far from {whose} figure: {speeds}."
    elif report.judgement["outcome"] == Outcome.MUCH_SLOWER:
        yield f"It is far slower than {whose} run was over the same bytes."


def _about_the_drive(report: Report) -> Iterator[str]:
    if (verified := find(report.measurements)["verify"]) and verified["bad_bytes"]:
        yield "Accepting states on the drive's page that a unit failed verify."
    if not report.is_listed:
        yield "Accepting adds this drive to the catalog. Check its name."
    model, size_bytes = report.note.model, report.note.capacity_bytes
    if report.drive and model and size_bytes and not is_named(model, report.drive, size_bytes):
        yield f"The owner's computer called the drive “{model}”, of {format_bytes(size_bytes)}."


def _about_the_files(offer: Offer) -> Iterator[str]:
    check = offer.parent
    for run in Run.objects.filter(fingerprint=check.fingerprint).listed()[:3]:
        yield f"The catalog has the same files already, as run {run.pk} of {run.drive}."
    twins = Offer.objects.waiting().filter(parent__fingerprint=check.fingerprint)
    if twin := twins.exclude(pk=offer.pk).first():
        yield f"{twin} holds the same files."
    if not check.files:
        yield "No file would be published, as a cleaned copy does not give the same figures."
