"""Real processes are killed, and real disks filled, while uploads are in flight."""

import time
from contextlib import closing, contextmanager

import httpx
import pytest

from tests.production.disks import filled, small_disk
from tests.production.stack import QUICK_RECOVERY, SECRETS
from tests.production.traffic import Traffic, assert_finished_whole, files_of
from tests.programs import wait_for
from tests.rig import processes
from tests.rig.site import Site

pytestmark = pytest.mark.slow


def assert_public_pages_are_up(site, drive):
    # The query keeps the page cache out of it.
    for path in ("", "drives/", f"drives/{drive}/", "runs/", "api/v1/rankings/", "healthz"):
        url = f"{site.url}/{path}?at={time.time()}"
        reply = httpx.get(url, headers={"X-Forwarded-Proto": "https"}, timeout=30)
        assert reply.status_code == 200, path


def attempts_at(stack, run_id):
    with stack.postgres.connect() as database:
        query = "SELECT analysis_attempts FROM runs_run WHERE id = %s"
        return database.execute(query, [run_id]).fetchone()[0]


def wait_for_attempt(stack, run_id, number):
    query = "SELECT state, analysis_attempts FROM runs_run WHERE id = %s"
    with stack.postgres.connect() as database:

        def claimed():
            row = database.execute(query, [run_id]).fetchone()
            return row if row[1] >= number else None

        assert wait_for(claimed, f"attempt {number}") == ("analysing", number)


@contextmanager
def analysis_under_way(stack, api, name):
    """An analysis locks its drive to store the result, so it cannot end while we hold that lock."""
    drive = api.add_drive(name)
    with closing(stack.postgres.connect()) as database:
        database.execute("BEGIN")
        database.execute("SELECT FROM drives_drive WHERE slug = %s FOR NO KEY UPDATE", [drive])
        run_id = api.upload(drive, files_of(0)).json()["id"]
        wait_for_attempt(stack, run_id, 1)
        yield run_id


@pytest.mark.parametrize("victim", ["master", "workers", "container"])
def test_sigkill_of_gunicorn(stack, stack_api, victim):
    master = processes.child_named(stack.web.process.pid, "web server")
    workers = processes.children(master)
    with Traffic(stack_api, f"Gunicorn {victim}") as traffic:
        traffic.wait_for_acknowledged()
        if victim == "container":
            stack.web.kill()
        else:
            processes.kill(*(workers if victim == "workers" else [master]))
        wait_for(lambda: not any(map(processes.is_running, workers)), "the old workers to end")
        stack.restart_what_ended()
        traffic.wait_for_acknowledged()
    assert "Address already in use" not in stack.web.log
    traffic.assert_each_finished_once(stack)


def test_sigkill_of_the_analysers(stack, stack_api):
    with Traffic(stack_api, "Analysers") as traffic:
        traffic.wait_for_acknowledged()
        with analysis_under_way(stack, stack_api, "Analysers, cut short") as cut_short:
            for analyser in stack.analysers:
                analyser.kill()
        traffic.wait_for_acknowledged()
    stack.restart_what_ended()
    traffic.assert_each_finished_once(stack)
    assert_finished_whole(stack_api, cut_short, 0)
    assert attempts_at(stack, cut_short) == 2


def test_sigkill_of_redis_stops_neither_pages_nor_uploads(stack, stack_api):
    with Traffic(stack_api, "Redis") as traffic:
        traffic.wait_for_acknowledged()
        stack.redis.kill()
        traffic.wait_for_acknowledged()
        assert_public_pages_are_up(stack, traffic.drive)
    assert not traffic.refused
    for analyser in stack.analysers:
        analyser.forget_health()
    stack.restart_what_ended()
    traffic.assert_each_finished_once(stack)
    assert SECRETS["REDIS_PASSWORD"] not in stack.log


def test_sigkill_of_postgresql(stack, stack_api):
    with Traffic(stack_api, "PostgreSQL") as traffic:
        traffic.wait_for_acknowledged()
        with analysis_under_way(stack, stack_api, "PostgreSQL, cut short") as cut_short:
            stack.postgres.kill()
        traffic.wait_for_refused()
        assert not stack.web.is_healthy()
        assert httpx.get(f"{stack.url}/healthz").status_code == 503
        assert all(service.process.poll() is None for service in stack.services)
        stack.restart_what_ended()
        traffic.wait_for_acknowledged()
    assert traffic.statuses() == {503}
    traffic.assert_each_finished_once(stack)
    assert_finished_whole(stack_api, cut_short, 0)
    assert SECRETS["POSTGRES_PASSWORD"] not in stack.log


def test_a_full_disk_under_files_postgresql_and_redis(stack, stack_api):
    # PostgreSQL stops altogether if it needs a new log file or a checkpoint while the disk is full.
    # That is another test's outage, so both are done now.
    with stack.postgres.connect() as database:
        database.execute("SELECT pg_switch_wal()")
        database.execute("CHECKPOINT")
    with Traffic(stack_api, "Full disk") as traffic:
        traffic.wait_for_acknowledged()
        with filled(stack.disk):
            traffic.wait_for_refused(4)
        stack.restart_what_ended()
        traffic.wait_for_acknowledged()
    assert {507} <= traffic.statuses() <= {503, 507}
    traffic.assert_each_finished_once(stack)


def test_an_upload_that_always_kills_its_analysis_fails(stack, stack_api):
    with analysis_under_way(stack, stack_api, "Deadly") as run_id:
        for attempt in range(1, 5):
            wait_for_attempt(stack, run_id, attempt)
            for analyser in stack.analysers:
                processes.kill(*processes.children(analyser.process.pid))
    run = stack_api.run_in(run_id, "failed", "done")
    assert (run["state"], run["measurements"]) == ("failed", [])
    assert "died 4 times" in run["error"]
    next_run = stack_api.upload(run["drive"], files_of(1)).json()
    assert_finished_whole(stack_api, next_run["id"], 1)
    assert attempts_at(stack, run_id) == 4
    assert f"run {run_id}: not analysed" in stack.log


def test_serve_on_sqlite_outlives_a_full_disk_and_a_sigkill(tmp_path):
    with small_disk(100) as disk:
        site = Site(tmp_path, BENCHCATALOG_DATA_DIR=disk / "data", **QUICK_RECOVERY)
        with site, Traffic(site.api(), "SQLite") as traffic:
            traffic.wait_for_acknowledged()
            with filled(disk):
                traffic.wait_for_refused()
                processes.kill(processes.child_named(site.process.pid, "analyser"))
                traffic.wait_for_refused(12)
                assert_public_pages_are_up(site, traffic.drive)
            assert {507} <= traffic.statuses() <= {503, 507}
            traffic.wait_for_acknowledged()
            processes.kill_tree(site.process)
        with site:
            traffic.assert_each_finished_once(site)
