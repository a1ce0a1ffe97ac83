"""What each release stored opens under today's `serve`, with no step by hand."""

import html
import re
import time
from contextlib import closing

import pytest

from runs.analysis.figures import ANALYSIS_VERSION
from tests.logs import FIO_OUTPUT, LOG_NAME, cliff_log
from tests.production import sample
from tests.production.stack import REPOSITORY
from tests.programs import wait_for
from tests.rig.release import RELEASE_COMMITS, release_environment
from tests.rig.site import Api, Site

pytestmark = pytest.mark.slow

IMPORTED = ("device-cliff", "interrupted", "mixed-rw", "stonewall", "text-v2.2.10")
# Each analysis takes a second, and two drives' suites show as much as twelve.
# The new run is one that was withdrawn while it was queued, as release 0.1.0 left it.
ARRANGE_RUNS = """
import runs
from runs.models import Run
Run.objects.exclude(drive__model__in=["Steady", "Vault"]).delete()
drive, host = Run.objects.first().drive, Run.objects.first().host
order = {"host": host, "device": host.devices.create(name="bay1", kind="disk"), "state": "queued"}
withdrawn = Run.objects.create(drive=drive, origin="simulated", published=False, **order)
print(runs.__file__, withdrawn.pk)
"""
LISTS = ("drives", "prices", "exchange-rates", "hosts", "runs", "measurements", "rankings")
LINK = re.compile(r'href="(/(?!admin/|static/|api/)[^"#?]*)"')


def listed(api, name):
    reply = api.get(f"{name}/", page_size=500)
    assert reply["next"] is None
    return reply["results"]


def holdings(api):
    """What no upgrade may change, by run."""
    runs = [api.get(f"runs/{run['id']}/") for run in listed(api, "runs")]
    return {
        run["id"]: (
            *(run[name] for name in ("drive", "host", "published", "state")),
            sorted(file["sha256"] for file in run["files"]),
            len(run["measurements"]),
        )
        for run in runs
    }


def ranked_speeds(api):
    return {row["drive"]: row["sustained_bytes_per_second"] for row in listed(api, "rankings")}


def assert_every_page_and_list_works(site, api):
    slugs = [drive["slug"] for drive in listed(api, "drives")]
    seen, waiting = set(), {"/", "/manage/", "/sitemap.xml", "/admin/runs/run/"}
    waiting |= {f"/compare/?drive={'&drive='.join(slugs[:4])}"}
    waiting |= {f"/runs/{run['id']}/" for run in listed(api, "runs")}
    with closing(site.logged_in()) as browser:
        while waiting:
            seen.add(path := waiting.pop())
            page = browser.get(path, follow_redirects=True)
            assert page.status_code == 200, path
            waiting |= set(map(html.unescape, LINK.findall(page.text))) - seen
    assert {"/value/", "/feed.atom", *(f"/drives/{slug}/" for slug in slugs)} <= seen
    for name in LISTS:
        api.get(f"{name}/")
        api.http.get(f"{name}/", params={"format": "csv"}).raise_for_status()
    api.get("compare/", drive=slugs[:2])


def assert_a_price_counts(api, amount):
    drive, speed = min(ranked_speeds(api).items())
    api.post(f"drives/{drive}/prices/", amount=amount, currency="EUR", source="A shop")
    [row] = [row for row in listed(api, "rankings") if row["drive"] == drive]
    assert row["price_per_sustained_mb_s"] == pytest.approx(amount / (speed / 1e6), rel=0.02)


def assert_upgrades_by_itself(site, api):
    """First with no background tasks, which keeps the old figures for as long as the test looks."""
    site.flags = ["--web-only"]
    with site:
        before, speeds = holdings(api), ranked_speeds(api)
        assert_every_page_and_list_works(site, api)
        assert_a_price_counts(api, 2)
    site.flags = []
    with site:

        def reanalysed():
            time.sleep(1)  # Asking more often would take the analyser's share of the CPU.
            assert ranked_speeds(api).keys() == speeds.keys()
            stages = {(run["state"], run["analysis_version"]) for run in listed(api, "runs")}
            return stages - {("cancelled", None)} == {("done", ANALYSIS_VERSION)}

        wait_for(reanalysed, "every run to be analysed again", 300)
        assert holdings(api) == before
        assert ranked_speeds(api) == pytest.approx(speeds, rel=0.02)
        measurements = listed(api, "measurements")
        assert [each["id"] for each in measurements if not (each["test"] and each["file"])] == []
        assert "sustained-write" in {each["test"] for each in measurements}
        assert_a_price_counts(api, 1)
    assert "Traceback" not in site.log
    return before, speeds


@pytest.mark.parametrize("version", RELEASE_COMMITS)
def test_a_data_folder_that_the_release_made(tmp_path, version):
    site = Site(tmp_path, "--demo", "--web-only", **release_environment(version))
    # The first release's gunicorn would import today's code from the current folder.
    site.working_folder = tmp_path
    (tmp_path / LOG_NAME).write_bytes(cliff_log())
    with site:
        api = site.api()
        code, withdrawn = site.command("shell", "-v0", "-c", ARRANGE_RUNS).split()
        assert code.startswith(site.env["PYTHONPATH"])
        drive = api.add_drive("Imported")
        for path in (tmp_path / LOG_NAME, *(FIO_OUTPUT / name for name in IMPORTED)):
            site.command("import_runs", "--drive", drive, "--host", "desk", path)
        released = holdings(api), ranked_speeds(api)
    assert drive in released[1]
    del site.env["PYTHONPATH"]
    runs, speeds = assert_upgrades_by_itself(site, api)
    assert "queued" in released[0].pop(int(withdrawn))
    assert "cancelled" in runs.pop(int(withdrawn))
    assert (runs, speeds) == released


def test_the_releases_backup(tmp_path):
    site = Site(tmp_path)
    site.command("restore", REPOSITORY / "tests/production/backups/0.1.0.zip")
    runs, speeds = assert_upgrades_by_itself(site, Api(site.url, sample.MAINTAINER_TOKEN))
    assert (len(runs), list(speeds.values())) == (2, [pytest.approx(50e6, rel=0.01)])
