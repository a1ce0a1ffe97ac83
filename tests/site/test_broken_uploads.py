"""Requests that break off, sent to a real `serve` over real connections."""

import json
import random
import re
import secrets
import socket
import sqlite3
import subprocess
from contextlib import closing

import httpx
import pytest

from tests.logs import bandwidth_log, steps
from tests.programs import require, wait_for
from tests.rig import wire
from tests.rig.site import Site

pytestmark = pytest.mark.slow

# Four jobs of 25 MB/s each, and more bytes than a body that stays in memory.
JOB_LOGS = {
    f"job_bw.{n}.log": bandwidth_log(steps((1200, 25), noise=0.01, seed=n)) for n in (1, 2, 3, 4)
}
TABLES = ("runs_run", "runs_rawfile", "drives_drive", "drives_price", "django_session")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), BENCHCATALOG_UPKEEP_SECONDS=3600) as site:
        yield site


@pytest.fixture(scope="module")
def api(site):
    return site.api()


@pytest.fixture(scope="module")
def browser(site):
    return site.logged_in()


def stored(site):
    with closing(sqlite3.connect(site.data_dir / "catalog.sqlite3")) as database:
        rows = {table: database.execute(f"SELECT * FROM {table}").fetchall() for table in TABLES}
    return rows, sorted(site.data_dir.glob("raw/*/*"))


def parts_of(files):
    return [("files", each) for each in files.items()]


def form_request(browser, path, fields, files=None):
    fields = {"csrfmiddlewaretoken": browser.cookies["csrftoken"]} | fields
    return browser.build_request("POST", path, data=fields, files=files)


def cuts_of(body):
    """Seeded offsets, and those around each boundary, where what came so far looks whole."""
    offsets = {0, 1, *random.Random(1).sample(range(len(body)), min(12, len(body)))}
    if body.startswith(b"--"):
        for boundary in re.finditer(re.escape(body.partition(b"\r\n")[0]), body):
            start, end = boundary.span()
            offsets |= {max(0, start - 2), start, end, end + 1}
            offsets.add(body.find(b"\r\n\r\n", end) + 4)
    return sorted(offsets)


def assert_no_cut_stores_anything(site, request):
    head, body, before = wire.head_of(request), request.read(), stored(site)
    for offset in [*cuts_of(body), len(body) - 1]:
        assert wire.send(site, head + body[:offset]).status_code == 408, offset
        assert site.spool_files() == []
    for offset in cuts_of(body):
        with wire.connect(site) as link:
            link.sendall(head + body[:offset])
            wire.reset(link)
        if body.startswith(b"--"):
            as_a_proxy_would = wire.head_of(request, content_length=offset) + body[:offset]
            assert wire.send(site, as_a_proxy_would).status_code == 408, offset
    wait_for(lambda: not site.spool_files(), "the spool files to be freed", 5)
    assert stored(site) == before
    assert "Traceback" not in site.log


def assert_all_four_jobs(api, run_id):
    run = api.run_in(run_id, "done", "failed")
    assert sorted(file["name"] for file in run["files"]) == sorted(JOB_LOGS)
    [measurement] = run["measurements"]
    assert measurement["curve"]["sustained_bytes_per_second"] == pytest.approx(100e6, rel=0.01)


def test_an_upload_to_the_api(site, api):
    drive = {"drive": api.add_drive("Api")}
    request = api.http.build_request("POST", "runs/", data=drive, files=parts_of(JOB_LOGS))
    assert_no_cut_stores_anything(site, request)
    assert_all_four_jobs(api, api.http.send(request).json()["id"])


def test_an_upload_on_the_page(site, api, browser):
    drive = {"manufacturer": "Testco", "model": "Page", "capacity": "120 GB", "kind": "ssd"}
    request = form_request(browser, "/manage/upload/", drive, parts_of(JOB_LOGS))
    assert_no_cut_stores_anything(site, request)
    waiting = browser.send(request).headers["Location"]
    run_page = wait_for(lambda: browser.get(waiting).headers.get("Location"), "the upload's run")
    assert_all_four_jobs(api, run_page.split("/")[2])


def test_a_spreadsheet(site, browser):
    rows = "".join(f"Testco,Sheet {number},120 GB,ssd\n" for number in range(40))
    sheet = {"file": ("drives.csv", f"manufacturer,model,capacity,kind\n{rows}".encode())}
    request = form_request(browser, "/manage/spreadsheet/", {}, sheet)
    assert_no_cut_stores_anything(site, request)
    assert "Sheet 39" in browser.send(request).text


