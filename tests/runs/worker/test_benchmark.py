"""The workloads, with real fio."""

import errno
import os
import statistics
from concurrent.futures import ThreadPoolExecutor

import pytest

from runs.analysis.measure import measure
from runs.fio.check_note import FILE_NAME
from runs.fio.limits import Limits
from runs.fio.reader import read_fio
from runs.fio.warnings import WarningCode
from runs.worker.benchmark import fio
from runs.worker.benchmark.runner import Benchmark, Stopped
from runs.worker.config import DirectoryConfig
from runs.worker.devices import survey
from runs.worker.devices.fills import Fills
from runs.worker.devices.storage import Drive, Storage
from runs.worker.devices.targets import LockedDisk
from runs.workloads.definitions import WORKLOADS
from runs.workloads.steps import Job, Settings
from tests.logs import codes, sources_of
from tests.programs import wait_for
from tests.rig.loops import MIB, disk_image, loop_device, run
from tests.rig.paced import Pace, paced_disk

pytestmark = pytest.mark.slow
ON_DIRECTORY = [name for name, workload in WORKLOADS.items() if workload.on_directory]


@pytest.fixture
def directory(tmp_path):
    folder = tmp_path / "SERIAL: a;b"
    folder.mkdir()
    yield {"name": "scratch", "directory": str(folder), "size": "20 MB"}
    assert list(folder.iterdir()) == []


def check_published(result, workload, settings):
    assert (result.outcome, result.error) == ("done", "")
    jobs = [step for step in workload.steps(settings) if isinstance(step, Job)]
    names = [job.name for job in jobs]
    endings = (".fio", ".json", "_bw.1.log", "_lat.1.log", "_clat_hist.1.log")
    assert set(result.files) <= {name + ending for name in names for ending in endings} | {
        FILE_NAME
    }
    assert not any("SERIAL" in text for text in result.files.values())
    for job in jobs:
        report = result.job(job.name)
        assert result.files[f"{job.name}.fio"].startswith(f"[{job.name}]\n")
        assert report["job options"]["iodepth"] == str(job.queue_depth)
        assert bool(report["write"]["io_bytes"]) == bool(job.write_share)
        if job.repeats:
            assert all(job.name + ending in result.files for ending in endings)


# The two with dozens of timed jobs run on paced disks, in tests/site/test_findings.py.
@pytest.mark.parametrize("name", [name for name, w in WORKLOADS.items() if len(w.jobs) < 20])
def test_on_a_disk(name, loop, run_on):
    workload = WORKLOADS[name]
    before = loop.checksum()
    result = run_on(loop.config(), workload.name, loop, pause_seconds=[0, 1])
    check_published(result, workload, Settings(pause_seconds=(0, 1)))
    assert result.conditions["target"] == "device"
    assert (loop.checksum() != before) == workload.writes
    assert (loop.backing_file.read_bytes()[:4096] == bytes(4096)) == workload.writes


@pytest.mark.parametrize("name", ON_DIRECTORY)
def test_on_a_directory(name, directory, run_on):
    result = run_on(directory, name, rest_seconds=300)
    check_published(result, WORKLOADS[name], Settings())
    assert (result.conditions["target"], result.conditions["rest_seconds"]) == ("file", 0)
    assert result.conditions["filled_first"] is (None if WORKLOADS[name].fills else True)


def test_a_directorys_run_names_its_disk_and_what_spoils_it(directory, run_on, monkeypatch):
    storage = Storage("ext4", [Drive("sdx", "Example SSD", 10**9)], doubts=[WarningCode.NO_FLUSHES])
    monkeypatch.setattr(survey, "storage_under", lambda folder: storage)
    result = run_on(directory, "sync-write")
    found = result.conditions
    assert (found["disk_model"], found["disk_bytes"]) == ("Example SSD", 10**9)
    files = {name: text.encode() for name, text in result.files.items()}
    [recording] = read_fio(sources_of(files), Limits()).recordings
    assert "no_flushes" in codes(measure(recording)["warnings"])


@pytest.mark.parametrize("name", [name for name in WORKLOADS if name not in ON_DIRECTORY])
def test_what_needs_a_disk_is_refused_on_a_directory(name, directory, run_on):
    result = run_on(directory, name)
    assert (result.outcome, result.files) == ("failed", {})
    assert "needs a whole disk" in result.error


