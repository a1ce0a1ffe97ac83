"""`backup`, `restore` and `verify`, on whichever database the suite runs on.

Each restore applies every migration again, so the rarer cases are marked slow.
"""

import io
import json
import os
import zipfile
from pathlib import Path

import pytest
from axes.models import AccessLog
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from knox.models import AuthToken
from rest_framework.test import APIClient

from benchcatalog.accounts.models import Invitation
from benchcatalog.mirrors.models import Change, Feed, PendingChange
from drives.models import Drive
from runs.hosts.orders import next_run, queue_runs
from runs.models import Measurement, RawFile, Revision, Run, Upload
from tests.catalog import make_device, make_drive, make_run
from tests.logs import LOG_NAME, MB
from tests.mirror import Mirror, public_records
from tests.production import sample
from tests.production.sample import KEPT_BACKUPS

pytestmark = pytest.mark.django_db(transaction=True)

MANIFEST = "manifest.json"


def command(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output, stderr=output)
    return output.getvalue()


def every_row():
    left_out = {AccessLog, Revision, Change, Feed, PendingChange, Upload}
    models = set(apps.get_models(include_auto_created=True)) - left_out
    return {model: list(model._base_manager.order_by("pk").values()) for model in models}


def stored_path(raw_file):
    return Path(default_storage.path(str(raw_file.file)))


def entries_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_entries(path, entries):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def change_manifest(entries, **changes):
    entries[MANIFEST] = json.dumps(json.loads(entries[MANIFEST]) | changes)


@pytest.fixture
def archive(tmp_path):
    return tmp_path / "backup.zip"


@pytest.fixture
def lose_everything(stored_files):
    def lose():
        call_command("flush", interactive=False)
        for path in stored_files():
            path.unlink()

    return lose


@pytest.mark.slow
@pytest.mark.parametrize("kept", KEPT_BACKUPS, ids=lambda path: path.name)
def test_every_releases_backup_restores_whole(kept, client):
    photos = sum(name.startswith("raw/photos/") for name in entries_of(kept))
    files = ", 4 raw file(s) and 1 photo(s)" if photos else " and 4 raw file(s)"
    assert f"2 drive(s), 2 run(s){files}" in command("restore", kept)
    assert "All 4" in command("verify")
    maintainer = APIClient(headers={"Authorization": f"Token {sample.MAINTAINER_TOKEN}"})
    assert maintainer.get("/api/v1/runs/").json()["count"] == 2
    [run] = APIClient().get("/api/v1/runs/").json()["results"]
    assert run["measured_at"] == "2026-01-02T03:04:05.678901Z"
    for file in APIClient().get(f"/api/v1/runs/{run['id']}/").json()["files"]:
        assert APIClient().get(file["url"]).getvalue() == sample.FILES[file["name"]]
    [ranking] = APIClient().get("/api/v1/rankings/").json()["results"]
    assert ranking["simulated"]
    assert ranking["sustained_bytes_per_second"] == pytest.approx(50 * MB, rel=0.01)
    assert ranking["price_per_sustained_mb_s"] == pytest.approx(19.99 * 0.87654321 / 50, rel=0.01)
    assert maintainer.get("/api/v1/runs/?has_curve=true").json()["count"] == 2
    assert all(each.series for each in Measurement.objects.with_series())
    assert APIClient().get(f"/drives/{run['drive']}/").status_code == 200
    user = User.objects.get()
    assert user.has_perm("drives.change_drive")
    assert user.password.startswith("pbkdf2_sha256$")
    assert AuthToken.objects.get().created == sample.MOMENT
    host = APIClient(headers={"Authorization": f"Token {sample.HOST_TOKEN}"})
    report = {"facts": {}, "devices": [], "busy_run_ids": []}
    assert host.post("/api/v1/worker/report/", report).json() == {"name": "sample"}
    if kept.stem != "0.1.0":
        assert_articles_history_and_old_addresses_are_kept(client)


def assert_articles_history_and_old_addresses_are_kept(client):
    assert client.get("/drives/earlier/").url == Drive.objects.get(model="Shown").get_absolute_url()
    article = client.get("/articles/a-cliff/").text
    assert "Sample site" in article
    assert 'data-chart="write-cliff"' in article
    assert Invitation.objects.with_key("sample").get().guest == "A guest"
    client.force_login(User.objects.get(), "django.contrib.auth.backends.ModelBackend")
    assert "added a run" in client.get("/manage/history/").text


@pytest.mark.slow
def test_a_restore_gives_back_every_row_takes_new_ones_and_restarts_mirrors(
    archive, lose_everything
):
    sample.fill_catalog()
    (mirror := Mirror(APIClient())).follow()
    before = every_row()
    command("backup", archive)
    assert archive.stat().st_mode & 0o777 == 0o600
    lose_everything()
    command("restore", archive)
    assert every_row() == before
    assert command("verify") == "All 4 raw file(s) and 1 photo(s) match their checksums.\n"

    assert APIClient().get("/api/v1/changes/", {"since": mirror.cursor}).status_code == 410
    (mirror := Mirror(APIClient())).follow()
    later = make_drive("Later")
    assert mirror.follow() == [("drive", "testco-later-20gb", False)]
    assert mirror.records == public_records(APIClient())
    assert make_run(later).pk > max(row["id"] for row in before[Run])


