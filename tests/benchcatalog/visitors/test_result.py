import pytest

from benchcatalog.visitors.models import Check
from benchcatalog.web import sharing
from runs.models import Origin
from tests.archives import tarred, zipped
from tests.benchcatalog.visitors.steps import checked, noted, page_of, send, text_of
from tests.catalog import GB, make_drive, make_run
from tests.invented_reports import one_job
from tests.logs import LOG_NAME, analyse, bandwidth_log, cliff_log, fio_files, steps, without_files


def make_baseline(**fields):
    drive = make_drive("Spinner", kind="hdd", role="hdd_baseline", **fields)
    origin = Origin.SIMULATED if drive.simulated else Origin.UPLOAD
    make_run(drive, {LOG_NAME: bandwidth_log(steps((200, 100)))}, origin=origin)


def drawn(client, page):
    traces = client.get(f"{page}?plotly").json()["write-cliff"]["data"]
    return " | ".join(trace.get("name", "") for trace in traces)


@pytest.mark.parametrize("form", ["device-cliff", "interrupted", "stonewall", "normal-text"])
def test_the_figures_are_those_of_analyze(form):
    files = fio_files(form)
    for sent in (files, {"run.tar.gz": tarred(files)}):
        assert without_files(checked(sent)["measurements"]) == without_files(analyse(files))


def test_word_that_fio_was_stopped_is_kept():
    files = fio_files("device-cliff") | {"stderr.txt": b"fio: terminating on signal 2\n"}
    warnings = checked(files)["measurements"][0]["warnings"]
    assert "interrupted" in [each["code"] for each in warnings]


def test_the_curve_is_drawn_over_the_same_model_and_the_references(client):
    make_run(make_drive())
    make_run(make_drive("Fancy", role="premium_reference"))
    make_baseline()
    check = checked({LOG_NAME: cliff_log(slow_seconds=60, slow=25)} | noted())
    assert check["drive"] == "testco-one-20gb"
    assert check["against_catalog"]["outcome"] == "much_slower"
    assert check["verdict"] == (
        "Writes 10 GB at 500 MB/s, then 25 MB/s: a quarter of the hard drive's speed."
    )
    for name in ("Your drive", "One 20 GB", "Spinner 20 GB (baseline", "Fancy 20 GB (reference"):
        assert name in drawn(client, check["page_url"])


def test_the_same_model_is_found_by_its_other_names_too():
    drive = make_drive(other_names="TSTC X9000")
    assert checked({LOG_NAME: cliff_log()} | noted("TSTC X9000"))["drive"] == drive.slug


def test_the_visitor_can_choose_and_change_the_drive(client):
    make_run(drive := make_drive())
    page = page_of({LOG_NAME: cliff_log(slow=48)})
    assert "Say which drive this is" in client.get(page).text
    assert "is as measured" in client.post(f"{page}drive/", {"drive": drive.slug}, follow=True).text
    assert "Say which drive" in client.post(f"{page}drive/", {"drive": ""}, follow=True).text


def test_a_large_catalog_is_searched(client, monkeypatch):
    monkeypatch.setattr("benchcatalog.visitors.forms.MAX_DRIVES_OFFERED", 1)
    old, _ = make_drive("Old"), make_drive("New")
    page = page_of()
    for address in (page, f"{page}offer/"):
        assert old.slug not in client.get(address).text
        assert old.slug in client.get(address, {"find": "old"}).text


def test_simulated_drives_are_never_the_measure(client):
    make_baseline(simulated=True)
    make_run(twin := make_drive(simulated=True), origin=Origin.SIMULATED)
    check = checked({LOG_NAME: cliff_log()} | noted())
    page = check["page_url"]
    client.post(f"{page}drive/", {"drive": twin.slug})
    assert Check.objects.get().drive is None
    assert "hard drive" not in check["verdict"]
    assert "Testco" not in drawn(client, page)
    assert "references are left out: they are simulated" in client.get(page).text


def test_a_write_that_may_be_all_cache_proves_nothing(client):
    make_baseline()
    check = checked({LOG_NAME: bandwidth_log(steps((20, 500)))})
    assert "hard drive" not in check["verdict"]
    assert check["uses"]["big_copies"]["rating"] == "not_measured"
    assert "proves nothing about sustained speed" in client.get(check["page_url"]).text


def test_a_write_of_the_whole_drive_needs_no_cliff():
    check = checked({LOG_NAME: bandwidth_log(steps((20, 500)))} | noted(capacity_bytes=10 * GB))
    assert check["uses"]["big_copies"]["rating"] == "good"


def test_a_report_without_a_log_gets_its_average_over_the_catalog(client):
    make_baseline()
    page = page_of(one_job("write", bs=2**20, iops=100))
    text = text_of(client.get(page))
    assert "Writes 6.29 GB at 105 MB/s on average." in text
    assert "Your drive, 105 MB/s on average" in text


def test_other_tests_are_rated_without_a_write(client):
    check = checked(one_job("write", fdatasync=1, iops=400))
    assert check["uses"]["databases"]["rating"] == "fair"
    assert "no sequential write" in client.get(check["page_url"]).text


def test_what_cannot_be_read_is_named(client):
    broken = zipped({LOG_NAME: cliff_log()})[:-30]
    check = checked({"notes.txt": b"hello", "run.zip": broken})
    assert check["state"] == "failed"
    text = text_of(client.get(check["page_url"]))
    assert "notes.txt: is not a fio report" in text
    assert "run.zip: is damaged" in text


def test_the_script_and_the_plain_form_both_hear_of_a_mistake(client):
    assert "Choose the result" in send({}, to="/check/").text
    reply = client.post("/check/", {"text": ""}, headers={"Accept": "application/json"})
    assert reply.json()["errors"][0].startswith("Choose the result")


def test_a_result_is_placed_between_its_nearest_real_neighbours(client):
    for speed in (20, 25, 40, 80, 100, 200):
        make_run(make_drive(f"S{speed}"), {LOG_NAME: bandwidth_log([speed] * (20_000 // speed))})
    make_run(make_drive("Demo", simulated=True), {LOG_NAME: cliff_log(slow=60)}, origin="simulated")
    page = client.get(page_of({LOG_NAME: cliff_log()}))
    placing = page.context["placing"]
    assert [each.model for each in [*placing.faster, *placing.slower]] == [
        "S100",
        "S80",
        "S40",
        "S25",
    ]
    assert "would be 4th of 7 so far" in page.text


def test_a_write_that_may_be_all_cache_gets_no_place(client):
    make_run(make_drive())
    for speed in (10, 500):
        page = client.get(page_of({LOG_NAME: bandwidth_log(steps((20, speed)))}))
        assert (page.context["placing"], "neighbours" in page.text) == (None, False)


def test_a_private_picture_is_kept_nowhere_and_does_not_name_its_page(client, monkeypatch):
    drawings = []
    monkeypatch.setattr(sharing, "as_png", lambda image: drawings.append(image) or b"PNG")
    page = page_of({LOG_NAME: cliff_log()})
    assert 'data-picture="?png=write-cliff"' in client.get(page).text
    replies = [client.get(f"{page}?png=write-cliff") for _ in range(2)]
    assert all("no-store" in reply["Cache-Control"] for reply in replies)
    assert len(drawings) == 2
    assert "a private result on testserver" in drawings[0]
    assert page.split("/")[2] not in drawings[0]
