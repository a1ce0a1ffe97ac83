import csv
import fcntl
import io
import json
import zipfile

import pytest

from benchcatalog.mirrors import download
from tests.catalog import make_device, make_drive, make_run
from tests.invented_reports import sweep
from tests.logs import LOG_NAME, cliff_log
from tests.production.sample import KEPT_BACKUPS

URL = "/api/v1/catalog.zip"


def files_of(reply):
    with zipfile.ZipFile(io.BytesIO(reply.getvalue())) as archive:
        return {name: archive.read(name).decode("utf-8-sig") for name in archive.namelist()}


def table(reply, name):
    return list(csv.DictReader(io.StringIO(files_of(reply)[name])))


def made_at(client, **query):
    return json.loads(files_of(client.get(URL, query))["about.json"])["made_at"]


def test_it_has_the_apis_figures_and_curves_with_their_credit(client):
    drive = make_drive("=One", price="25")
    run = make_run(drive, credit="A tester", licence="CC BY 4.0")
    make_run(drive, sweep())
    [row] = table(client.get(URL), "drives.csv")
    assert (row["model"], float(row["standing.price_per_sustained_mb_s"])) == (
        "'=One",
        pytest.approx(0.5, rel=0.001),
    )
    write, *others = table(client.get(URL), "measurements.csv")
    assert (write["credit"], write["licence"], len(others)) == ("A tester", "CC BY 4.0", 7)
    assert float(write["curve.sustained_bytes_per_second"]) == run.sustained_bytes_per_second
    served = client.get(f"/api/v1/measurements/{write['id']}/curve/").json()["results"]
    assert [float(each["bytes_per_second"]) for each in table(client.get(URL), "curves.csv")] == [
        each["bytes_per_second"] for each in served
    ]


def test_a_maintainer_gets_only_what_is_public_too(api):
    make_device()
    hidden = {"host": "secret", "credit": "secret", "published": False}
    make_run(make_drive(), {LOG_NAME: cliff_log(slow=51)}, **hidden)
    files = files_of(api.get(URL))
    assert "bay1" in files["hosts.csv"]
    assert not [name for name, text in files.items() if "secret" in text or "SERIAL" in text]
    assert [files[name].count("\n") for name in ("runs.csv", "curves.csv")] == [1, 1]


def test_only_a_change_has_it_made_again(client):
    drive = make_drive()
    first = made_at(client)
    assert made_at(client, fresh="please") == first
    etag = client.get(URL)["ETag"]
    assert client.get(URL, headers={"If-None-Match": etag}).status_code == 304
    drive.prices.create(amount=5)
    assert len(table(client.get(URL, headers={"If-None-Match": etag}), "prices.csv")) == 1


def test_a_slow_one_outlasts_an_addition_but_not_a_withdrawal(client, api, monkeypatch):
    monkeypatch.setattr(download, "QUICK_SECONDS", 0)
    monkeypatch.setattr(download, "KEEP_PER_SECOND_OF_WORK", 10**6)
    run = make_run(make_drive())
    first = made_at(client)
    make_drive("Two")
    assert made_at(client) == first
    cursor = json.loads(files_of(client.get(URL))["about.json"])["cursor"]
    since = client.get("/api/v1/changes/", {"since": cursor}).json()["results"]
    assert [each["id"] for each in since] == ["testco-two-20gb"]
    api.patch(f"/api/v1/runs/{run.pk}/", {"published": False})
    assert table(client.get(URL), "runs.csv") == []


def test_a_second_request_does_not_make_it_too(client, settings, monkeypatch):
    monkeypatch.setattr(download, "WAIT_SECONDS", 0)
    (folder := settings.DATA_DIR / "download").mkdir()
    with (folder / "catalog.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        reply = client.get(URL)
    assert (reply.status_code, reply["Retry-After"]) == (503, "10")
    assert client.get(URL).status_code == 200


def test_a_backup_of_the_same_name_in_the_data_folder_is_left_alone(client, db, settings):
    backup = settings.DATA_DIR / "catalog.zip"
    backup.write_bytes(kept := KEPT_BACKUPS[0].read_bytes())
    assert "about.json" in files_of(client.get(URL))
    assert backup.read_bytes() == kept
