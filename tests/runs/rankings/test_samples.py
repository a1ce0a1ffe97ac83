"""Whether the drive in the shop is the one that was reviewed: samples, ranges and pins."""

from datetime import UTC, datetime, timedelta
from html import unescape

import pytest

from benchcatalog.history.models import Edit
from runs.ingest.analysis_jobs import analyse_run
from runs.ingest.corrections import delete_runs, save_correction
from runs.models import Run
from runs.rankings.samples import difference_from_others, samples_of, to_overlay
from tests.catalog import GB, make_drive, make_run, standing
from tests.invented_reports import sweep
from tests.logs import LOG_NAME, bandwidth_log, cliff_log, steps

pytestmark = pytest.mark.django_db
MAY = datetime(2025, 5, 1, tzinfo=UTC)


def write(cache_gb=10, slow=50):
    """All of a 20 GB drive."""
    seconds = round((20 - cache_gb) * 1000 / slow)
    return {LOG_NAME: cliff_log(round(2 * cache_gb), 500, seconds, slow)}


def sample(drive, files, days=0, **fields):
    return make_run(drive, files, measured_at=MAY + timedelta(days), date_stated=True, **fields)


def correct(run, **fields):
    for name, value in fields.items():
        setattr(run, name, value)
    save_correction(run, fields)


@pytest.fixture
def swapped():
    drive = make_drive(price=20)
    old = sample(drive, write(10, 100), firmware="A1", device_identity="SERIAL-OLD")
    return old, sample(drive, write(4, 50), 30, firmware="B2", device_identity="SERIAL-NEW")


@pytest.mark.parametrize(
    ("first", "second", "speeds", "caches"),
    [
        (write(10, 50), write(11, 52), "", ""),
        (write(10, 50), write(10, 100), "50 to 100 MB/s", ""),
        (write(10, 50), write(4, 50), "", "4 to 10 GB"),
        # One window of the log is a third of this cache.
        (write(1.5, 50), write(2, 50), "", ""),
        (write(10, 50), {LOG_NAME: bandwidth_log(steps((400, 50)))}, "", "none to 10 GB"),
        (write(4, 365), write(4, 385), "", ""),
    ],
    ids=["alike", "speed", "cache", "within a window", "cache gone", "too slight for a cliff"],
)
def test_a_changed_speed_or_cache_is_flagged_with_its_range(first, second, speeds, caches):
    drive = make_drive()
    assert all(make_run(drive, files).ranked for files in (first, second))
    found = standing(drive)
    assert (found.speed_range, found.cache_range) == (speeds, caches)
    assert found.runs_disagree == bool(speeds or caches)


@pytest.mark.parametrize(
    "against", [{"behind_raid": True}, {"link_below_best": True}, {"trimmed": False}], ids=str
)
def test_a_hindered_run_is_listed_but_keeps_no_drive_out_of_the_picks(client, against):
    drive = make_drive(price=20)
    make_run(drive, write(10, 100))
    hindered = make_run(drive, write(4, 50), **against)
    assert hindered.ranked and not standing(drive).runs_disagree
    assert list(client.get("/").context["best_value"]) == [drive]
    assert [each.is_compared for each in samples_of(drive)] == [False, True]
    assert difference_from_others(hindered) == ""


@pytest.mark.parametrize(("controller", "disagree"), [("RAID one", True), ("RAID two", False)])
def test_runs_behind_raid_disagree_only_behind_the_same_controller(controller, disagree):
    drive = make_drive()
    make_run(drive, write(10, 100), controller="RAID one")
    make_run(drive, write(10, 50), controller=controller)
    assert standing(drive).runs_disagree == disagree


def test_samples_and_their_range_are_public_and_serial_numbers_are_not(client, swapped):
    old, new = swapped
    slug, overlay = old.drive.slug, f"/compare/?run={new.pk}&run={old.pk}"
    for path in ("/drives/", "/value/", f"/compare/?drive={slug}", f"/drives/{slug}/"):
        page = unescape(client.get(path).text)
        assert "50 to 100 MB/s" in page and "SERIAL" not in page, path
    assert f'href="{overlay}#cliff"' in page and "A1" in page
    assert "(firmware A1) is fastest" in client.get(overlay).text
    reply = client.get(f"/api/v1/drives/{slug}/samples/")
    rows = [(r["run"], r["firmware"], r["unit"], r["cache_bytes"]) for r in reply.json()["results"]]
    assert rows == [
        (new.pk, "B2", 2, pytest.approx(4 * GB, rel=0.01)),
        (old.pk, "A1", 1, pytest.approx(10 * GB, rel=0.01)),
    ]
    assert "SERIAL" not in reply.text
    for route, key in (("runs", "id"), ("measurements", "run")):
        found = client.get(f"/api/v1/{route}/?firmware=a1").json()["results"]
        assert [row[key] for row in found] == [old.pk]


