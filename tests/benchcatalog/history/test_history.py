from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.test import APIClient

from benchcatalog.history.models import Edit
from drives import actors
from drives.spreadsheet.importer import import_drives
from runs.models import Run
from tests.catalog import make_device, make_drive, make_run
from tests.forms import inputs_of, upload_and_wait
from tests.logs import LOG_NAME, cliff_log
from tests.runs.hosts.steps import NONCE, finish, queue

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _no_command(monkeypatch):
    """Another test may have run one in this process."""
    monkeypatch.setattr(actors, "_command", "")


def told(**about):
    return [str(each) for each in Edit.objects.filter(**about).order_by("id")]


def test_each_road_records_who_did_what_to_a_run(api, maintainer, client):
    run, other = make_run(make_drive()), make_drive("Two")
    for _ in range(2):
        maintainer.post(f"/manage/runs/{run.pk}/withdraw/")
    api.patch(f"/api/v1/runs/{run.pk}/", {"drive": other.slug, "published": True})
    admin = f"/admin/runs/run/{run.pk}/change/"
    maintainer.post(admin, inputs_of(maintainer.get(admin)) | {"credit": "<b>", "trimmed": "false"})
    assert told(run=run) == [
        f"A command added run {run.pk} of Testco One 20 GB",
        f"bo withdrew run {run.pk} of Testco One 20 GB",
        f"ada moved run {run.pk} of Testco One 20 GB to Testco Two 20 GB",
        f"ada published run {run.pk} of Testco Two 20 GB",
        f"bo changed run {run.pk} of Testco Two 20 GB: credit from nothing to “<b>”; "
        "TRIM beforehand from nothing to no",
    ]
    for page in ("", f"drives/{run.drive.slug}/", f"drives/{other.slug}/"):
        assert maintainer.get(f"/manage/{page}history/").text.count("moved run") == 1
    pages = [each.get(run.get_absolute_url()).text for each in (maintainer, client)]
    assert ["to “&lt;b&gt;”" in page for page in pages] == [True, False]


def test_prices_are_recorded_singly_and_in_bulk_and_outlast_their_drive(api, maintainer):
    drive = make_drive()
    [price] = api.post("/api/v1/prices/", [{"drive": drive.slug, "amount": 5}]).json()["results"]
    page = f"/manage/drives/{drive.slug}/price/{price['id']}/"
    maintainer.post(page, inputs_of(maintainer.get(page)) | {"amount": "6"})
    api.delete(f"/api/v1/prices/{price['id']}/")
    import_drives(b"Brand,Model,Capacity,Price\nTestco,One,20 GB,7", save=True)
    api.delete(f"/api/v1/drives/{drive.slug}/")
    assert told()[-1] == "ada deleted the drive Testco One 20 GB"
    assert [line.partition(" the price ")[0] for line in told()[1:-1]] == [
        *("ada added", "bo changed", "ada deleted", "A command added", "ada deleted")
    ]
    assert "amount from “5.00” to “6.00”" in maintainer.get("/manage/history/").text


def test_drives_and_rates_are_recorded_on_each_road_unless_nothing_changed(api, maintainer):
    old = make_drive("Old", kind="hdd", role="hdd_baseline")
    api.post("/api/v1/exchange-rates/", {"currency": "USD", "rate": "0.9"})
    admin = f"/admin/drives/drive/{old.pk}/change/"
    for _ in range(2):
        import_drives(
            b"Brand,Model,Capacity,Kind,RPM\nTestco,Old,20 GB,HDD,7200\nA,New,1 TB,HDD,", save=True
        )
        api.patch("/api/v1/drives/a-new-1tb/", {"role": "hdd_baseline", "dram_bytes": 10**9})
        maintainer.post(admin, inputs_of(maintainer.get(admin)) | {"notes": "long " * 99})
        api.patch("/api/v1/exchange-rates/USD/", {"rate": "0.8"})
    maintainer.post("/manage/rates/USD/delete/")
    assert told()[1:] == [
        "ada added the rate 1 USD = 0.9 EUR",
        "A command changed the drive Testco Old 20 GB: RPM from nothing to “7200”",
        "A command added the drive A New 1 TB",
        "ada changed the drive Testco Old 20 GB: role from “HDD baseline” to “None”",
        "ada changed the drive A New 1 TB: DRAM from nothing to 1 GB; "
        "role from “None” to “HDD baseline”",
        "bo changed the drive Testco Old 20 GB: notes rewritten",
        "ada changed the rate 1 USD = 0.8 EUR: rate from 0.9 to 0.8",
        "bo deleted the rate 1 USD = 0.8 EUR",
    ]


