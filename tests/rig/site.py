"""A real `benchcatalog serve`, and a client for it."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx

from tests.programs import BENCHCATALOG, free_port, wait_for
from tests.rig.processes import child_named, children
from tests.rig.shared import made_once

LOAD_DEMO = "from benchcatalog.demo.catalog import load_demo; load_demo()"
# With any of these, a site's database or code is not the one that a shared data folder has.
UNSHARED_SETTINGS = ("DATABASE_URL", "BENCHCATALOG_DATA_DIR", "PYTHONPATH")


def _migrated_data():
    return made_once("migrated", lambda folder: Site(folder, from_scratch=True).command("prepare"))


def _demo_data():
    return made_once("demo", lambda folder: Site(folder).command("shell", "-v0", "-c", LOAD_DEMO))


class Api:
    """The API over HTTP, as a maintainer."""

    def __init__(self, site_url, token):
        headers = {"Authorization": f"Token {token}"}
        self.http = httpx.Client(base_url=f"{site_url}/api/v1/", headers=headers, timeout=60)

    def get(self, path, **query):
        return self.http.get(path, params=query).raise_for_status().json()

    def post(self, path, **body):
        reply = self.http.post(path, json=body)
        assert reply.is_success, reply.text
        return reply.json()

    def add_drive(self, model="One", capacity_bytes=20 * 10**9, **more):
        drive = {"manufacturer": "Testco", "kind": "ssd"} | more
        return self.post("drives/", model=model, capacity_bytes=capacity_bytes, **drive)["slug"]

    def upload(self, drive, files, **fields):
        parts = [("files", each) for each in files.items()]
        return self.http.post("runs/", data={"drive": drive, **fields}, files=parts)

    def run_in(self, run_id, *states, seconds=60):
        """Waits, across restarts of the site too, until the run is in one of these states."""

        def reached():
            try:
                run = self.get(f"runs/{run_id}/")
            except httpx.HTTPError:
                return None
            return run if run["state"] in states else None

        return wait_for(reached, f"run {run_id} to be {states}", seconds, pause_seconds=0.25)


class Site:
    """Keeps its port and data across `stop` and `start`. `settings` are environment variables.

    Migrating and simulating the demo take seconds, so a site begins with a copy of a data folder
    where that has been done, unless it is `from_scratch`.
    """

    def __init__(self, folder, *flags, from_scratch=False, **settings):
        folder.mkdir(exist_ok=True)
        self.data_dir = folder / "data"
        if not from_scratch and not any(settings.get(name) for name in UNSHARED_SETTINGS):
            made = _demo_data() if "--demo" in flags else _migrated_data()
            shutil.copytree(made / "data", self.data_dir)
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        self.flags = flags
        self.program = BENCHCATALOG
        inherited = {k: v for k, v in os.environ.items() if k not in ("DATABASE_URL", "REDIS_URL")}
        own = {
            "BENCHCATALOG_DATA_DIR": self.data_dir,
            "BENCHCATALOG_UPKEEP_SECONDS": 1,
            # Tests ask again and again while they wait, and a slow host makes them wait long.
            "BENCHCATALOG_API_REQUESTS_PER_MINUTE": 10**6,
        } | settings
        self.env = inherited | {name: str(value) for name, value in own.items()}
        self.working_folder = None
        self.process = None
        self._token = None
        self._log = folder / "serve.log"

    @property
    def log(self):
        return self._log.read_text()

    def command(self, *arguments):
        """Runs another benchcatalog command on the same data, and returns what it printed."""
        command = [self.program, *map(str, arguments)]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def api(self):
        self._token = self._token or self.command("create_token", "tester").strip()
        return Api(self.url, self._token)

    def logged_in(self):
        """A client with a maintainer's session, as a browser has after the login page."""
        script = (
            "from benchcatalog.accounts.maintainers import ensure_maintainer\n"
            "user = ensure_maintainer('reader')\nuser.set_password('for tests')\nuser.save()"
        )
        self.command("shell", "-v0", "-c", script)
        browser = httpx.Client(base_url=self.url, timeout=60)
        token = browser.get("/manage/login/").cookies["csrftoken"]
        form = {"username": "reader", "password": "for tests", "csrfmiddlewaretoken": token}
        assert browser.post("/manage/login/", data=form).is_redirect
        return browser

    def spool_files(self):
        """The temporary files that the web processes hold open. They have no names to list."""
        return [file for file in self._open_files() if file.parent == self.data_dir / "tmp"]

    def open_connections(self):
        """The clients' sockets that the web processes hold."""
        port, listening = f":{int(self.address.partition(':')[2]):04X}", "0A"
        rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
        clients = {f"socket:[{r[9]}]" for r in rows if r[1].endswith(port) and r[3] != listening}
        return clients & set(map(str, self._open_files()))

    def _open_files(self):
        for pid in children(child_named(self.process.pid, "web server")):
            for descriptor in Path(f"/proc/{pid}/fd").iterdir():
                with suppress(FileNotFoundError):
                    yield descriptor.readlink()

    def start(self):
        command = [self.program, "serve", "--bind", self.address, *self.flags]
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                command, cwd=self.working_folder, env=self.env, stdout=log, stderr=log
            )
        wait_for(self.answers, "the site to start", 180)

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def answers(self):
        assert self.process.poll() is None, self.log
        try:
            # This is plain HTTP, and loading the certificates costs more than the request.
            return httpx.get(f"{self.url}/healthz", verify=False).is_success
        except httpx.HTTPError:
            return False

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        # pytest shows this when the test has failed.
        print(self.log)
