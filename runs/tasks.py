"""The background work on runs: Celery's tasks, and the scheduler's periodic ones."""

import logging
from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from runs import queues
from runs.hosts.orders import next_run
from runs.ingest.analysis_jobs import (
    DIED,
    MAX_ATTEMPTS,
    analyse_run,
    give_up,
    waiting_for_analysis,
)
from runs.ingest.analysis_requests import request_outdated_analyses
from runs.ingest.uploads import read_upload, tidy_uploads, waiting_uploads
from runs.models import Host, Run, State
from runs.models.events import update_runs
from runs.queues import ANALYSIS_TASK, UPLOAD_TASK
from runs.rankings.revision import mark_changed

log = logging.getLogger(__name__)

# Copies of a message are harmless but pile up behind a busy worker, so repeat slowly.
ROUNDS_BETWEEN_MESSAGES = 3
MAX_MESSAGES_PER_ROUND = 20


@shared_task(name=ANALYSIS_TASK)
def analyse(run_id: int) -> None:
    analyse_run(run_id)


@shared_task(name=UPLOAD_TASK)
def read(upload_id: int) -> None:
    read_upload(upload_id)


def run_periodic_tasks() -> None:
    now = timezone.now()
    _mark_silent_runs_lost()
    tidy_uploads()
    give_up(waiting_for_analysis().filter(analysis_attempts__gte=MAX_ATTEMPTS), DIED)
    request_outdated_analyses()
    resend_before = now - timedelta(seconds=ROUNDS_BETWEEN_MESSAGES * settings.SCHEDULER_SECONDS)
    overdue = Q(enqueued_at=None) | Q(enqueued_at__lt=resend_before)
    for waiting, enqueue in (
        (waiting_for_analysis(), queues.enqueue_analysis),
        (waiting_uploads(), queues.enqueue_upload),
    ):
        keys = waiting.filter(overdue).order_by("id").values_list("pk", flat=True)
        for pk in keys[:MAX_MESSAGES_PER_ROUND]:
            enqueue(pk)
    for host in Host.objects.filter(runs__state=State.QUEUED).distinct():
        run = next_run(host) if host.online else None
        if run and (run.enqueued_at is None or run.enqueued_at < resend_before):
            queues.enqueue_on_host(host.name, run.pk)


def _mark_silent_runs_lost() -> None:
    """Never back to queued: the run may still be writing, and an erase happens at most once."""
    deadline = timezone.now() - timedelta(seconds=settings.LOST_AFTER_SECONDS)
    silent = Run.objects.filter(state=State.RUNNING, heartbeat_at__lt=deadline)
    for run_id in silent.values_list("pk", flat=True):
        if update_runs(silent.filter(pk=run_id), "lost touch with", state=State.LOST):
            log.warning("run %s: lost, as its worker is silent", run_id)
            mark_changed()
