import re
import struct
from html import unescape
from html.parser import HTMLParser
from urllib.parse import urlsplit
from xml.etree import ElementTree

import pytest

from benchcatalog.web import sharing
from benchcatalog.web.identity import SiteIdentity
from tests.benchcatalog.pages.test_winners import write_article
from tests.catalog import make_drive, make_run
from tests.logs import LOG_NAME, bandwidth_log

pytestmark = pytest.mark.django_db


def words_in(reply):
    return " ".join(
        text.text for text in ElementTree.fromstring(reply.content).iterfind(".//{*}text")
    )


def size_of(reply):
    assert (reply["Content-Type"], reply.content[:4]) == ("image/png", b"\x89PNG")
    return struct.unpack(">II", reply.content[16:24])


def test_a_picture_says_all_that_the_page_would(client):
    SiteIdentity.objects.create(name="Cliff notes")
    drive = make_drive("<b>&\uffff", simulated=True, slug="odd")
    make_run(drive, origin="simulated", credit="Testco labs", behind_raid=True)
    said = words_in(client.get("/compare/charts/write-cliff.svg?drive=odd&span=opening"))
    for expected in (
        *("Write speed along the run", "Testco <b>& 20 GB", "MB/s", "sequential write", "Dated "),
        *("first 400 s", "Cliff notes", "testserver/compare/", "SIMULATED", "RAID", "Testco labs"),
    ):
        assert expected in said


def test_every_chart_offers_pictures_that_open(client):
    run, _ = (make_run(make_drive(model, "10")) for model in "AB")
    for path in ("/", "/compare/", "/value/", run.get_absolute_url(), run.drive.get_absolute_url()):
        text = client.get(path).text
        addresses = [unescape(each) for each in re.findall(r'href="([^"]+)"[^>]*>SVG<', text)]
        assert len(addresses) == text.count("data-chart=") > 0
        assert all("SIMULATED" not in words_in(client.get(each)) for each in addresses)
    assert size_of(client.get(addresses[0].replace(".svg", ".png")))[0] == 1200
    assert f"[img]{addresses[0].replace('.svg', '.png')}[/img]" in text


def test_a_link_has_a_preview_even_of_an_unmeasured_drive(client):
    measured, bare = make_run(make_drive()).drive, make_drive("Bare")
    for path in (measured.get_absolute_url(), bare.get_absolute_url(), "/compare/"):
        address = re.search(r'"og:image" content="([^"]+)"', client.get(path).text)[1]
        assert size_of(client.get(unescape(address))) == (1200, 630)
    assert f"drive={measured.slug}" in address


def test_only_public_pages_have_pictures(client):
    run = make_run(make_drive(), published=False)
    for page in (run.get_absolute_url(), "/drives/nobody/", "/manage/", "/nowhere/", "/drives/"):
        assert client.get(f"{page}charts/write-cliff.png").status_code == 404
    assert client.get("/compare/charts/nothing.svg").status_code == 404


def test_a_stranger_gets_few_new_pictures_and_any_number_of_known_ones(client, monkeypatch):
    monkeypatch.setattr(sharing._PictureThrottle, "rate", "2/min")
    make_run(make_drive())

    def status(query):
        return client.get(f"/compare/charts/copy-time.png?{query}").status_code

    assert [status(f"copy_gb={size}") for size in (1, 2, 3)] == [200, 200, 429]
    assert [status(f"copy_gb=1&junk={number}") for number in range(3)] == [200] * 3


def test_a_runs_picture_and_a_drives_preview_take_their_doubts_along(client):
    run = make_run(make_drive(capacity_bytes=10**11))
    said = words_in(client.get(f"{run.get_absolute_url()}charts/write-cliff.svg"))
    assert "ranking needs 90%" in said
    assert 'og:description" content="Provisional' in client.get(run.drive.get_absolute_url()).text


def test_a_picture_shared_from_the_home_page_keeps_its_drive(client):
    make_run(make_drive("First"))
    address = unescape(re.search(r'href="([^"]+)"[^>]*>SVG<', client.get("/").text)[1])
    make_run(make_drive("Slower"), {LOG_NAME: bandwidth_log([500] * 30 + [20] * 250)})
    assert "Slower" in words_in(client.get("/charts/write-cliff.svg"))
    said = words_in(client.get(address))
    assert "First" in said
    assert "Slower" not in said


