"""The whole export, of a small catalog."""

import io
import re
import threading
import zipfile
from datetime import timedelta
from functools import partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone
from playwright.sync_api import expect, sync_playwright

from benchcatalog.mirrors.feed import start_watching
from benchcatalog.operations.export import crawl
from benchcatalog.web.permissions import PublicRateThrottle
from runs.ingest.corrections import save_correction
from runs.models import Run
from tests.benchcatalog.visitors.steps import analysing_in_this_process, page_of
from tests.catalog import make_drive, make_run
from tests.logs import LOG_NAME, cliff_log
from tests.photos import camera_photo, upload
from tests.programs import require

pytestmark = pytest.mark.slow

BASE = "https://example.org/blog/ssd/"
LONG_LOG = cliff_log(slow_seconds=500, slow=20)


@pytest.fixture
def run(db):
    start_watching()
    return make_run(make_drive(price="25"), {LOG_NAME: LONG_LOG}, host="bench")


@pytest.fixture
def site(tmp_path):
    return tmp_path / "blog" / "ssd"


def export(site):
    said = io.StringIO()
    call_command("export_site", site, base_url=BASE, stdout=said, stderr=said)
    return said.getvalue()


def withdraw(run):
    run.published = False
    save_correction(run, ["published"])


def times(site):
    return {path: path.stat().st_mtime_ns for path in [site, *site.rglob("*")]}


def everything(site):
    """Each file's name and contents, and those of the files in each zip."""
    found = {str(p.relative_to(site)): p.read_bytes() for p in site.rglob("*") if p.is_file()}
    for name in [name for name in found if name.endswith(".zip")]:
        with zipfile.ZipFile(site / name) as archive:
            found |= {f"{name}:{each}": archive.read(each) for each in archive.namelist()}
    return found


def holding(site, words):
    return [
        name for name, held in everything(site).items() if words.encode() in name.encode() + held
    ]


def faults(site):
    """Dead links and controls that need the server, found without the export's own patterns."""
    found = []

    def follow(url):
        path = site / unquote(urlsplit(url).path.removeprefix(urlsplit(BASE).path))
        is_there = (path / "index.html" if path.is_dir() else path).is_file()
        if not is_there or not re.fullmatch(r"(v=[\w.]+)?", urlsplit(url).query):
            found.append((name, url))

    class Page(HTMLParser):
        def handle_starttag(self, tag, pairs):
            given = dict(pairs)
            if tag in ("form", "input", "button") and not {"readonly", "data-explore"} & {*given}:
                found.append((name, tag))
            for key in {"href", "src", "data-picture", "data-plotly", "data-figures"} & {*given}:
                follow(urljoin(BASE + name, given[key]))

    for name, content in everything(site).items():
        if name.endswith((".html", ".xml", ".atom", "index.json")):
            for url in re.findall(rf'{BASE}[^\s"<&\[\])]*', content.decode()):
                follow(url)
        if name.endswith(".html"):
            Page().feed(content.decode())
    return found + holding(site, "export.invalid")


def write_article(admin_client, headline, drives, text, action):
    fields = {"headline": headline, "drives": drives, "text": text, "action": action}
    photo = upload(camera_photo("JPEG" if action == "publish" else "PNG"))
    reply = admin_client.post("/manage/articles/new/", fields | {"photos": [photo]})
    assert reply.status_code == 302


