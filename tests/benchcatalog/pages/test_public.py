import csv
import io
from xml.etree import ElementTree

import pytest
from django.test import Client

from runs.analysis.descriptions import relative_speed, verdict
from runs.models import Run
from tests.catalog import GB, make_drive, make_run
from tests.logs import (
    FIO_OUTPUT,
    LOG_NAME,
    MB,
    bandwidth_log,
    cliff_log,
    curve_of,
    fio_files,
    steps,
)

pytestmark = pytest.mark.django_db


def test_the_verdict_is_built_from_the_figures():
    curve = curve_of(steps((32, 455), (300, 41), (6, 0), (300, 41)))
    assert verdict(curve, 200 * MB) == (
        "When empty, writes 14.6 GB at 455 MB/s, then 40.6 MB/s: "
        "a fifth of the hard drive's speed, with freezes of up to 6 s."
    )
    assert (
        verdict(curve_of([500] * 100), None)
        == "When empty, writes 50 GB at 500 MB/s with no cliff."
    )


@pytest.mark.parametrize(
    ("ratio", "start"), [(0.49, "half of"), (0.42, "42% of"), (1.02, "about"), (2.64, "2.6 times")]
)
def test_relative_speeds_are_named_only_when_close(ratio, start):
    assert relative_speed(ratio).startswith(start)


@pytest.mark.parametrize("path", ["/", "/drives/", "/compare/", "/value/", "/runs/"])
def test_an_empty_catalog_says_what_to_do(client, path):
    assert 'class="empty' in client.get(path).text


@pytest.mark.slow
@pytest.mark.parametrize(
    "form",
    sorted(
        path.name for path in FIO_OUTPUT.iterdir() if path.is_dir() and path.name != "trim-only"
    ),
)
def test_every_form_of_fio_output_can_be_shown(client, form):
    run = make_run(make_drive(), fio_files(form))
    pages = [f"/runs/{run.pk}/?", f"/drives/{run.drive.slug}/?x=gb&scale=log&run={run.pk}&"]
    for page in pages:
        assert "nan" not in client.get(page).text.lower().split()
        assert "NaN" not in client.get(f"{page}plotly").text


def test_what_is_missing_is_named_and_never_drawn(client):
    measured, bare = make_run(make_drive("Measured")).drive, make_drive("Bare", price="10")
    page = client.get(f"/compare/?drive={measured.slug}&drive={bare.slug}&drive=typo")
    charts = page.context["charts"]
    assert [line.label for line in charts["write_cliff"].lines] == [measured.name]
    assert [(bar.value, bar.text) for bar in charts["value"].bars] == [
        (None, "No price"),
        (None, "No sustained speed measured"),
    ]
    for text in (
        f"No sustained write: {bare.name}",
        "Not in the catalog: typo",
        "no hard drive or premium SSD",
    ):
        assert text in page.text


def test_simulated_figures_are_flagged_in_downloads_and_kept_off_a_real_frontier(client):
    demo = make_run(make_drive("Demo", "1", simulated=True), origin="simulated").drive
    assert "(simulated)" in client.get(f"{demo.get_absolute_url()}?csv=advertised").text
    assert "(simulated)" in client.get("/value/?csv=frontier").text
    make_run(make_drive("Real", "10"))
    assert [line.x for line in client.get("/value/").context["charts"]["frontier"].lines] == [[10]]


def test_a_run_that_never_left_the_cache_claims_no_sustained_speed(client):
    run = make_run(make_drive(), {LOG_NAME: bandwidth_log([500] * 10)})
    assert "<dt>Sustained" not in client.get(run.get_absolute_url()).text


def test_drives_whose_names_round_alike_keep_separate_labels(client):
    drives = [make_run(make_drive(capacity_bytes=20 * GB + extra)).drive for extra in (0, 1)]
    page = client.get(f"/compare/?drive={drives[0].slug}&drive={drives[1].slug}")
    assert len({line.label for line in page.context["charts"]["write_cliff"].lines}) == 2


def test_unlike_workloads_in_one_chart_are_pointed_out(client):
    usual = make_run(make_drive())
    odd = make_run(make_drive("Two"), {"write-iodepth-1-numjobs-1_bw.1.log": cliff_log()})
    assert (
        "Workloads differ."
        in client.get(f"/compare/?drive={usual.drive.slug}&drive={odd.drive.slug}").text
    )


