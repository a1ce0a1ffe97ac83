import pytest

from benchcatalog.demo.drives import DEMO_DRIVES
from benchcatalog.demo.simulation import simulate
from tests.catalog import GB, make_drive, make_run, standing
from tests.invented_reports import block_sweep, one_job, rounds
from tests.logs import bandwidth_log

pytestmark = pytest.mark.django_db
SPARK = DEMO_DRIVES[0]


def chart_of(client, name, *drives):
    query = "&".join(f"drive={drive.slug}" for drive in drives)
    return client.get(f"/compare/?{query}").context["charts"][name]


def test_an_unsettled_drive_is_compared_without_a_settled_figure(client):
    calm, restless = make_drive("Calm"), make_drive("Restless")
    make_run(calm, rounds(8000, *[2000] * 5))
    run = make_run(restless, rounds(*[9000, 5000] * 3))
    rows = chart_of(client, "steady_state", calm, restless).table.rows
    assert [row[1:3] for row in rows] == [
        ["8,000 IOPS at 4 ms", "2,000 IOPS at 16 ms"],
        ["9,000 IOPS at 3.56 ms", "Did not settle"],
    ]
    assert "Random writes settle at 2,000 IOPS" in client.get(calm.get_absolute_url()).text
    assert "had not settled after 6 rounds" in client.get(run.get_absolute_url()).text


def test_the_newest_run_with_a_finding_stands_however_few_its_rounds():
    drive = make_drive()
    make_run(drive, rounds(*[9000, 5000] * 4))
    newer = make_run(drive, rounds(*[2000] * 5))
    make_run(drive, one_job("write", "steady-state-fill-1", bs=2**17, iops=1000))
    assert standing(drive).results["steady-state"]["run"] == newer.pk


def test_a_sweep_joins_the_workloads_chart_but_not_with_writes_in_its_cache(client):
    ours = make_drive("Ours", capacity_bytes=SPARK.capacity_bytes)
    make_run(ours, simulate(SPARK, "block-sizes", seed=0))
    cached, past = make_drive("Cached"), make_drive("Past")
    for drive, best in ((cached, 480), (past, 50)):
        make_run(drive)
        speeds = {4: 20, 64: 0.8 * best, 1024: best}
        make_run(drive, block_sweep("write", speeds) | block_sweep("read", speeds))
        assert standing(drive).status == "ranked"
    lines = chart_of(client, "block_sizes", ours, cached, past).lines
    assert [(line.label.split()[1], line.label.split()[-1], len(line.x)) for line in lines] == [
        ("Ours", "writes", 12),
        ("Ours", "reads", 12),
        ("Cached", "reads", 3),
        ("Past", "writes", 3),
        ("Past", "reads", 3),
    ]
    assert len(client.get(cached.get_absolute_url()).context["charts"]["block_sizes"].lines) == 2


def test_a_sweep_of_trimmed_flash_gives_no_reads():
    files = block_sweep("read", {4: 40, 64: 300, 1024: 520})
    assert make_run(make_drive(), files, trimmed=True).findings["block_sizes"] is None


def test_one_rewritten_pause_replaces_a_run_that_filled_the_drive():
    drive = make_drive(capacity_bytes=SPARK.capacity_bytes)
    files = simulate(SPARK, "cache-recovery", seed=0)
    old = {n.replace("-rewrite", ""): text.replace(b"-rewrite", b"") for n, text in files.items()}
    run = make_run(drive, old)
    assert [part["pause_seconds"] for part in run.findings["cache_recovery"]] == [10]
    assert run.files.count() == len(files)
    new = make_run(drive, {n: text for n, text in files.items() if "start" in n or "-1-" in n})
    assert standing(drive).results["cache-recovery"]["run"] == new.pk


def test_whole_passes_at_several_sizes_are_not_taken_for_several_drives():
    speeds = {128: 1500, 256: 1600, 1024: 1800}
    files = block_sweep("write", speeds)
    for kib, mb in speeds.items():
        log = f"sdz/{kib}k/write-iodepth-1-numjobs-1_bw.1.log"
        files[log] = bandwidth_log([mb] * 10)
    run = make_run(make_drive(capacity_bytes=16 * GB), files)
    assert run.findings["block_sizes"] and run.comparable
