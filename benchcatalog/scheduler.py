"""Runs the sweep at intervals. It needs no broker, so it also works while that is down."""

import logging
import threading
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection

from benchcatalog.liveness import show_alive
from runs.sweep import sweep

log = logging.getLogger(__name__)


def sweep_until(stop: threading.Event, alive_file: Path | None = None) -> None:
    while not stop.is_set():
        try:
            sweep()
            show_alive(alive_file)
        except DatabaseError as error:
            log.warning("The sweep could not reach the database: %s", error)
            connection.close()
        stop.wait(settings.SWEEP_SECONDS)
