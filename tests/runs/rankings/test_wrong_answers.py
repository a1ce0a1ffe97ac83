"""Figures that look like a drive's own, or like another drive's, and are not."""

from datetime import date, timedelta

import pytest

from runs.analysis.rules.own_uses import rate_own_uses
from runs.ingest.corrections import delete_runs, save_correction
from runs.ingest.intake import import_run
from runs.models import Run
from tests.catalog import GB, make_drive, make_run, standing
from tests.invented_reports import job, one_job, report
from tests.logs import (
    LOG_NAME,
    MB,
    analyse,
    bandwidth_log,
    cliff_log,
    codes,
    json_job,
    json_report,
    sources_of,
    steps,
)

pytestmark = pytest.mark.django_db


def twin(model, **fields):
    files = sources_of({LOG_NAME: cliff_log()})
    return import_run(Run(drive=make_drive(model), **fields), files)[0]


def statuses(*runs):
    return [standing(run.drive).status for run in runs]


def test_the_same_files_under_two_drives_rank_neither_until_one_goes():
    first, second = twin("One"), twin("Two")
    assert statuses(first, second) == ["unranked", "unranked"]
    assert f"The same files are run {first.pk}" in second.reasons[0]["message"]
    for published, expected in ((False, "ranked"), (True, "unranked")):
        first.published = published
        save_correction(first, ["published"])
        assert statuses(first, second) == ["unranked", expected]
    delete_runs(Run.objects.filter(pk=second.pk))
    assert statuses(first) == ["ranked"]


def test_an_owners_copy_of_the_sites_files_unseats_nothing():
    assert statuses(twin("One"), twin("Two", origin="owner")) == ["ranked", "unranked"]


