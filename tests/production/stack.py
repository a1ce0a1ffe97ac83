"""docker-compose.yml without Docker: its own commands and environment, as plain processes."""

import json
import os
import shlex
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

from tests.programs import BENCHCATALOG, free_port, require, wait_for
from tests.rig.postgres import PostgresServer
from tests.rig.processes import kill_tree
from tests.rig.site import Api

REPOSITORY = Path(__file__).parents[2]
SECRETS = {
    "BENCHCATALOG_SECRET_KEY": "0123456789abcdef" * 4,
    "POSTGRES_PASSWORD": "postgres0secret",
    "REDIS_PASSWORD": "redis0secret",
}
REQUIRED = SECRETS | {"BENCHCATALOG_ALLOWED_HOSTS": "catalog.example"}
# On a busy host, a shorter lease could run out while its analyser is still alive.
QUICK_RECOVERY = {"BENCHCATALOG_UPKEEP_SECONDS": 1, "BENCHCATALOG_ANALYSIS_LEASE_SECONDS": 5}
PATH = f"{Path(BENCHCATALOG).parent}{os.pathsep}{os.environ['PATH']}"


def compose_config(folder, values, *flags):
    """`docker compose config` on a copy, with the example .env filled in."""
    shutil.copy(REPOSITORY / "docker-compose.yml", folder)
    filled = "".join(f'{name}="{value}"\n' for name, value in values.items())
    (folder / ".env").write_text((REPOSITORY / "examples/compose.env").read_text() + filled)
    command = [require("docker-compose", "docker-compose"), *flags, "config", "--format=json"]
    return subprocess.run(command, cwd=folder, env={}, capture_output=True, text=True)


def compose_services(folder, values, *flags):
    config = compose_config(folder, values, *flags)
    assert config.returncode == 0, config.stderr
    return json.loads(config.stdout.replace("$$", "$"))["services"]


class Service:
    """A container's stand-in. `local` turns the container's addresses and paths into ours."""

    def __init__(self, folder, definition, local, *more_arguments):
        folder.mkdir()
        self.folder = folder
        self.process = None
        self._local = {"/tmp/alive": str(folder / "alive")} | local
        words = [*(definition["entrypoint"] or []), *definition["command"]]
        self.command = [*map(self._localise, words), *more_arguments]
        self.env = {"PATH": PATH} | {
            name: self._localise(value) for name, value in definition["environment"].items()
        }
        kind, *check = definition.get("healthcheck", {"test": ["CMD", "false"]})["test"]
        shell = ["sh", "-c"] if kind == "CMD-SHELL" else []
        self._check = [*shell, *map(self._localise, check)]

    def _localise(self, text):
        for theirs, ours in self._local.items():
            text = text.replace(theirs, ours)
        return text

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def start(self):
        self.forget_health()
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env=self.env, stdout=log, stderr=log
            )

    def forget_health(self):
        """Instead of waiting for the last sign of life to grow old."""
        (self.folder / "alive").unlink(missing_ok=True)

    def kill(self):
        kill_tree(self.process)

    def is_healthy(self):
        return subprocess.run(self._check, env=self.env, capture_output=True).returncode == 0

    def has_ended(self):
        return self.process is None or self.process.poll() is not None

    def restart_if_it_is_ending(self):
        """Celery exits when Redis reports a full disk, and that can take it some seconds."""
        wait_for(lambda: self.is_healthy() or self.has_ended(), f"{self.folder.name} to settle")
        if self.has_ended():
            self.start()
            self.wait_until_healthy()

    def wait_until_healthy(self):
        def healthy():
            assert self.process.poll() is None, self.log
            return self.is_healthy()

        wait_for(healthy, f"{self.folder.name} to be healthy")


class Stack:
    """Two gunicorn workers and two analysers. All volumes are on `disk`; logs go to `folder`."""

    def __init__(self, folder, disk, **values):
        self.disk = disk
        self.data_dir = disk / "site"
        self.redis_port, web_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{web_port}"
        self.definitions = services = compose_services(folder, REQUIRED | QUICK_RECOVERY | values)
        self.postgres = self._postgres(services["postgres"]["environment"])
        local = {
            "/data": str(self.data_dir),
            "@postgres:5432": f"@127.0.0.1:{self.postgres.port}",
            "@redis:6379": f"@127.0.0.1:{self.redis_port}",
            "-p 6379": f"-p {self.redis_port}",
            "0.0.0.0:8000": f"127.0.0.1:{web_port}",
            "http://127.0.0.1:8000": self.url,
        }
        (disk / "redis").mkdir()
        place = ["--bind", "127.0.0.1", "--port", str(self.redis_port), "--dir", disk / "redis"]
        self.redis = Service(folder / "redis", services["redis"], local, *place)
        self.migrate, self.web, self.scheduler = (
            Service(folder / name, services[name], local)
            for name in ("migrate", "web", "scheduler")
        )
        self.analysers = [
            Service(folder / f"analyser-{number}", services["analyser"], local) for number in (1, 2)
        ]
        self.services = [self.redis, self.web, self.scheduler, *self.analysers]

    def _postgres(self, environment):
        """What the image's entry point does with these variables."""
        login = (environment[f"POSTGRES_{name}"] for name in ("USER", "PASSWORD", "DB"))
        flags = shlex.split(environment["POSTGRES_INITDB_ARGS"])
        return PostgresServer(self.disk / "postgres", *login, flags)

    @property
    def log(self):
        return "".join(service.log for service in self.services)

    def command(self, *arguments):
        """As `docker compose exec web benchcatalog ...`."""
        command = [BENCHCATALOG, *map(str, arguments)]
        done = subprocess.run(command, env=self.web.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def api(self):
        api = Api(self.url, self.command("create_token", "tester").strip())
        api.http.headers["X-Forwarded-Proto"] = "https"
        return api

    def restart_what_ended(self):
        """As `restart: unless-stopped`."""
        if self.postgres.process.poll() is not None:
            self.postgres.start()
        ended = [service for service in self.services if service.has_ended()]
        for service in ended:
            service.start()
        for service in ended:
            service.wait_until_healthy()
        for service in self.services:
            if service not in ended:
                service.restart_if_it_is_ending()

    def __enter__(self):
        require("redis-server", "redis-server")
        with ExitStack() as started:
            started.enter_context(self.postgres)
            started.callback(lambda: [each.kill() for each in self.services if each.process])
            self.migrate.start()
            assert self.migrate.process.wait(60) == 0, self.migrate.log
            self.restart_what_ended()
            self._started = started.pop_all()
        return self

    def __exit__(self, *_):
        self._started.close()
