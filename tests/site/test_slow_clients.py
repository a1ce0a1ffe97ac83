"""A real `serve` with no proxy, beside clients that are slow or have gone silent."""

import gzip
import os
import socket
import time
from contextlib import ExitStack, suppress

import httpx
import psycopg
import pytest

from benchcatalog.web.threads import QUICK_THREADS, WORKING_THREADS
from tests.logs import LOG_NAME, cliff_log
from tests.programs import wait_for
from tests.rig import wire
from tests.rig.postgres import PostgresServer, open_folder
from tests.rig.site import Site

pytestmark = pytest.mark.slow

CROWD = 50
SMALL_WINDOW_BYTES = 4096


def get(path, *headers):
    return "\r\n".join([f"GET {path} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()


def upload_of(api, model, size_bytes):
    files = [("files", (LOG_NAME, cliff_log())), ("files", ("noise", os.urandom(size_bytes)))]
    request = api.http.build_request(
        "POST", "runs/", data={"drive": api.add_drive(model)}, files=files
    )
    return wire.head_of(request) + request.read()


def download_of_a_stored_file(site, api):
    """With the token, as these sites analyse nothing and a file is private until then."""
    run = wire.send(site, upload_of(api, "Stored", 8 * 10**6)).json()
    [url] = [file["url"] for file in run["files"] if file["name"] == "noise"]
    request = wire.head_of(api.http.build_request("GET", url))
    assert len(wire.send(site, request).content) == 8 * 10**6
    return request


def beginnings(site, api):
    """What each kind of client sends before it neither sends nor reads any more."""
    form = b"POST /manage/login/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 90\r\n\r\nuser"
    return {
        "plotly": get("/plotly.js", "Accept-Encoding: gzip"),
        "plotly, not compressed": get("/plotly.js"),
        "a raw file": download_of_a_stored_file(site, api),
        "inside the headers": get("/")[:25],
        "inside a form": form,
        "inside an upload": upload_of(api, "Stalled", 10**6)[:200_000],
        "never closing": get("/robots.txt", "Connection: close"),
    }


def test_pages_are_served_beside_crowds_that_take_no_database_connections(tmp_path):
    with ExitStack() as stack:
        postgres = stack.enter_context(PostgresServer(stack.enter_context(open_folder()) / "db"))
        settings = {"DATABASE_URL": postgres.url, "BENCHCATALOG_CLIENT_TIMEOUT_SECONDS": 3600}
        # One process, since any of several may happen to accept all of them.
        site = stack.enter_context(
            Site(tmp_path, "--web-only", BENCHCATALOG_WEB_PROCESSES=1, **settings)
        )
        api = site.api()
        for beginning in beginnings(site, api).values():
            for _ in range(CROWD):
                stack.enter_context(wire.connect(site, SMALL_WINDOW_BYTES)).sendall(beginning)
        # Each crowd stays to the end, so to be answered at all is not to have waited for it.
        for path in ("/healthz", "/", "/drives/", "/api/v1/runs/") * 3:
            assert httpx.get(site.url + path, timeout=20).status_code == 200
        wait_for(lambda: len(site.spool_files()) == CROWD, "the stalled uploads")
        assert wire.send(site, upload_of(api, "Beside", 10**6)).status_code == 202
        with psycopg.connect(postgres.url) as database:
            others = "backend_type = 'client backend' AND pid <> pg_backend_pid()"
            query = f"SELECT count(*) FROM pg_stat_activity WHERE {others}"
            assert 0 < database.execute(query).fetchone()[0] <= WORKING_THREADS + QUICK_THREADS


def test_an_idle_connection_stays_open_for_as_long_as_httpx_would_reuse_it(tmp_path):
    with Site(tmp_path, "--web-only") as site, wire.connect(site) as link:
        for pause_seconds in (0, httpx.Limits().keepalive_expiry):
            time.sleep(pause_seconds)
            link.sendall(get("/healthz"))
            assert wire.reply_on(link).status_code == 200


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with Site(folder, "--web-only", BENCHCATALOG_CLIENT_TIMEOUT_SECONDS=2) as site:
        yield site, site.api()


def test_silent_clients_are_dropped_quietly(impatient):
    site, api = impatient
    # This site closes an idle connection sooner than httpx stops reusing it.
    api.http.headers["Connection"] = "close"
    with ExitStack() as stack:
        for beginning in beginnings(site, api).values():
            stack.enter_context(wire.connect(site, SMALL_WINDOW_BYTES)).sendall(beginning)
        api.http.close()
        wait_for(site.spool_files, "the stalled upload")
        wait_for(lambda: not site.open_connections(), "the site to drop them", 30)
    assert site.spool_files() == []
    assert "Traceback" not in site.log


def test_slow_clients_may_take_longer_than_silent_ones(impatient):
    site = impatient[0]
    upload, script = upload_of(site.api(), "Slow", 10**6), b""
    with wire.connect(site) as sender, wire.connect(site, 2**16) as reader:
        reader.sendall(get("/plotly.js", "Accept-Encoding: gzip", "Connection: close"))
        for start in range(0, len(upload), 20_000):
            sender.sendall(upload[start : start + 20_000])
            script += reader.recv(20_000)
            time.sleep(0.1)
        # In this order, or the reader would be silent for as long as storing the upload takes.
        script += reader.makefile("rb").read()
        assert wire.reply_on(sender).status_code == 202
    plain = httpx.get(f"{site.url}/plotly.js", headers={"Accept-Encoding": "identity"})
    assert gzip.decompress(script.partition(b"\r\n\r\n")[2]) == plain.content


@pytest.mark.parametrize(("path", "status"), [("/api/v1/runs/", 401), ("/manage/upload/", 403)])
@pytest.mark.parametrize("framing", ["Content-Length: 900000000", "Transfer-Encoding: chunked"])
def test_a_strangers_large_body_is_refused_before_it_ends(impatient, path, status, framing):
    site = impatient[0]
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{framing}\r\n\r\n"
    with wire.connect(site) as link:
        with suppress(ConnectionError):
            link.sendall(head.encode() + b"fffffff\r\n" + bytes(140_000))
        assert wire.reply_on(link).status_code == status


def test_a_refused_sender_is_cut_off_and_never_left_waiting(impatient):
    """A browser reads the refusal only once its sending has ended."""
    head = b"POST /manage/upload/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99000000\r\n\r\n"
    address = httpx.URL(impatient[0].url)
    for _ in range(20):
        with socket.create_connection((address.host, address.port), timeout=20) as client:
            client.sendall(head)
            with pytest.raises(ConnectionError):
                # Small writes, as larger ones happen not to stall.
                for _ in range(24_000):
                    client.sendall(bytes(4096))
