import pytest

from benchcatalog.history.models import Edit
from drives.spreadsheet.importer import import_drives
from tests.catalog import make_drive, make_run
from tests.forms import inputs_of

pytestmark = pytest.mark.django_db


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
        f"bo changed run {run.pk} of Testco Two 20 GB: TRIM beforehand from nothing to no; "
        "credit from nothing to “<b>”",
    ]
    assert "moved run" in maintainer.get(f"/manage/drives/{run.drive.slug}/history/").text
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
    assert [line.partition(" the price ")[0] for line in told()] == [
        *("ada added", "bo changed", "ada deleted", "A command added", "ada deleted")
    ]
    assert "amount from “5.00” to “6.00”" in maintainer.get("/manage/history/").text
