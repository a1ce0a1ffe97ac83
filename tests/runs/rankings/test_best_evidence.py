"""A drive is published by its best evidence, and never by a figure of something else."""

import json

import pytest

from runs.analysis.ceilings import link_bytes_per_second
from tests.catalog import GB, make_drive, make_run, standing
from tests.invented_reports import one_job, sweep, verify
from tests.logs import (
    LOG_NAME,
    MB,
    bandwidth_log,
    cliff_log,
    codes,
    json_job,
    json_report,
    steps,
)

pytestmark = pytest.mark.django_db
SLOWER = {LOG_NAME: cliff_log(50, 200, 400, 25)}


def flat(mb_per_second, gb=20):
    return {LOG_NAME: bandwidth_log(steps((round(1000 * gb / mb_per_second), mb_per_second)))}


def reported(*, fields=None, **options):
    """The default drive's write, with a report."""
    entry = json_job(mb=20_000, seconds=220, fields=fields, write_bw_log="w", **options)
    return {"w.json": json_report(entry), "w_bw.1.log": cliff_log()}


@pytest.mark.parametrize(
    "against",
    [
        {"behind_raid": True},
        {"link_below_best": True},
        {"link_speed": "USB 5 Gb/s"},
        {"temperatures": [[0, 40], [60, 78]]},
        {"trimmed": False},
    ],
    ids=str,
)
def test_a_later_run_with_something_against_it_stands_only_if_alone(against):
    drive = make_drive(interface="sata")
    good, later = make_run(drive), make_run(drive, SLOWER, **against)
    assert (later.ranked, standing(drive).run) == (True, good)
    alone = make_run(make_drive("Two", interface="sata"), SLOWER, **against)
    make_run(alone.drive, {LOG_NAME: cliff_log(slow_seconds=20)})
    assert standing(alone.drive).run == alone


def test_what_is_unknown_is_not_held_against_a_run():
    drive = make_drive()
    make_run(drive, trimmed=True, behind_raid=False, link_below_best=False)
    assert make_run(drive, SLOWER) == standing(drive).run


def test_a_fuller_sweep_behind_raid_does_not_replace_a_plain_one():
    plain = make_run(make_drive(), sweep("randread", depths=[1]), trimmed=False)
    make_run(plain.drive, sweep("randread", 5000), behind_raid=True)
    assert standing(plain.drive).results["random-read"]["run"] == plain.pk


@pytest.mark.parametrize(
    ("files", "stated", "reason"),
    [
        (flat(36), {"link_speed": "USB 480 Mb/s"}, "link_bound"),
        (flat(270), {"link_speed": "SATA II", "link_below_best": True}, "link_bound"),
        (flat(3000), {}, "too_fast"),
        (reported(fields={"usr_cpu": 60, "sys_cpu": 38}), {}, "cpu_bound"),
        (one_job("read", bs=MB, iops=38), {"link_speed": "usb 2.0"}, "link_bound"),
        (one_job("read", bs=MB, iops=3000) | sweep("randread"), {}, "too_fast"),
        (sweep("randread", 1000), {"filled_first": False}, "not_filled"),
        (sweep("randread", 1000), {"trimmed": True}, "not_filled"),
        (verify(blocks=1000), {}, "partial_verify"),
    ],
)
def test_a_figure_of_something_else_counts_for_no_test(client, files, stated, reason):
    run = make_run(make_drive(interface="sata"), files, **stated)
    assert (run.status, run.findings["verify"]) == ("unranked", None)
    assert (standing(run.drive).results, standing(run.drive).is_rated) == ({}, False)
    (message,) = (each["message"] for each in run.reasons if each["code"] == reason)
    assert message.split("'")[0] in client.get(run.get_absolute_url()).text


def test_a_drive_may_fill_its_own_best_link():
    run = make_run(make_drive(interface="sata"), flat(530), link_speed="6 Gb/s")
    assert (run.ranked, codes(run.caveats)) == (True, {"options_unknown"})


