"""What the commands leave behind, and what they leave alone."""

import os
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from tests.logs import LOG_NAME, cliff_log
from tests.production.sample import KEPT_BACKUPS
from tests.programs import wait_for
from tests.rig.site import Site

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stalling_site(tmp_path_factory):
    """One raw file is a pipe that nobody writes to, so a backup waits there for the signal."""
    site = Site(tmp_path_factory.mktemp("site"))
    site.command("restore", KEPT_BACKUPS[0])
    raw_file = next(site.data_dir.glob("raw/*/*"))
    raw_file.unlink()
    os.mkfifo(raw_file)
    return site


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP], ids=lambda stop: stop.name)
def test_a_stopped_backup_leaves_no_file(stalling_site, tmp_path, stop):
    # Under nohup the backup would inherit an ignored SIGHUP.
    command = ["env", "--default-signal", stalling_site.program, "backup", tmp_path / "backup.zip"]
    with subprocess.Popen(command, env=stalling_site.env, stderr=subprocess.PIPE) as backup:
        try:
            waiting_in = Path(f"/proc/{backup.pid}/wchan")
            wait_for(
                lambda: waiting_in.read_text() in ("wait_for_partner", "fifo_open"), "the pipe"
            )
            assert list(tmp_path.glob("*.partial"))
            backup.send_signal(stop)
            said = backup.communicate(timeout=30)[1].decode()
        finally:
            backup.kill()
    assert list(tmp_path.iterdir()) == []
    assert (backup.returncode, said) == (1, f"Stopped by {stop.name}.\n")


def test_serve_runs_no_code_from_the_current_folder(tmp_path):
    (tmp_path / "runs.py").write_text("raise SystemExit('a script of the user')")
    site = Site(tmp_path, "--web-only")
    site.working_folder = tmp_path
    with site:
        assert httpx.get(f"{site.url}/runs/").status_code == 200


def test_the_embedded_broker_is_purged_while_the_site_runs(tmp_path):
    with (
        Site(tmp_path) as site,
        closing(sqlite3.connect(site.data_dir / "broker.sqlite3")) as broker,
    ):
        api = site.api()
        api.run_in(api.upload(api.add_drive(), {LOG_NAME: cliff_log()}).json()["id"], "done")
        assert broker.execute(
            "SELECT 1 FROM sqlite_sequence WHERE name = 'kombu_message'"
        ).fetchall()
        wait_for(
            lambda: not broker.execute("SELECT 1 FROM kombu_message").fetchall(), "a purge", 20
        )
