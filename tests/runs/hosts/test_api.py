"""Hosts and orders through the API."""

import pytest
from rest_framework.test import APIClient

from runs.models import Run
from runs.workloads.definitions import SUITES, WORKLOADS
from tests.catalog import make_run
from tests.runs.hosts.steps import BAY1, NONCE, finish, report, states

HOST = "/api/v1/hosts/bench/"
SCRATCH = {"name": "scratch", "kind": "directory", "size_bytes": 10**9}
FIVE = list(SUITES["suite"])


@pytest.fixture
def order(api, device, drive):
    def order(workload="suite", **more):
        body = {"device": "bay1", "drive": drive.slug, "confirm_erase": device.identity}
        return api.post(f"{HOST}runs/", body | {"workload": workload} | more)

    return order


def workloads_of(reply):
    return [Run.objects.get(pk=each).workload for each in reply.json()["ids"]]


def claim(worker, run_id):
    return worker.post(f"/api/v1/worker/runs/{run_id}/claim/", {"nonce": NONCE})


def test_a_worker_that_names_no_workloads_is_offered_the_first_five(worker, api, order):
    report(worker)
    host = api.get(HOST).json()
    assert (host["workloads"], host["devices"][0]["workloads"]) == (FIVE, [*FIVE, "suite"])
    for unknown in ("verify", "full-suite"):
        (error,) = order(unknown).json()["errors"]
        assert (error["field"], "does not know" in error["message"]) == ("workload", True)
    assert workloads_of(order()) == FIVE


def test_the_full_suite_is_what_an_older_worker_knows_and_says_what_it_writes(worker, api, order):
    report(worker, [BAY1], workloads=list(WORKLOADS)[:9])
    assert workloads_of(order("full-suite")) == list(WORKLOADS)[:9]
    reply = order("cache-recovery", pause_seconds=[1, 2]).json()
    placed = api.get(f"{HOST}orders/{reply['order_key']}/").json()
    assert placed["estimated_written_bytes"] == reply["estimated_written_bytes"]
    assert reply["estimated_written_bytes"] == pytest.approx(0.9 * BAY1["size_bytes"], rel=0.001)


def test_the_full_suite_is_eleven_on_a_disk_and_what_fits_on_a_directory(worker, api, order):
    report(worker, [BAY1, SCRATCH], workloads=[*WORKLOADS, "from-a-later-release"])
    assert api.get(HOST).json()["workloads"] == list(WORKLOADS)
    assert workloads_of(order()) == FIVE
    assert len(workloads_of(order("full-suite"))) == 11
    assert workloads_of(order("full-suite", device="scratch")) == [*FIVE, "sync-write"]
    assert "needs a whole disk" in order("verify", device="scratch").text


def test_pauses_reach_the_worker_and_the_estimate(worker, order):
    short, long = (order("cache-recovery", pause_seconds=[3, n]).json() for n in (18, 118))
    assert long["estimated_seconds"] - short["estimated_seconds"] == pytest.approx(100)
    assert claim(worker, short["id"]).json()["pause_seconds"] == [3, 18]


@pytest.mark.parametrize("pauses", [[1] * 6, [-1], [10**6], ["soon"], 10])
def test_pauses_are_bounded(order, pauses):
    (error,) = order("cache-recovery", pause_seconds=pauses).json()["errors"]
    assert (error["field"].startswith("pause_seconds"), states()) == (True, [])


def test_an_order_repeats_on_purpose_but_not_under_one_key(order):
    assert order("random-read").json()["id"] != order("random-read").json()["id"]
    first = order(order_key="nightly-1")
    for run in Run.objects.all():
        Run.objects.filter(pk=run.pk).update(state="cancelled")
    again = order(order_key="nightly-1")
    assert (first.status_code, again.status_code) == (202, 200)
    assert again.json()["ids"] == first.json()["ids"]
    assert order(order_key="nightly-1", rest_seconds=1).status_code == 409
    assert order(order_key="not a key").status_code == 400
    assert Run.objects.count() == 7


def test_an_order_is_read_and_cancelled_as_one_thing(worker, api, order):
    suite, other = order().json(), order("random-read").json()
    claim(worker, suite["id"])
    finish(Run.objects.get(pk=suite["id"]))
    claim(worker, suite["ids"][1])
    path = f"{HOST}orders/{suite['order_key']}/"
    shown = api.get(path).json()
    assert (shown["title"], [run["workload"] for run in shown["runs"]]) == ("Suite", FIVE)
    assert [bool(run["waiting"]) for run in shown["runs"]] == [False, False, True, True, True]
    assert api.post(f"{path}cancel/").status_code == 202
    assert states() == ["done", "running", "cancelled", "cancelled", "cancelled", "queued"]
    assert Run.objects.get(state="running").cancel_requested
    assert not Run.objects.get(pk=other["id"]).cancel_requested


def test_withdrawing_a_queued_erase_cancels_it_for_good(worker, api, order):
    run_id = order("sustained-write").json()["id"]
    assert api.patch(f"/api/v1/runs/{run_id}/", {"published": False}).json()["state"] == "cancelled"
    api.patch(f"/api/v1/runs/{run_id}/", {"published": True})
    assert claim(worker, run_id).status_code == 409


@pytest.mark.parametrize("method", ["post", "delete"])
def test_a_host_is_offline_once_its_token_is_replaced_or_revoked(worker, api, method):
    report(worker)
    assert api.get(HOST).json()["online"]
    getattr(api, method)(f"{HOST}token/")
    assert not api.get(HOST).json()["online"]


def test_a_host_that_only_withdrawn_runs_name_is_not_public(api, device, drive):
    def names(client):
        return [host["name"] for host in client.get("/api/v1/hosts/").json()["results"]]

    run = make_run(drive, host="desk")
    assert names(APIClient()) == ["bench", "desk"]
    api.patch(f"/api/v1/runs/{run.pk}/", {"published": False})
    assert (names(APIClient()), names(api)) == (["bench"], ["bench", "desk"])
