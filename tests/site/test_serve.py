"""A real `benchcatalog serve` on SQLite and the embedded broker, over HTTP."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from benchcatalog.operations import local_worker
from tests.logs import LOG_NAME, cliff_log
from tests.programs import require, wait_for
from tests.rig import processes
from tests.rig.site import Site

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"), "--local-worker")
    # The usual test file, of up to 8 GB, would take a slow disk minutes and hold up other tests.
    (folder := site.data_dir / local_worker.FOLDER_NAME).mkdir()
    (folder / "worker.toml").write_text(local_worker.FIRST_CONFIG.format(size="1 GB"))
    with site:
        yield site


@pytest.fixture(scope="module")
def api(site):
    return site.api()


def test_from_a_token_to_a_price_per_sustained_speed(site, api):
    drive = api.add_drive("Ranked")
    api.post(f"drives/{drive}/prices/", amount="25.00", currency="EUR")
    # Other tests give the default log to other drives, and the same files count for neither.
    reply = api.upload(drive, {LOG_NAME: cliff_log(slow_seconds=201)})
    assert reply.status_code == 202
    assert api.run_in(reply.json()["id"], "done", "failed")["validity"]["ranked"]
    (row,) = httpx.get(f"{site.url}/api/v1/rankings/?search=ranked").json()["results"]
    assert (row["drive"], row["simulated"]) == (drive, False)
    assert row["sustained_bytes_per_second"] == pytest.approx(50e6, rel=1e-4)
    assert row["price_per_sustained_mb_s"] == pytest.approx(0.5, rel=1e-4)


@pytest.mark.parametrize(("speeds", "runs"), [(range(50, 60), 10), ([50] * 10, 1)])
def test_ten_uploads_at_once(api, speeds, runs):
    drive = api.add_drive(f"Busy {runs}")
    with ThreadPoolExecutor(10) as pool:
        replies = list(pool.map(lambda s: api.upload(drive, {LOG_NAME: cliff_log(slow=s)}), speeds))
    assert sorted(reply.status_code for reply in replies) == [200] * (10 - runs) + [202] * runs
    assert {api.run_in(r.json()["id"], "done", "failed")["state"] for r in replies} == {"done"}
    assert api.get("runs/", drive=drive)["count"] == runs


def test_the_local_worker_runs_fio_on_a_test_file(api):
    require("fio", "fio")
    [device] = wait_for(lambda: api.get("hosts/local/")["devices"], "the local worker")
    drive = api.add_drive(device["model"] or "Local", capacity_bytes=device["disk_bytes"] or 10**12)
    order = {"device": "scratch", "drive": drive, "workload": "sustained-write"}
    run = api.run_in(api.post("hosts/local/runs/", **order)["id"], "done", "failed", seconds=180)
    assert (run["error"], run["target"]) == ("", "file")
    codes = {reason["code"] for reason in run["validity"]["reasons"]}
    assert ("wrong_drive" in codes) == (not device["disk_bytes"])
    assert run["measurements"][0]["write"]["bytes"] == pytest.approx(
        device["size_bytes"], rel=0.002
    )


@pytest.mark.parametrize("name", ["scheduler", "analyser", "web server"])
def test_a_killed_process_is_started_again(site, api, name):
    before = processes.children(site.process.pid)
    processes.kill(processes.child_named(site.process.pid, name))
    wait_for(lambda: len(processes.children(site.process.pid)) == len(before), f"a new {name}")
    wait_for(site.answers, "the site")
    run = api.upload(api.add_drive(f"After {name}"), {LOG_NAME: cliff_log()}).json()
    assert api.run_in(run["id"], "done")["measurements"]


def test_a_seeded_fuzzer_finds_no_crash_and_no_reply_outside_the_schema(tmp_path):
    with Site(tmp_path, "--demo") as site:
        # The demo takes visitors' checks, so their routes are tried too.
        assert "Check it" in httpx.get(f"{site.url}/check/").text
        token = site.command("create_token", "fuzzer").strip()
        checks = "not_a_server_error,status_code_conformance,content_type_conformance"
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{site.url}/api/v1/schema/"),
            *("--header", f"Authorization: Token {token}", "--seed=1", "--max-examples=12"),
            *(f"--checks={checks},response_schema_conformance", "--phases=coverage,fuzzing"),
            *("--generation-database=none", "--suppress-health-check=all", "--no-color"),
        ]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:]
    assert re.search(r"\d{3,} generated, \d+ passed", done.stdout), done.stdout[-2000:]
