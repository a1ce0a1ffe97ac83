"""The workloads, with real fio."""

import statistics

import pytest

from runs.workloads.definitions import SUITES, WORKLOADS
from tests.rig.loops import MIB, run
from tests.rig.paced import Pace, paced_disk

pytestmark = pytest.mark.slow


@pytest.fixture
def directory(tmp_path):
    folder = tmp_path / "SERIAL: a;b"
    folder.mkdir()
    yield {"name": "scratch", "directory": str(folder), "size": "20 MB"}
    assert list(folder.iterdir()) == []


def check_published(result, workload):
    assert (result.outcome, result.error) == ("done", "")
    names = [job.name for job in workload.jobs]
    endings = (".fio", ".json", "_bw.1.log", "_lat.1.log", "_clat_hist.1.log")
    assert set(result.files) <= {name + ending for name in names for ending in endings}
    assert not any("SERIAL" in text for text in result.files.values())
    for job in workload.jobs:
        report = result.job(job.name)
        assert result.files[f"{job.name}.fio"].startswith(f"[{job.name}]\n")
        assert report["job options"]["iodepth"] == str(job.queue_depth)
        assert bool(report["write"]["io_bytes"]) == workload.writes
        if job.repeats:
            assert all(job.name + ending in result.files for ending in endings)


@pytest.mark.parametrize("workload", [WORKLOADS[n] for n in SUITES["suite"]], ids=SUITES["suite"])
def test_on_a_disk(workload, loop, run_on):
    before = loop.checksum()
    result = run_on(loop.config(), workload.name, loop)
    check_published(result, workload)
    assert result.conditions["target"] == "device"
    assert (loop.checksum() != before) == workload.writes


@pytest.mark.parametrize("workload", [WORKLOADS[n] for n in SUITES["suite"]], ids=SUITES["suite"])
def test_on_a_directory(workload, directory, run_on):
    result = run_on(directory, workload.name, rest_seconds=300)
    check_published(result, workload)
    assert (result.conditions["target"], result.conditions["rest_seconds"]) == ("file", 0)
    assert result.conditions["filled_first"] is (None if workload.fills else True)


def test_sustained_write_trims_rests_and_fills_every_whole_block(loop, run_on):
    result = run_on(loop.config(), "sustained-write", loop, rest_seconds=1)
    assert (result.conditions["trimmed"], result.conditions["rest_seconds"]) == (True, 1)
    assert result.job("sustained-write")["write"]["io_bytes"] == 32 * MIB
    content = loop.backing_file.read_bytes()
    assert len({content[n * MIB : (n + 1) * MIB] for n in range(32)} - {bytes(MIB)}) == 32
    assert content[32 * MIB :] == bytes(8192)


def test_mixed_consistency_ends_after_one_pass(loop, run_on):
    result = run_on(loop.config(), "mixed-consistency", loop, duration_seconds=None)
    report = result.job("mixed-consistency")
    assert result.outcome == "done"
    assert report["read"]["io_bytes"] + report["write"]["io_bytes"] == loop.size_bytes


def test_a_read_knows_whether_the_disk_was_filled(loop, run_on):
    def filled_first():
        return run_on(loop.config(), "sequential-read", loop).conditions["filled_first"]

    run_on(loop.config(), "sustained-write", loop)
    assert filled_first() is True
    run("blkdiscard", loop.path)
    assert filled_first() is None


def test_a_cliff_shows_in_the_log_and_in_the_live_curve(tmp_path, site, run_on):
    pace = Pace(320 * MIB, 220 * MIB, burst_bytes_per_second=80e6, sustained_bytes_per_second=30e6)
    with paced_disk(tmp_path / "paced", pace) as loop:
        result = run_on(loop.config(), "sustained-write", loop)
    log = result.files["sustained-write_bw.1.log"].splitlines()
    logged = [int(row.split(",")[1]) * 1024 for row in log]
    assert statistics.mean(logged[2:9]) == pytest.approx(80e6, rel=0.2)
    assert statistics.mean(logged[-8:]) == pytest.approx(30e6, rel=0.2)
    beats = site.heartbeats[1]
    live = [speed for _, speed in beats[-1]["curve"]]
    assert statistics.median(live[1:5]) == pytest.approx(80e6, rel=0.25)
    assert statistics.median(live[-5:]) == pytest.approx(30e6, rel=0.25)
    fractions = [beat["fraction"] for beat in beats]
    assert fractions == sorted(fractions) and 0.9 < fractions[-1] <= 1
    assert any(beat["seconds_left"] for beat in beats)


def test_an_io_error_fails_the_run_and_keeps_its_files(tmp_path, run_on):
    pace = Pace(fails_after_bytes=64 * MIB, supports_trim=False)
    with paced_disk(tmp_path / "paced", pace) as loop:
        result = run_on(loop.config(), "sustained-write", loop)
    assert (result.outcome, result.conditions["trimmed"]) == ("failed", False)
    assert "I/O error" in result.error
    assert result.job("sustained-write")["error"] == 5


def test_too_little_free_space(directory, run_on):
    result = run_on(directory | {"size": "900 TB"}, "sustained-write")
    assert result.outcome == "failed"
    assert "free, but the test file and a reserve need 900 TB" in result.error


def test_without_fio_the_host_reports_and_a_run_says_why(
    directory, site, make_host, monkeypatch, tmp_path
):
    monkeypatch.setenv("PATH", str(tmp_path))
    host = make_host(directory)
    assert host.register() == "bench1"
    assert site.reports[0]["facts"]["fio_version"] == ""
    host.run_benchmark(site.add_run("sustained-write", "scratch"))
    assert "fio is not installed" in site.results[1].error


def test_temperature_is_recorded_where_smartctl_gives_it(loop, run_on, tmp_path, monkeypatch):
    (tmp_path / "smartctl").write_text("""#!/bin/sh\necho '{"temperature": {"current": 41}}'\n""")
    (tmp_path / "smartctl").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    result = run_on(loop.config(), "sequential-read", loop)
    assert [celsius for _, celsius in result.conditions["temperatures"]] == [41]
