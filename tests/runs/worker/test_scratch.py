"""Test files: how they are made, filled by real fio, read back and removed."""

import errno
import os
import sys
from contextlib import nullcontext
from dataclasses import replace

import pytest

from runs.worker.benchmark import jobfile, read_back, runner
from runs.worker.benchmark.jobfile import STAMPED_BYTES
from runs.worker.benchmark.tuning import Tuning
from runs.worker.check.other_files import holds_files
from runs.worker.check.plan import RANDOM_READ, WRITE
from runs.worker.config import DirectoryConfig
from runs.worker.devices import scratch
from runs.worker.devices.fills import Fills
from runs.worker.devices.platforms import native
from runs.worker.errors import RunError
from runs.workloads.definitions import WORKLOADS
from runs.workloads.steps import MIB, Settings
from tests.logs import analyse
from tests.programs import require

LEFT = "benchcatalog-test-0123456789ab"


def leave(directory, name=LEFT, file="data-0"):
    (directory / name).mkdir(exist_ok=True)
    (directory / name / file).write_bytes(b"x" * MIB)


def test_a_leftover_is_removed_and_a_running_tests_files_are_not(tmp_path):
    with scratch.scratch_files(tmp_path, MIB):
        [running] = tmp_path.iterdir()
        leave(tmp_path)
        assert scratch.leftovers(tmp_path) == [tmp_path / LEFT]
        assert not holds_files(tmp_path)
        with scratch.scratch_files(tmp_path, MIB):
            assert not (tmp_path / LEFT).exists()
        assert [each.name for each in running.iterdir()] == ["data-0"]
    assert list(tmp_path.iterdir()) == []


def test_nobodys_own_file_is_taken_for_a_leftover(tmp_path):
    leave(tmp_path, file="notes.txt")
    leave(tmp_path, "benchcatalog-test-results")
    (tmp_path / "benchcatalog-test-ba9876543210").symlink_to("benchcatalog-test-results")
    before = sorted(tmp_path.rglob("*"))
    scratch.remove_leftovers(tmp_path)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_file_at_any_depth_counts_and_an_empty_folder_does_not(tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    assert not holds_files(tmp_path)
    (tmp_path / "a/b/.hidden").touch()
    assert holds_files(tmp_path)


@pytest.mark.parametrize(
    ("refuses", "kept_bytes", "is_pulled"),
    [
        (lambda count, offset: offset >= MIB, MIB, False),
        (lambda count, offset: count > 128, MIB, False),
        (lambda count, offset: count > 64, 4 * MIB, True),
        (lambda count, offset: True, 4 * MIB, True),
    ],
    ids=["a fake refuses its end", "a fake locks up", "pulled on the way", "pulled before"],
)
def test_a_card_that_is_pulled_from_its_reader_is_no_fake(
    tmp_path, monkeypatch, refuses, kept_bytes, is_pulled
):
    offsets = []

    def read(buffer, offset):
        offsets.append(offset)
        if refuses(len(offsets), offset):
            raise OSError(errno.EIO, "Input/output error")
        for start in range(0, len(buffer) if offset < kept_bytes else 0, STAMPED_BYTES):
            stamp = (offset + start).to_bytes(8, sys.byteorder)
            buffer[start : start + STAMPED_BYTES] = stamp * (STAMPED_BYTES // 8)

    monkeypatch.setattr(native, "reading", lambda *_, **__: nullcontext(read))
    (tmp_path / "data-0").touch()
    samples = read_back.samples_kept(WRITE, scratch.Target(None, 4 * MIB, tmp_path), Tuning())
    with pytest.raises(RunError, match="disconnected") if is_pulled else nullcontext():
        first, *_, last = samples
        assert (first, last) == (True, False)


@pytest.mark.slow
@pytest.mark.parametrize("refills", [True, False])
def test_growing_files_are_written_once_and_read_back(tmp_path, monkeypatch, refills):
    """As on FAT32, with small files. Then the second is made a copy of part of the first."""
    require("fio", "fio")
    for module in (jobfile, scratch):
        monkeypatch.setattr(module, "GROWING_FILE_BYTES", 3 * MIB)
    monkeypatch.setattr(native, "reserve", lambda *_: False)
    monkeypatch.setattr(runner, "tune", lambda *_, **__: Tuning(refills_buffers=refills))
    kept_shares = []

    def read_back_twice(job, target, tuning):
        first, second, third = sorted(tmp_path.glob("benchcatalog-test-*/*"))
        assert [each.stat().st_size / MIB for each in (first, second, third)] == [3, 3, 2]
        for _ in range(2):
            kept = list(read_back.samples_kept(job, target, tuning))
            kept_shares.append(sum(kept) / len(kept))
            second.write_bytes(os.urandom(MIB) + first.read_bytes()[: 2 * MIB])

    run = runner.Benchmark(tmp_path, Fills(tmp_path), lambda: "", after_fill=read_back_twice)
    jobs = [replace(job, direct=False) for job in (WRITE, RANDOM_READ.lasting(1))]
    run.run_on_directory(jobs, DirectoryConfig("here", tmp_path, 8 * MIB))
    reads, writes = analyse({file.name: file.read_bytes() for file in run.files})
    assert kept_shares == [1, pytest.approx(5 / 8, abs=0.01)]
    assert (writes["write"]["bytes"], writes["workload"]["queue_depth"]) == (8 * MIB, 1)
    assert reads["read"]["latency_seconds"]["percentile_source"] == "lat"


@pytest.mark.slow
@pytest.mark.parametrize("size_bytes", [2_500_000, 7_000_000])
def test_later_jobs_keep_to_what_the_fill_wrote(tmp_path, monkeypatch, size_bytes):
    require("fio", "fio")
    monkeypatch.setattr(jobfile, "GROWING_FILE_BYTES", 3 * MIB)
    monkeypatch.setattr(native, "reserve", lambda *_: False)
    monkeypatch.setattr(runner, "tune", lambda *_, **__: Tuning())
    steps = WORKLOADS["mixed-consistency"].steps(Settings(directory=True))
    run = runner.Benchmark(tmp_path, Fills(tmp_path), lambda: "")
    jobs = [replace(job, direct=False) for job in steps]
    run.run_on_directory(jobs, DirectoryConfig("here", tmp_path, size_bytes))
    mixed = analyse({file.name: file.read_bytes() for file in run.files})[-1]
    assert mixed["read"]["bytes"] + mixed["write"]["bytes"] == size_bytes // MIB * MIB