def test_an_overlay_of_too_many_samples_keeps_the_extremes():
    drive = make_drive()
    runs = [sample(drive, write(10, slow), day) for day, slow in enumerate((25, 100, 50, 51, 52))]
    kept = to_overlay(samples_of(drive), standing(drive), most=3)
    assert [each.run for each in kept] == [runs[4], runs[1], runs[0]]


def test_a_new_sample_is_told_how_it_differs(swapped):
    old, new = swapped
    assert difference_from_others(new) == (
        "This sample differs from the other. It sustains 50 MB/s after a cache of 4 GB "
        f"(firmware B2), while run {old.pk} of 1 May 2025 sustains 100 MB/s after a cache of "
        "10 GB (firmware A1). Its maker may have changed its parts."
    )
    correct(old, published=False)
    assert difference_from_others(sample(new.drive, write(4, 51), 60)) == ""


def test_a_pinned_run_stands_with_its_reason_and_hides_no_disagreement(client, maintainer, swapped):
    old, _ = swapped
    assert maintainer.post(f"/manage/runs/{old.pk}/pin/", {"pin_reason": " "}).status_code == 200
    for _ in range(2):
        maintainer.post(f"/manage/runs/{old.pk}/pin/", {"pin_reason": "Still <b>sold</b>"})
    sample(old.drive, write(4, 51), 60)
    found = client.get(f"/api/v1/drives/{old.drive.slug}/").json()["standing"]
    assert (found["run"], found["pin_reason"]) == (old.pk, "Still <b>sold</b>")
    assert found["runs_disagree"]
    for path in (old.drive.get_absolute_url(), f"/runs/{old.pk}/", "/compare/"):
        assert "Still &lt;b&gt;sold" in client.get(path).text, path
    maintainer.post(f"/manage/runs/{old.pk}/unpin/")
    assert (standing(old.drive).run != old, standing(old.drive).pin_reason) == (True, "")
    pins = Edit.objects.filter(who="bo").order_by("id")
    assert [each.what.split()[0] for each in pins] == ["pinned", "unpinned"]


def test_a_drive_has_one_pin_and_only_on_a_ranked_run_of_the_sites(api, swapped):
    old, new = swapped
    short = make_run(old.drive, {LOG_NAME: cliff_log(slow_seconds=20)})
    owners = make_run(old.drive, write(5), origin="owner")
    codes = [
        api.patch(f"/api/v1/runs/{run.pk}/", {"pin_reason": "Why"}).status_code
        for run in (new, old, short, owners)
    ]
    assert codes == [200, 200, 400, 400]
    assert list(Run.objects.exclude(pin_reason="")) == [old]


@pytest.mark.parametrize("fate", ["withdrawn", "moved", "deleted"])
def test_a_pin_ends_when_its_run_leaves_the_drive(swapped, fate):
    old, new = swapped
    correct(Run.objects.get(pk=old.pk), pin_reason="Why")
    if fate == "deleted":
        delete_runs(Run.objects.filter(pk=old.pk))
    else:
        correct(old, **{"drive": make_drive("Two")} if fate == "moved" else {"published": False})
    assert (standing(new.drive).run, standing(new.drive).pin_reason) == (new, "")
    assert not Run.objects.exclude(pin_reason="")


def test_a_pin_rests_while_its_run_is_unranked_and_outlives_an_analysis(api, swapped):
    old, new = swapped
    correct(old, pin_reason="Why")
    assert api.patch(f"/api/v1/runs/{old.pk}/", {"filled_first": True}).status_code == 200
    assert (standing(old.drive).run, standing(old.drive).pin_reason) == (new, "")
    assert "Its pin has no effect" in api.get(old.get_absolute_url()).text
    correct(old, filled_first=False)
    assert api.post(f"/api/v1/runs/{old.pk}/reanalyse/").status_code == 202
    assert standing(old.drive).run == old
    analyse_run(old.pk)
    old.refresh_from_db()
    assert (old.state, standing(old.drive).run, standing(old.drive).pin_reason) == (
        *("done", old, "Why"),
    )


def test_a_pinned_run_stands_for_its_other_tests_too():
    drive = make_drive()
    old = sample(drive, write() | sweep("randread", 5000))
    sample(drive, sweep("randread", 9000), 30)
    correct(old, pin_reason="Why")
    assert standing(drive).results["random-read"]["run"] == old.pk
