"""The real command with real fio, as a user who is not root, on the tests' own loop devices."""

import json
import os
import pty
import shutil
import signal
import subprocess
import tarfile
from contextlib import suppress
from pathlib import Path

import pytest

from runs.worker.check import command
from runs.worker.devices.mounts import mount_of
from runs.worker.devices.platforms import native
from runs.worker.devices.platforms.linux import takes_direct_writes
from tests.logs import MB, codes, read
from tests.programs import BENCHCATALOG, free_port, wait_for
from tests.rig.loops import MIB
from tests.rig.paced import Pace
from tests.rig.processes import children
from tests.runs.worker.check.rig import (
    check,
    mounted,
    open_folder,
    paced_file_system,
    plain_file_system,
    start_check,
)

pytestmark = pytest.mark.slow

# While ext4 commits its journal, it holds back up to a queueful of finished writes: 34 MB.
# The cache, and what is written after it, must be large beside that.
PACE = Pace(
    size_bytes=3000 * MIB,
    kept_bytes=3000 * MIB,
    cache_bytes=450 * MB,
    burst_bytes_per_second=60e6,
    sustained_bytes_per_second=18e6,
    recovery_bytes_per_second=1e9,
    flush_seconds=0.004,
)


def state_of(folder):
    return sorted(folder.iterdir()), shutil.disk_usage(folder).free


def writing_fio(process):
    """Its process number and its folder for logs, once it is at work on the test file."""

    def find():
        assert process.poll() is None, process.stderr.read()
        for pid in children(process.pid):
            with suppress(OSError):
                if "sustained-write" in Path(f"/proc/{pid}/cmdline").read_text():
                    return pid, Path(f"/proc/{pid}/cwd").readlink()
        return None

    return wait_for(find, "fio to start")


