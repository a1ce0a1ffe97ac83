"""What pages say about each test, and about how it was measured."""

import pytest

from benchcatalog.demo.drives import DEMO_DRIVES
from benchcatalog.demo.simulation import simulate
from runs.workloads.definitions import WORKLOADS
from runs.workloads.steps import Job, Workload
from tests.catalog import GB, make_drive, make_run, standing
from tests.invented_reports import job, one_job, report, sweep
from tests.logs import LOG_NAME, bandwidth_log, steps

pytestmark = pytest.mark.django_db


def part(name, *stretches):
    speeds = steps(*stretches)
    iops = speeds.mean() * 1e6 / 2**20
    files = one_job("write", name, bs=2**20, iodepth=32, iops=iops, seconds=len(speeds))
    return files | {f"{name}_bw.1.log": bandwidth_log(speeds)}


def test_a_caveat_and_a_credit_go_wherever_the_figure_does(client):
    drive = make_drive(price="10")
    run = make_run(drive, behind_raid=True, credit="Testco labs", licence="CC BY 4.0")
    pages = ["/", "/drives/", "/value/", "/compare/", "/runs/", drive.get_absolute_url()]
    for path in [*pages, "/compare/?csv=write-cliff", "/api/v1/rankings/", run.get_absolute_url()]:
        text = client.get(path).content.decode()
        assert "RAID" in text and "Testco labs" in text and "CC BY 4.0" in text, path


def test_reads_behind_a_raid_controller_say_so_on_every_page(client):
    drive = make_run(make_drive(), sweep("randread"), behind_raid=True).drive
    compared = f"/compare/?drive={drive.slug}"
    for path in [drive.get_absolute_url(), compared, "/drives/?ordering=-random_read_iops"]:
        assert "RAID" in client.get(path).text, path


@pytest.mark.parametrize(
    ("stated", "known"),
    [
        ({}, False),
        ({"trimmed": False}, False),
        ({"trimmed": True}, True),
        ({"filled_first": False}, True),
    ],
)
def test_an_empty_drive_is_claimed_only_where_that_is_known(client, stated, known):
    drive = make_run(make_drive(), **stated).drive
    for path in ["/", drive.get_absolute_url(), "/compare/"]:
        text = client.get(path).text
        assert ("When empty" in text or "empty drive" in text) == known, path


def test_a_sound_sweep_is_called_that(client):
    run = make_run(make_drive(), sweep())
    for path in ["/runs/", run.get_absolute_url()]:
        text = client.get(path).text.lower()
        assert "compared" in text and "not ranked" not in text


def test_sync_writes_lead_with_their_flushes_and_sort_by_them(client):
    for model, iops in {"Slow": 125, "Quick": 4500}.items():
        run = make_run(make_drive(model), one_job("write", iops=iops, fdatasync=1, direct=0))
    for path in [
        run.get_absolute_url(),
        run.drive.get_absolute_url(),
        "/drives/?ordering=sync_latency_seconds",
    ]:
        text = client.get(path).text
        assert "22.2 µs" not in text[: text.index("200 µs")], path
    rows = client.get("/api/v1/drives/?ordering=sync_latency_seconds").json()["results"]
    assert [row["standing"]["sync_latency_seconds"] for row in rows] == pytest.approx(
        [0.0002, 0.0072]
    )


def test_a_copy_to_a_part_full_drive_is_timed_where_that_was_measured(client):
    files = part("cache-by-fill-0", (12, 500), (80, 50)) | part(
        "cache-by-fill-50", (6, 500), (40, 50)
    )
    drive, unmeasured = make_run(make_drive(), files).drive, make_run(make_drive("Two")).drive
    query = f"compare/?drive={drive.slug}&drive={unmeasured.slug}"
    rows = client.get(f"/api/v1/{query}&copy_bytes={4 * GB}&fill_fraction=0.5").json()["results"]
    assert [row["copy_time"] and round(row["copy_time"]["seconds"]) for row in rows] == [26, None]
    assert rows[0]["findings"]["cache_by_fill"][1]["cache_bytes"] == pytest.approx(3 * GB, rel=0.01)
    charts = client.get(f"/{query}&copy_gb=4&fill=50").context["charts"]
    assert [bar.text for bar in charts["copy_time"].bars] == ["26 s", "Not measured"]
    assert charts["cache_by_fill"].lines[0].y == pytest.approx([6, 3], rel=0.01)
    too_large = client.get(f"/{query}&copy_gb=11&fill=50").context["charts"]["copy_time"]
    assert too_large.bars[0].text == "Does not fit"
    assert client.get(f"/api/v1/{query}&fill_fraction=0.3").status_code == 400
    assert standing(drive).run is None


def test_a_runs_cache_charts_say_how_and_by_whom_they_were_measured(client):
    files = simulate(next(d for d in DEMO_DRIVES if "Spark" in d.model), "cache-recovery", seed=0)
    run = make_run(make_drive(capacity_bytes=240 * GB), files, credit="Testco labs")
    chart = client.get(run.get_absolute_url()).context["charts"]["cache_recovery"]
    for expected in ("half full at each pause", "Workload: sequential write", "Testco labs"):
        assert expected in " ".join([*chart.notes, *chart.caveats])


def test_a_hard_drives_waves_are_no_cache(client):
    waves = {LOG_NAME: bandwidth_log(steps((60, 200), *[(100, 80), (60, 200)] * 12))}
    drive = make_run(make_drive(kind="hdd", capacity_bytes=250 * GB), waves).drive
    assert (standing(drive).status, standing(drive).cache_bytes) == ("ranked", None)
    assert "Cliff at" not in client.get(drive.get_absolute_url()).text


def test_a_new_workload_needs_only_its_definition(client, monkeypatch):
    jobs = (Job("big-reads", "randread", 2**17, 4, limit_seconds=10, repeats=True),)
    new = Workload("big-reads", "Big read", jobs, job_names="big-reads")
    monkeypatch.setitem(WORKLOADS, new.name, new)
    drive = make_run(make_drive(), simulate(DEMO_DRIVES[0], new.name, seed=0)).drive
    assert list(standing(drive).results) == ["big-reads"]
    for path in [drive.get_absolute_url(), f"/compare/?drive={drive.slug}"]:
        assert "Big read speed" in client.get(path).text


def test_a_run_of_many_measurements_is_paged(client):
    jobs = [job(f"job{n}", "randread", iodepth=n + 1) | {"groupid": n} for n in range(600)]
    run = make_run(make_drive(), {"many.json": report(*jobs)})
    first, last = (client.get(f"{run.get_absolute_url()}?page={number}") for number in (1, 24))
    assert "All 600 measurements" in first.text and len(first.content) < 60_000
    assert "job599" in last.text and "job599" not in first.text


def test_a_drive_with_no_cache_has_a_part_full_copy_time_too(client):
    parts = [
        part(f"cache-by-fill-{fill}", (seconds, 100))
        for fill, seconds in {0: 100, 50: 50, 75: 30, 90: 20}.items()
    ]
    drive = make_run(
        make_drive(), {name: text for each in parts for name, text in each.items()}
    ).drive
    assert "No cache:" in client.get(drive.get_absolute_url()).text
    charts = client.get(f"/compare/?drive={drive.slug}&copy_gb=4&fill=50").context["charts"]
    assert charts["copy_time"].bars[0].text == "40 s"
