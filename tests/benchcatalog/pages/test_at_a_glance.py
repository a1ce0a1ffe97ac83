"""What a drive's page, a comparison and Value answer before anything is unfolded."""

import re
from datetime import date
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.benchcatalog.pages.test_choosing import measured
from tests.catalog import GB, make_drive, make_run
from tests.invented_reports import one_job, sweep
from tests.logs import LOG_NAME, bandwidth_log, cliff_log

pytestmark = pytest.mark.django_db


def text_of(html):
    main = html.partition("<main")[2].partition("</main>")[0]
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", main)).split())


def unfolded(client, path):
    return text_of(client.get(path).text.partition('<details class="fold"')[0])


def scorecard(client, *drives):
    page = client.get("/compare/", {"drive": [drive.slug for drive in drives]})
    return {row.title: dict(row.cells) for row in page.context["scorecard"]}


def best(row):
    return [name for name, cell in row.items() if cell.is_best]


def test_a_drive_opens_with_its_rank_price_uses_and_copy_times(client):
    drive = make_run(make_drive(price="10")).drive
    measured("Faster", 100), measured("Slower", 40)
    make_run(make_drive("Demo", simulated=True), {LOG_NAME: cliff_log(slow=90)}, origin="simulated")
    said = unfolded(client, drive.get_absolute_url())
    expected = ["then 50 MB/s", "2nd fastest of 3", "€10.00", "€0.200", "Big copies poor"]
    places = [said.index(each) for each in [*expected, "The write cliff", "10 GB a film 20 s"]]
    assert places == sorted(places)
    assert "100 GB" not in said


def test_a_better_buy_is_as_large_no_dearer_faster_and_to_be_trusted(client):
    drive = measured("Own", 100, "20")
    better = measured("Better", 200, "21")
    dear, _, _ = (
        measured("Dear", 500, "23"),
        measured("Alike", 100, "5"),
        measured("Priceless", 500),
    )
    measured("Old", 500).prices.create(amount=5, date=date(2021, 3, 4))
    make_run(
        make_drive("Small", "5", capacity_bytes=10 * GB), {LOG_NAME: bandwidth_log([500] * 20)}
    )
    make_run(make_drive("Short", "5", capacity_bytes=500 * GB), {LOG_NAME: cliff_log(slow=200)})
    make_run(measured("Unsteady", 400, "5"), {LOG_NAME: bandwidth_log([500] * 40)})
    assert client.get(drive.get_absolute_url()).context["better_buys"] == [better]
    assert "None that we can recommend" in unfolded(client, dear.get_absolute_url())


def test_a_short_write_that_proves_a_drive_poor_is_given_as_a_bound(client):
    slow = make_run(make_drive("Slow"), {LOG_NAME: bandwidth_log([10] * 30)}).drive
    said = unfolded(client, slow.get_absolute_url())
    assert "A short write ran at 10 MB/s, so it sustains no more than that." in said
    assert "Big copies poor" in said
    assert "fastest of" not in said
    card = scorecard(client, slow, measured("Fast", 500))
    assert card["Sustained write"]["Slow"].text == "At most 10 MB/s"
    assert best(card["Big copies"]) == ["Fast"]


def test_after_a_ramp_there_is_a_cliff_but_no_cache_size_or_copy_time(client):
    report = one_job("write", "job", bs=2**20, iops=86.7, seconds=220, ramp_time=10)
    drive = make_run(make_drive("Ramp"), report | {"job_bw.1.log": cliff_log()}).drive
    said = unfolded(client, drive.get_absolute_url())
    assert "Cache Not recorded the test skipped its start" in said
    assert "How long a copy takes" not in said
    cache = scorecard(client, drive, make_run(make_drive()).drive)["Cache"]
    assert (cache["Ramp"].text, best(cache)) == ("Not recorded", [])


def test_the_best_cells_are_marked_with_their_ties(client):
    drives = measured("A", 500, "90"), measured("B", 487, "90"), measured("C", 50, "1")
    card = scorecard(client, *drives)
    assert {title: best(row) for title, row in card.items()} == {
        "Sustained write": ["A", "B"],
        "Price": ["C"],
        "Per sustained MB/s": ["C"],
        "Per TB": ["C"],
        "Big copies": ["A", "B"],
        "Network storage": ["A", "B"],
        "Cache": [],
        "Copying 100 GB": [],
        "Longest freeze": [],
    }


def test_a_dearer_price_does_not_tie_with_the_cheapest(client):
    drives = measured("A", 100, "50"), measured("B", 100, "50"), measured("C", 100, "51")
    card = scorecard(client, *drives, measured("D", 100, "90"))
    assert best(card["Price"]) == best(card["Per TB"]) == ["A", "B"]
    assert best(card["Per sustained MB/s"]) == ["A", "B", "C"]


