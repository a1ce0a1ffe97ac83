from queue import Empty

import pytest

from benchcatalog.celery import app, purge_embedded_broker
from runs.nudges import ANALYSIS_TASK


def test_a_purge_keeps_one_copy_of_each_waiting_message(settings, tmp_path):
    settings.EMBEDDED_BROKER_FILE = tmp_path / "broker.sqlite3"
    with app.connection_for_write(f"sqla+sqlite:///{settings.EMBEDDED_BROKER_FILE}") as broker:
        first, second = broker.SimpleQueue("first"), broker.SimpleQueue("second")
        for queue, run_id in [("first", n) for n in (1, 2, 2, 3, 1, 2)] + [("second", 2)]:
            app.send_task(ANALYSIS_TASK, [run_id], queue=queue, connection=broker)

        def next_run_id(queue):
            (message := queue.get_nowait()).ack()
            return message.payload[0][0]

        assert next_run_id(first) == 1
        purge_embedded_broker()
        assert [next_run_id(queue) for queue in (first, first, first, second)] == [2, 3, 1, 2]
        with pytest.raises(Empty):
            first.get_nowait()
