"""Analysing a stored run exactly once, however often it is asked for or its process dies."""

import logging
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F, Q
from django.utils import timezone

from runs import nudges
from runs.fio.records import InputError
from runs.models import Run, State
from runs.models.runs import OPEN_STATES, RunQuerySet
from runs.raw_files import damage, source_of
from runs.results import Result, analyse_sources, store_result
from runs.standings import lock_drive, mark_changed

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 4


def waiting_for_analysis() -> RunQuerySet:
    unclaimed = Q(analysis_lease_until=None) | Q(analysis_lease_until__lt=timezone.now())
    return Run.objects.filter(unclaimed, state=State.ANALYSING)


def request_analysis(run: Run, *, nudge: bool = True) -> bool:
    """The present figures stay published until new ones replace them."""
    finished = Run.objects.filter(pk=run.pk).exclude(state__in=set(OPEN_STATES) - {State.ANALYSING})
    requested = run.files.exists() and finished.update(
        state=State.ANALYSING,
        analysis_attempts=0,
        analysis_nonce="",
        analysis_lease_until=None,
        nudged_at=None,
    )
    if requested:
        mark_changed()
        if nudge:
            nudges.nudge_analysis(run.pk)
    return bool(requested)


def analyse_run(run_id: int) -> None:
    nonce = secrets.token_hex(16)
    claimable = waiting_for_analysis().filter(pk=run_id, analysis_attempts__lt=MAX_ATTEMPTS)
    if not claimable.update(
        analysis_nonce=nonce,
        analysis_attempts=F("analysis_attempts") + 1,
        analysis_lease_until=_lease_end(),
    ):
        return
    ours = Run.objects.filter(pk=run_id, state=State.ANALYSING, analysis_nonce=nonce)
    run = Run.objects.get(pk=run_id)
    try:
        with _renewing_lease(ours):
            result = _analyse(run)
    except InputError as error:
        give_up(ours, str(error))
    except (OSError, DatabaseError):
        raise  # Not the upload's fault. The lease runs out and the sweep tries again.
    except Exception:
        log.exception("run %s: the analysis crashed", run_id)
        give_up(ours, "The analysis crashed on these files. The site's log has the details.")
    else:
        with transaction.atomic():
            lock_drive(run.drive_id)
            if ours.update(analysis_nonce=""):
                store_result(run, result)
                log.info("run %s: analysed", run_id)


def give_up(runs: RunQuerySet, cause: str) -> None:
    """Earlier figures stay, and so does a worker's own account of what went wrong."""
    for run in runs:
        state = run.outcome or State.DONE
        if state == State.DONE and run.analysis_version is None:
            state = State.FAILED
        error = run.error if run.outcome and run.error else cause.replace("\0", "")
        if runs.filter(pk=run.pk).update(state=state, error=error, analysis_lease_until=None):
            log.warning("run %s: not analysed: %s", run.pk, cause)
            mark_changed()


def _analyse(run: Run) -> Result:
    raw_files = list(run.files.all())
    for raw_file in raw_files:
        if problem := damage(raw_file):
            raise InputError(f"{raw_file.name} {problem}.")
    return analyse_sources([source_of(raw_file) for raw_file in raw_files], run)


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.ANALYSIS_LEASE_SECONDS)


@contextmanager
def _renewing_lease(ours: RunQuerySet) -> Iterator[None]:
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(settings.ANALYSIS_LEASE_SECONDS / 4):
            with suppress(DatabaseError):
                ours.update(analysis_lease_until=_lease_end())
            connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
