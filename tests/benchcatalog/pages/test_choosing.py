"""Which drive, for what: the home page, verdicts by use, the value page and comparisons."""

import io
import re
import zipfile
from datetime import timedelta
from html import unescape

import pytest
from django.utils import timezone

from tests.catalog import GB, make_drive, make_run
from tests.invented_reports import one_job, sweep
from tests.logs import LOG_NAME, analyse, bandwidth_log, cliff_log, steps

pytestmark = pytest.mark.django_db


def measured(model, mb_per_second, price=None, sync_iops=None, read_iops=None, **fields):
    files = {LOG_NAME: bandwidth_log([mb_per_second] * (20_000 // mb_per_second))}
    if sync_iops:
        files |= one_job("write", iops=sync_iops, fdatasync=1)
    if read_iops:
        files |= sweep("randread", read_iops, depths=[1, 2])
    return make_run(make_drive(model, price, **fields), files).drive


def models(reply):
    return [row["model"] for row in reply.json()["results"]]


def test_the_home_page_leads_with_the_best_that_exists(client):
    def lead():
        return client.get("/").context["lead"].chart.slug

    make_run(make_drive("Flushes"), one_job("write", fdatasync=1))
    assert lead() == "sync-write"
    make_run(make_drive("Reads"), sweep("randread"))
    assert lead() == "random-read"
    make_run(make_drive("Short", capacity_bytes=500 * GB))
    assert lead() == "write-cliff"
    assert "may fall again" in client.get("/").text
    assert [each.model for each in client.get("/value/").context["others"]] == [
        "Short",
        "Flushes",
        "Reads",
    ]


def test_the_list_says_what_each_drive_was_tested_for_and_sorts_by_it(client):
    make_drive("Bare")
    make_run(make_drive("Swept"), sweep("randread"))
    measured("Most", 500, sync_iops=100)
    page = client.get("/drives/")
    assert [each.model for each in page.context["page"]] == ["Most", "Swept", "Bare"]
    for text in ("Tested: sustained write, sync write.", "Tested: random read.", "No result to"):
        assert text in page.text
    assert models(client.get("/api/v1/drives/?ordering=test_count")) == ["Bare", "Swept", "Most"]
    assert models(client.get("/api/v1/drives/?tested=random-read")) == ["Swept"]


def test_drives_are_rated_filtered_and_picked_by_use(client):
    measured("Cheap", 50, "1", sync_iops=50, read_iops=500)
    fair = measured("Fair", 125, "10", sync_iops=500, read_iops=5000)
    good = measured("Good", 500, "90", sync_iops=400, read_iops=5000)
    uses = client.get(f"/api/v1/drives/{good.slug}/").json()["standing"]["uses"]
    assert [use["rating"] for use in uses.values()] == ["good", "good", "fair", "good"]
    assert uses["databases"]["sentence"] in client.get(good.get_absolute_url()).text
    assert models(client.get("/api/v1/drives/?good_for=big_copies")) == ["Good"]
    assert models(client.get("/api/v1/drives/?fair_for=databases")) == ["Good", "Fair"]
    picks = {pick.name: pick.drive for pick in client.get("/").context["picks"]}
    assert picks == {
        "big_copies": good,
        "network_storage": good,
        "databases": fair,
        "system_disk": fair,
    }


@pytest.mark.parametrize(("days", "said"), [(180, False), (215, True)])
def test_an_old_price_says_so_wherever_it_shows(client, days, said):
    drive = measured("Old", 500)
    drive.prices.create(amount=10, date=timezone.localdate() - timedelta(days=days))
    for path in ("/", "/drives/", "/value/", "/compare/", drive.get_absolute_url()):
        assert ("months old" in client.get(path).text) == said, path


def test_a_comparison_says_who_wins_what(client):
    measured("Disk", 100, "5", kind="hdd", role="hdd_baseline")
    slow = measured("Slow", 50, "1", sync_iops=4500, read_iops=5000)
    fast = measured("Fast", 500, "90", sync_iops=100, read_iops=5100)
    assert client.get(f"/compare/?drive={slow.slug}&drive={fast.slug}").context["summary"] == [
        f"{fast} is fastest on long writes, at 500 MB/s, while {slow} keeps up only 50 MB/s: "
        "half of the hard drive's speed.",
        f"{slow} has the lowest price per sustained MB/s, €0.020.",
        f"{fast} and {slow} have the quickest random reads (196 µs); "
        f"{slow} has the quickest sync writes (200 µs).",
    ]


def test_the_value_page_takes_filters_names_hard_drives_and_drops_the_demo(client):
    def labels(query=""):
        return [bar.label for bar in client.get(f"/value/?{query}").context["charts"]["value"].bars]

    make_run(make_drive("Demo", "1", simulated=True), origin="simulated")
    assert labels() == ["Testco Demo 20 GB"]
    measured("Disk", 100, "5", kind="hdd")
    measured("Flash", 500, "90", flash_type="qlc")
    assert labels() == ["Testco Disk 20 GB (hard drive)", "Testco Flash 20 GB"]
    assert labels("flash_type=qlc") == labels("good_for=big_copies") == ["Testco Flash 20 GB"]
    assert labels("simulated=true") == ["Testco Demo 20 GB"]
    assert "Testco Demo 20 GB (simulated)" in client.get("/value/?simulated=true&csv=value").text


@pytest.mark.parametrize(
    ("typed", "size"), [("5", "5 GB"), ("5 GB", "5 GB"), ("0,5 tb", "500 GB"), ("800MB", "800 MB")]
)
def test_the_copy_box_takes_a_size_as_typed(client, typed, size):
    make_run(make_drive())
    assert f"Time to write {size}" in client.get("/compare/", {"copy_gb": typed}).text


def test_an_unreadable_copy_size_gets_no_answer_for_another(client):
    make_run(make_drive())
    text = client.get("/compare/", {"copy_gb": "lots"}).text
    assert ("Time to write" in text, 'value="lots"' in text, "errorlist" in text) == (
        False,
        True,
        True,
    )


def test_a_baseline_is_named_before_it_is_measured_and_may_win_at_every_size(client):
    drive, disk = measured("Slow", 50), make_drive("Disk", kind="hdd", role="hdd_baseline")
    for path in ("/", "/compare/", drive.get_absolute_url()):
        assert "has no sustained write yet" in client.get(path).text, path
    make_run(disk, {LOG_NAME: bandwidth_log([125] * 160)})
    assert "quicker for a copy of any size" in client.get(drive.get_absolute_url()).text


@pytest.mark.parametrize("query", ["drive=nobody", "state=sleepy"])
def test_a_filter_that_matches_no_run_does_not_deny_the_others(client, query):
    make_run(make_drive())
    assert "No run matches" in client.get(f"/runs/?{query}").text


def test_a_runs_archive_reads_to_the_same_figures(client):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("reads/qd1.json", sweep("randread")["qd1.json"])
    files = {
        f"a/{LOG_NAME}": cliff_log(),
        f"b/{LOG_NAME}": cliff_log(slow=51),
        "more.zip": packed.getvalue(),
    }
    run = make_run(make_drive(), files)
    download = b"".join(client.get(f"/api/v1/runs/{run.pk}/archive/"))
    unnamed = {"name": None, "file": None}
    assert [each | unnamed for each in analyse({"run.zip": download})] == [
        each.figures | unnamed for each in run.measurements.all()
    ]
    names = {client.get(each.get_absolute_url())["Content-Disposition"] for each in run.files.all()}
    assert len(names) == 3
    type(run).objects.update(published=False)
    assert client.get(f"/api/v1/runs/{run.pk}/archive/").status_code == 404


def test_only_web_addresses_among_the_shops_become_links(client):
    drive = make_drive()
    sources = [
        "https://www.shop.example/a?b=1&c",
        "javascript:alert(1)",
        'Shop http://x.example/"><b>',
    ]
    for source in sources:
        drive.prices.create(amount=10, source=source)
    text = client.get(drive.get_absolute_url()).text
    assert (
        '<a href="https://www.shop.example/a?b=1&amp;c" rel="nofollow noopener">shop.example</a>'
        in text
    )
    assert "<td>javascript:alert(1)</td>" in text
    assert 'x.example/&quot;&gt;&lt;b&gt;" rel="nofollow noopener">Shop (x.example)</a>' in text


def test_a_comparison_draws_a_freeze_as_zero_and_offers_faster_networks(client):
    log = {LOG_NAME: bandwidth_log(steps((20, 500), (43, 50), (5, 0), (157, 50)))}
    query = "&".join(f"drive={make_run(make_drive(model), log).drive.slug}" for model in "ABC")
    chart = client.get(f"/compare/?{query}&span=opening&network=2.5").context["charts"][
        "write_cliff"
    ]
    assert min(chart.lines[0].y) == 0
    assert [guide.value for guide in chart.guides] == [294]
    assert (chart.table.headings[-1], chart.table.rows[0][-1]) == ("Longest stall", "5 s")


def test_the_cheapest_is_not_named_without_a_word_on_a_cheaper_doubtful_drive(client):
    short = make_run(make_drive("Short", "0.10", capacity_bytes=10**11)).drive
    slow, fast = measured("Slow", 50, "1"), measured("Fast", 500, "90")
    page = client.get("/compare/", {"drive": [short.slug, slow.slug, fast.slug]})
    assert page.context["summary"][1].startswith(
        f"Leaving aside provisional figures and runs that disagree, {slow} has the lowest price"
    )


def test_the_data_on_a_later_page_of_value_is_that_pages(client, monkeypatch):
    monkeypatch.setattr("benchcatalog.web.rendering.PAGE_SIZE", 2)
    drives = [measured(f"At {price}", 500, price) for price in ("5", "6", "7", "8")]
    page = client.get("/value/?page=2").text
    link = re.search(r'href="([^"]*csv=value[^"]*)"', page)[1]
    data = client.get(f"/value/{unescape(link)}").text
    assert [drive.name in data for drive in drives] == [False, False, True, True]
