"""Uploads that the analyser reads before anything of them is in the catalog.

A new drive's files become a run only if they hold results, so a failure leaves no drive behind.
The files of several drives become a plan.
"""

import logging
import secrets
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.db.models import QuerySet
from django.utils import timezone

from drives.actors import acting_as, actor
from drives.models import Drive
from runs import queues
from runs.fio.records import InputError
from runs.fio.sources import Source
from runs.ingest.analysis_jobs import CRASHED, DIED, MAX_ATTEMPTS
from runs.ingest.archive import staging
from runs.ingest.archive.matching import runs_holding
from runs.ingest.forms import StatedForm
from runs.ingest.intake import import_run, survey
from runs.ingest.leases import is_not_the_files_fault, leased, unleased
from runs.ingest.results import storable
from runs.models import Run, Upload

log = logging.getLogger(__name__)


def queue_upload(
    sources: Sequence[Source], typed: Mapping[str, Any], new_drive: dict[str, Any] | None
) -> Upload:
    """Files that are over the limits are refused at once."""
    survey(sources)
    key = secrets.token_hex(16)
    staging.save(_as_sent(key), sources)
    upload = Upload.objects.create(
        key=key, sent_by=actor(), typed=storable(dict(typed)), new_drive=new_drive
    )
    queues.enqueue_upload(upload.pk)
    return upload


def waiting_uploads() -> QuerySet[Upload]:
    return unleased(Upload.objects.filter(waiting=True))


def read_upload(upload_id: int) -> None:
    with leased(Upload.objects.filter(pk=upload_id, waiting=True), MAX_ATTEMPTS) as ours:
        if ours is None or not (upload := ours.first()):
            return
        run, error = None, ""
        try:
            with acting_as(upload.sent_by):
                run = _read(upload)
        except (InputError, ValidationError) as refusal:
            error = " ".join(getattr(refusal, "messages", [str(refusal)]))
        except Exception as crash:
            if is_not_the_files_fault(crash):
                raise
            log.exception("upload %s: reading it crashed", upload_id)
            error = CRASHED
        if ours.update(waiting=False, run=run, error=storable(error)):
            staging.discard(_as_sent(upload.key))


def tidy_uploads() -> None:
    """Gives up on those that keep ending their analyser, and forgets old ones."""
    # Asking first spares an idle site a write every round.
    if (hopeless := waiting_uploads().filter(analysis_attempts__gte=MAX_ATTEMPTS)).exists():
        hopeless.update(waiting=False, error=DIED)
    oldest = timezone.now() - timedelta(seconds=staging.KEEP_SECONDS)
    if (expired := Upload.objects.filter(created_at__lt=oldest)).exists():
        expired.delete()
    staging.discard_expired()


def _as_sent(key: str) -> str:
    return f"{key}-as-sent"


def _read(upload: Upload) -> Run | None:
    stated = StatedForm(upload.typed)
    if not stated.is_valid():
        raise InputError(stated.errors.as_text())
    with staging.saved_files(_as_sent(upload.key)) as sources:
        if not upload.new_drive:
            staging.stage(upload.key, sources, upload.typed, stated.instance.stated_workload())
            return None
        try:
            return _import(upload, sources)
        except IntegrityError:
            # The form was sent twice, and the other has just added the drive.
            return _import(upload, sources)


def _import(upload: Upload, sources: Sequence[Source]) -> Run:
    stated = StatedForm(upload.typed)
    stated.full_clean()
    stated.instance.drive = stored_or_new_drive(upload.new_drive)
    if stated.instance.drive.pk and (held := runs_holding(sources, stated.instance)):
        return held[0]
    return import_run(stated.instance, sources, stated.cleaned_data["host_name"])[0]


def stored_or_new_drive(described: Any) -> Drive:
    """A new one is valid, and not yet saved."""
    name = described["manufacturer"], described["model"], described["capacity_bytes"]
    if stored := Drive.objects.named(*name).filter(simulated=False, kind=described["kind"]).first():
        return stored
    drive = Drive(**described)
    drive.full_clean()
    return drive