def test_a_test_hosts_run_is_followed_and_each_repeat_is_left_out(api, maintainer):
    device, drive = make_device(), make_drive()
    token = device.host.issue_token()
    worker = APIClient(headers={"Authorization": f"Token {token}"})
    [started], [queued] = queue(device, drive), queue(device, drive)
    for _ in range(2):
        worker.post(f"/api/v1/worker/runs/{started.pk}/claim/", {"nonce": NONCE})
    for run in (queued, started):
        maintainer.post(f"/manage/runs/{run.pk}/cancel/")
        api.post(f"/api/v1/runs/{run.pk}/cancel/")
    finish(started, "cancelled")
    for _ in range(2):
        api.post(f"/api/v1/runs/{started.pk}/reanalyse/")
    assert [
        [line.partition(" run ")[0] for line in told(run=run)] for run in (queued, started)
    ] == [
        ["A command queued", "bo cancelled"],
        [
            *("A command queued", "Test host bench started", "bo cancelled"),
            *("A command reported the early end of", "ada asked for a new analysis of"),
        ],
    ]
    assert told(drive=None) == [
        "A command added the host bench",
        "A command made a token for the host bench",
    ]


def test_a_pin_is_recorded_and_so_is_the_one_that_it_lifts(api, maintainer):
    first = make_run(make_drive())
    second = make_run(first.drive, {LOG_NAME: cliff_log(slow=51)})
    for _ in range(2):
        maintainer.post(f"/manage/runs/{first.pk}/pin/", {"pin_reason": "Sold now"})
    api.patch(f"/api/v1/runs/{second.pk}/", {"pin_reason": "Newer parts"})
    maintainer.post(f"/manage/runs/{second.pk}/unpin/")
    assert told()[3:] == [
        f"bo pinned run {first.pk} of Testco One 20 GB: “Sold now”",
        f"ada pinned run {second.pk} of Testco One 20 GB: “Newer parts”",
        f"ada unpinned run {first.pk} of Testco One 20 GB",
        f"bo unpinned run {second.pk} of Testco One 20 GB",
    ]


def test_what_the_analyser_stores_is_credited_to_its_sender(maintainer):
    new = {"manufacturer": "Testco", "model": "New", "capacity": "20 GB", "kind": "ssd"}
    upload_and_wait(maintainer, new | {"files": SimpleUploadedFile(LOG_NAME, cliff_log())})
    assert told() == [
        "bo added the drive Testco New 20 GB",
        f"bo added run {Run.objects.get().pk} of Testco New 20 GB",
    ]


@pytest.mark.parametrize(("command", "who"), [("measure", "kim (measure)"), ("serve", "The site")])
def test_a_command_is_named_with_the_login_behind_sudo(monkeypatch, command, who):
    monkeypatch.setenv("SUDO_USER", "kim")
    monkeypatch.setattr(actors, "_command", command)
    make_drive()
    assert Edit.objects.get().who == who


def test_an_upgrade_merges_the_two_entries_of_each_move():
    drives = [make_drive(), make_drive("Two")]
    for drive in drives * 2:
        Edit.objects.create(who="ada", what="moved run 1", drive=drive)
    import_module("benchcatalog.history.migrations.0003_merge_moves").merge_moves(apps, None)
    moves = Edit.objects.filter(who="ada")
    assert [[each.former_drive, each.drive] for each in moves] == [drives, drives]
