"""The installed package on Windows' Python, with Windows' fio, under Wine: `make test-windows`.

Wine has no unbuffered I/O, so the paced disk is mounted with `sync`. Its reads come from memory.
"""

import fcntl
import json
import os
import pty
import shutil
import struct
import tarfile
import termios
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.logs import MB, analyse, codes
from tests.programs import wait_for
from tests.rig import wine as rig
from tests.rig.loops import MIB
from tests.rig.paced import Pace
from tests.runs.worker.check.rig import paced_file_system

PACE = Pace(
    size_bytes=2400 * MIB,
    kept_bytes=2400 * MIB,
    cache_bytes=250 * MB,
    burst_bytes_per_second=40e6,
    sustained_bytes_per_second=10e6,
    recovery_bytes_per_second=1e9,
    flush_seconds=0.002,
)
NAME = "Mina prov, åäö 写真"
FOLDER = f"T:\\{NAME}"
GO = ("check", "--yes", "--backed-up")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return rig.build_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def wine(tmp_path_factory, wheel):
    return rig.set_up(tmp_path_factory.mktemp("wine"), wheel)


@pytest.fixture
def folder(wine, tmp_path):
    with paced_file_system(tmp_path, PACE, "ext4", "sync") as top, wine.serving(t=top):
        (top / NAME).mkdir()
        yield top / NAME


def wait_for_writing(folder, size_bytes=20 * MB):
    def is_writing():
        return any(each.stat().st_size > size_bytes for each in folder.glob("*/data-0"))

    wait_for(is_writing, "fio to write", seconds=120)


def fios_in(folder):
    found = psutil.process_iter(["name", "cwd"])
    return [p for p in found if p.info["name"] == "fio.exe" and str(folder) in str(p.info["cwd"])]


@contextmanager
def in_a_terminal(wine, *arguments):
    """Yields the process, the keyboard, and all that has been drawn."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 100, 0, 0))
    screen = bytearray()

    def watch():
        with suppress(OSError):
            while drawn := os.read(ours, 4096):
                screen.extend(drawn)

    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with wine.start(*arguments, **streams, preexec_fn=lambda: os.login_tty(os.dup(0))) as process:
        os.close(theirs)
        threading.Thread(target=watch, daemon=True).start()
        try:
            yield process, ours, screen
        finally:
            process.kill()
            print(screen.decode(errors="replace")[-3000:])


def test_check_finds_the_set_cliff_and_analyze_agrees(wine, folder):
    left = folder / "benchcatalog-test-0123456789ab"
    left.mkdir()
    (left / "data-0").write_bytes(b"left by a power cut")
    out = wine.prefix / "drive_c/mitt prov å.tar.gz"
    done = wine.benchcatalog(*GO, "--json", "--out", f"C:\\{out.name}", FOLDER)
    assert done.returncode == 0, done.stderr
    assert list(folder.iterdir()) == []

    result = json.loads(done.stdout)
    by_test = {each["test"]: each for each in result["measurements"]}
    write, curve = by_test["sustained-write"], by_test["sustained-write"]["curve"]
    print(done.stderr, result["verdict"], result["figures"], result["warnings"])
    assert write["workload"]["engine"] == "windowsaio"
    assert curve["cliff"]["at_bytes"] == pytest.approx(PACE.cache_bytes, rel=0.15)
    sustained = pytest.approx(PACE.sustained_bytes_per_second, rel=0.15)
    assert curve["sustained_bytes_per_second"] == sustained
    assert codes(write["warnings"]) == {"stopped_past_cliff"}
    assert by_test["sync-write"]["sync"]["latency_seconds"]["mean"] >= PACE.flush_seconds
    assert result["findings"]["verify"] is None
    assert result["uses"]["big_copies"]["rating"] == "poor"
    assert "not_measured" not in {use["rating"] for use in result["uses"].values()}

    with tarfile.open(out) as tar:
        files = {entry.name: tar.extractfile(entry).read() for entry in tar}
        tar.extractall(folder / "unpacked", filter="data")
    assert not [name for name, content in files.items() if b"prov" in content]
    on_linux = {each["test"]: each for each in analyse(files)}["sustained-write"]["curve"]
    assert on_linux["cliff"]["at_bytes"] == pytest.approx(curve["cliff"]["at_bytes"])
    again = wine.benchcatalog("analyze", "--json", out.name)
    assert json.loads(again.stdout)["measurements"] == result["measurements"]
    # A pattern, and files on two drives.
    paths = (f"{FOLDER}\\unpacked\\sus*", out.name)
    # Not a PNG, whose library needs bcryptprimitives.dll. Wine 8 lacks that.
    table = wine.benchcatalog("analyze", "--chart", "cliff.svg", *paths)
    assert (table.returncode, "a fall of" in table.stdout) == (0, True), table.stderr
    assert "repeats T:/" in table.stderr
    assert b"</svg>" in out.with_name("cliff.svg").read_bytes()


# Files of 8 MiB in place of 4 GB. The second is then spoilt, if that is asked for.
WITH_SMALL_FILES = """
import sys
from runs.worker.benchmark import jobfile, read_back
from runs.worker.devices import scratch
from runs.worker.check.command import main
jobfile.GROWING_FILE_BYTES = scratch.GROWING_FILE_BYTES = 8 * 2**20
samples_kept = read_back.samples_kept
def spoil_first(job, target, tuning):
    (target.folder / "data-1").write_bytes(bytes(8 * 2**20))
    return samples_kept(job, target, tuning)
