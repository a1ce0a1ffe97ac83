"""A real PostgreSQL server of the test's own.

`python -m tests.rig.postgres COMMAND...` runs a command with DATABASE_URL set to a new one.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from signal import SIGINT

import psycopg
from psycopg import sql

from tests.programs import free_port, require, wait_for
from tests.rig.processes import kill_tree

# PostgreSQL refuses to run as root.
OWNER = {"user": "postgres", "group": "postgres", "extra_groups": []} if os.geteuid() == 0 else {}


@contextmanager
def open_folder():
    """A temporary folder that the postgres user can enter, which pytest's are not."""
    with tempfile.TemporaryDirectory(prefix="benchcatalog-") as name:
        Path(name).chmod(0o755)
        yield Path(name)


class PostgresServer:
    """Keeps its port and data across `stop` or `kill` and `start`."""

    def __init__(
        self,
        folder,
        user="tester",
        password="for-tests",
        database="catalog",
        initdb_flags=("--encoding=UTF8", "--locale=C.UTF-8"),
    ):
        self.folder = folder
        self.port = free_port()
        self.database = database
        self.url = f"postgres://{user}:{password}@127.0.0.1:{self.port}/{database}"
        self.process = None
        folder.mkdir()
        (folder / "password").write_text(password)
        if OWNER:
            shutil.chown(folder, OWNER["user"])
        command = [require("initdb", "postgresql"), "--pgdata=data", "--no-sync", *initdb_flags]
        command += [f"--username={user}", "--pwfile=password", "--auth=scram-sha-256"]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, **OWNER)

    def start(self):
        command = [require("postgres", "postgresql"), "-D", "data", "-p", str(self.port)]
        command += ["-h", "127.0.0.1", "-k", ""]
        with (self.folder / "postgres.log").open("a") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stderr=log, **OWNER)
        wait_for(self._answers, "PostgreSQL to start")

    def stop(self):
        self.process.send_signal(SIGINT)
        self.process.wait(60)

    def kill(self):
        kill_tree(self.process)

    def connect(self, **options):
        return psycopg.connect(self.url, autocommit=True, **options)

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "postgres.log").read_text()
        try:
            self.connect(dbname="postgres").close()
        except psycopg.OperationalError:
            return False
        return True

    def __enter__(self):
        self.start()
        with self.connect(dbname="postgres") as server:
            server.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(self.database)))
        return self

    def __exit__(self, *_):
        self.stop()


if __name__ == "__main__":
    with open_folder() as scratch, PostgresServer(scratch / "postgres") as postgres:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": postgres.url}))
