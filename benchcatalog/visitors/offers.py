"""An offer's life: made, changed or withdrawn by its visitor, and decided once by a maintainer."""

import secrets
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import IntegrityError, transaction

from benchcatalog.history.recording import record
from benchcatalog.visitors import files
from benchcatalog.visitors.models import LICENCE, Check, Offer, OfferQuerySet, OfferState
from benchcatalog.visitors.reading import originals_in
from drives.models import Drive
from runs.fio.sources import Source
from runs.ingest.intake import accept_upload
from runs.models import Origin, Run


class StaleError(Exception):
    """The offer is no longer as the page showed it."""


def draft(check: Check, drive: Drive, credit: str) -> Offer:
    """Not saved. The drive need not be in the catalog."""
    named = {n: getattr(drive, n) for n in ("manufacturer", "model", "capacity_bytes", "kind")}
    return Offer(parent_id=check.pk, drive=drive if drive.pk else None, credit=credit, **named)


@transaction.atomic
def make_offer(offer: Offer) -> None:
    """Replaces one that waits. Sent twice, it changes nothing."""
    if not Check.objects.live().select_for_update().filter(pk=offer.parent_id).only("pk").first():
        raise StaleError
    if earlier := Offer.objects.select_for_update().filter(parent=offer.parent_id).first():
        if earlier.state != OfferState.WAITING:
            raise StaleError
        if _terms(earlier) == _terms(offer):
            return
        offer.pk, offer.created_at = earlier.pk, earlier.created_at
    offer.version = secrets.token_hex(16)
    offer.save()


def _terms(offer: Offer) -> tuple[object, ...]:
    named = offer.manufacturer, offer.model, offer.capacity_bytes, offer.kind
    return offer.drive_id, offer.credit, *named


@transaction.atomic
def withdraw(check: Check) -> None:
    if offer := Offer.objects.select_for_update().filter(parent=check).first():
        if offer.state != OfferState.WAITING:
            raise StaleError
        offer.delete()


@transaction.atomic
def decline(offer: Offer, reply: str) -> None:
    _decide(offer, state=OfferState.DECLINED, reply=reply)
    # Nothing of it is named: the history is in backups, and outlasts the check.
    record(f"declined visitor's result {offer.pk}")


def accept(offer: Offer, drive: Drive, credit: str, reply: str) -> tuple[Run, bool]:
    """Returns the run and whether it is new. It commits with the decision, or neither does."""
    run = Run(drive=drive, origin=Origin.OWNER, credit=credit, licence=LICENCE)

    def decide(state: OfferState, made: Run) -> None:
        _decide(offer, state=state, run=made, reply=reply)

    try:
        with _sources_of(offer.parent) as sources:
            stored, is_new = accept_upload(
                run, sources, with_it=lambda: decide(OfferState.ACCEPTED, run)
            )
    except (IntegrityError, FileNotFoundError):
        # Another maintainer has made the same new drive, or the visitor has deleted the files.
        if not _unchanged(offer).exists():
            raise StaleError from None
        raise
    if not is_new:
        with transaction.atomic():
            decide(OfferState.KNOWN, stored)
            record(f"accepted a visitor's result that was already run {stored.pk}", stored)
    return stored, is_new


def _decide(offer: Offer, **outcome: object) -> None:
    if not _unchanged(offer).update(**outcome):
        raise StaleError


def _unchanged(offer: Offer) -> OfferQuerySet:
    return Offer.objects.waiting().filter(pk=offer.pk, version=offer.version)


@contextmanager
def _sources_of(check: Check) -> Iterator[list[Source]]:
    with files.open_stored(check.bundle) as stored, zipfile.ZipFile(stored) as bundle:
        yield originals_in(bundle)
