"""The real `benchcatalog measure`, on loop devices."""

import json
import os
import pty
import signal
import sqlite3
import subprocess
import tarfile
from contextlib import closing, contextmanager

import pytest

from tests.programs import BENCHCATALOG, require, wait_for
from tests.rig.loops import MIB, disk_image, loop_device, run
from tests.rig.paced import Pace, held, paced_disk
from tests.rig.site import Site

pytestmark = pytest.mark.slow
USER_ID = 12345
CLIFF = Pace(200 * MIB, 120 * MIB, burst_bytes_per_second=40e6, sustained_bytes_per_second=10e6)
NAMED = ("--drive", "Testco Paced 100")


class Desk:
    """A machine whose data folder, saved state and files are the test's own."""

    def __init__(self, folder, *, from_scratch=False):
        require("fio", "fio")
        self.site = Site(folder, from_scratch=from_scratch, XDG_STATE_HOME=folder / "state")
        self.env = self.site.env

    def start(self, *arguments, **options):
        command = [BENCHCATALOG, "measure", "--rest-seconds=0", *map(str, arguments)]
        streams = {"stdin": subprocess.DEVNULL, "stdout": -1, "stderr": -1} | options
        return subprocess.Popen(command, env=self.env, text=True, **streams)

    def measure(self, *arguments, status=0):
        return self.finish(self.start(*arguments), status)

    def store_what_waits(self):
        """With no disk named it would look at them all, and get in other tests' way."""
        return self.measure("no-such-disk", status=1)[1]

    def finish(self, process, status=0):
        printed, said = process.communicate(timeout=120)
        assert process.returncode == status, said
        assert "Traceback" not in said
        assert " INFO " not in said
        return printed, said

    def rows(self, query):
        with closing(sqlite3.connect(self.site.data_dir / "catalog.sqlite3")) as database:
            return database.execute(query).fetchall()


def erasing(loop):
    return loop.path, "--confirm-erase", loop.identity


def wait_until_written(loop, size_bytes):
    before = loop.written_bytes()
    wait_for(lambda: loop.written_bytes() - before >= size_bytes, "fio to write")


@contextmanager
def small_file_system(folder):
    folder.mkdir()
    run("mount", "-t", "tmpfs", "-o", "size=8m", "none", folder, package="mount")
    try:
        yield folder
    finally:
        run("umount", folder, package="mount")


def test_a_blank_disk_becomes_a_ranked_drive_in_a_new_catalog_of_whoever_ran_sudo(tmp_path):
    desk = Desk(tmp_path, from_scratch=True)
    desk.env |= {"SUDO_UID": str(USER_ID), "SUDO_GID": str(USER_ID), "SUDO_USER": "kim"}
    keyboard, terminal = pty.openpty()
    with paced_disk(tmp_path / "paced", CLIFF) as loop:
        os.write(keyboard, f"{loop.identity}\n".encode())
        process = desk.start(loop.path, *NAMED, "--price", "20,85", stdin=terminal)
        printed, said = desk.finish(process)
    os.close(keyboard)
    os.close(terminal)
    assert "Testco Paced 100 210 MB, new to the catalog" in said
    assert "Writes: About 210 MB." in said
    assert "When empty, writes 1" in printed
    assert "Big copies: poor" in printed
    assert "ranks 1 of 1 by sustained speed, and 1 of 1 by price per sustained MB/s" in printed
    assert desk.rows("SELECT controller FROM runs_run") == [("Loop device on a file",)]
    owners = {each.lstat().st_uid for each in [desk.site.data_dir, *desk.site.data_dir.rglob("*")]}
    assert owners == {USER_ID}
    [(speed, cache_bytes, price)] = desk.rows(
        "select sustained_bytes_per_second, cache_bytes, site_price from runs_standing"
    )
    assert speed == pytest.approx(10e6, rel=0.15)
    assert cache_bytes == pytest.approx(CLIFF.cache_bytes, rel=0.25)
    assert price == 20.85
    assert desk.rows("select distinct who from history_edit") == [("kim (measure)",)]