class Tags(HTMLParser):
    """What a chat program reads of a page."""

    def __init__(self, html):
        super().__init__()
        self.found = {}
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        named = dict(attrs)
        if tag == "meta" and "content" in named:
            self.found[named.get("property") or named.get("name")] = named["content"]


def cited_by(reply):
    lines = ElementTree.fromstring(reply.content).iterfind(".//*[@class='source']")
    return "http://" + "".join(line.text for line in lines).rpartition("·")[2].strip()


def test_link_previews_from_the_page_through_its_tags_to_the_picture(client, admin_client):
    slow = make_run(make_drive("Slow", "10"), credit="Testco labs", licence="CC BY 4.0").drive
    fast = make_run(make_drive("Fast", "15"), {LOG_NAME: bandwidth_log([500] * 40)}).drive
    pages = {
        "/": "then 50 MB/s",
        f"{slow.get_absolute_url()}?x=gb&utm=junk": "then 50 MB/s",
        f"/compare/?drive={slow.slug}&drive={fast.slug}&span=opening": f"{fast} is fastest",
        "/value/?kind=ssd": f"Filtered by Kind: SSD. {fast} is the best value",
        write_article(admin_client, slow, fast): "",
    }
    for path, answer in pages.items():
        tags = Tags(client.get(path).text).found
        assert answer in tags["og:description"], path
        assert tags["twitter:card"] == "summary_large_image"
        assert Tags(client.get(tags["og:url"]).text).found == tags
        assert urlsplit(tags["og:image"])[:2] == ("http", "testserver")
        size = int(tags["og:image:width"]), int(tags["og:image:height"])
        assert size_of(client.get(tags["og:image"])) == size == (1200, 630)
        # The PNG is drawn from this, whose words can be read.
        drawing = client.get(tags["og:image"].replace(".png", ".svg"))
        for expected in (tags["og:title"], answer, "Testco labs (CC BY 4.0)", slow.name):
            assert expected in words_in(drawing), path
        assert cited_by(drawing) == tags["og:url"]
        assert "junk" not in tags["og:url"]


def test_a_picture_cites_an_address_that_shows_the_same_chart(client):
    run, other = (make_run(make_drive(model, "10", flash_type="qlc")) for model in "AB")
    make_run(make_drive("Left out", "1"))
    both = f"drive={run.drive.slug}&drive={other.drive.slug}"
    for page, slug, query in [
        ("/", "write-cliff", ""),
        ("/compare/", "write-cliff", f"{both}&x=gb&network=10&scale=junk"),
        ("/compare/", "copy-time", f"{both}&copy_gb=7"),
        ("/value/", "value", "flash_type=qlc&max_price=12"),
        (run.drive.get_absolute_url(), "overlay", f"run={run.pk}&span=opening"),
        (run.get_absolute_url(), "write-cliff", "scale=log"),
    ]:
        cited = cited_by(client.get(f"{page}charts/{slug}.svg?{query}"))
        address, _, anchor = cited.partition("#")
        assert f'id="{anchor}"' in client.get(address).text
        shown, original = client.get(f"{address}&plotly"), client.get(f"{page}?{query}&plotly")
        assert shown.json()[slug] == original.json()[slug], cited
        assert "junk" not in cited


def test_a_filtered_picture_states_its_filter(client):
    for model in "AB":
        make_run(make_drive(model, "10", flash_type="qlc"))
    for slug in ("value", "frontier"):
        said = words_in(client.get(f"/value/charts/{slug}.svg?flash_type=qlc&max_price=12"))
        assert "Filtered by Flash type: QLC; Price up to: 12." in said


def test_a_preview_has_no_chart_rather_than_one_without_all_its_credits(client):
    drives = [
        make_run(make_drive(model), credit=" ".join([f"{model} labs"] * 14)).drive
        for model in "ABCDEFGH"
    ]

    def preview(count):
        query = {"drive": [drive.slug for drive in drives[:count]]}
        return words_in(client.get("/compare/charts/preview.svg", query))

    assert all(each in preview(2) for each in ("Write speed (MB/s)", "A labs.", "B labs."))
    assert "H labs." in preview(8) or "Write speed (MB/s)" not in preview(8)