def test_a_price_form_that_would_lose_its_last_digits(site, api, browser):
    drive = api.add_drive("Form")
    price = {"currency": "EUR", "date": "2026-01-02", "amount": "499"}
    request = form_request(browser, f"/manage/drives/{drive}/price/", price)
    assert_no_cut_stores_anything(site, request)
    assert browser.send(request).is_redirect
    assert [float(each["amount"]) for each in api.get("prices/", drive=drive)["results"]] == [499]


def test_json_even_if_only_its_last_newline_is_missing(site, api):
    drive = {"manufacturer": "Testco", "model": "Json", "capacity_bytes": 10**11, "kind": "ssd"}
    headers = {"Content-Type": "application/json"}
    content = f"{json.dumps(drive)}\n"
    request = api.http.build_request("POST", "drives/", content=content, headers=headers)
    assert_no_cut_stores_anything(site, request)
    assert api.http.send(request).status_code == 201


def test_a_workers_result(site, api):
    token, nonce = api.post("hosts/", name="bench")["token"], secrets.token_hex(16)
    headers = {"Authorization": f"Token {token}"}
    worker = httpx.Client(base_url=f"{site.url}/api/v1/worker/", headers=headers, timeout=60)
    device = {"name": "scratch", "kind": "directory", "size_bytes": 120 * 10**9}
    report = {"facts": {}, "devices": [device], "busy_run_ids": []}
    worker.post("report/", json=report).raise_for_status()
    order = {"device": "scratch", "drive": api.add_drive("Worker"), "workload": "sustained-write"}
    run_id = api.post("hosts/bench/runs/", **order)["id"]
    worker.post(f"runs/{run_id}/claim/", json={"nonce": nonce}).raise_for_status()
    result = {"nonce": nonce, "outcome": "done", "conditions": "{}"}
    path = f"runs/{run_id}/result/"
    request = worker.build_request("POST", path, data=result, files=parts_of(JOB_LOGS))
    assert_no_cut_stores_anything(site, request)
    assert worker.send(request).status_code == 202
    assert_all_four_jobs(api, run_id)


def test_a_chunked_upload_counts_only_with_its_last_chunk(site, api):
    drive = {"drive": api.add_drive("Chunked")}
    request = api.http.build_request("POST", "runs/", data=drive, files=parts_of(JOB_LOGS))
    head, body = (
        wire.head_of(request, content_length=None, transfer_encoding="chunked"),
        request.read(),
    )
    pieces = [body[start : start + 9000] for start in range(0, len(body), 9000)]
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])
    before = stored(site)
    for offset in [*cuts_of(chunks), *range(len(chunks) - 7, len(chunks))]:
        assert wire.send(site, head + chunks[:offset]).status_code == 408, offset
    assert (stored(site), site.spool_files()) == (before, [])
    assert_all_four_jobs(api, wire.send(site, head + chunks).json()["id"])


def test_a_real_fio_run_over_a_connection_that_breaks_twice(site, api, tmp_path):
    # Not --rate, which makes up for a busy host's delay in a burst that the log can miss.
    job = [
        *("--name=job", "--rw=write", "--bs=64k", "--size=8M", "--thinktime=15ms", "--numjobs=4"),
        *("--group_reporting", "--write_bw_log=job", "--log_avg_msec=100"),
        *("--output-format=json", "--output=job.json"),
    ]
    subprocess.run([require("fio", "fio"), *job], cwd=tmp_path, check=True)
    files = {path.name: path.read_bytes() for path in sorted(tmp_path.glob("job*.[jl]*"))}
    drive = api.add_drive("Real")
    request = api.http.build_request("POST", "runs/", data={"drive": drive}, files=parts_of(files))
    whole = wire.head_of(request) + request.read()
    for log in (b"job_bw.2.log", b"job_bw.4.log"):
        with wire.connect(site) as link:
            link.sendall(whole[: whole.index(log) + 200])
            link.shutdown(socket.SHUT_WR)
            link.recv(1)
    run = api.run_in(wire.send(site, whole).json()["id"], "done", "failed")
    assert [each["id"] for each in api.get("runs/", drive=drive)["results"]] == [run["id"]]
    assert (len(files), {file["name"] for file in run["files"]}) == (5, set(files))
    [measurement], [job] = run["measurements"], json.loads(files["job.json"])["jobs"]
    assert measurement["write"]["bytes"] == job["write"]["io_bytes"] == 4 * 8 * 2**20
    speed = measurement["curve"]["sustained_bytes_per_second"]
    assert speed == pytest.approx(job["write"]["bw_bytes"], rel=0.05)