if sys.argv.pop() == "spoil":
    read_back.samples_kept = spoil_first
sys.exit(main(sys.argv[2:]))
"""


def test_a_write_goes_on_from_file_to_file_and_a_lost_one_is_found(wine, folder):
    def check(then):
        arguments = (*GO, "--json", "--size", "28MiB", FOLDER, then)
        done = wine.benchcatalog(*arguments, program=("-c", WITH_SMALL_FILES))
        assert done.stdout, done.stderr
        return done.returncode, json.loads(done.stdout)

    exit_code, result = check("keep")
    by_test = {each["test"]: each for each in result["measurements"]}
    assert (exit_code, by_test["sustained-write"]["write"]["bytes"]) == (0, 28 * MIB)
    assert by_test["random-read"]["read"]["bytes"] and by_test["sync-write"]["sync"]["count"]
    assert not [each["warnings"] for each in by_test.values() if each["warnings"]]
    exit_code, result = check("spoil")
    assert exit_code == 1
    assert result["findings"]["verify"]["bad_bytes"] == pytest.approx(8 * MIB, abs=MIB)
    assert list(folder.iterdir()) == []


def test_it_asks_and_draws_in_a_console_and_ctrl_c_leaves_nothing(wine, folder):
    with in_a_terminal(wine, "check", FOLDER) as (process, keyboard, screen):
        wait_for(lambda: b"[y/N]" in screen, "the question", seconds=120)
        os.write(keyboard, b"y\r")
        wait_for(lambda: "████".encode() in screen, "the curve", seconds=120)
        os.write(keyboard, b"\x03")
        assert process.wait(120) == 130
    assert (list(folder.iterdir()), fios_in(folder)) == ([], [])


def test_a_running_checks_file_is_kept_and_a_killed_ones_is_removed(wine, folder):
    with wine.start(*GO, FOLDER) as process:
        wait_for_writing(folder)
        [running] = folder.iterdir()
        assert fios_in(folder)
        beside = wine.benchcatalog(*GO, "--size", "10MB", FOLDER)
        assert beside.returncode == 0, beside.stderr
        assert "Could not remove" not in beside.stderr
        assert (list(folder.iterdir()), process.poll()) == ([running], None)
        # As when its window is closed, it can do nothing more.
        process.kill()
    wait_for(lambda: not any(folder.iterdir()), "the test file to go")
    assert not fios_in(folder)
    assert not list(wine.prefix.glob("drive_c/users/*/**/Temp/benchcatalog-*"))


def test_refusals_are_one_line_and_write_nothing(wine, folder):
    def refusal(*arguments, **options):
        done = wine.benchcatalog(*arguments, **options)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
        return done.stderr

    for command in ("serve", "measure", "worker", "list_devices", "backup"):
        assert "needs Linux" in refusal(command)
    assert "synced by OneDrive" in refusal(*GO, FOLDER, env={"OneDrive": FOLDER})
    assert "does not exist" in refusal(*GO, "T:\\missing")
    fio = Path(wine.prefix, rig.FIO_FOLDER)
    shutil.move(fio, fio.with_name("aside"))
    try:
        assert "`winget install fio.fio`" in refusal(*GO, FOLDER)
    finally:
        shutil.move(fio.with_name("aside"), fio)
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("platform", ["win_amd64", "macosx_14_0_arm64", "macosx_14_0_x86_64"])
def test_it_installs_from_wheels_alone(wheel, tmp_path, platform):
    rig.pip_for([platform], "download", "--dest", tmp_path, wheel)
    [numpy] = tmp_path.glob("numpy-*")
    assert numpy.stem.endswith(platform.rpartition("_")[2])
