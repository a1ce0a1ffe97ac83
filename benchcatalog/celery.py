"""The site's Celery app. A test host's worker builds its own."""

import logging

from celery import Celery
from django.conf import settings
from django.core.management import CommandError

from runs.queues import ANALYSIS_QUEUE
from runs.worker.client.broker import REFUSALS, redis_problem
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
    # By name, so that only a process that uses the broker loads SQLAlchemy.
    app.conf.update(
        broker_transport="benchcatalog.operations.embedded_broker:Transport",
        broker_url=settings.BROKER_URL.removeprefix("sqla+"),
    )
    app.conf.worker_max_tasks_per_child = 1
    # With any limit this broker hands over one message a second, and a backlog outgrows it.
    app.conf.worker_prefetch_multiplier = 0
app.set_default()


def create_embedded_broker() -> None:
    """Makes its tables. kombu does that at first use, and fails if two processes try at once."""
    if not settings.REDIS_URL:
        with app.connection_for_write() as broker, broker.SimpleQueue(ANALYSIS_QUEUE) as queue:
            queue.qsize()


def require_redis_login() -> None:
    """A Redis that is down comes back, so the site starts without it. One that refuses does not."""
    if not settings.REDIS_URL:
        return
    if (problem := redis_problem(settings.REDIS_URL, ANALYSIS_QUEUE)) in REFUSALS:
        raise CommandError(
            f"REDIS_URL does not work. {problem} It should be redis://:PASSWORD@HOST:PORT/0, "
            "with the password of Redis's default user and not a test host's."
        )
