"""Runs upkeep at intervals. It needs no broker, so it also works while that is down."""

import logging
import threading
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection

from benchcatalog.serving.liveness import show_alive
from runs.upkeep import keep_up

log = logging.getLogger(__name__)


def keep_up_until(stop: threading.Event, alive_file: Path | None = None) -> None:
    while not stop.is_set():
        try:
            keep_up()
            show_alive(alive_file)
        except DatabaseError as error:
            log.warning("Upkeep could not reach the database: %s", error)
            connection.close()
        stop.wait(settings.UPKEEP_SECONDS)
