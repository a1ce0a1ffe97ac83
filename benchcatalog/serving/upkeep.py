"""Runs upkeep at intervals. It needs no broker, so it also works while that is down."""

import logging
import threading
import time
from pathlib import Path

from django.conf import settings
from django.db import connection

from benchcatalog.celery import purge_embedded_broker
from benchcatalog.checks import upkeep as checks
from benchcatalog.checks.analysis_jobs import analyse_checks_until
from benchcatalog.mirrors.feed import catch_up
from benchcatalog.serving.liveness import show_alive
from runs.outages import is_outage
from runs.tasks import keep_up

log = logging.getLogger(__name__)

ORPHAN_SEARCH_SECONDS = 600


def run_scheduler(stop: threading.Event, alive_file: Path | None = None) -> None:
    """Upkeep, and beside it the analysis of visitors' checks, which must never delay it."""
    threading.Thread(target=analyse_checks_until, args=[stop], daemon=True).start()
    keep_up_until(stop, alive_file)


def keep_up_until(stop: threading.Event, alive_file: Path | None = None) -> None:
    next_search = time.monotonic()
    while not stop.is_set():
        try:
            keep_up()
            purge_embedded_broker()
            catch_up()
            show_alive(alive_file)
            checks.delete_expired()
            if time.monotonic() >= next_search:
                next_search = time.monotonic() + ORPHAN_SEARCH_SECONDS
                checks.remove_orphans()
        except Exception as error:
            if is_outage(error):
                log.warning("Upkeep waits for the database or storage: %s", error)
            else:
                log.exception("Upkeep crashed")
            connection.close()
        stop.wait(settings.UPKEEP_SECONDS)
