import re
import struct
from html import unescape
from xml.etree import ElementTree

import pytest

from benchcatalog.web import sharing
from benchcatalog.web.identity import SiteIdentity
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
    run = make_run(make_drive(price="10"))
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
