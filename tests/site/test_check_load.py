"""Checks in numbers, at the same moment and through a crash, against real sites."""

import re
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import httpx
import pytest

from benchcatalog.visitors.keys import new_key
from tests.archives import zipped
from tests.logs import LOG_NAME, MB, cliff_log
from tests.programs import wait_for
from tests.rig import processes
from tests.rig.postgres import PostgresServer, open_folder
from tests.rig.site import Site

pytestmark = pytest.mark.slow

# With a proxy, a test can speak for many addresses.
OPEN = {"BENCHCATALOG_VISITOR_UPLOADS": "true", "BENCHCATALOG_PROXY_COUNT": 1}
TOTAL_BYTES = 300 * MB
# As a sitecustomize.py, it keeps an analysis from ending before the test has killed it.
HOLD_THE_ANALYSIS = """
import signal, sys
if "benchcatalog.visitors.child" in sys.orig_argv:
    signal.pause()
"""


def at_once(act, count):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(act, range(count)))


def send(site, files, sender=0, **fields):
    return httpx.post(
        f"{site.url}/api/v1/checks/",
        data=fields,
        files=[("files", each) for each in files.items()],
        headers={"X-Forwarded-For": f"192.0.2.{sender}"},
        timeout=300,
    )


def state_of(site, reply):
    return httpx.get(f"{site.url}/api/v1/checks/{reply.json()['id']}/", timeout=60).json()["state"]


