from datetime import timedelta

import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from runs.hosts.reports import claim
from runs.models import Host, Run
from runs.tasks import run_periodic_tasks
from runs.workloads.definitions import WORKLOADS
from tests.catalog import make_device, make_drive
from tests.runs.hosts.steps import NONCE, fresh, queue


@pytest.fixture
def device(db):
    device = make_device()
    Host.objects.update(reported_workloads=list(WORKLOADS))
    device.host.refresh_from_db()
    return device


@pytest.fixture
def drive(db):
    return make_drive()


@pytest.fixture
def running(device, drive):
    (run,) = queue(device, drive)
    assert claim(device.host, run, NONCE)
    return fresh(run)


@pytest.fixture
def lost(running):
    Run.objects.update(heartbeat_at=timezone.now() - timedelta(hours=1))
    run_periodic_tasks()
    assert fresh(running).state == "lost"
    return running


@pytest.fixture
def worker(device):
    """A client with the host's token."""
    return APIClient(headers={"Authorization": f"Token {device.host.issue_token()}"})


@pytest.fixture
def browser(client, admin_user):
    client.force_login(admin_user, "django.contrib.auth.backends.ModelBackend")
    return client