def test_references_are_added_and_can_be_removed(client):
    drive = make_run(make_drive()).drive
    disk = make_drive("Disk", kind="hdd", role="hdd_baseline")
    make_run(disk, {LOG_NAME: bandwidth_log([125] * 160)})
    page = client.get(f"/compare/?drive={drive.slug}")
    assert [line.style.dash for line in page.context["charts"]["write_cliff"].lines] == [
        "solid",
        "dash",
    ]
    without = client.get(f"/compare/{page.context['chips'][1][1]}")
    assert len(without.context["charts"]["write_cliff"].lines) == 1


@pytest.mark.parametrize(("x", "cliff"), [("time", 100), ("gb", 300), ("percent", 60)])
@pytest.mark.parametrize("scale", ["linear", "log"])
def test_a_cliff_is_drawn_upright_where_it_is_on_every_axis(client, x, cliff, scale):
    log = {LOG_NAME: cliff_log(100, 3000, 5000, 40)}
    drives = [make_run(make_drive(model, capacity_bytes=500 * GB), log).drive for model in "ABC"]
    chosen = "&".join(f"drive={drive.slug}" for drive in drives)
    page = client.get(f"/compare/?{chosen}&x={x}&scale={scale}")
    line = page.context["charts"]["write_cliff"].lines[0]
    last_fast = sum(speed > 2000 for speed in line.y) - 1
    assert line.x[last_fast : last_fast + 2] == pytest.approx([cliff] * 2, rel=0.02)


def test_ranked_runs_far_apart_are_pointed_out(client):
    drive = make_run(make_drive()).drive
    make_run(drive, {LOG_NAME: cliff_log(slow=55)})
    assert "runs disagree" not in client.get(drive.get_absolute_url()).text
    make_run(drive, {LOG_NAME: cliff_log(slow=60)})
    assert "from 50 MB/s to 60 MB/s" in client.get(drive.get_absolute_url()).text


def test_the_frontier_holds_drives_that_nothing_cheaper_matches(client):
    for model, price, speed in [("A", "10", 50), ("B", "20", 45), ("C", "30", 100)]:
        make_run(
            make_drive(model, price),
            {LOG_NAME: cliff_log(slow_seconds=10_000 // speed, slow=speed)},
        )
    frontier, others = client.get("/value/").context["charts"]["frontier"].lines
    assert (frontier.x, others.x) == ([10, 30], [20])


@pytest.mark.parametrize(("x", "end"), [("time", 220), ("gb", 20), ("percent", 50)])
def test_a_charts_data_downloads_as_csv(client, x, end):
    drive = make_run(make_drive(manufacturer="=Testco", capacity_bytes=40 * GB)).drive
    text = client.get(f"/compare/?drive={drive.slug}&x={x}&csv=write-cliff").content.decode(
        "utf-8-sig"
    )
    heading, *_, last = csv.reader(io.StringIO(text))
    assert (heading[2], last[0][:2]) == ("Write speed (MB/s)", "'=")
    assert (float(last[1]), float(last[2])) == pytest.approx((end, 50), rel=1e-4)


@pytest.mark.parametrize("junk", ["%00", "-1", "1e999", "nan", "x" * 300])
def test_junk_in_the_address_breaks_no_page(client, junk):
    run = make_run(make_drive(price="5"))
    names = [
        "drive",
        "hide",
        "x",
        "page",
        "copy_gb",
        "run",
        "measurement",
        "min_capacity_gb",
        "search",
        "rpm",
        "host",
    ]
    for path in [
        "/drives/",
        "/compare/",
        "/value/",
        "/runs/",
        f"/runs/{run.pk}/",
        f"/drives/{run.drive.slug}/",
    ]:
        assert (
            client.get(f"{path}?{'&'.join(f'{name}={junk}' for name in names)}").status_code == 200
        )


def test_feed_and_sitemap_list_what_is_new(client):
    run = make_run(make_drive("<b>x</b>"))
    feed = ElementTree.fromstring(client.get("/feed.atom").content)
    assert feed.findtext("{*}entry/{*}title").startswith("Testco <b>x</b>")
    assert run.drive.get_absolute_url() in client.get("/sitemap-drives.xml").text


def test_a_crash_gets_a_helpful_page(monkeypatch):
    monkeypatch.setattr(Run, "objects", None)
    page = Client(raise_request_exception=False).get("/runs/")
    assert (page.status_code, "went wrong on our side" in page.text) == (500, True)