def per_io_log(size_bytes):
    """As slow to read as a log of this size gets."""
    rows = b"".join(b"%7d, 9, 1, 4096, 0\n" % ms for ms in range(size_bytes // 2300))
    return b"".join(row * 100 for row in rows.splitlines(keepends=True))


def page_seconds(client, addresses):
    return [client.get(each).raise_for_status().elapsed.total_seconds() for each in addresses]


def upload_seconds(api, drive, slow):
    started = time.monotonic()
    upload = api.upload(drive, {LOG_NAME: cliff_log(slow=slow)})
    assert api.run_in(upload.json()["id"], "done", "failed", seconds=180)["state"] == "done"
    return time.monotonic() - started


def test_a_flood_at_the_limits_leaves_pages_and_a_maintainers_upload_working(tmp_path):
    loads = [{LOG_NAME: per_io_log(19_900_000)}, {"a.zip": zipped({LOG_NAME: per_io_log(99 * MB)})}]
    settings = {"BENCHCATALOG_CHECK_TOTAL_BYTES": TOTAL_BYTES, "BENCHCATALOG_PAGE_CACHE_SECONDS": 0}
    # Five addresses stand for a crowd.
    settings["BENCHCATALOG_CHECK_SHARE_PERCENT"] = 100
    with (
        Site(tmp_path, **OPEN, **settings) as site,
        httpx.Client(base_url=site.url, timeout=120) as reader,
        ThreadPoolExecutor(24) as flood,
        ThreadPoolExecutor(1) as maintainer,
    ):
        api = site.api()
        drive = api.add_drive()
        pages = ["/", "/drives/", f"/drives/{drive}/", "/api/v1/rankings/"]
        calm_upload, calm_pages = upload_seconds(api, drive, 50), page_seconds(reader, pages * 5)

        sending = [flood.submit(send, site, loads[n % 2], sender=n % 5) for n in range(80)]
        wait_for(lambda: sum(each.done() for each in sending) > 4, "the flood to begin")
        uploading, seconds = maintainer.submit(upload_seconds, api, drive, 51), []
        while not (uploading.done() and all(each.done() for each in sending)):
            seconds += page_seconds(reader, pages)
        replies = [each.result() for each in sending]
        taken = [each for each in replies if each.status_code == 202]
        refusals = Counter(r.json()["errors"][0]["code"] for r in replies if r not in taken)
        print(
            f"{len(taken)} checks taken, refused: {dict(refusals)}. "
            f"Pages: median {median(seconds):.3f} s and at most {max(seconds):.3f} s, against "
            f"{median(calm_pages):.3f} and {max(calm_pages):.3f} s. "
            f"Upload analysed in {uploading.result():.1f} s, against {calm_upload:.1f} s."
        )

        # The run came after checks that are still waiting.
        assert "analysing" in {state_of(site, each) for each in taken}
        assert len(taken) >= 15
        assert refusals and set(refusals) <= {"throttled", "full"}
        assert sum(f.stat().st_size for f in (site.data_dir / "checks").iterdir()) <= TOTAL_BYTES
        wait_for(lambda: "done" in {state_of(site, each) for each in taken[:4]}, "a check", 300)
        assert "Traceback" not in site.log


@contextmanager
def scheduler_of(site, **variables):
    with subprocess.Popen([site.program, "scheduler"], env=site.env | variables) as scheduler:
        try:
            yield scheduler
        finally:
            scheduler.terminate()


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def site(request, tmp_path_factory):
    """The web server alone, as under Compose."""
    settings = OPEN | {"BENCHCATALOG_ANALYSIS_LEASE_SECONDS": 2, "BENCHCATALOG_CHECK_PER_HOUR": 3}
    settings["BENCHCATALOG_CHECK_SHARE_PERCENT"] = 1
    with ExitStack() as stack:
        if request.param == "postgresql":
            folder = stack.enter_context(open_folder())
            settings["DATABASE_URL"] = stack.enter_context(PostgresServer(folder / "db")).url
        yield stack.enter_context(Site(tmp_path_factory.mktemp("site"), "--web-only", **settings))


def delete(site, replies):
    for reply in replies:
        httpx.delete(f"{site.url}/api/v1/checks/{reply.json()['id']}/", timeout=60)
    assert list((site.data_dir / "checks").iterdir()) == []


def test_the_hourly_limit_holds_for_requests_at_the_same_moment(site):
    replies = at_once(lambda _: send(site, {LOG_NAME: cliff_log()}, sender=1), 12)
    assert Counter(each.status_code for each in replies) == {202: 3, 429: 9}
    delete(site, [each for each in replies if each.status_code == 202])


def test_a_share_holds_for_requests_at_the_same_moment(site):
    replies = at_once(lambda _: send(site, {"a": bytes(4 * MB)}, sender=3), 3)
    assert Counter(each.status_code for each in replies) == {202: 2, 429: 1}
    delete(site, [each for each in replies if each.status_code == 202])


def test_clicks_at_the_same_moment_make_one_check(site):
    form_key = new_key()
    replies = at_once(lambda n: send(site, {LOG_NAME: cliff_log()}, 10 + n, form_key=form_key), 4)
    assert len({each.json()["id"] for each in replies}) == 1
    delete(site, replies[:1])


def test_a_check_survives_a_crash_and_two_maintainers_accept_it_once(site, tmp_path):
    sent = send(site, {LOG_NAME: cliff_log()}, sender=2)
    (tmp_path / "sitecustomize.py").write_text(HOLD_THE_ANALYSIS)
    with scheduler_of(site, PYTHONPATH=str(tmp_path)) as scheduler:
        (child,) = wait_for(lambda: processes.children(scheduler.pid), "the analysis", 120)
        try:
            wait_for(lambda: "visitors.child" in Path(f"/proc/{child}/cmdline").read_text(), "it")
            assert b"BENCHCATALOG" not in Path(f"/proc/{child}/environ").read_bytes()
        finally:
            processes.kill_tree(scheduler)
    assert state_of(site, sent) == "analysing"
    with scheduler_of(site):
        wait_for(lambda: state_of(site, sent) == "done", "a second try", 180)
        # They go just after the result is stored, and a scheduler that is stopped does not wait.
        wait_for(lambda: len(list(site.data_dir.glob("checks/*"))) == 1, "the sent files to go")

    named = {"manufacturer": "Newco", "model": "Two", "capacity": "20 GB", "kind": "ssd"}
    form, address = named | {"step": "offer", "agree": "on"}, f"{sent.json()['page_url']}offer/"
    offered = at_once(lambda _: httpx.post(address, data=form, timeout=60), 4)
    assert {each.status_code for each in offered} == {302}
    browser = site.logged_in()
    queue = browser.get("/manage/offers/").text
    (address,) = re.findall(r'action="(/manage/offers/\d+/)"', queue)
    hidden = dict(re.findall(r'name="(version|csrfmiddlewaretoken)" value="(\w+)"', queue))
    form = named | hidden | {"decision": "accept"}
    # Two of them name the drive otherwise.
    replies = at_once(lambda n: browser.post(address, data=form | {"model": f"M{n % 2}"}), 4)
    assert {each.status_code for each in replies} == {302}
    counts = [browser.get(f"/api/v1/{name}/").json()["count"] for name in ("runs", "drives")]
    assert counts == [1, 1]
    assert len(list(site.data_dir.glob("raw/*/*"))) == 1
    delete(site, [sent])
    browser.close()