def test_steps_run_with_no_site_and_draw_a_curve(tmp_path):
    def stop_reason():
        return "Drawn." if len(benchmark.progress.curve) >= 3 else ""

    steps = WORKLOADS["sync-write"].steps(Settings(directory=True))
    benchmark = Benchmark(tmp_path, Fills(tmp_path), stop_reason)
    with pytest.raises(Stopped, match="Drawn"):
        benchmark.run_on_directory(steps, DirectoryConfig("here", tmp_path, 40 * MIB))
    assert tmp_path / "sync-write.json" in benchmark.files
    assert len(benchmark.progress.curve) >= 3


def test_the_parts_of_a_pass_write_each_block_once(loop, run_on):
    before = loop.written_bytes()
    result = run_on(loop.config(), "cache-by-fill", loop)
    reports = [result.job(f"cache-by-fill-{percent}") for percent in (0, 50, 75, 90)]
    assert [report["write"]["io_bytes"] / MIB for report in reports] == [16, 8, 4, 4]
    assert loop.written_bytes() - before == pytest.approx(32 * MIB, abs=8192)
    content = loop.backing_file.read_bytes()
    assert len({content[n * MIB : (n + 1) * MIB] for n in range(32)} - {bytes(MIB)}) == 32


def test_a_pause_is_not_recorded_as_the_rest(loop, run_on):
    result = run_on(loop.config(), "cache-recovery", loop, rest_seconds=1, pause_seconds=[0])
    assert (result.outcome, result.conditions["rest_seconds"]) == ("done", 1)


def test_a_cancel_in_a_pause_keeps_the_parts_before_it(loop, site, make_host):
    run_id = site.add_run("cache-recovery", "bay1", loop, pause_seconds=[3600])
    with ThreadPoolExecutor() as pool:
        pool.submit(make_host(loop.config()).run_benchmark, run_id)
        try:
            beats = site.heartbeats[run_id]
            wait_for(lambda: beats and beats[-1]["step"] == "Pausing", "the pause")
        finally:
            site.cancelled.add(run_id)
    result = site.result(run_id)
    assert result.outcome == "cancelled"
    assert [name for name in result.files if ".json" in name] == ["cache-recovery-start.json"]
    assert loop.backing_file.read_bytes()[:4096] == bytes(4096)


@pytest.mark.parametrize("wraps", [False, True], ids=["drops", "wraps"])
def test_verify_counts_a_fakes_bad_blocks_and_stays_small(tmp_path, run_on, monkeypatch, wraps):
    sizes = {}
    judge = fio.judge

    def measure_and_judge(job, size_bytes, folder, *more):
        sizes.update({file.name: file.stat().st_size for file in folder.iterdir()})
        judge(job, size_bytes, folder, *more)

    monkeypatch.setattr(fio, "judge", measure_and_judge)
    pace = Pace(200 * MIB, kept_bytes=24 * MIB + 8192, wraps=wraps)
    with paced_disk(tmp_path / "SERIAL", pace) as loop:
        result = run_on(loop.config(), "verify", loop)
    assert (result.outcome, result.error) == ("done", "")
    assert result.job("verify-read")["total_err"] == 200 - 24
    assert not any("bad magic" in text or "SERIAL" in text for text in result.files.values())
    assert sizes["verify-read.stderr"] == fio.MAX_MESSAGE_BYTES


def test_verify_is_not_fooled_by_its_own_earlier_blocks(tmp_path, run_on, monkeypatch):
    draws = iter([100, 200])
    monkeypatch.setattr("secrets.randbelow", lambda _: next(draws))
    pace = Pace(32 * MIB, kept_bytes=32 * MIB, worn_out_after_bytes=32 * MIB)
    with paced_disk(tmp_path / "paced", pace) as loop:
        results = [run_on(loop.config(), "verify", loop) for _ in range(2)]
    assert [result.job("verify-read")["total_err"] for result in results] == [0, 32]