def test_a_short_write_or_an_old_price_is_never_marked_best(client):
    short = make_run(
        make_drive("Short", "1", capacity_bytes=10**11), {LOG_NAME: cliff_log(slow=200)}
    )
    old = measured("Old", 40)
    old.prices.create(amount="0.01", date=date(2021, 3, 4))
    card = scorecard(
        client, short.drive, old, measured("Fair", 100, "9"), measured("Dear", 50, "90")
    )
    assert best(card["Sustained write"]) == best(card["Per sustained MB/s"]) == ["Fair"]
    assert best(card["Price"]) == ["Short"]


def test_write_latency_is_compared_only_between_like_workloads(client):
    def written(model, depth):
        report = one_job("write", "job", bs=2**20, iodepth=depth, iops=86.7, seconds=220)
        log = {"job_bw.1.log": bandwidth_log([91] * 220)}
        return make_run(make_drive(model), report | log).drive

    deep = written("Deep", 32)
    assert "Write latency" in scorecard(client, deep, written("Alike", 32))
    assert "Write latency" not in scorecard(client, deep, written("Shallow", 1))


def test_drives_of_one_model_are_told_apart_on_a_phone(client):
    drives = [make_run(make_drive(capacity_bytes=size * GB)).drive for size in (20, 21)]
    assert list(scorecard(client, *drives)["Cache"]) == ["One 20 GB", "One 21 GB"]


def test_what_was_not_measured_takes_no_section_and_one_number_no_chart(client):
    drives = [make_run(make_drive(model), sweep("randread")).drive for model in "AB"]
    make_run(drives[0], one_job("write", fdatasync=1))
    make_drive("Disk", kind="hdd", role="hdd_baseline")
    for path in ("/", "/drives/", "/value/", "/compare/", drives[0].get_absolute_url()):
        page = client.get(path).text
        assert not re.search(
            r'class="(empty|bars)|>(Price|Sustained|The write cliff)<|<dd>Unknown', page
        )
    for path in ("/compare/", drives[0].get_absolute_url()):
        said = text_of(client.get(path).text)
        assert (said.count("Not measured"), "Disk" in said) == (1, False)
        assert 'class="one-number"' in client.get(path).text


def test_simulated_is_said_once_unless_real_drives_are_on_the_page(client):
    run, _ = (make_run(make_drive(m, "5", simulated=True), origin="simulated") for m in "AB")
    own = run.drive.get_absolute_url()
    for path in ("/", "/drives/", "/value/", "/compare/", "/runs/", own):
        assert text_of(client.get(path).text).lower().count("simulated") == 1, path
    real = make_run(make_drive("Real", capacity_bytes=10**11)).drive
    for path in ("/", "/drives/", "/runs/", f"/compare/?drive={real.slug}&drive={run.drive.slug}"):
        said = text_of(client.get(path).text)
        assert "every drive on this page" not in said, path
        assert re.search(r"Testco A 20 GB \(?simulated", said), path


def test_value_names_a_winner_that_can_be_trusted_before_its_filters(client):
    make_run(measured("Unsteady", 400, "1"), {LOG_NAME: bandwidth_log([500] * 40)})
    measured("Steady", 100, "9")
    said = unfolded(client, "/value/")
    assert said.index("Steady 20 GB is the best value") < said.index("At least")
    assert "passed over" in said


def test_an_ethernet_line_is_drawn_only_when_asked_for(client):
    path = make_run(make_drive()).drive.get_absolute_url()
    guides = client.get(path).context["charts"]["write_cliff"].guides
    assert [guide.label for guide in guides] == ["Cliff at 10 GB"]
    assert "Gigabit Ethernet, 118 MB/s" in client.get(f"{path}?network=1").text


def test_the_lists_buttons_and_the_menu_take_the_ticks_along(client):
    def led_to(query):
        return client.get(f"/drives/?search=&kind=ssd&ordering=price&drive=a&drive=b&{query}").url

    assert led_to("go=value") == "/value/?drive=a&drive=b"
    assert led_to("sort=name") == "/drives/?ordering=name&kind=ssd&drive=a&drive=b"
    assert led_to("clear=filters") == "/drives/?ordering=price&drive=a&drive=b"
    assert client.get("/drives/?go=//elsewhere.example").status_code == 200
    assert 'href="/compare/?drive=a&amp;drive=b"' in client.get("/method/?drive=a&drive=b").text
    assert 'href="/compare/"' in client.get("/runs/?drive=a").text


def test_more_drives_cost_no_more_queries(client, settings):
    def counts():
        compared = "/compare/?" + "&".join(f"drive={drive.slug}" for drive in drives)
        for path in ("/", "/drives/", "/value/", compared, drives[0].get_absolute_url()):
            with CaptureQueriesContext(connection) as queries:
                client.get(path)
            yield len(queries)

    settings.PAGE_CACHE_SECONDS = 0
    drives = [measured("A", 200, "9"), measured("B", 400, "8")]
    list(counts())  # The first requests fill caches of their own.
    before = list(counts())
    drives += [measured(model, 500, "7") for model in "CDE"]
    assert list(counts()) == before
