"""Requests for a stored run to be analysed again."""

from django.db import transaction
from django.db.models import Exists, OuterRef

from runs import queues
from runs.analysis.figures import ANALYSIS_VERSION
from runs.models import RawFile, Run, State
from runs.models.events import run_updated
from runs.models.runs import OPEN_STATES
from runs.rankings.revision import mark_changed

# After an upgrade, no more than this many old runs stand in an upload's way.
MAX_WAITING_FOR_UPGRADE = 20


def request_analysis(run: Run, *, enqueue: bool = True) -> bool:
    """The present figures stay published until new ones replace them."""
    finished = Run.objects.filter(pk=run.pk).exclude(state__in=set(OPEN_STATES) - {State.ANALYSING})
    requested = run.files.exists() and finished.update(
        state=State.ANALYSING,
        analysis_attempts=0,
        analysis_nonce="",
        analysis_lease_until=None,
        enqueued_at=None,
    )
    if requested:
        mark_changed()
        if enqueue:
            queues.enqueue_analysis(run.pk)
    return bool(requested)


@transaction.atomic
def ask_for_analysis(run: Run, *, enqueue: bool = True) -> bool:
    """As a person does, of which the history tells."""
    stored = Run.objects.select_for_update(no_key=True).filter(pk=run.pk)
    is_repeat = stored.values_list("state", flat=True).first() == State.ANALYSING
    if (requested := request_analysis(run, enqueue=enqueue)) and not is_repeat:
        run_updated.send(Run, run_id=run.pk, verb="asked for a new analysis of")
    return requested


def request_outdated_analyses() -> None:
    """For the scheduler: a few runs at a time that this version has not tried, newest first."""
    room = MAX_WAITING_FOR_UPGRADE - Run.objects.filter(state=State.ANALYSING).count()
    outdated = Run.objects.filter(
        Exists(RawFile.objects.filter(run=OuterRef("pk"))), tried_version__lt=ANALYSIS_VERSION
    ).exclude(state__in=OPEN_STATES)
    for run in outdated.only("pk")[: max(room, 0)]:
        request_analysis(run)