def test_all_that_is_public_is_there_and_nothing_else(
    run, site, client, admin_client, settings, monkeypatch
):
    settings.VISITOR_UPLOADS = True
    second = make_run(
        run.drive, {"a_bw.1.log": cliff_log(slow_seconds=500, slow=22), "b_bw.1.log": LONG_LOG}
    )
    hidden = make_run(run.drive, {"secret_bw.1.log": cliff_log(slow=60)}, host="secret-host")
    withdraw(hidden)
    with analysing_in_this_process():
        check = page_of({f"secret/{LOG_NAME}": cliff_log(slow=70)})
    links = [check, hidden.get_absolute_url(), "/manage/", "charts/none.png"]
    text = " ".join(f"[a]({link})" for link in links) + "\n\n[chart: write-cliff]"
    write_article(admin_client, "Two", f"run={run.pk} run={second.pk}", text, "publish")
    write_article(admin_client, "secret", run.drive.slug, "secret words", "save")
    live_csv = client.get(f"/drives/{run.drive.slug}/?span=opening&csv=write-cliff").content
    settings.SECURE_SSL_REDIRECT = True
    monkeypatch.setattr(PublicRateThrottle, "parse_rate", lambda *_: (0, 60))

    said = export(site)

    assert said.count("link left out") == len(links)
    assert faults(site) == []
    assert holding(site, "secret") == holding(site, check.split("/")[2]) == []
    files, drive = everything(site), f"drives/{run.drive.slug}"
    assert files.keys() >= {
        *("feed.atom", "sitemap.xml", "catalog.zip:runs.csv", "charts/preview.png"),
        *(f"{page}/index.html" for page in ("drives", "value", "runs", "method", "hosts/bench")),
        f"compare/drive.{run.drive.slug}/index.html",
        f"runs/{second.pk}/archive/{run.drive.slug}-run-{second.pk}.zip",
    }
    assert [name for name in files if name.startswith(f"compare/run.{run.pk},run.{second.pk}/")]
    assert [name for name in files if name.startswith(f"{drive}/run.")]
    assert [name[-3:] for name in files if name.startswith("photos/")] == ["jpg"]
    assert files[f"files/{run.files.get().pk}/{LOG_NAME}"] == LONG_LOG
    assert files[f"{drive}/span.opening/write-cliff.csv"] == live_csv
    assert files[f"{drive}/charts/write-cliff.png"].startswith(b"\x89PNG")
    assert (
        f"example.org/blog/ssd/{drive}/#chart" in files[f"{drive}/charts/write-cliff.svg"].decode()
    )
    assert b"/check/" not in files["sitemap-pages.xml"]


def test_exporting_again(run, site, monkeypatch):
    later = make_run(run.drive, {"secret_bw.1.log": cliff_log(slow=60)}, host="secret-host")
    export(site)
    assert holding(site, "secret-host")
    before = times(site)

    tomorrow = timezone.localdate() + timedelta(days=1)
    monkeypatch.setattr(timezone, "localdate", lambda: tomorrow)
    assert " 0 files written" in export(site)
    assert times(site) == before

    # What was drawn before the withdrawal still names the run.
    with monkeypatch.context() as patch, pytest.raises(CommandError, match="withdrawn"):
        patch.setattr(
            crawl.Crawl, "run", lambda self, crawl=crawl.Crawl.run: (crawl(self), withdraw(later))
        )
        export(site)
    assert times(site) == before

    export(site)
    assert holding(site, "secret") == faults(site) == []
    assert not (site / "runs" / str(later.pk)).exists()


def test_long_lists_keep_their_pages_and_a_run_under_way_does_not_poll(db, site):
    drives = [make_drive(f"Model {number}") for number in range(26)]
    waiting = Run.objects.create(drive=drives[0], state="analysing")
    assert "left out" not in export(site)
    assert faults(site) == holding(site, "live.js") == []
    assert (site / "drives/page.2/index.html").exists()
    assert "had not ended" in (site / f"runs/{waiting.pk}/index.html").read_text()


def test_charts_zoom_from_a_plain_file_server(run, site, tmp_path):
    export(site)
    path, failed = require("chromium", "chromium"), []
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            browser = playwright.chromium.launch(executable_path=path)
            page = browser.new_page(viewport={"width": 360, "height": 800})
            page.on("response", lambda reply: reply.status < 400 or failed.append(reply.url))
            page.goto(f"http://127.0.0.1:{server.server_port}/blog/ssd/drives/")
            page.get_by_role("link", name="Testco One").click()
            page.get_by_role("link", name="First 400 s").click()
            page.wait_for_url("**/span.opening/#curve")
            page.get_by_role("button", name="Zoom and explore").first.click()
            expect(page.locator("#chart-write-cliff .explored")).to_be_visible(timeout=60_000)
        finally:
            server.shutdown()
    assert failed == []
