import os
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty

import pytest
from kombu import Connection

from benchcatalog.celery import app, prepare_embedded_broker, purge_embedded_broker
from benchcatalog.embedded_broker import Transport
from runs.nudges import ANALYSIS_TASK


@pytest.fixture
def connect(settings, tmp_path):
    """As the site does, or as a local worker does through SQLAlchemy."""
    settings.EMBEDDED_BROKER_FILE = tmp_path / "broker.sqlite3"
    return lambda who="site": (
        Connection(transport=Transport)
        if who == "site"
        else Connection(f"sqla+sqlite:///{settings.EMBEDDED_BROKER_FILE}")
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
    prepare_embedded_broker()
    with connect("worker") as worker, connect() as site:
        assert take_all(worker, "host.local") == []
        send(site, "host.local", 7, 8)
        assert take_all(worker, "host.local") == [7, 8]
        assert take_all(site, "host.local") == []


def test_messages_that_an_earlier_release_left_are_delivered(connect):
    with connect("earlier release") as earlier, connect() as site:
        send(earlier, "analysis", 1)
        send(site, "analysis", 2)
        assert site.SimpleQueue("analysis").qsize() == 2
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


def test_a_child_that_is_forked_while_the_broker_is_polled_can_use_sqlite(connect, tmp_path):
    stop = threading.Event()

    def keep_polling():
        while not stop.wait(0.0002):
            purge_embedded_broker()

    def child_answers():
        if not (pid := os.fork()):
            try:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(20)
                sqlite3.connect(tmp_path / "catalog").execute("SELECT * FROM sqlite_master")
                os._exit(0)
            finally:
                os._exit(1)
        return os.waitpid(pid, 0)[1] == 0

    with ThreadPoolExecutor(1) as pool:
        polling = pool.submit(keep_polling)
        try:
            assert all(child_answers() for _ in range(100))
        finally:
            stop.set()
        polling.result()
