"""The site's Celery app. A test host's worker builds its own."""

import logging
import sqlite3

from celery import Celery
from django.conf import settings

from benchcatalog.embedded_broker import Transport, drop_delivered_and_copies
from runs.nudges import ANALYSIS_QUEUE
from runs.worker.protocol import celery_settings

log = logging.getLogger(__name__)

app = Celery("benchcatalog", include=["runs.tasks"])
app.conf.update(
    celery_settings(settings.BROKER_URL),
    task_default_queue=ANALYSIS_QUEUE,
    worker_hijack_root_logger=False,
    # Concerns only tasks that are acknowledged late; left unset, it warns at every reconnect.
    worker_cancel_long_running_tasks_on_connection_loss=True,
)
# An analysis leaves its heap behind, and a fresh child has next to none.
if settings.REDIS_URL:
    # Only after a large one: on Redis, Celery takes up to 5 s to replace a child. Kilobytes.
    app.conf.worker_max_memory_per_child = 300_000
else:
    app.conf.update(broker_url="embedded://localhost", broker_transport=Transport)
    app.conf.worker_max_tasks_per_child = 1
    # With any limit this broker hands over one message a second, and a backlog outgrows it.
    app.conf.worker_prefetch_multiplier = 0
app.set_default()


def prepare_embedded_broker() -> None:
    """Its first use makes its tables, which a local worker must not race to do."""
    purge_embedded_broker()


def purge_embedded_broker() -> None:
    """Drop delivered messages, which it keeps, and copies of a waiting one.

    Each copy would cost the analyser a new child, and behind a backlog upkeep makes them faster
    than that.
    """
    if settings.REDIS_URL:
        return
    try:
        drop_delivered_and_copies()
    except sqlite3.OperationalError as error:
        log.warning("The embedded broker was not purged: %s", error)
