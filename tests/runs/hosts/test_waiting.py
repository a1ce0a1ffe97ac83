"""Why a queued run has not started."""

from datetime import timedelta

import pytest
from django.utils import timezone

from runs.hosts.waiting import waiting_for
from runs.models import Host, Run
from tests.runs.hosts.steps import queue, report

# Only ever read as a setting: nothing connects to it.
REDIS_URL = "redis://127.0.0.1:1/0"
WRONG_PASSWORD = "Redis does not accept its user name or password."


def ago(**span):
    return timezone.now() - timedelta(**span)


def waiting():
    return waiting_for(Run.objects.latest("id"))


def test_a_sound_host_needs_no_advice(worker, device, drive):
    report(worker, broker="embedded")
    queue(device, drive)
    assert str(waiting()) == "It is next."
    queue(device, drive, "suite")
    assert str(waiting()) == "5 runs are ahead of it."


@pytest.mark.parametrize(
    "site_redis, readiness, advice",
    [
        ("", {"broker": "redis"}, "Restart the site with REDIS_URL"),
        (REDIS_URL, {"broker": "embedded"}, "Set broker in worker.toml"),
        (REDIS_URL, {"broker": "redis", "broker_problem": WRONG_PASSWORD}, WRONG_PASSWORD),
    ],
)
def test_a_broker_that_is_not_shared_is_named_at_once(
    worker, device, drive, settings, site_redis, readiness, advice
):
    settings.REDIS_URL = site_redis
    report(worker, **readiness)
    queue(device, drive)
    assert advice in waiting().advice


@pytest.mark.parametrize(
    "site_redis, enqueued, advice",
    [
        ("", True, "Restart the site with REDIS_URL"),
        (REDIS_URL, True, "sent, but not taken"),
        (REDIS_URL, False, "has not sent them"),
    ],
)
def test_a_run_that_a_free_worker_does_not_claim_gets_a_likely_cause(
    worker, device, drive, settings, site_redis, enqueued, advice
):
    settings.REDIS_URL = site_redis
    report(worker)
    queue(device, drive)
    assert not waiting().advice
    Run.objects.update(created_at=ago(minutes=1), enqueued_at=timezone.now() if enqueued else None)
    assert advice in waiting().advice


def test_hours_behind_another_run_are_no_fault(
    worker, running, device, drive, django_capture_on_commit_callbacks
):
    report(worker, busy=[running.pk])
    queue(device, drive)
    Run.objects.update(created_at=ago(hours=3), heartbeat_at=ago(minutes=1))
    assert str(waiting()) == "One run is ahead of it."
    Run.objects.filter(pk=running.pk).update(progress={"fraction": 0.5})
    with django_capture_on_commit_callbacks(execute=True):
        report(worker)
    assert str(waiting()) == "It is next."


def test_a_missing_worker_is_told_from_a_missing_token(worker, device, drive):
    queue(device, drive)
    assert "No worker has used its token" in waiting().advice
    Host.objects.update(token_changed_at=ago(days=1), last_seen=ago(hours=1))
    assert "Start benchcatalog worker" in waiting().advice
    device.host.revoke_token()
    assert "has no token" in waiting().advice


def test_a_lost_run_is_named(lost, device, drive):
    queue(device, drive)
    assert f"cancel run {lost.pk}" in waiting().advice
