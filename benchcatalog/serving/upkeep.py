"""Runs upkeep at intervals. It needs no broker, so it also works while that is down."""

import logging
import threading
from pathlib import Path

from django.conf import settings
from django.db import connection

from benchcatalog.celery import purge_embedded_broker
from benchcatalog.serving.liveness import show_alive
from runs.outages import is_outage
from runs.upkeep import keep_up

log = logging.getLogger(__name__)


def keep_up_until(stop: threading.Event, alive_file: Path | None = None) -> None:
    while not stop.is_set():
        try:
            keep_up()
            purge_embedded_broker()
            show_alive(alive_file)
        except Exception as error:
            # In `serve` this is a thread, which nothing would start again.
            if is_outage(error):
                log.warning("Upkeep waits for the database or storage: %s", error)
            else:
                log.exception("Upkeep crashed")
            connection.close()
        stop.wait(settings.UPKEEP_SECONDS)
