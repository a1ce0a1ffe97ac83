"""Steps in a run's life that the tests of hosts share."""

from runs.hosts import orders
from runs.hosts.results import record_result
from runs.ingest.analysis_jobs import analyse_run
from runs.models import Run
from runs.workloads.conditions import Conditions
from tests.logs import LOG_NAME, cliff_log, sources_of

NONCE = "a" * 32
BAY1 = {
    "name": "bay1",
    "kind": "disk",
    "identity": "SERIAL-bay1",
    "size_bytes": 20 * 10**9,
    "erase_allowed": True,
}


def queue(device, drive, workload="sustained-write", **order):
    order = {"rest_seconds": 0, "confirm_erase": device.identity} | order
    return orders.queue_runs(device, drive, orders.workloads_in(workload), **order)


def fresh(record):
    record.refresh_from_db()
    return record


def finish(run, outcome="done"):
    record_result(fresh(run), outcome, "", Conditions(), sources_of({LOG_NAME: cliff_log()}))
    analyse_run(run.pk)
    return fresh(run)


def states():
    return list(Run.objects.order_by("id").values_list("state", flat=True))


def report(worker, devices=(BAY1,), busy=(), **readiness):
    """Without `readiness`, as a 0.1.0 worker sends it."""
    body = {"facts": {}, "devices": devices, "busy_run_ids": busy}
    if readiness:
        body["readiness"] = readiness
    reply = worker.post("/api/v1/worker/report/", body)
    assert reply.status_code == 200, reply.text