def test_sync_writes_are_compared_only_at_one_block_size(client):
    drives = {size: make_drive(f"B{size}") for size in (2300, 4096, 65536)}
    for size, drive in drives.items():
        make_run(drive, one_job("write", bs=size, fdatasync=1, iops=4000 + size // 10))
    found = [standing(drive) for drive in drives.values()]
    assert [bool(each.sync_latency_seconds) for each in found] == [False, True, False]
    assert [each.databases for each in found] == ["good", "good", "not_measured"]
    page = client.get("/compare/", {"drive": [drive.slug for drive in drives.values()]})
    assert [bar.label for bar in page.context["charts"]["sync_write"].bars] == [drives[4096].name]
    assert "the quickest" not in page.text and "No sync writes of 4 KiB" in page.text


def test_a_sequential_read_of_small_blocks_is_not_sorted_among_the_others():
    small, large = (
        make_run(make_drive(f"B{size}"), one_job("read", bs=size, iops=400)).drive
        for size in (2**12, 2**20)
    )
    assert standing(small).sequential_read_bytes_per_second is None
    assert standing(large).sequential_read_bytes_per_second == 400 * 2**20


@pytest.mark.parametrize(
    ("kind", "options", "counts"),
    [
        ("ssd", {"size": "64m", "time_based": 1}, False),
        ("ssd", {"size": "64m"}, False),
        ("ssd", {"filesize": "64m", "size": "10g"}, False),
        ("ssd", {"size": "1g"}, True),
        ("hdd", {"size": "4g"}, False),
        ("hdd", {"size": "1%"}, False),
        ("hdd", {"size": "50%"}, True),
        # A slow drive reads little in a minute, but from all over.
        ("hdd", {"time_based": 1}, True),
    ],
    ids=str,
)
def test_random_reads_of_a_tiny_area_do_not_count(kind, options, counts):
    drive = make_drive(kind=kind, capacity_bytes=1000 * GB)
    run = make_run(drive, one_job("randread", iops=100, **options))
    assert bool(standing(drive).random_read_iops) == counts
    assert ("tiny_area" in codes(run.reasons)) != counts


@pytest.mark.parametrize(("size", "counts"), [("64m", False), ("1g", True)])
@pytest.mark.parametrize(
    ("pattern", "test"), [("randwrite", "random-write"), ("randrw", "mixed-consistency")]
)
def test_random_writes_to_a_tiny_area_do_not_count(pattern, test, size, counts):
    entry = job("job", "randwrite", size=size)
    if pattern == "randrw":
        entry["job options"]["rw"], entry["read"] = pattern, entry["write"]
    run = make_run(make_drive(), {"job.json": report(entry)})
    assert (test in standing(run.drive).results) == counts
    assert ("tiny_area" in codes(run.reasons)) != counts


def test_an_owner_is_told_why_reads_of_a_tiny_area_are_not_rated():
    use = rate_own_uses(analyse(one_job("randread", size="64m")))["system_disk"]
    assert use["figure"] is None
    assert use["sentence"].endswith("They must range over at least 1 GB.")


def test_a_price_filter_matches_neither_a_lapsed_price_nor_an_old_one(client):
    today = date(2025, 12, 1)
    for model, prices in {"Now": [(20, 0)], "Old": [(20, 200)], "Up": [(20, 60), (90, 0)]}.items():
        drive = make_drive(model)
        for amount, days in prices:
            drive.prices.create(amount=amount, date=today - timedelta(days), source=f"Shop {days}")
    for query, models in (("max_price=30", ["Now"]), ("min_price=10", ["Now", "Up"])):
        found = client.get(f"/api/v1/drives/?{query}&ordering=name").json()["results"]
        assert [row["model"] for row in found] == models


@pytest.mark.parametrize(
    ("read_mb_s", "advertised_mb_s", "stated", "ranked"),
    [
        (280, 500, {}, False),
        # Some honest drives write no faster than this, whatever the box says.
        (530, 500, {}, True),
        (None, 500, {}, True),
        (280, 275, {}, True),
        (280, 500, {"link_speed": "SATA 6 Gb/s"}, True),
    ],
)
def test_reads_and_writes_at_the_limit_of_sata_3_gbps_give_the_link_away(
    read_mb_s, advertised_mb_s, stated, ranked
):
    drive = make_drive(interface="sata", advertised_write_bytes_per_second=advertised_mb_s * MB)
    files = {LOG_NAME: bandwidth_log(steps((74, 270)))}
    if read_mb_s:
        files |= one_job("read", "r", bs=2**20, iodepth=32, iops=read_mb_s * MB / 2**20)
    run = make_run(drive, files, **stated)
    assert (run.ranked, "link_bound" in codes(run.reasons)) == (ranked, not ranked)


@pytest.mark.parametrize(
    ("window_ms", "dip", "slowest_ns", "stall_seconds"),
    [
        (1000, (1, 300), 0, 0),
        (10_000, (1, 490), 0, 0),
        (10_000, (1, 300), 0, None),
        (10_000, (2, 450), 0, None),
        (10_000, (3, 0), 0, 30),
        (10_000, (1, 300), 1e8, 0),
        (10_000, (1, 300), 4e9, None),
    ],
)
def test_a_dip_in_long_windows_may_be_a_stall(window_ms, dip, slowest_ns, stall_seconds):
    speeds, window_seconds = steps((20, 500), dip, (20, 500)), window_ms / 1000
    logs = {"write_bw_log": "w", "log_avg_msec": str(window_ms), "filename": "/dev/sdx"}
    entry = json_job(mb=speeds.sum() * window_seconds, seconds=len(speeds) * window_seconds, **logs)
    if slowest_ns:
        entry["write"]["lat_ns"] = {"mean": 2e6, "max": slowest_ns}
    files = {"w.json": json_report(entry), "w_bw.1.log": bandwidth_log(speeds, window_ms)}
    found = standing(make_run(make_drive(capacity_bytes=20 * GB * window_seconds), files).drive)
    assert found.longest_stall_seconds == stall_seconds
    assert (found.big_copies == "good") == (stall_seconds == 0)
