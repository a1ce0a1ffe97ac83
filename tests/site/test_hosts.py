"""The real site, Redis, worker and fio together, on loop devices of the tests' own."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
from celery import Celery
from playwright.sync_api import expect, sync_playwright

from runs.worker.devices.safety import is_held, opened
from runs.worker.protocol import TASK_NAME, celery_settings, queue_name
from tests.logs import LOG_NAME, cliff_log
from tests.programs import require, wait_for
from tests.rig.loops import MIB
from tests.rig.paced import Pace
from tests.rig.redis import RedisServer
from tests.rig.site import Site
from tests.rig.worker import is_running
from tests.site.bench import ENDED, Bench

pytestmark = pytest.mark.slow
SLOW = Pace(96 * MIB, 0, 12e6, 12e6)


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    require("fio", "fio")
    folder = tmp_path_factory.mktemp("services")
    with (
        RedisServer(folder / "redis") as redis,
        Site(folder, REDIS_URL=redis.url, BENCHCATALOG_LOST_AFTER_SECONDS=4) as site,
    ):
        yield site, site.api(), redis


@pytest.fixture
def bench(services, tmp_path):
    with ExitStack() as stack:
        yield Bench(*services, tmp_path, stack)


def test_a_known_cliff_comes_out_in_the_api(bench):
    pace = Pace()
    loop = bench.paced(pace)
    bench.start_worker(loop.config())
    run_id = bench.order()["id"]
    assert 0 < bench.writing(run_id)["fraction"] < 1
    assert "Speed so far" in httpx.get(f"{bench.site.url}/runs/{run_id}/").text
    run = bench.api.run_in(run_id, *ENDED)
    curve = run["measurements"][0]["curve"]
    print(curve)
    assert (run["state"], run["trimmed"], run["validity"]["ranked"]) == ("done", True, True)
    assert curve["cliff"]["at_bytes"] == pytest.approx(pace.cache_bytes, rel=0.1)
    for speed in ("burst_bytes_per_second", "sustained_bytes_per_second"):
        assert curve[speed] == pytest.approx(getattr(pace, speed), rel=0.05)
    assert (
        curve["latency_after_cliff_seconds"]["p99"] > curve["latency_before_cliff_seconds"]["p99"]
    )
    public = [f"{bench.site.url}/api/v1/hosts/{bench.name}/", *(f["url"] for f in run["files"])]
    assert not any(loop.identity in httpx.get(url).text for url in public)


def test_the_suite_runs_in_order_on_a_drive_it_filled(bench):
    bench.start_worker(bench.loop().config())
    runs = [
        bench.api.run_in(each, *ENDED) for each in bench.order("suite", duration_seconds=1)["ids"]
    ]
    assert [(run["state"], len(run["measurements"])) for run in runs] == [
        ("done", n) for n in (1, 1, 7, 7, 1)
    ]
    assert [run["measured_at"] for run in runs] == sorted(run["measured_at"] for run in runs)
    assert runs[1]["filled_first"] is True
    warned = {w["code"] for run in runs for m in run["measurements"] for w in m["warnings"]}
    # On a busy host, the last window that fio drops can hold most of a job that lasts a second.
    assert warned <= {"log_mismatch", "log_unusable"}


@pytest.mark.parametrize(
    ("flaw", "cause"), [("mounted", "in use"), ("file system", "ext4"), ("identity", "identity")]
)
def test_a_flawed_disk_is_refused_untouched(bench, flaw, cause):
    loop = bench.loop()
    if flaw != "identity":
        loop.make_file_system()
    if flaw == "mounted":
        bench.stack.enter_context(loop.mounted(bench.folder / "mount"))
    before = loop.checksum()
    bench.start_worker(loop.config(identity="ANOTHER" if flaw == "identity" else loop.identity))
    run = bench.api.run_in(bench.order()["id"], *ENDED)
    assert (run["state"], cause in run["error"], loop.checksum()) == ("failed", True, before)


@pytest.mark.parametrize("change", ["swapped", "erase withdrawn"])
def test_a_change_after_queuing_is_refused(bench, change):
    queued, other = bench.loop("queued"), bench.loop("other")
    before = queued.checksum(), other.checksum()
    bench.start_worker(queued.config()).stop()
    run_id = bench.order()["id"]
    bench.start_worker(other.config() if change == "swapped" else queued.config(erase=False))
    run = bench.api.run_in(run_id, *ENDED)
    assert (run["state"], run["error"][:8]) == ("failed", "Refused.")
    assert (queued.checksum(), other.checksum()) == before


def test_an_erase_that_the_config_forbids_is_not_even_queued(bench):
    bench.start_worker(bench.loop().config(erase=False))
    assert bench.order()["errors"][0]["field"] == "device"


def test_eight_copies_of_a_message_run_fio_once(bench):
    loop = bench.loop()
    worker = bench.start_worker(loop.config())
    worker.stop()
    before = loop.written_bytes()
    run_id = bench.order()["id"]
    with Celery(set_as_current=False) as sender:
        sender.conf.update(celery_settings(bench.redis.url))
        for _ in range(8):
            sender.send_task(TASK_NAME, [run_id], queue=queue_name(bench.name))
        worker.start()
        assert bench.api.run_in(run_id, *ENDED)["state"] == "done"
        with sender.connection_for_read() as broker:
            waiting = broker.default_channel.client.llen
            wait_for(lambda: not waiting(queue_name(bench.name)), "the copies to be taken")
    worker.stop()
    assert loop.written_bytes() - before == pytest.approx(loop.size_bytes, rel=0.01)


def test_a_killed_worker_leaves_no_fio_and_a_lost_run(bench):
    worker = bench.start_worker(bench.paced(SLOW).config())
    run_id = bench.order()["id"]
    (fio,) = wait_for(worker.fio_pids, "fio to start")
    worker.kill()
    wait_for(lambda: not is_running(fio), "fio to die")
    assert bench.api.run_in(run_id, "lost", *ENDED)["state"] == "lost"
    worker.start()
    assert "fell silent" in bench.api.run_in(run_id, *ENDED)["error"]
    assert not worker.fio_pids()


def test_a_cancel_before_any_cliff_keeps_the_partial_logs_unranked(bench):
    bench.start_worker(bench.paced(Pace(512 * MIB, 0, 30e6, 30e6)).config())
    run_id = bench.order()["id"]
    bench.writing(run_id)
    bench.api.post(f"runs/{run_id}/cancel/")
    run = bench.api.run_in(run_id, *ENDED)
    assert (run["state"], run["validity"]["ranked"]) == ("cancelled", False)
    assert 0 < run["measurements"][0]["write"]["bytes"] < 512 * MIB


def test_the_result_arrives_though_site_and_redis_restart_in_mid_run(bench):
    worker = bench.start_worker(bench.paced(SLOW).config())
    run_id = bench.order()["id"]
    wait_for(worker.fio_pids, "fio to start")
    bench.redis.kill()
    bench.site.stop()
    wait_for(lambda: not worker.fio_pids(), "fio to finish with nobody listening")
    bench.redis.start()
    bench.site.start()
    run = bench.api.run_in(run_id, *ENDED)
    assert (run["state"], run["measurements"][0]["write"]["bytes"]) == ("done", SLOW.size_bytes)


def test_a_restarted_worker_fails_its_run_at_once_and_takes_the_next(bench):
    disk = bench.paced(SLOW)
    worker = bench.start_worker(disk.config())
    killed = bench.order()["id"]
    following = bench.order("sequential-read", duration_seconds=1)["id"]
    bench.writing(killed)
    worker.kill()
    wait_for(lambda: not is_held(disk.path), "fio to end")
    # As fio does on a drive that takes long over the writes in its queue.
    with opened(disk.path, exclusive=True):
        worker.start()
        run = bench.api.get(f"runs/{killed}/")
        assert (run["state"], "came back without a result" in run["error"]) == ("failed", True)
        wait_for(lambda: f"Run {following}: sequential-read" in worker.log, "the next run")
    assert bench.api.run_in(following, *ENDED)["state"] == "done"


def test_an_order_for_a_worker_with_the_wrong_redis_password_says_so(bench):
    bench.start_worker(bench.loop().config(), broker=bench.redis.url_for("nobody", "wrong"))
    warning = bench.order()["warnings"][-1]
    assert "Redis does not accept its user name or password" in warning


def test_the_same_order_and_the_same_result_many_times_at_once_count_once(bench):
    def as_worker(path, **request):
        headers = {"Authorization": f"Token {bench.token}"}
        return bench.api.http.post(f"worker/{path}/", headers=headers, **request).json()

    def result(files):
        fields = {"nonce": nonce, "outcome": "done", "conditions": disk}
        return as_worker(f"runs/{run_id}/result", data=fields, files=[("files", f) for f in files])

    nonce, files = "a" * 32, [("job.fio", b"[job]\n"), (LOG_NAME, cliff_log())]
    device = {"name": "bay1", "kind": "directory", "size_bytes": 10**9}
    disk = json.dumps({"disk_model": bench.name, "disk_bytes": 20 * 10**9})
    as_worker("report", json={"facts": {}, "devices": [device], "busy_run_ids": []})
    bench.drive = bench.api.add_drive(bench.name)
    with ThreadPoolExecutor(6) as pool:
        (run_id,) = set(pool.map(lambda _: bench.order(order_key="once")["id"], range(6)))
        as_worker(f"runs/{run_id}/claim", json={"nonce": nonce})
        for sent in (files[:1], files):
            assert {len(each["files"]) for each in pool.map(result, [sent] * 6)} == {len(sent)}
    assert bench.api.run_in(run_id, *ENDED)["validity"]["ranked"]
    assert bench.site.log.count(f"run {run_id}: its worker") == 2


def test_the_live_panel_goes_on_while_its_table_is_open(bench):
    path = require("chromium", "chromium")
    bench.start_worker(bench.paced(Pace(4096 * MIB, 0, 20e6, 20e6)).config())
    run_id = bench.order()["id"]
    bench.writing(run_id)
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking"]
        page = playwright.chromium.launch(executable_path=path, args=flags).new_page()
        page.goto(f"{bench.site.url}/runs/{run_id}/")
        page.get_by_text("Table", exact=True).press("Enter")
        newest = page.locator("#progress details tbody th")
        expect(newest).not_to_have_text(newest.inner_text(), timeout=60_000)
        expect(newest).to_be_visible()
        expect(page.locator("#progress summary")).to_be_focused()
