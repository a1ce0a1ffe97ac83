"""The messages to Celery's queues. Each holds only an id, and the scheduler repeats lost ones."""

import logging
from functools import partial

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from runs.models import Run, Upload
from runs.worker.client.broker import refusal_in
from runs.worker.protocol import TASK_NAME, queue_name

log = logging.getLogger(__name__)

ANALYSIS_TASK = "benchcatalog.analyse_run"
UPLOAD_TASK = "benchcatalog.read_upload"
ANALYSIS_QUEUE = "analysis"
CONNECT_TIMEOUT_SECONDS = 2


def enqueue_analysis(run_id: int) -> None:
    transaction.on_commit(partial(_send, ANALYSIS_TASK, ANALYSIS_QUEUE, run_id))


def enqueue_upload(upload_id: int) -> None:
    transaction.on_commit(partial(_send, UPLOAD_TASK, ANALYSIS_QUEUE, upload_id, Upload))


def enqueue_on_host(host_name: str, run_id: int) -> None:
    transaction.on_commit(partial(_send, TASK_NAME, queue_name(host_name), run_id))


def _send(task: str, queue: str, pk: int, model: type[Run | Upload] = Run) -> None:
    app = import_string(settings.CELERY_APP)
    try:
        with app.connection_for_write(connect_timeout=CONNECT_TIMEOUT_SECONDS) as broker:
            broker.ensure_connection(max_retries=0)
            app.send_task(task, [pk], queue=queue, connection=broker, retry=False)
        model.objects.filter(pk=pk).update(enqueued_at=timezone.now())
    except Exception as error:
        # Each transport has errors of its own, and none of them may fail a stored upload.
        kind, cause = model._meta.model_name, refusal_in(error) or type(error).__name__
        log.warning("%s %s: not sent to the broker (%s); it will be", kind, pk, cause)