def has_ended(pid):
    """A killed fio is a zombie at once, while its job's thread still has the test file open."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True
    return "Z (zombie)" in status and "Threads:\t1\n" in status


@pytest.fixture
def folder(tmp_path):
    with plain_file_system(tmp_path, 200 * MIB) as folder:
        (folder / "mine.txt").write_text("mine")
        yield folder


def test_it_finds_the_cache_and_the_sustained_speed_and_stops_early(tmp_path):
    with paced_file_system(tmp_path, PACE) as folder, open_folder() as outside:
        before, out = state_of(folder), outside / "result.tar.gz"
        dead_catalog = f"http://127.0.0.1:{free_port()}"
        done = check("--yes", "--json", "--out", out, "--catalog", dead_catalog, folder)
        assert done.returncode == 0, done.stderr
        assert state_of(folder) == before
        analysed = subprocess.run([BENCHCATALOG, "analyze", "--json", out], capture_output=True)
        note = read(out).check_note
        with tarfile.open(out) as tar:
            texts = "".join(tar.extractfile(entry).read().decode() for entry in tar)

    result = json.loads(done.stdout)
    by_test = {each["test"]: each for each in result["measurements"]}
    write, curve = by_test["sustained-write"], by_test["sustained-write"]["curve"]
    print(curve["cliff"], curve["sustained_bytes_per_second"])
    assert curve["cliff"]["at_bytes"] == pytest.approx(PACE.cache_bytes, rel=0.15)
    sustained = pytest.approx(PACE.sustained_bytes_per_second, rel=0.1)
    assert curve["sustained_bytes_per_second"] == sustained
    assert by_test["sync-write"]["sync"]["latency_seconds"]["mean"] >= PACE.flush_seconds

    assert by_test["random-read"]["workload"]["span_bytes"] <= write["write"]["bytes"]
    assert write["write"]["bytes"] < 0.95 * result["size_bytes"]
    assert codes(write["warnings"]) == {"stopped_past_cliff"}
    # On a busy host, the logs of the short jobs after the write can miss their reports' totals.
    assert codes(result["warnings"]) - {"log_mismatch"} == {"may_fall_again"}
    assert curve["longest_stall_seconds"] < 1.5
    assert result["findings"]["verify"] is None
    assert result["verdict"].startswith("Writes ")
    assert result["uses"]["big_copies"]["rating"] == "poor"
    assert "not_measured" not in {use["rating"] for use in result["uses"].values()}
    assert "could not be reached" in result["catalog"]["sentence"]

    assert json.loads(analysed.stdout)["measurements"] == result["measurements"]
    assert not analysed.stderr
    assert (note.model, note.capacity_bytes) == ("Loop device", PACE.size_bytes)
    assert not [each for each in (folder, outside, tmp_path) if each.name in texts]


def test_no_way_of_ending_leaves_a_file_or_a_process(tmp_path):
    pace = Pace(400 * MIB, 20 * MB, 40e6, 20e6, kept_bytes=400 * MIB)
    with paced_file_system(tmp_path, pace) as folder:
        before = state_of(folder)
        for number, exit_code in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
            with start_check("--yes", "--json", folder, start_new_session=True) as process:
                fio_pid, logs = writing_fio(process)
                os.killpg(process.pid, number)
                output, errors = process.communicate(timeout=60)
            assert (process.returncode, output) == (exit_code, "")
            assert ("Stopped." in errors) == (number == signal.SIGINT)
            assert "Traceback" not in errors
            wait_for(lambda pid=fio_pid: has_ended(pid), "fio to end")
            wait_for(lambda logs=logs: not logs.exists(), "the logs to go")
            wait_for(lambda: state_of(folder) == before, "the space to come back")


def test_a_disk_that_fills_meanwhile_gets_a_clear_error(tmp_path):
    # ext3 cannot reserve the test file's blocks, so another program can take them.
    pace = Pace(200 * MIB, 20 * MB, 40e6, 20e6, kept_bytes=200 * MIB)
    with paced_file_system(tmp_path, pace, "ext3") as folder:
        with start_check("--yes", "--size", "180MB", folder) as process:
            writing_fio(process)
            (folder / "theirs").write_bytes(bytes(40 * MB))
            _, errors = process.communicate(timeout=60)
        assert process.returncode == 1
        assert "No space left on device" in errors
        assert "Traceback" not in errors
        assert sorted(each.name for each in folder.iterdir()) == ["lost+found", "theirs"]
        assert shutil.disk_usage(folder).free > 150 * MB


@pytest.mark.parametrize(
    "flaw",
    [
        {"kept_bytes": 61 * MIB, "wraps": True},
        {"kept_bytes": 72 * MIB},
        # mkfs reads the start, the end, and the spare superblock at 128 MiB.
        {"kept_bytes": 200 * MIB, "unreadable_mebibytes": (*range(56, 127), *range(130, 190))},
    ],
    ids=["wraps", "drops", "unreadable"],
)
def test_lost_data_is_the_verdict_and_nothing_is_rated(tmp_path, flaw):
    pace = Pace(200 * MIB, 200 * MIB, **flaw)
    with paced_file_system(tmp_path, pace) as folder, open_folder() as outside:
        done = check("--yes", "--json", "--size", "170MB", "--out", outside / "a.zip", folder)
        again = subprocess.run(
            [BENCHCATALOG, "analyze", "--json", outside / "a.zip"], capture_output=True
        )
    result = json.loads(done.stdout)
    assert done.returncode == 1
    assert result["verdict"].startswith("This drive loses data: of 170 MB written, only about")
    assert result["findings"]["verify"]["good_bytes"] == pytest.approx(64 * MIB, rel=0.2)
    assert {use["rating"] for use in result["uses"].values()} == {"not_measured"}
    assert not any(result["figures"].values())
    assert json.loads(again.stdout)["findings"] == result["findings"]


def test_a_flush_reaches_the_drive_on_btrfs(tmp_path):
    pace = Pace(300 * MIB, 300 * MIB, kept_bytes=300 * MIB, flush_seconds=0.012)
    with paced_file_system(tmp_path, pace, "btrfs") as folder:
        result = json.loads(check("--yes", "--json", "--size", "20MB", folder).stdout)
    assert result["uses"]["databases"]["figure"] >= pace.flush_seconds


def test_skipped_flushes_are_not_rated(tmp_path):
    pace = Pace(200 * MIB, 200 * MIB, kept_bytes=200 * MIB)
    with paced_file_system(tmp_path, pace, "ext4", "nobarrier") as folder:
        done = check("--yes", "--json", "--size", "30MB", folder)
    result = json.loads(done.stdout)
    assert "No sync write will be rated" in done.stderr
    assert result["uses"]["databases"]["rating"] == "not_measured"
    assert result["uses"]["databases"]["sentence"].startswith("A warning keeps")
    assert result["figures"]["random_read_latency_seconds"]


def test_it_asks_and_says_when_the_write_proves_nothing(folder):
    ours, theirs = pty.openpty()
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    os.write(ours, b"\n")
    declined = check("--size", "20 MB", folder, stdin=theirs)
    os.write(ours, b"y\n")
    done = check("--size", "20 MB", stdin=theirs, cwd=folder, env=ascii_only)
    os.close(ours)
    os.close(theirs)
    assert (declined.returncode, declined.stdout) == (1, "")
    assert done.returncode == 0, done.stderr
    assert "backed up elsewhere?" in done.stderr
    assert "Drive: Loop device, 210 MB" in done.stderr
    assert "Writes: Up to 20 MB" in done.stderr
    assert "proves nothing about sustained speed. Try --size 100MB" in done.stdout
    assert "Big copies: not measured" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "add --yes --backed-up"),
        (["--yes"], "add --backed-up"),
        (["--backed-up"], "Add --yes"),
        (["--yes", "--size", "199MB"], "no room for a test file of 199 MB"),
        (["--yes", "--backed-up", "--out", "mine.txt"], "already exists"),
        (["--yes", "lost+found"], "not yours to write to"),
    ],
)
def test_a_refusal_comes_before_any_write(folder, arguments, message):
    stat = Path("/sys/block", Path(mount_of(folder).source).name, "stat")
    before = state_of(folder), int(stat.read_text().split()[6])
    done = check(*arguments, cwd=folder)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
    assert state_of(folder) == before[0]
    assert 512 * (int(stat.read_text().split()[6]) - before[1]) < MB


def test_without_direct_writes_it_warns_and_rates_only_the_flushes(folder, monkeypatch, capsys):
    with mounted("ramfs", "-t", "ramfs") as lacking:
        assert (takes_direct_writes(folder), takes_direct_writes(lacking)) == (True, False)
    # Every file system that a loop device can hold here has O_DIRECT.
    monkeypatch.setattr(native, "takes_direct_writes", lambda _: False)
    assert command.main(["--yes", "--backed-up", "--json", "--size", "20MB", str(folder)]) == 0
    result = json.loads(capsys.readouterr().out)
    assert {"no_direct_io", "not_rated"} <= codes(result["warnings"])
    rated = [name for name, use in result["uses"].items() if use["figure"]]
    assert rated == ["databases"]


def test_a_ram_disk_is_refused():
    with mounted("tmpfs", "-t", "tmpfs", "-o", "size=100m") as folder:
        done = check("--yes", folder)
    assert done.returncode == 1
    assert "RAM disk (tmpfs)" in done.stderr
