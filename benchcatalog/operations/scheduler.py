"""The scheduler, which runs the periodic tasks. It needs no broker, so it works in an outage."""

import logging
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.db import connection

from benchcatalog.mirrors.feed import catch_up
from benchcatalog.operations.supervisor import show_alive
from benchcatalog.visitors import tasks as checks
from benchcatalog.visitors.tasks import analyse_checks_until
from runs.outages import is_outage
from runs.tasks import run_periodic_tasks

log = logging.getLogger(__name__)

ORPHAN_SEARCH_SECONDS = 600
KEEP_FIRST_WAITING_COPIES = """
    DELETE FROM kombu_message WHERE id NOT IN (
        SELECT min(id) FROM kombu_message WHERE visible
        GROUP BY queue_id, json_extract(payload, '$.headers.task'), json_extract(payload, '$.body')
    )
"""


def run_scheduler(stop: threading.Event, alive_file: Path | None = None) -> None:
    """The scheduler, and beside it the analysis of visitors' checks, which must never delay it."""
    threading.Thread(target=analyse_checks_until, args=[stop], daemon=True).start()
    repeat_periodic_tasks(stop, alive_file)


def repeat_periodic_tasks(stop: threading.Event, alive_file: Path | None = None) -> None:
    next_search = time.monotonic()
    while not stop.is_set():
        try:
            run_periodic_tasks()
            purge_embedded_broker()
            catch_up()
            show_alive(alive_file)
            checks.delete_expired()
            if time.monotonic() >= next_search:
                next_search = time.monotonic() + ORPHAN_SEARCH_SECONDS
                checks.remove_orphans()
        except Exception as error:
            if is_outage(error):
                log.warning("The scheduler waits for the database or storage: %s", error)
            else:
                log.exception("The scheduler crashed")
            connection.close()
        stop.wait(settings.SCHEDULER_SECONDS)


def purge_embedded_broker() -> None:
    """Drop delivered messages, which it keeps, and copies of a waiting one.

    Each copy would cost the analyser a new child, and behind a backlog the scheduler makes them
    faster than that.
    """
    if settings.REDIS_URL:
        return
    try:
        database = sqlite3.connect(settings.EMBEDDED_BROKER_FILE, timeout=30)
        with closing(database), database:
            database.execute(KEEP_FIRST_WAITING_COPIES)
    except sqlite3.OperationalError as error:
        log.warning("The embedded broker was not purged: %s", error)
