"""An archive as `benchcatalog measure` packs it, around a simulated log."""

import tempfile
from pathlib import Path

from runs.worker.client.site import Result
from runs.worker.measure.archive import archive_of
from runs.worker.measure.waiting import Order
from runs.workloads.conditions import Conditions
from tests.logs import LOG_NAME, cliff_log

FACTS = {"cpu": "Testco CPU 1", "memory_bytes": 2**33, "kernel": "Linux 6", "fio_version": "fio-3"}


def measured(log=None, outcome="done", error="", facts=FACTS, **conditions):
    """Of a 20 GB disk on the host `desk`, by its name."""
    order = Order(
        *("", True, "sustained-write", "desk", facts, "Testco One", 20 * 10**9),
        *("ssd", "sata", "S3R14L", {}, None),
    )
    usual = {"target": "device", "trimmed": True, "rest_seconds": 300, "link_speed": "6 Gb/s"}
    result = Result(0, "", outcome, error, Conditions(**usual | conditions), [LOG_NAME])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, LOG_NAME).write_bytes(log or cliff_log())
        return {"result.zip": archive_of(order, result, Path(folder), "result.zip")}
