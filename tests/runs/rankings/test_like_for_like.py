"""Which run stands for a drive, when people bring what they really have."""

import pytest

from runs.ingest.corrections import save_correction
from runs.models import Measurement
from tests.catalog import GB, make_drive, make_run, standing
from tests.invented_reports import job, one_job, report, sweep, verify
from tests.logs import LOG_NAME, bandwidth_log, cliff_log, codes, steps

pytestmark = pytest.mark.django_db
INTERRUPTED = "fio: terminating on signal 2\n"
SLOW, FAST = cliff_log(slow_seconds=156, slow=64), cliff_log(10, 1000, 21, 487)


def published_run(drive, test):
    return standing(drive).results.get(test, {}).get("run")


def correct(run, **changes):
    for name, value in changes.items():
        setattr(run, name, value)
    save_correction(run, changes)


@pytest.mark.parametrize(
    "newer",
    [
        one_job("randwrite", iops=400_000, direct=0),
        one_job("randwrite", iops=200, fsync=1),
        one_job("randwrite", seconds=5),
        one_job("randwrite", iops=100, rate_iops=100),
        sweep(bs=65536),
        {"cut.json": report(job("cut", "randwrite"), before=INTERRUPTED)},
    ],
    ids=["buffered", "fsync", "five seconds", "rate", "other blocks", "interrupted"],
)
def test_a_lesser_run_does_not_replace_a_sweep(client, newer):
    good = make_run(make_drive(), sweep())
    make_run(good.drive, newer)
    assert published_run(good.drive, "random-write") == good.pk
    chart = client.get(good.drive.get_absolute_url()).context["charts"]["random_write"]
    assert chart.lines[0].x == [10_000 * 2**n for n in range(7)]


def test_of_equal_sweeps_the_newest_sound_and_published_one_counts():
    drive = make_drive()
    older, newer = make_run(drive, sweep("randread")), make_run(drive, sweep("randread", 5000))
    make_run(drive, sweep("randread", 99), outcome="cancelled")
    assert (standing(drive).random_read_iops, published_run(drive, "random-read")) == (
        5000,
        newer.pk,
    )
    correct(newer, published=False)
    assert published_run(drive, "random-read") == older.pk
    correct(older, drive=make_drive("Other"))
    assert (standing(drive).results, standing(older.drive).random_read_iops) == ({}, 10_000)


def test_only_single_4_kib_reads_give_the_figure_that_drives_sort_by():
    for model, files in {
        "A": sweep("randread", bs=512),
        "B": sweep("randread", depths=[4]),
    }.items():
        drive = make_run(make_drive(model), files).drive
        assert ("random-read" in standing(drive).results, standing(drive).random_read_iops) == (
            True,
            None,
        )


@pytest.mark.parametrize(
    ("options", "stated", "code"),
    [({"fsync": 1}, {}, "flushes"), ({}, {"filled_first": True}, "began_full")],
)
def test_a_flushed_write_or_one_on_a_full_drive_is_not_ranked(client, options, stated, code):
    files = one_job("write", bs=2**20, iodepth=32, iops=86.7, seconds=220, **options)
    run = make_run(make_drive(), files | {"job_bw.1.log": cliff_log()}, **stated)
    assert (run.status, codes(run.reasons)) == ("unranked", {code})
    assert "When empty" not in client.get(run.drive.get_absolute_url()).text


def test_a_larger_drives_log_is_not_ranked_shown_or_recommended(client):
    log = {LOG_NAME: bandwidth_log(steps((50, 2000), (900, 1000)))}
    run = make_run(make_drive(price="20", capacity_bytes=240 * GB), log)
    assert codes(run.reasons) == {"wrong_drive"}
    assert client.get("/api/v1/rankings/").json()["results"] == []
    assert "Best value for" not in client.get("/").text
    assert client.get(run.drive.get_absolute_url()).context["charts"]["write_cliff"].is_empty


@pytest.mark.parametrize(
    "files",
    [
        {f"slow/{LOG_NAME}": SLOW, f"fast/{LOG_NAME}": FAST},
        {"slow_bw.1.log": SLOW, "fast_bw.1.log": FAST},
    ],
    ids=["two folders", "one folder"],
)
def test_a_run_of_two_drives_counts_once_a_maintainer_picks(client, admin_client, files):
    run = make_run(make_drive(), files)
    assert (run.status, codes(run.reasons)) == ("unranked", {"several_drives"})
    page = admin_client.get(run.get_absolute_url())
    assert "Which of these" in page.text
    assert "Which of these" not in client.get(run.get_absolute_url()).text
    (slow,) = (each for each in page.context["candidates"] if "slow" in str(each))
    admin_client.post(f"/manage/runs/{run.pk}/pick/", {"position": slow.position})
    assert standing(run.drive).sustained_bytes_per_second == pytest.approx(64e6, rel=1e-3)
    admin_client.post(f"/manage/runs/{run.pk}/pick/", {"position": "none"})
    assert standing(run.drive).run is None


