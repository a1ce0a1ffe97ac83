"""Analysing a stored run exactly once, however often it is asked for or its process dies."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from django.db import transaction

from runs.analysis.figures import ANALYSIS_VERSION
from runs.fio.records import InputError
from runs.ingest.leases import is_not_the_files_fault, leased, unleased
from runs.ingest.owners_runs import analysed_for_owner
from runs.ingest.raw_files import intact_sources
from runs.ingest.results import analyse_sources, lock_drive_of, storable, store_result
from runs.models import Run, State
from runs.models.runs import RunQuerySet
from runs.rankings.revision import mark_changed

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 4
CRASHED = "The analysis crashed on these files. The site's log has the details."
DIED = f"The analysis died {MAX_ATTEMPTS} times on these files, perhaps for lack of memory."


def waiting_for_analysis() -> RunQuerySet:
    return unleased(Run.objects.filter(state=State.ANALYSING))


def analyse_run(run_id: int) -> None:
    try:
        with leased(Run.objects.filter(pk=run_id, state=State.ANALYSING), MAX_ATTEMPTS) as ours:
            if ours is not None:
                log.info("run %s: analysing", run_id)
                _analyse_claimed(run_id, ours)
    except Exception as error:
        if is_not_the_files_fault(error):
            log.warning("run %s: its analysis waits for the database or storage: %s", run_id, error)
        raise


def _analyse_claimed(run_id: int, ours: RunQuerySet) -> None:
    try:
        run = Run.objects.get(pk=run_id)
        with _analysed(run) as store, transaction.atomic():
            lock_drive_of(run_id)
            if not ours.update(analysis_nonce=""):
                return
            store()
        log.info("run %s: analysed", run_id)
    except InputError as error:
        give_up(ours, str(error))
    except Exception as error:
        if is_not_the_files_fault(error):
            raise
        log.exception("run %s: the analysis crashed", run_id)
        give_up(ours, CRASHED)


@transaction.atomic
def give_up(runs: RunQuerySet, cause: str) -> None:
    """Earlier figures stay, and so does a worker's own account of what went wrong."""
    for run in runs:
        state = run.outcome or State.DONE
        if state == State.DONE and run.analysis_version is None:
            state = State.FAILED
        error = run.worker_error or storable(cause)
        if runs.filter(pk=run.pk).update(
            state=state, error=error, analysis_lease_until=None, tried_version=ANALYSIS_VERSION
        ):
            Run.objects.filter(pk=run.pk).withdraw_unreadable()
            log.warning("run %s: not analysed: %s", run.pk, cause)
            mark_changed()


def _analysed(run: Run) -> AbstractContextManager[Callable[[], None]]:
    """Yields what stores the result."""
    if run.from_owner:
        return analysed_for_owner(run)
    result = analyse_sources(intact_sources(run.files.all()), run)
    return nullcontext(partial(store_result, run, result))