@pytest.mark.slow
def test_a_backup_from_before_a_migration_is_migrated_forward(archive, lose_everything):
    applied = set(MigrationRecorder(connection).applied_migrations())
    make_run(make_drive())
    # This step's column is gone today, so the rows fit only the old tables.
    call_command("migrate", "axes", "zero", verbosity=0)
    call_command("migrate", "contenttypes", "0001", verbosity=0)
    try:
        command("backup", archive)
    finally:
        call_command("migrate", verbosity=0)
    assert b'"name"' in entries_of(archive)["tables/contenttypes.contenttype.jsonl"]
    lose_everything()
    command("restore", archive)
    assert set(MigrationRecorder(connection).applied_migrations()) == applied
    assert Run.objects.get().ranked


@pytest.mark.slow
def test_no_run_starts_again_after_a_restore(archive, lose_everything):
    device = make_device()
    order = {"rest_seconds": 0, "confirm_erase": device.identity}
    started, _ = queue_runs(device, make_drive(), ["sustained-write", "random-write"], **order)
    Run.objects.filter(pk=started.pk).update(state="running")
    command("backup", archive)
    lose_everything()
    command("restore", archive)
    assert [run.state for run in Run.objects.order_by("id")] == ["lost", "cancelled"]
    Run.objects.filter(pk=started.pk).update(state="failed")
    assert next_run(device.host) is None


def _last_raw_entry(entries):
    return [name for name in entries if name.startswith("raw/")][-1]


def _escape_from_storage(entries):
    entry, table = _last_raw_entry(entries), "tables/runs.rawfile.jsonl"
    name = json.dumps(entry.removeprefix("raw/")).encode()
    entries[table] = entries[table].replace(name, b'"../escaped"')
    entries["raw/../escaped"] = entries.pop(entry)


def _change_runs(entries, old, new):
    entries["tables/runs.run.jsonl"] = entries["tables/runs.run.jsonl"].replace(old, new)


SPOILERS = {
    "not a benchcatalog backup": lambda e: e.pop(MANIFEST),
    r"needs benchcatalog 9\.0": lambda e: change_manifest(e, format=2, release="9.0"),
    r"runs\.9999_later": lambda e: change_manifest(e, migrations=["runs.9999_later"]),
    "should have 2 rows": lambda e: e.update({"tables/drives.price.jsonl": b""}),
    "does not match its checksum": lambda e: e.update({_last_raw_entry(e): b"altered"}),
    "no item named": lambda e: e.pop(_last_raw_entry(e)),
    "path traversal": _escape_from_storage,
    "foreign key": lambda e: _change_runs(e, b'"host_id": 1', b'"host_id": 7'),
}


@pytest.mark.slow
@pytest.mark.parametrize("cause", SPOILERS)
def test_a_bad_backup_leaves_nothing_behind(archive, stored_files, cause):
    entries = entries_of(KEPT_BACKUPS[0])
    SPOILERS[cause](entries)
    before = every_row()
    with pytest.raises(CommandError, match=f"backup.zip was not restored.*{cause}"):
        command("restore", write_entries(archive, entries))
    assert every_row() == before
    assert stored_files() == []
    assert not Path(default_storage.location).with_name("escaped").exists()


@pytest.mark.parametrize("damage", ["cut short", "a flipped bit"])
def test_damage_in_transit_is_noticed(archive, damage):
    content = bytearray(KEPT_BACKUPS[0].read_bytes())
    if damage == "cut short":
        del content[-100:]
    else:
        content[content.index(b"tables/runs.measurement.jsonl") + 200] ^= 1
    archive.write_bytes(content)
    with pytest.raises(CommandError, match="damaged"):
        command("restore", archive)
    assert not Drive.objects.exists()


def test_restore_refuses_a_catalog_in_use():
    drive = make_drive()
    with pytest.raises(CommandError, match="not empty: it has drives"):
        command("restore", KEPT_BACKUPS[0])
    assert Drive.objects.get() == drive


@pytest.mark.slow
def test_restore_keeps_good_files_in_place_and_replaces_bad_ones(archive, stored_files):
    sample.fill_catalog()
    command("backup", archive)
    call_command("flush", interactive=False)
    stored_files()[0].write_bytes(b"half")
    command("restore", archive)
    assert command("verify") == "All 4 raw file(s) and 1 photo(s) match their checksums.\n"


def test_a_backup_replaces_nothing(archive):
    archive.write_text("precious")
    with pytest.raises(CommandError, match="it exists"):
        command("backup", archive)
    assert archive.read_text() == "precious"


@pytest.mark.slow
def test_bad_raw_files_are_named_and_the_rest_is_still_backed_up(archive, lose_everything):
    sample.fill_catalog()
    missing, altered = RawFile.objects.filter(name=LOG_NAME)
    stored_path(missing).unlink()
    stored_path(altered).write_bytes(b"altered")
    with pytest.raises(CommandError, match="has all but these"):
        command("backup", archive)
    lose_everything()
    assert f"{missing.file} is missing" in command("restore", archive)
    output = io.StringIO()
    with pytest.raises(CommandError, match="2 of 4"):
        call_command("verify", stdout=output)
    assert f"run {missing.run_id}: {LOG_NAME} is missing" in output.getvalue()
    assert f"run {altered.run_id}: {LOG_NAME} does not match" in output.getvalue()


def test_verify_removes_only_old_orphans_and_only_when_asked(stored_files):
    old, young = (default_storage.save(f"{name}/1-log", ContentFile(b"x")) for name in "ab")
    os.utime(default_storage.path(old), (0, 0))
    assert "Nothing is removed" in command("verify", "--remove-orphans")
    owned = stored_path(make_run(make_drive()).files.get())
    os.utime(owned, (0, 0))
    assert f"{old} belongs to no run" in command("verify")
    assert len(stored_files()) == 3
    command("verify", "--remove-orphans")
    assert set(stored_files()) == {owned, Path(default_storage.path(young))}
