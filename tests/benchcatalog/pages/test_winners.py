"""Comparisons and prices name the true winner, on every page, picture and route."""

from datetime import date, timedelta
from html import unescape
from importlib import import_module
from xml.etree import ElementTree

import pytest
from django.apps import apps
from django.utils import timezone

from benchcatalog.articles.models import Article, ArticleEntry
from tests.benchcatalog.pages.test_choosing import measured, models
from tests.catalog import make_drive, make_run
from tests.invented_reports import sweep
from tests.logs import LOG_NAME, cliff_log

pytestmark = pytest.mark.django_db
LONG_AGO = date(2021, 3, 4)


def ticked(*drives):
    return "&".join(f"drive={drive.slug}" for drive in drives)


def summary(client, *drives):
    return client.get(f"/compare/?{ticked(*drives)}").context["summary"]


def picture_text(client, path):
    image = ElementTree.fromstring(client.get(path).content)
    return " ".join(each.text for each in image.iterfind(".//{*}text") if each.text)


def value_labels(client, path):
    rows = client.get(f"{path}csv=value").text.splitlines()[1:]
    return [row.split()[1] + (" (old)" if "old price" in row else "") for row in rows]


def write_article(admin_client, *drives):
    fields = {"headline": "Three", "drives": f"?{ticked(*drives)}", "text": "[chart: value]"}
    assert admin_client.post("/manage/articles/new/", fields | {"action": "publish"}).url
    return Article.objects.get().get_absolute_url()


@pytest.fixture
def old_and_current():
    old = measured("Old", 500, sync_iops=500, read_iops=5000)
    old.prices.create(amount=1, date=LONG_AGO)
    return old, measured("Current", 400, "90", sync_iops=500, read_iops=5000)


def test_a_ticked_reference_wins_the_headline_preview_api_and_article(client, admin_client):
    slow, budget = measured("Slow", 50), measured("Budget", 100)
    premium = measured("Premium", 500, role="premium_reference")
    query, won = ticked(slow, budget, premium), f"{premium} is fastest on long writes, at 500 MB/s"
    page = client.get(f"/compare/?{query}").text
    assert f'"standfirst">{won}' in page
    assert f'"og:description" content="{won}' in page
    assert won in picture_text(client, f"/compare/charts/preview.svg?{query}")
    reply = client.get(f"/api/v1/compare/?{query}").json()
    assert reply["summary"][0].startswith(won)
    assert [row["is_chosen"] for row in reply["results"]] == [True] * 3
    article = client.get(write_article(admin_client, slow, budget, premium))
    assert f"/compare/?{query}" in unescape(article.text)
    assert summary(client, slow, budget)[0].startswith(
        f"{budget} is fastest on long writes among those chosen,"
    )


def test_a_ticked_baseline_can_win_too(client):
    disk = measured("Disk", 200, "1", kind="hdd", role="hdd_baseline")
    speed, value = summary(client, measured("A", 50, "9"), measured("B", 100, "9"), disk)
    assert speed.startswith(f"{disk} is fastest")
    assert value.startswith(f"{disk} has the lowest price")


def test_a_crowded_preview_keeps_the_winners_line(client):
    name = "with a name that is so long that it takes a whole row of the legend for itself"
    drives = [measured(f"{speed} {name}", speed) for speed in range(400, 1200, 100)]
    image = client.get(f"/compare/charts/preview.svg?{ticked(*drives)}").content
    legend = [each.text for each in ElementTree.fromstring(image).iterfind(".//*[@class='name']")]
    assert len(legend) < len(drives)
    assert drives[-1].name in legend
    assert f"{len(legend)} of {len(drives)} shown" in image.decode()


def test_a_ticked_drive_that_is_left_out_is_named(client):
    slow, fast = measured("Slow", 50, read_iops=500), measured("Fast", 100, read_iops=5000)
    unlike = make_run(make_drive("Unlike"), sweep("randread", 50_000, depths=[32])).drive
    writes, reads = summary(client, slow, fast, unlike)
    assert writes.endswith(f"{unlike} is left out, with no comparable long write.")
    assert reads.endswith(f"{unlike} is left out of random reads, for an unlike run.")
    assert summary(client, fast, unlike) == [
        f"{fast} keeps up 100 MB/s on long writes. "
        f"{unlike} is left out, with no comparable long write.",
        f"{unlike} is left out of random reads, for an unlike run.",
    ]


def test_a_short_write_can_lose_to_a_ranked_one_but_not_beat_it(client):
    short = make_run(make_drive("Short", capacity_bytes=10**11), {LOG_NAME: cliff_log()}).drive
    slow, fast = measured("Slow", 40), measured("Fast", 500)
    assert summary(client, short, slow)[0].startswith(
        f"{slow} keeps up 40 MB/s on long writes. {short} is left out: faster in a short write"
    )
    assert f"{short}, provisionally, keeps up only" in summary(client, short, fast)[0]


def test_an_old_price_wins_no_pick_and_shows_its_date(client, old_and_current):
    old, current = old_and_current
    home = client.get("/").context
    assert [pick.drive for pick in home["picks"]] == [current] * 4
    assert list(home["best_value"]) == [current]
    frontier = client.get("/value/").context["charts"]["frontier"]
    assert [row[0] for row in frontier.table.rows] == [current.name]
    assert [line.point_labels for line in frontier.lines] == [[current.name]]
    assert summary(client, old, current)[1] == (
        f"{current} has the lowest price per sustained MB/s, €0.225. "
        f"{old} is left out, with no current price to compare."
    )
    for path in ("/", "/drives/", "/value/", "/compare/", old.get_absolute_url()):
        assert "4 Mar 2021" in client.get(path).text, path


def test_an_old_price_ranks_between_current_and_unknown_ones(client, old_and_current):
    measured("Bare", 500)
    expected = ["Current", "Old", "Bare"]
    for name in ("price", "price_per_tb", "price_per_sustained_mb_s"):
        for query in (f"?ordering={name}", f"?ordering=-{name}"):
            assert models(client.get(f"/api/v1/drives/{query}")) == expected
            assert [d.model for d in client.get(f"/drives/{query}").context["page"]] == expected
            rows = client.get(f"/api/v1/rankings/{query}").json()["results"]
            assert [row["price_is_old"] for row in rows] == [False, True, False]
    for path in ("/value/?", f"/compare/?{ticked(*old_and_current)}&"):
        assert value_labels(client, path) == ["Current", "Old (old)"]


def test_prices_age_and_recover_with_the_sites_newest(client):
    def is_old():
        return client.get("/api/v1/rankings/").json()["results"][0]["price_is_old"]

    measured("Old", 500).prices.create(amount=1, date=LONG_AGO)
    make_drive("Demo", "5", simulated=True)
    assert not is_old()
    newest = make_drive("Other").prices.create(amount=5, date=LONG_AGO + timedelta(days=180))
    assert not is_old()
    newest.date += timedelta(days=1)
    newest.save()
    assert is_old()
    newest.delete()
    assert not is_old()


def test_an_article_keeps_which_prices_were_old(client, admin_client, old_and_current):
    url = write_article(admin_client, *old_and_current)
    old_and_current[0].prices.create(amount=2, date=timezone.localdate())
    assert value_labels(client, f"{url}?") == ["Current", "Old (old)"]
    ArticleEntry.objects.update(price_is_old=False)  # As release 0.2.0 left it.
    import_module("benchcatalog.articles.migrations.0002_old_prices").mark_old_prices(apps, None)
    entries = client.get(f"/api/v1{url}").json()["comparison"]
    assert [entry["price_is_old"] for entry in entries] == [True, False]
