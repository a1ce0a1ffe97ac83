"""Telling the site how far a run is, and hearing of a cancel."""

import logging
import threading
import time
from contextlib import AbstractContextManager

from runs.worker.background import repeating
from runs.worker.progress import Progress
from runs.worker.site import Site, SiteError

logger = logging.getLogger(__name__)

# They come quickly at first, or a short run would end before its curve showed.
OPENING_SECONDS = 10
OPENING_INTERVAL_SECONDS = 0.5


def heartbeats(
    site: Site,
    run_id: int,
    nonce: str,
    progress: Progress,
    interval_seconds: float,
    cancelled: threading.Event,
) -> AbstractContextManager[None]:
    """Beat until the block ends, and set `cancelled` if the site says so."""
    opening_ends_at = time.monotonic() + OPENING_SECONDS
    due_at = 0.0

    def beat_if_due() -> None:
        nonlocal due_at
        now = time.monotonic()
        if opening_ends_at < now < due_at:
            return
        due_at = now + interval_seconds
        try:
            if site.heartbeat(run_id, nonce, progress.heartbeat()):
                cancelled.set()
        except SiteError as error:
            logger.warning("Run %d goes on without a heartbeat: %s", run_id, error)

    return repeating(beat_if_due, min(interval_seconds, OPENING_INTERVAL_SECONDS))
