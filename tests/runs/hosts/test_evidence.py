"""Which drive and unit a test host's run is of, and how full that was."""

import json
from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from runs.hosts.reports import claim
from runs.ingest.analysis_jobs import analyse_run
from runs.models import Device, Run
from runs.rankings.judging import rejudge_runs
from runs.workloads.definitions import WORKLOADS
from tests.catalog import GB, make_device, make_drive, standing
from tests.invented_reports import sweep, verify
from tests.logs import LOG_NAME, cliff_log, codes, sources_of
from tests.runs.hosts.steps import NONCE, fresh, queue, report

SCRATCH = {"name": "scratch", "kind": "directory", "size_bytes": 20 * GB}
READER = {"identity_is_own": False}
OLD_READER = {"link_speed": "USB 5 Gb/s"}


@pytest.fixture
def measure(worker, device, drive):
    """Orders a run and sends its result as a worker does."""

    def measure(workload="sustained-write", files=None, on=device, **conditions):
        (run,) = queue(on, drive, workload)
        assert claim(on.host, run, NONCE)
        sources = sources_of(files or {LOG_NAME: cliff_log()})
        result = {"nonce": NONCE, "outcome": "done", "conditions": json.dumps(conditions)}
        result["files"] = [SimpleUploadedFile(each.name, each.open().read()) for each in sources]
        reply = worker.post(f"/api/v1/worker/runs/{run.pk}/result/", result, format="multipart")
        assert reply.status_code == 202, reply.text
        analyse_run(run.pk)
        return fresh(run)

    return measure


@pytest.mark.parametrize(
    ("written", "verified", "is_blamed"),
    [
        (READER | {"insertion": "first"}, READER | {"insertion": "second"}, False),
        (READER | {"insertion": "first"}, READER | {"insertion": "first"}, True),
        (READER, READER, False),
        (OLD_READER, OLD_READER, False),
        (OLD_READER | {"identity_is_own": True}, {"identity_is_own": True}, True),
        ({}, {"identity_is_own": True}, True),
    ],
)
def test_a_fake_takes_only_its_own_medium_out(measure, written, verified, is_blamed):
    write = measure(**written)
    assert measure("verify", verify(bad_blocks=750), **verified).unit_failed
    assert fresh(write).ranked is not is_blamed


def scratch_on(worker, **disk):
    report(worker, [SCRATCH | disk])
    return Device.objects.get(name="scratch")


@pytest.mark.parametrize(
    ("model", "disk_bytes", "status"),
    [
        ("Testco SSD One 20GB", 20 * GB, 202),
        ("Testco One", 40 * GB, 400),
        ("Testco One PRO", 20 * GB, 400),
        ("SSD 20GB", 20 * GB, 400),
    ],
)
def test_a_directory_takes_orders_only_for_its_own_drive(
    worker, api, drive, model, disk_bytes, status
):
    scratch_on(worker, model=model, disk_bytes=disk_bytes)
    order = {"device": "scratch", "drive": drive.slug, "workload": "sustained-write"}
    reply = api.post("/api/v1/hosts/bench/runs/", order)
    assert (reply.status_code, model in reply.text) == (status, status == 400)


@pytest.mark.parametrize("found", [{}, {"disk_model": "Other disk", "disk_bytes": 20 * GB}])
def test_a_directory_on_an_unknown_or_other_disk_counts_for_nothing(worker, measure, drive, found):
    scratch = scratch_on(worker)
    write = measure(on=scratch, **found)
    measure("random-read", sweep("randread"), on=scratch, **found)
    assert "wrong_drive" in codes(write.reasons)
    assert (standing(drive).run, standing(drive).results) == (None, {})


def test_a_directorys_run_counts_only_under_the_drive_that_it_was_on(worker, measure, api, drive):
    run = measure(on=scratch_on(worker), disk_model="Testco One", disk_bytes=20 * GB)
    assert standing(drive).run == run
    other = make_drive("Two")
    api.patch(f"/api/v1/runs/{run.pk}/", {"drive": other.slug, "target": "device"})
    assert standing(other).run is None
    other.other_names = "Testco One"
    other.save()
    assert standing(other).run == run


@pytest.mark.parametrize(("size_bytes", "counts"), [(21 * GB, True), (40 * GB, False), (GB, False)])
def test_a_raw_disk_counts_by_its_size_whatever_its_name(measure, drive, size_bytes, counts):
    disk = make_device("bay2", model="USB BRIDGE", size_bytes=size_bytes)
    disk.host.reported_workloads = list(WORKLOADS)
    write = measure(on=disk, target="device")
    measure("random-read", sweep("randread"), on=disk, target="device")
    assert (write.ranked, "wrong_drive" in codes(write.reasons)) == (counts, not counts)
    assert len(standing(drive).results) == (2 if counts else 0)
    measure("verify", verify(bad_blocks=750), on=disk, target="device")
    assert bool(standing(drive).failed_units) is counts
    drive.capacity_bytes = size_bytes
    drive.save()
    assert standing(drive).failed_units


def test_a_run_is_judged_as_what_its_device_was_then(worker, measure, device, drive):
    on_disk = measure(target="device")
    in_directory = measure(on=scratch_on(worker), target="file")
    Device.objects.filter(name="scratch").update(kind="disk")
    Device.objects.filter(pk=device.pk).update(kind="directory")
    rejudge_runs([on_disk.pk, in_directory.pk])
    assert (fresh(on_disk).ranked, fresh(in_directory).ranked) == (True, False)


KILLED = {"state": "failed", "progress": {"step": "Running sustained-write"}}
FILLED = {"state": "done", "outcome": "done", "trimmed": True}


@pytest.mark.parametrize(
    ("history", "filled_first"),
    [
        ([FILLED, KILLED], False),
        ([KILLED | {"state": "cancelled"}], False),
        ([{"state": "failed", "outcome": "failed", "trimmed": True}], False),
        ([{"state": "cancelled", "outcome": "cancelled", "target": "device"}], False),
        ([KILLED, KILLED | {"workload": "random-write"}], False),
        ([KILLED, FILLED], None),
        ([KILLED | {"device_identity": "ANOTHER"}], None),
        ([{"state": "failed", "outcome": "failed", "target": "device"}], None),
        ([{"state": "cancelled"}], None),
    ],
)
def test_earlier_runs_show_that_a_disk_was_not_filled(
    measure, device, drive, history, filled_first
):
    Device.objects.update(supports_trim=True)
    for ending in history:
        (run,) = queue(device, drive)
        Run.objects.filter(pk=run.pk).update(heartbeat_at=timezone.now(), **ending)
    read = measure("random-read", sweep("randread"), target="device")
    assert read.filled_first is filled_first
    Run.objects.update(filled_first=None)
    import_module("runs.migrations.0017_unreadable_and_unfilled").note_unfilled_disks(apps, None)
    assert fresh(read).filled_first is filled_first
