from importlib import import_module

import pytest
from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import IntegrityError

from runs.hosts import orders, review
from runs.hosts.reports import claim, record_heartbeat, record_report
from runs.hosts.results import record_result
from runs.models import Device, Run
from runs.workloads.conditions import Conditions
from tests.catalog import GB, make_device, make_drive
from tests.runs.hosts.steps import NONCE, finish, fresh, queue, states

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    "workload", ["sustained-write", "random-write", "mixed-consistency", "suite"]
)
@pytest.mark.parametrize("given", ["", "yes", "SERIAL-bay2"])
def test_an_erase_needs_the_devices_identity(device, drive, workload, given):
    with pytest.raises(ValidationError, match="confirm_erase"):
        queue(device, drive, workload, confirm_erase=given)
    assert not Run.objects.exists()


@pytest.mark.parametrize("flaw", [{"erase_allowed": False}, {"identity": ""}, {"offered": False}])
def test_a_device_that_its_host_does_not_offer_for_erasing_is_refused(drive, flaw):
    with pytest.raises(ValidationError, match="device"):
        queue(make_device(**flaw), drive)


def test_a_read_is_never_marked_as_a_confirmed_erase(device, drive):
    runs = queue(device, drive, "suite")
    assert [run.erase_confirmed for run in runs] == [True, False, False, True, True]


def test_a_queued_read_cannot_be_corrected_into_an_erase(device, drive):
    (run,) = queue(device, drive, "random-read")
    run.workload = "sustained-write"
    with pytest.raises(ValidationError, match="keeps its workload"):
        run.clean()


def test_only_one_claim_wins_and_it_can_be_replayed(running):
    assert not claim(running.host, running, "another")
    assert claim(running.host, running, NONCE)
    assert not claim(running.host, finish(running), NONCE)


def test_a_claim_whose_reply_was_lost_is_not_granted_after_a_cancel(running):
    orders.cancel(running)
    assert not claim(running.host, running, NONCE)
    assert states() == ["cancelled"]


def test_a_host_runs_one_at_a_time_in_order(running, drive):
    first, second, *_ = queue(make_device("bay2"), drive, "suite")
    assert not claim(running.host, first, "a")
    finish(running)
    assert not claim(running.host, second, "b")
    assert claim(running.host, first, "a")


def test_the_database_itself_forbids_two_active_runs(lost, device, drive):
    (second,) = queue(device, drive)
    with pytest.raises(IntegrityError):
        Run.objects.filter(pk=second.pk).update(state="running")


def test_a_late_heartbeat_revives_a_lost_run(lost):
    assert not record_heartbeat(lost, "someone else", {})
    assert record_heartbeat(lost, NONCE, {})
    assert fresh(lost).state == "running"


def test_a_lost_run_is_released_only_by_a_worker_that_no_longer_has_it(lost):
    record_report(lost.host, {}, [], busy_run_ids=[lost.pk])
    assert fresh(lost).state == "lost"
    record_report(lost.host, {}, [], busy_run_ids=[])
    assert fresh(lost).state == "failed"


def test_a_result_is_accepted_even_after_release_and_only_once(lost):
    assert orders.release(lost)
    assert (finish(lost).state, lost.error, lost.ranked) == ("done", "", True)
    assert (finish(lost, "failed").state, lost.files.count()) == ("done", 1)


def test_a_cancel_comes_back_with_the_heartbeat_and_leaves_a_cliff_provisional(running):
    assert orders.cancel(running)
    assert not record_heartbeat(running, NONCE, {})
    assert (finish(running, "cancelled").state, running.status) == ("cancelled", "provisional")
    assert running.measurements.exists()


def test_a_retry_is_a_new_run_that_needs_a_new_confirmation(running):
    finish(running, "failed")
    with pytest.raises(ValidationError):
        orders.retry(running)
    assert orders.retry(running, running.device.identity).pk != running.pk


def test_a_retry_rests_as_long_as_was_ordered_not_as_long_as_the_refused_run_did(device, drive):
    (run,) = queue(device, drive, "random-read", rest_seconds=200)
    record_result(run, "failed", "Refused.", Conditions(rest_seconds=0), [])
    assert orders.retry(fresh(run)).ordered_rest_seconds == 200


def test_a_device_unlike_the_catalog_drive_is_pointed_out():
    drive = make_drive("Spark X200", capacity_bytes=240 * GB)
    assert not review.mismatches(make_device(model="TESTCO X200", size_bytes=241 * GB), drive)
    assert len(review.mismatches(make_device("bay2", model="OTHER 9"), drive)) == 2


def test_a_running_run_fails_as_soon_as_its_worker_reports_idle(running, device, drive):
    (following,) = queue(device, drive, "random-read")
    record_heartbeat(running, NONCE, {"fraction": 0.5})
    record_report(running.host, {}, [], busy_run_ids=[running.pk])
    assert fresh(running).state == "running"
    record_report(running.host, {}, [], busy_run_ids=[])
    assert (fresh(running).state, "came back" in running.error) == ("failed", True)
    assert orders.next_run(running.host) == following


def test_a_report_from_before_the_claim_does_not_end_the_run(running):
    record_report(running.host, {}, [], busy_run_ids=[])
    assert fresh(running).state == "running"
    record_heartbeat(running, NONCE, {"fraction": 0})
    record_report(running.host, {}, [], busy_run_ids=[])
    assert record_heartbeat(fresh(running), NONCE, {"fraction": 0.1})
    assert (fresh(running).state, running.error) == ("running", "")


def test_a_disowned_run_cannot_take_the_host_back_from_the_next(running, device, drive):
    (following,) = queue(device, drive, "random-read")
    record_heartbeat(running, NONCE, {"fraction": 0})
    record_report(running.host, {}, [], busy_run_ids=[])
    assert claim(running.host, following, "b")
    assert not record_heartbeat(fresh(running), NONCE, {"fraction": 0.1})
    assert states() == ["failed", "running"]


def test_cancelling_a_lost_run_ends_it_and_stops_a_worker_that_returns(lost, device, drive):
    (following,) = queue(device, drive, "random-read")
    assert orders.cancel(lost)
    assert (fresh(lost).state, orders.next_run(lost.host)) == ("cancelled", following)
    assert not record_heartbeat(lost, NONCE, {})
    assert finish(lost, "cancelled").measurements.exists()


def test_a_migration_cancels_the_withdrawn_runs_that_were_left_queued(device, drive):
    first, second = (queue(device, drive, name)[0] for name in ("random-read", "sequential-read"))
    Run.objects.filter(pk=first.pk).update(published=False)
    assert not claim(device.host, first, NONCE)
    import_module("runs.migrations.0012_cancel_withdrawn_runs").cancel_withdrawn_runs(apps, None)
    assert (fresh(first).state, fresh(second).state) == ("cancelled", "queued")


@pytest.mark.parametrize("change", [{"identity": "OTHER"}, {"identity": ""}, {"offered": False}])
def test_a_retry_never_goes_to_another_disk(device, drive, change):
    (run,) = queue(device, drive, "random-read")
    orders.cancel(run)
    Device.objects.update(**change)
    with pytest.raises(ValidationError, match="no longer in"):
        orders.retry(Run.objects.get())
    assert states() == ["cancelled"]


def test_a_retry_keeps_its_pauses(device, drive):
    (run,) = queue(device, drive, "cache-recovery", pause_seconds=[3, 18])
    orders.cancel(run)
    assert orders.retry(fresh(run), device.identity).pause_seconds == [3, 18]