def test_the_api_picks_by_name_and_the_other_drives_sweep_stays_out(api):
    files = {
        f"{folder}/{name}": text
        for folder, iops in {"a": 100, "b": 9000}.items()
        for name, text in sweep("randread", iops).items()
    }
    run = make_run(make_drive(), files)
    assert standing(run.drive).results == {}
    address = f"/api/v1/runs/{run.pk}/"
    assert api.patch(address, {"picked_measurement": "nobody"}).status_code == 400
    name = next(m["name"] for m in api.get(address).json()["measurements"] if m["file"][0] == "a")
    assert api.patch(address, {"picked_measurement": name}).json()["validity"]["sound"]
    assert standing(run.drive).random_read_iops == 100
    assert len(standing(run.drive).results["random-read"]["measurements"]) == 7


def test_a_drive_whose_runs_disagree_says_so_everywhere_and_is_never_recommended(client):
    steady, fickle = make_run(make_drive("Steady", "30")).drive, make_drive("Fickle", "10")
    for log in (SLOW, FAST):
        make_run(fickle, {LOG_NAME: log})
    for path in ["/", "/drives/", "/value/", "/compare/", fickle.get_absolute_url()]:
        assert "runs disagree" in client.get(path).text, path
    assert list(client.get("/").context["best_value"]) == [steady]
    assert client.get("/value/").context["charts"]["frontier"].lines[0].x == [30]
    rankings = client.get("/api/v1/rankings/").json()["results"]
    assert [row["runs_disagree"] for row in rankings] == [True, False]


def test_a_unit_that_fails_verify_takes_only_its_own_runs_out(client):
    drive = make_drive()
    honest = make_run(drive, device_identity="HONEST")
    make_run(drive, {LOG_NAME: FAST}, device_identity="FAKE")
    make_run(drive, sweep("randread"), device_identity="FAKE")
    failed = make_run(drive, verify(bad_blocks=750), device_identity="FAKE")
    assert failed.findings["verify"] == {"good_bytes": 250 * 2**20, "bad_bytes": 750 * 2**20}
    found = standing(drive)
    assert (found.run, found.runs_disagree, list(found.results)) == (
        honest,
        False,
        ["sustained-write"],
    )
    for path in [
        failed.get_absolute_url(),
        drive.get_absolute_url(),
        f"/compare/?drive={drive.slug}",
    ]:
        text = client.get(path).text
        assert "Only part of it was tested, and 786 MB of the 1.05 GB written did not" in text
        assert "really holds" not in text and "FAKE" not in text
    later = make_run(drive, {LOG_NAME: SLOW}, device_identity="FAKE")
    later.refresh_from_db()
    assert codes(later.reasons) == {"failed_unit"}
    correct(failed, published=False)
    assert (standing(drive).run, standing(drive).failed_units) == (later, [])


@pytest.mark.parametrize(
    ("bad_blocks", "said"),
    [(18_000, "It claims 19.9 GB but really holds 1.05 GB"), (1, "1.05 MB of the 19.9 GB written")],
)
def test_a_verify_of_a_whole_drive_gives_its_real_size(client, bad_blocks, said):
    failed = make_run(make_drive(), verify(19_000, bad_blocks))
    for record in (failed, failed.drive):
        assert said in client.get(record.get_absolute_url()).text


def test_an_upload_that_fails_verify_blames_no_other_upload(client):
    drive = make_drive()
    ranked, passed = make_run(drive), make_run(drive, verify(19_000))
    make_run(drive, verify(bad_blocks=1))
    assert (standing(drive).run, published_run(drive, "verify")) == (ranked, passed.pk)
    assert "passed verify" in client.get(drive.get_absolute_url()).text