def test_verify_fails_on_a_block_that_cannot_be_read(tmp_path, run_on):
    pace = Pace(48 * MIB, kept_bytes=48 * MIB, unreadable_mebibytes=(20,))
    with paced_disk(tmp_path / "paced", pace) as loop:
        result = run_on(loop.config(), "verify", loop)
    assert result.outcome == "failed"
    assert "I/O error" in result.error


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
    run("blkdiscard", "--length", "1MiB", loop.path)
    assert filled_first() is None
    run("blkdiscard", loop.path)
    assert filled_first() is False


def test_a_medium_keeps_its_insertion_until_it_is_taken_out(tmp_path, run_on):
    def insertions(count):
        with loop_device(image) as loop:
            results = [run_on(loop.config(), "sustained-write", loop) for _ in range(count)]
        assert results[0].conditions["identity_is_own"] is False
        return {each.conditions["insertion"] for each in results}

    image = disk_image(tmp_path / "card.img", 8 * MIB)
    first, second = insertions(2), insertions(1)
    assert (len(first), len(first | second)) == (1, 2)


@pytest.mark.parametrize(
    "workloads, pauses, filled",
    [
        (["cache-by-fill", "sync-write"], None, True),
        (["sustained-write", "cache-recovery"], [0] * 4, False),
        (["cache-recovery"], [0] * 5, False),
        (["cache-recovery", "verify"], [0], True),
    ],
)
def test_what_each_workload_leaves_behind(loop, run_on, workloads, pauses, filled):
    for name in workloads:
        assert run_on(loop.config(), name, loop, pause_seconds=pauses).outcome == "done"
    assert run_on(loop.config(), "sequential-read", loop).conditions["filled_first"] is filled


@pytest.mark.parametrize("workloads", [["sustained-write"], ["sustained-write", "random-write"]])
def test_a_trim_is_remembered_by_a_worker_that_dies(loop, run_on, monkeypatch, workloads):
    def die_in_the_job(*_):
        # Like a drive on which trimmed flash does not read as blank.
        loop.backing_file.write_bytes(os.urandom(loop.size_bytes))
        patch.setattr(Fills, "remember", lambda *_: None)
        raise OSError

    for name in workloads:
        with monkeypatch.context() as patch:
            patch.setattr(Benchmark, "_run_job", die_in_the_job)
            assert run_on(loop.config(), name, loop).outcome == "failed"
    assert run_on(loop.config(), "sequential-read", loop).conditions["filled_first"] is False


def test_a_drive_that_cannot_be_trimmed_is_known_to_begin_full(tmp_path, run_on):
    with paced_disk(tmp_path / "paced", Pace(32 * MIB, supports_trim=False)) as loop:
        first, second = (run_on(loop.config(), "sustained-write", loop) for _ in range(2))
    assert (first.conditions["trimmed"], first.conditions["filled_first"]) == (False, None)
    assert (second.conditions["trimmed"], second.conditions["filled_first"]) == (False, True)


def test_a_full_drive_that_rejects_its_trim_is_known_to_begin_full(loop, run_on, monkeypatch):
    def reject(*_):
        raise OSError(errno.EIO, "rejected")

    run_on(loop.config(), "sustained-write", loop)
    monkeypatch.setattr(LockedDisk, "discard", reject)
    conditions = run_on(loop.config(), "sustained-write", loop).conditions
    assert (conditions["trimmed"], conditions["filled_first"]) == (False, True)


def test_a_cliff_shows_in_the_log_and_in_the_live_curve(tmp_path, site, run_on):
    pace = Pace(320 * MIB, 220 * MIB, burst_bytes_per_second=80e6, sustained_bytes_per_second=30e6)
    with paced_disk(tmp_path / "paced", pace) as loop:
        result = run_on(loop.config(), "sustained-write", loop)
    log = result.files["sustained-write_bw.1.log"].splitlines()
    logged = [int(row.split(",")[1]) * 1024 for row in log]
    assert statistics.mean(logged[2:9]) == pytest.approx(80e6, rel=0.2)
    assert statistics.mean(logged[-8:]) == pytest.approx(30e6, rel=0.2)
    beats = site.heartbeats[1]
    live = beats[-1]["curve"]
    burst = [speed for seconds, speed in live if seconds < 2.5]
    assert statistics.mean(burst) == pytest.approx(80e6, rel=0.25)
    assert statistics.median(speed for _, speed in live[-4:]) == pytest.approx(30e6, rel=0.25)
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