def test_correcting_a_drives_interface_judges_its_runs_again():
    drive = make_run(make_drive(interface="sata"), flat(3000, gb=21)).drive
    drive.interface = "nvme"
    drive.save()
    assert standing(drive).status == "ranked"


@pytest.mark.parametrize(
    ("kind", "files"),
    [("hdd", sweep("randread", depths=[1])), ("ssd", flat(100) | sweep("randread"))],
)
def test_reads_count_on_a_hard_drive_or_after_the_runs_own_fill(kind, files):
    drive = make_run(make_drive(kind=kind), files, filled_first=False).drive
    assert standing(drive).random_read_iops == 10_000


def test_a_verify_of_part_of_a_drive_can_fail_it():
    assert make_run(make_drive(), verify(blocks=1000, bad_blocks=10)).failed_verify
    whole = make_run(make_drive("Two"), verify(blocks=19_000))
    assert whole.findings["verify"] == {"good_bytes": 19_000 * 2**20, "bad_bytes": 0}


def test_after_a_ramp_there_is_no_cache_size_burst_or_copy_time(client):
    drive = make_run(make_drive(), reported(ramp_time="10")).drive
    shown = standing(drive)
    assert (shown.status, shown.cache_bytes, shown.burst_bytes_per_second) == ("ranked", None, None)
    assert shown.sustained_bytes_per_second == pytest.approx(50 * MB, rel=0.01)
    page = client.get(f"/compare/?drive={drive.slug}&copy_gb=5")
    assert page.context["charts"]["copy_time"].bars[0].text == "Not measured"
    for text in (page.text, client.get(drive.get_absolute_url()).text, client.get("/drives/").text):
        assert "No cliff" not in text
        assert "Cliff at" not in text
    assert "whose place was not recorded" in client.get(drive.get_absolute_url()).text


def test_a_short_slow_write_makes_a_drive_poor_until_there_is_better_evidence(client):
    drive = make_run(make_drive(), flat(20, gb=1)).drive
    assert (standing(drive).status, standing(drive).big_copies) == ("unranked", "poor")
    assert "Sustains at most 20 MB/s" in client.get(drive.get_absolute_url()).text
    make_run(drive, flat(450))
    assert standing(drive).big_copies == "good"


def test_a_second_fall_sets_the_ratings_but_not_the_rank():
    log = bandwidth_log(steps((10, 1500), (200, 500), (50, 40)))
    drive = make_run(make_drive(capacity_bytes=120 * GB), {LOG_NAME: log}).drive
    assert standing(drive).sustained_bytes_per_second > 400 * MB
    assert (standing(drive).big_copies, standing(drive).network_storage) == ("poor", "poor")


def test_percentiles_of_clat_stand_beside_the_mean_of_clat(client):
    report = json.loads(reported()["w.json"])
    report["jobs"][0]["write"] |= {
        "lat_ns": {"mean": 300e6, "max": 900e6},
        "clat_ns": {"mean": 20e6, "percentile": {"50.000000": 19e6, "99.000000": 40e6}},
    }
    run = make_run(make_drive(), reported() | {"w.json": json.dumps(report).encode()})
    table = client.get(run.get_absolute_url()).context["charts"]["latency"].table
    assert table.rows == [["Whole run", "20 ms", "19 ms", "40 ms", "900 ms"]]
    assert "the mean is 300 ms" in table.remarks[0]


@pytest.mark.parametrize(
    ("text", "mb_per_second"),
    [
        ("USB 480 Mb/s", 40),
        ("USB2", 40),
        ("USB 3.0", 500),
        ("USB 3.2 Gen 2", 1210),
        ("USB 3.2 Gen 2x2", 2420),
        ("USB 3.2", None),
        ("USB 10Gbps", 1210),
        ("SATA 3 Gb/s", 300),
        ("SATA 3", 600),
        ("1,5 Gbit/s", 150),
        ("PCIe 8 GT/s x4", 3940),
        ("PCIe 4.0 x2", 3938),
        ("3 GB/s", None),
        ("fast", None),
    ],
)
def test_a_link_is_read_as_people_write_it(text, mb_per_second):
    assert link_bytes_per_second(text) == (mb_per_second and mb_per_second * MB)