def test_each_measurement_is_found_by_its_test_and_names_its_file(client):
    make_run(make_drive(), sweep(depths=[1]) | one_job("write", "etcd", fdatasync=1, direct=0))
    (found,) = client.get("/api/v1/measurements/?test=sync-write").json()["results"]
    assert (found["test"], found["file"]) == ("sync-write", "etcd.json")
    assert set(Measurement.objects.values_list("test", flat=True)) == {"sync-write", "random-write"}


def test_an_owners_run_counts_only_while_the_site_has_none(client):
    drive = make_drive()
    own = make_run(drive, {LOG_NAME: cliff_log(slow_seconds=50)} | sweep(depths=[1]))
    sent = make_run(drive, {LOG_NAME: FAST} | sweep(), origin="owner")
    assert (standing(drive).run, published_run(drive, "random-write")) == (own, own.pk)
    correct(own, published=False)
    assert (standing(drive).run, published_run(drive, "random-write")) == (sent, sent.pk)
    assert "Sent in by an owner" in client.get("/drives/").text


def whole_write(name="job", log=None, seconds=220, **options):
    """20 GB, with its report."""
    usual = {"bs": 2**20, "iodepth": 32, "write_bw_log": name} | options
    iops = 20 * GB / usual["bs"] / seconds
    report = one_job("write", name, iops=iops, seconds=seconds, **usual)
    return report | {f"{name}_bw.1.log": log or cliff_log()}


@pytest.mark.parametrize(
    ("options", "reasons"),
    [
        ({"time_based": 1, "runtime": 220}, set()),
        ({"io_size": 20 * GB}, set()),
        ({"loops": 2}, set()),
        ({"time_based": 1, "runtime": 220, "size": 15 * GB}, {"wrong_drive"}),
        ({"time_based": 1, "runtime": 220, "size": 30 * GB}, {"wrong_drive"}),
        ({}, {"wrong_drive"}),
    ],
)
def test_a_write_that_starts_over_is_not_taken_for_a_larger_drives(options, reasons):
    early_cliff = cliff_log(4, 500, 216, 18_000 / 216)
    run = make_run(make_drive(capacity_bytes=10 * GB), whole_write(log=early_cliff, **options))
    assert codes(run.reasons) == reasons


def test_a_larger_drives_other_tests_do_not_count_either():
    run = make_run(make_drive(capacity_bytes=10 * GB), whole_write() | sweep("randread"))
    assert (codes(run.reasons), standing(run.drive).results) == ({"wrong_drive"}, {})


def test_of_one_drives_writes_at_several_depths_the_standard_one_is_ranked():
    shallow = whole_write("a", bandwidth_log([20] * 1000), seconds=1000, iodepth=1)
    run = make_run(make_drive(), shallow | whole_write("b") | sweep("randread"))
    found = standing(run.drive)
    assert found.sustained_bytes_per_second == pytest.approx(50e6, rel=0.01)
    assert found.random_read_iops == 10_000
    alike = whole_write("a", bandwidth_log([20] * 1000), seconds=1000) | whole_write("b")
    assert make_run(make_drive("Two"), alike).holds_several_drives


@pytest.mark.parametrize(("trimmed", "reasons"), [(True, set()), (False, {"began_full"})])
def test_a_drive_that_its_write_filled_for_the_reads_did_not_begin_full(trimmed, reasons):
    files = whole_write() | sweep("randread")
    run = make_run(make_drive(), files, trimmed=trimmed, filled_first=True)
    assert codes(run.reasons) == reasons


def test_either_of_two_drives_verify_runs_can_be_picked(admin_client):
    files = {
        f"{folder}/{name}": text
        for folder, found in {"a": verify(2000), "b": verify(bad_blocks=750)}.items()
        for name, text in found.items()
    }
    run = make_run(make_drive(), files)
    for each in admin_client.get(run.get_absolute_url()).context["candidates"]:
        admin_client.post(f"/manage/runs/{run.pk}/pick/", {"position": each.position})
        run.refresh_from_db()
        run.clean()
        assert run.failed_verify == each.figures["file"].startswith("b/")
    assert run.picked_measurement


def test_a_drive_that_began_full_says_nothing_of_its_cache_by_fill():
    drive = make_drive(capacity_bytes=80 * GB)
    emptied = make_run(drive, whole_write("cache-by-fill-0"), trimmed=True)
    files = whole_write("cache-by-fill-0") | whole_write("cache-by-fill-50")
    full = make_run(drive, files, trimmed=False, filled_first=True)
    assert emptied.findings["cache_by_fill"] and full.findings["cache_by_fill"] is None
    assert published_run(drive, "cache-by-fill") == emptied.pk
