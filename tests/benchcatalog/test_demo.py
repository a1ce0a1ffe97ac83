import pytest
from django.core.management import call_command

from benchcatalog.demo.catalog import load_demo
from benchcatalog.demo.drives import DEMO_DRIVES, FAKE_DRIVE
from benchcatalog.demo.simulation import simulate
from benchcatalog.web.comparison_charts import Choices, draw_comparison, steps_to_draw
from drives.models import Drive, Price
from runs.models import Host, RawFile, Run
from runs.rankings.comparison import EVERY_STEP, Comparison
from runs.rankings.filters import drives_with_standings
from runs.workloads.definitions import WORKLOADS
from runs.workloads.steps import KIB, MIB, Job, Workload
from tests.catalog import GB, make_drive, make_run
from tests.logs import analyse


@pytest.mark.slow
@pytest.mark.django_db
def test_the_demo_is_found_as_modelled_flagged_and_removed_alone(
    client, stored_files, django_capture_on_commit_callbacks
):
    load_demo()
    for demo in DEMO_DRIVES:
        standing, first = Drive.objects.get(model=demo.model).standing, demo.stretches[0]
        has_cache = bool(demo.cache)
        cause = "heat" if demo.throttles_at_celsius else "cache" if has_cache else ""
        assert standing.cliff_cause == cause
        is_shingled = any(each["code"] == "shingled" for each in standing.run.caveats)
        assert is_shingled == (demo.details.get("recording") == "smr")
        assert standing.status == "ranked"
        assert standing.cache_bytes == (
            pytest.approx(first.until_gb * GB, rel=0.15) if has_cache else None
        )
        assert standing.run.known_conditions.began_empty
        swapped = [standing.speeds_disagree, standing.caches_disagree, bool(standing.pin_reason)]
        assert swapped == [bool(demo.former_parts)] * 3
    assert {tuple(run.tests) for run in Run.objects.all()} == {(name,) for name in WORKLOADS}

    spark = {run.workload: run.findings for run in Run.objects.filter(drive__model="Spark")}
    by_fill = [part["cache_bytes"] / GB for part in spark["cache-by-fill"]["cache_by_fill"]]
    assert by_fill == pytest.approx([14, 7.75, 4.6, 2.75], rel=0.05)
    after_a_minute = spark["cache-recovery"]["cache_recovery"][1]
    assert after_a_minute["cache_bytes"] == pytest.approx(1.32 * GB, rel=0.05)
    regained = [part["cache_bytes"] / GB for part in spark["cache-recovery"]["cache_recovery"]]
    assert regained[2:] == pytest.approx([6.6, 7.75], rel=0.05)
    settling = Run.objects.filter(workload="steady-state")
    assert {run.findings["steady_state"]["reached"] for run in settling} == {True, False}
    largest = spark["block-sizes"]["block_sizes"][-1]
    assert largest["write_bytes_per_second"] == pytest.approx(47e6, rel=0.05)
    assert spark["verify"]["verify"]["bad_bytes"] == 0

    fake_runs = Run.objects.filter(drive__model=FAKE_DRIVE.model)
    kept_bytes = fake_runs.get(workload="verify").findings["verify"]["good_bytes"]
    assert kept_bytes == pytest.approx(FAKE_DRIVE.kept_bytes, rel=0.001)
    assert {(run.unit_failed, run.status) for run in fake_runs} == {(True, "unranked")}

    for route in ("drives", "rankings", "runs", "measurements", "prices", "hosts"):
        assert {row["simulated"] for row in client.get(f"/api/v1/{route}/").json()["results"]} == {
            True
        }
    assert all(path.read_bytes().startswith(b"Simulated") for path in stored_files())

    assert_charts_need_no_more_steps_than_they_load()

    real = make_run(make_drive(price="5"), host="desk")
    assert "simulated" not in client.get(f"/compare/?drive={real.drive.slug}").text
    with django_capture_on_commit_callbacks(execute=True):
        call_command("remove_demo")
    assert [model.objects.count() for model in (Drive, Price, Host, Run, RawFile)] == [1] * 5
    assert len(stored_files()) == 1


def assert_charts_need_no_more_steps_than_they_load():
    drives = list(drives_with_standings().filter(model__in=[d.model for d in DEMO_DRIVES[:3]]))

    def drawn(steps, only=None):
        comparison = Comparison.of(drives, steps=steps)
        charts = draw_comparison(comparison, Choices(fill_fraction=0.5), only).charts
        # As text, since a gap in a line is NaN, which equals nothing.
        return {chart.slug: repr(chart) for chart in charts if not chart.is_empty}

    whole = drawn(EVERY_STEP)
    assert {"copy-time", "block-sizes", "cache-recovery"} < set(whole)
    assert drawn(steps_to_draw()) == whole
    for slug, chart in whole.items():
        assert drawn(steps_to_draw(slug), only=slug) == {slug: chart}


def test_a_new_workload_is_simulated_from_its_steps(monkeypatch):
    jobs = (
        Job("big-reads", "randread", 64 * KIB, 4, limit_seconds=20, repeats=True),
        Job("timed-write", "write", MIB, 8, limit_seconds=10),
        Job("last-quarter", "read", MIB, 8, start_percent=75),
    )
    monkeypatch.setitem(WORKLOADS, "new", Workload("new", "New", jobs))
    drive = DEMO_DRIVES[0]
    found = {each["name"]: each for each in analyse(simulate(drive, "new", seed=0))}
    assert found["big-reads"]["workload"]["block_bytes"] == 64 * KIB
    assert found["big-reads"]["read"]["seconds"] == 20
    assert found["timed-write"]["write"]["seconds"] == 10
    assert found["last-quarter"]["read"]["bytes"] == pytest.approx(60 * GB, rel=0.001)
    assert not any(each["warnings"] for each in found.values())
