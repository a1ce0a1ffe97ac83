"""kombu's SQLAlchemy transport, made safe for a process that forks."""

import os
import threading
from typing import Any

from kombu.transport import sqlalchemy

# Celery forks the analyser's children from one thread while another polls. A child that is forked
# in mid-query inherits SQLite's own mutexes locked, and hangs for good on its first query.
_polling = threading.Lock()
os.register_at_fork(
    before=_polling.acquire, after_in_parent=_polling.release, after_in_child=_polling.release
)


class Channel(sqlalchemy.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        with _polling:
            return super()._get(queue)


class Transport(sqlalchemy.Transport):
    Channel = Channel
