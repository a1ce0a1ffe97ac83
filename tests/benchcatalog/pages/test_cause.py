"""What pages and the API say of a cliff's cause."""

import pytest

from drives.models import Drive
from runs.rankings.value import best_value_by_use
from tests.catalog import make_drive, make_run, standing
from tests.temperatures import PINNED, WARMING, overheating, readings, write_files

pytestmark = pytest.mark.django_db
SIZE = {"capacity_bytes": 80 * 10**9}


def test_heat_gives_no_cache_size_anywhere(client):
    run = make_run(make_drive(**SIZE), overheating())
    drive = run.drive
    for url in (drive.get_absolute_url(), run.get_absolute_url()):
        page = client.get(url).text
        assert "Cooling may help" in page
        assert "Overheats at 78 °C" in page
        assert "<dt>Cache</dt><dd>Unknown" in page
    assert "Size unknown" in client.get("/drives/").text
    row = client.get(f"/api/v1/drives/{drive.slug}/").json()["standing"]
    assert (row["status"], row["cliff_cause"], row["cache_bytes"]) == ("ranked", "heat", None)

    cool = make_run(drive, write_files(readings(WARMING), stretches=((100, 500), (299, 100))))
    make_run(drive, overheating(stretches=((100, 500), (301, 100))))
    assert (standing(drive).run, standing(drive).cliff_cause) == (cool, "cache")
    assert "Its cache ended" in client.get(drive.get_absolute_url()).text


def test_an_unknown_cause_claims_no_cache_and_a_hard_drives_label_is_doubted(client):
    drive = make_drive(kind="hdd", recording="cmr", capacity_bytes=30 * 10**9)
    make_run(drive, write_files(stretches=((100, 180), (300, 40))))
    page = client.get(drive.get_absolute_url()).text
    assert "<dt>Likely cache</dt><dd>18 GB<small>probably shingled, not CMR" in page
    assert "The cause is unknown" in page
    assert "Its specification says CMR" in page


@pytest.mark.parametrize(("hot_seconds", "has_size"), [(120, False), (360, True)])
def test_an_old_run_that_was_hot_at_its_cliff_has_no_cache_size(hot_seconds, has_size):
    run = make_run(make_drive(**SIZE), write_files(), temperatures=[[60, 50], [hot_seconds, 76]])
    assert standing(run.drive).cliff_cause == "unknown"
    assert bool(standing(run.drive).cache_bytes) == has_size


@pytest.mark.parametrize(("celsius", "has_sizes"), [(76, False), (55, True)])
def test_an_old_run_in_parts_that_was_hot_has_no_cache_sizes(celsius, has_sizes):
    files = write_files(name="cache-by-fill-0") | write_files(name="cache-by-fill-50")
    run = make_run(make_drive(**SIZE), files, temperatures=[[60, 50], [800, celsius]])
    assert bool(run.findings["cache_by_fill"]) == has_sizes


def test_an_ssd_that_writes_in_waves_has_no_cache_size(client):
    files = write_files(stretches=[(20, 500), (120, 100)] * 5)
    drive = make_run(make_drive(capacity_bytes=110 * 10**9), files).drive
    assert (standing(drive).has_cliff, standing(drive).cache_bytes) == (True, None)
    page = client.get(drive.get_absolute_url()).text
    assert "<dt>Cache</dt><dd>Unknown<small>its speed comes in waves" in page
    assert "likely a full cache" not in page


@pytest.mark.parametrize(
    ("files", "cause"), [(overheating(), "heat"), (write_files(readings(PINNED)), "unknown")]
)
def test_a_drive_that_heat_may_have_slowed_wins_no_pick(client, files, cause):
    hot = make_run(make_drive("Hot", "1", **SIZE), files).drive
    assert standing(hot).cliff_cause == cause
    cool, dear = (
        make_run(make_drive(model, price, **SIZE), write_files(readings(WARMING))).drive
        for model, price in (("Cool", "50"), ("Dear", "90"))
    )
    assert client.get("/value/").context["winner"] == cool
    assert {each.drive for each in best_value_by_use(Drive.objects.all())} == {cool}
    page = client.get("/compare/", {"drive": [hot.slug, cool.slug, dear.slug]})
    assert f"{cool} has the lowest price per sustained MB/s" in page.text
    assert f"{hot} is left out, for running hot." in page.text
