"""An outage gets 503 and is worth trying again. A fault in the code gets 500 and a traceback."""

import sqlite3
import threading
from contextlib import closing, contextmanager

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import Storage
from django.db import OperationalError, connection

from benchcatalog.operations import scheduler
from runs.hosts.orders import queue_runs
from runs.hosts.reports import claim
from runs.models import Run, State
from tests.catalog import make_device, make_drive, make_run
from tests.logs import LOG_NAME, cliff_log

pytestmark = pytest.mark.django_db


def error_of(*statements):
    """The error that this database really raises, from a connection of its own."""
    with closing(connection.copy()) as other, pytest.raises(OperationalError) as raised:
        for statement in statements:
            other.cursor().execute(statement)
    return raised.value


@pytest.fixture
def too_complex():
    return error_of("SELECT 1 WHERE " + " + ".join(["1"] * 50_000) + " > 0")


@pytest.fixture
def locked(tmp_path):
    if connection.vendor == "postgresql":
        connection.cursor().execute("SELECT pg_advisory_xact_lock(1)")
        return error_of("SET lock_timeout = 1", "SELECT pg_advisory_lock(1)")
    first, second = (sqlite3.connect(tmp_path / "locked", timeout=0) for _ in range(2))
    with closing(first), closing(second), pytest.raises(OperationalError) as raised:
        first.execute("BEGIN IMMEDIATE")
        with connection.wrap_database_errors:
            second.execute("BEGIN IMMEDIATE")
    return raised.value


@pytest.fixture
def out_of_room():
    if connection.vendor == "postgresql":
        return error_of("DO $$ BEGIN RAISE disk_full; END $$")
    with (
        closing(sqlite3.connect(":memory:")) as small,
        pytest.raises(OperationalError) as raised,
        connection.wrap_database_errors,
    ):
        small.executescript("PRAGMA max_page_count = 1; CREATE TABLE too_much (size)")
    return raised.value


@contextmanager
def queries_raising(error):
    def fail(*_):
        raise error

    with connection.execute_wrapper(fail):
        yield


@pytest.mark.parametrize("path", ["/api/v1/drives/", "/drives/", "/healthz"])
@pytest.mark.parametrize("cache_seconds", [0, 60])
def test_only_an_outage_is_503(client, settings, locked, too_complex, path, cache_seconds):
    client.raise_request_exception, settings.PAGE_CACHE_SECONDS = False, cache_seconds
    for error, status, words in [(locked, 503, "is unavailable"), (too_complex, 500, "logged")]:
        with queries_raising(error):
            reply = client.get(path)
        assert (reply.status_code, words in reply.text) == (status, True)


def test_a_database_that_is_out_of_room_is_a_full_disk(api, out_of_room):
    drive = make_drive()
    with queries_raising(out_of_room):
        reply = api.post("/api/v1/runs/", {"drive": drive.slug, "files": log()}, "multipart")
    assert (reply.status_code, reply.json()["errors"][0]["code"]) == (507, "disk_full")


def test_upkeep_outlives_both_and_tells_them_apart(
    monkeypatch, settings, caplog, locked, too_complex
):
    stop, errors = threading.Event(), [KeyError(), too_complex, locked]

    def run_periodic_tasks():
        if len(errors) == 1:
            stop.set()
        raise errors.pop(0)

    settings.SCHEDULER_SECONDS = 0
    monkeypatch.setattr(scheduler, "run_periodic_tasks", run_periodic_tasks)
    thread = threading.Thread(target=scheduler.repeat_periodic_tasks, args=[stop])
    thread.start()
    thread.join()
    assert [bool(record.exc_info) for record in caplog.records] == [True, True, False]


class UnreachableStore(Storage):
    """Like S3's, its errors are not OSErrors."""

    class NoConnectionError(Exception):
        pass

    def _fail(self, *_):
        raise self.NoConnectionError

    _open = _save = delete = exists = _fail


@pytest.fixture
def break_store(settings):
    def change():
        store = {"BACKEND": f"{__name__}.UnreachableStore"}
        settings.STORAGES = settings.STORAGES | {"default": store}

    return change


def log():
    return ContentFile(cliff_log(), LOG_NAME)


def test_uploads_while_the_store_is_down(api, admin_client, break_store):
    break_store()
    drive = make_drive()
    for reply in (
        api.post("/api/v1/runs/", {"drive": drive.slug, "files": log()}, "multipart"),
        admin_client.post("/manage/upload/", {"drive": drive.slug, "files": log()}),
    ):
        assert (reply.status_code, "store of files is unavailable" in reply.text) == (503, True)
    assert not Run.objects.exists()


def test_a_workers_result_while_the_store_is_down(client, break_store):
    break_store()
    device, nonce = make_device(), "0" * 32
    [run] = queue_runs(device, make_drive(), ["sequential-read"], rest_seconds=0)
    assert claim(device.host, run, nonce)
    reply = client.post(
        f"/api/v1/worker/runs/{run.pk}/result/",
        {"nonce": nonce, "outcome": "done", "conditions": "{}", "files": log()},
        headers={"Authorization": f"Token {device.host.issue_token()}"},
    )
    assert (reply.status_code, Run.objects.get().state) == (503, State.RUNNING)


def test_a_download_while_the_store_is_down(client, break_store):
    raw_file = make_run(make_drive()).files.get()
    break_store()
    assert client.get(f"/api/v1/files/{raw_file.pk}/").status_code == 503