def test_ctrl_c_keeps_what_was_written_and_its_archive_names_no_unit(tmp_path):
    desk, archive = Desk(tmp_path, from_scratch=True), tmp_path / "result.tar.gz"
    with paced_disk(tmp_path / "SERIAL-0001", CLIFF) as loop:
        process = desk.start(*erasing(loop), "--out", archive, "--json")
        wait_until_written(loop, 40 * MIB)
        process.send_signal(signal.SIGINT)
        result = json.loads(desk.finish(process, 130)[0])
    assert not desk.site.data_dir.exists()
    assert not result["validity"]["ranked"]
    assert result["measurements"][0]["write"]["bytes"] >= 40 * MIB
    with tarfile.open(archive) as tar:
        files = {each.name: tar.extractfile(each).read() for each in tar}
    assert json.loads(files["benchcatalog-run.json"])["outcome"] == "cancelled"
    assert not any(b"SERIAL-0001" in content for content in files.values())


def test_the_jobs_that_ended_before_a_kill_are_stored_by_the_next_command(tmp_path):
    desk, pace = Desk(tmp_path), Pace(100 * MIB, 50 * MIB, 100e6, 10e6, holds_after_bytes=55 * MIB)
    with paced_disk(tmp_path / "paced", pace) as loop:
        by_fill = (*erasing(loop), *NAMED, "--workload", "cache-by-fill")
        with desk.start(*by_fill) as process, held(loop):
            process.kill()
        assert desk.rows("select id from runs_run") == []
    assert "Stored as run 1 of Testco Paced 100" in desk.store_what_waits()
    assert desk.rows("select state, error, trimmed from runs_run") == [
        ("failed", "The command was killed during the run.", True)
    ]
    assert desk.rows("select test from runs_measurement") == [("cache-by-fill",)]


def test_a_result_outlasts_a_disk_that_has_no_room_for_the_catalog_or_the_spool(tmp_path):
    pace = Pace(64 * MIB, 0, sustained_bytes_per_second=20e6, holds_after_bytes=0)
    with (
        small_file_system(tmp_path / "small") as small,
        paced_disk(tmp_path / "paced", pace) as loop,
    ):
        desk, filler = Desk(small), small / "filler"
        process = desk.start(*erasing(loop), *NAMED, "--price", "9")
        with held(loop), pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(8 * MIB))
        assert "The result is kept in memory" in desk.finish(process, 1)[1]
        filler.unlink()
        desk.store_what_waits()
        assert desk.rows("select status, site_price from runs_standing") == [("ranked", 9)]
        assert not list(small.glob("state/*/benchcatalog-measure-*"))


def test_an_archive_that_had_no_room_is_saved_elsewhere(tmp_path):
    desk, elsewhere = Desk(tmp_path, from_scratch=True), tmp_path / "result.zip"
    with (
        small_file_system(tmp_path / "small") as small,
        loop_device(disk_image(tmp_path / "disk")) as loop,
    ):
        with pytest.raises(OSError, match="No space"):
            (small / "filler").write_bytes(bytes(9 * MIB))
        said = desk.measure(*erasing(loop), "--out", small / "result.zip", status=1)[1]
    assert "The result is kept on disk" in said
    result = json.loads(desk.measure("--out", elsewhere, "--json")[0])
    assert result["measurements"][0]["write"]["bytes"] == 32 * MIB
    assert elsewhere.exists()


def test_a_disk_is_left_unchanged_unless_it_is_blank_confirmed_and_named(tmp_path):
    desk = Desk(tmp_path)
    with loop_device(disk_image(tmp_path / "disk")) as loop:

        def refusal(*arguments):
            before = loop.checksum()
            said = desk.measure(*arguments, status=1)[1]
            assert loop.checksum() == before
            return said

        out = ("--out", tmp_path / "result.zip")
        assert "no terminal to ask on" in refusal(loop.path, *out)
        assert "is not the identity" in refusal(loop.path, "--confirm-erase", "yes", *out)
        assert "Add --drive" in refusal(*erasing(loop))
        loop.make_file_system()
        assert "holds data (found: ext4)" in refusal(*erasing(loop), *out)
        with loop.mounted(tmp_path / "mounted"):
            assert "is in use" in refusal(*erasing(loop), *out)
    assert desk.rows("select id from drives_drive") == []
