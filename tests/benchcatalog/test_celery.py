import os
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from queue import Empty

import pytest
from kombu import Connection

from benchcatalog.celery import app
from benchcatalog.operations.scheduler import purge_embedded_broker
from runs.queues import ANALYSIS_TASK

TABLES_OF_0_2_0 = """
    CREATE TABLE kombu_queue (
        id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, name VARCHAR(200) UNIQUE
    );
    CREATE TABLE kombu_message (
        id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, visible BOOLEAN, timestamp DATETIME,
        payload TEXT NOT NULL, version SMALLINT NOT NULL,
        queue_id INTEGER REFERENCES kombu_queue (id)
    );
"""


@pytest.fixture
def connect(settings, tmp_path):
    """As the site does, or as a local worker does with kombu's transport as it comes."""
    settings.EMBEDDED_BROKER_FILE = tmp_path / "broker.sqlite3"
    url = f"sqlite:///{settings.EMBEDDED_BROKER_FILE}"
    return lambda who="site": (
        app.connection_for_write(url) if who == "site" else Connection(f"sqla+{url}")
    )


def send(broker, queue, *run_ids):
    for run_id in run_ids:
        app.send_task(ANALYSIS_TASK, [run_id], queue=queue, connection=broker)


def take_all(broker, queue):
    run_ids = []
    with broker.SimpleQueue(queue) as messages, suppress(Empty):
        while True:
            (message := messages.get_nowait()).ack()
            run_ids.append(message.payload[0][0])
    return run_ids


def test_a_purge_keeps_one_copy_of_each_waiting_message(connect):
    with connect() as broker:
        send(broker, "first", 1)
        assert take_all(broker, "first") == [1]
        send(broker, "first", 2, 2, 3, 1, 2)
        send(broker, "second", 2)
        purge_embedded_broker()
        assert (take_all(broker, "first"), take_all(broker, "second")) == ([2, 3, 1], [2])


def test_a_local_worker_reads_what_the_site_sends(connect):
    with connect("worker") as worker, connect() as site:
        assert take_all(worker, "host.local") == []
        send(site, "host.local", 7, 8)
        assert take_all(worker, "host.local") == [7, 8]
        assert take_all(site, "host.local") == []


def test_the_broker_that_release_0_2_0_left_still_works(connect, settings):
    with closing(sqlite3.connect(settings.EMBEDDED_BROKER_FILE)) as database:
        database.executescript(TABLES_OF_0_2_0)
    with connect() as site:
        send(site, "analysis", 1, 2, 1)
        purge_embedded_broker()
        assert take_all(site, "analysis") == [1, 2]


def test_racing_consumers_get_each_message_once(connect):
    def consume(_):
        with connect() as broker:
            return take_all(broker, "analysis")

    with connect() as broker:
        send(broker, "analysis", *range(30))
    with ThreadPoolExecutor(3) as pool:
        taken = [run_id for each in pool.map(consume, range(3)) for run_id in each]
    assert sorted(taken) == list(range(30))


def test_a_child_that_is_forked_while_the_broker_is_polled_can_use_sqlite(connect, settings):
    stop = threading.Event()

    def keep_polling():
        with connect() as broker:
            while not stop.wait(0.0002):
                broker.default_channel.basic_get("analysis")

    def child_answers():
        # A transaction that it inherited would keep it out of the broker's file for good.
        if not (pid := os.fork()):
            try:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(20)
                sqlite3.connect(settings.EMBEDDED_BROKER_FILE, 15).execute("BEGIN IMMEDIATE")
                os._exit(0)
            finally:
                os._exit(1)
        return os.waitpid(pid, 0)[1] == 0

    with connect() as broker:
        send(broker, "other", 1)
    with ThreadPoolExecutor(1) as pool:
        polling = pool.submit(keep_polling)
        try:
            assert all(child_answers() for _ in range(30))
        finally:
            stop.set()
        polling.result()
