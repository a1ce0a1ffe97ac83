"""The broker of a site without Redis: kombu's SQL tables, through sqlite3 alone.

kombu's own transport for them loads SQLAlchemy, which costs `serve` 60 MB. A local worker still
uses that one, on the same file.
"""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from queue import Empty
from typing import Any

from django.conf import settings
from kombu.transport import virtual
from kombu.utils.json import dumps, loads

LOCK_TIMEOUT_SECONDS = 30
TABLES = """
    CREATE TABLE IF NOT EXISTS kombu_queue (
        id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, name VARCHAR(200) UNIQUE
    );
    CREATE TABLE IF NOT EXISTS kombu_message (
        id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
        visible BOOLEAN,
        timestamp DATETIME,
        payload TEXT NOT NULL,
        version SMALLINT NOT NULL,
        queue_id INTEGER REFERENCES kombu_queue (id)
    );
"""
ADD_QUEUE = """
    INSERT INTO kombu_queue (name) SELECT :queue
    WHERE NOT EXISTS (SELECT 1 FROM kombu_queue WHERE name = :queue)
"""
ADD_MESSAGE = """
    INSERT INTO kombu_message (visible, payload, version, queue_id)
    SELECT 1, :payload, 1, id FROM kombu_queue WHERE name = :queue
"""
WAITING = """
    FROM kombu_message WHERE visible AND queue_id = (SELECT id FROM kombu_queue WHERE name = ?)
"""
TAKE = "UPDATE kombu_message SET visible = 0 WHERE visible AND id = ?"
KEEP_FIRST_WAITING_COPIES = """
    DELETE FROM kombu_message WHERE id NOT IN (
        SELECT min(id) FROM kombu_message WHERE visible
        GROUP BY queue_id, json_extract(payload, '$.headers.task'), json_extract(payload, '$.body')
    )
"""

# Celery forks the analyser's children from one thread while another polls. A child that is forked
# in mid-query inherits SQLite's own mutexes locked, and hangs for good on its first query.
_in_use = threading.RLock()
os.register_at_fork(
    before=_in_use.acquire, after_in_parent=_in_use.release, after_in_child=_in_use.release
)


@contextmanager
def _transaction() -> Iterator[sqlite3.Connection]:
    """On a connection of its own, so that no thread shares one and no fork inherits one."""
    with (
        _in_use,
        closing(sqlite3.connect(settings.EMBEDDED_BROKER_FILE, LOCK_TIMEOUT_SECONDS)) as database,
        database,
    ):
        database.executescript(TABLES)
        yield database


def drop_delivered_and_copies() -> None:
    with _transaction() as database:
        database.execute(KEEP_FIRST_WAITING_COPIES)


class Channel(virtual.Channel):
    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:
        with _transaction() as database:
            database.execute(ADD_QUEUE, {"queue": queue})
            database.execute(ADD_MESSAGE, {"queue": queue, "payload": dumps(message)})

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        with _transaction() as database:
            oldest = f"SELECT id, payload {WAITING} ORDER BY id LIMIT 1"
            # Another consumer may take it first.
            for message_id, payload in database.execute(oldest, [queue]).fetchall():
                if database.execute(TAKE, [message_id]).rowcount:
                    return loads(payload)
        raise Empty

    def _size(self, queue: str) -> int:
        with _transaction() as database:
            return int(database.execute(f"SELECT count(*) {WAITING}", [queue]).fetchone()[0])

    def _purge(self, queue: str) -> int:
        with _transaction() as database:
            return database.execute(f"DELETE {WAITING}", [queue]).rowcount


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = "sql"
    driver_name = "sqlite3"
    connection_errors = (sqlite3.OperationalError,)
