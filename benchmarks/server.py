"""A real `serve` on loopback, with a data folder of its own."""

import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from benchmarks.processes import BENCHCATALOG, environment
from benchmarks.report import check
from drives.units import GB

WAIT_SECONDS = 120
# A windowed log of this many rows fills such a drive, so that its run is ranked and drawn.
DRIVE_BYTES, ROWS_OF_A_FULL_WRITE = 500 * GB, 3600
# A new connection for each request, so that any of the web processes may take it.
CLIENT = httpx.Client(
    headers={"Connection": "close", "Accept-Encoding": "gzip"}, timeout=30, trust_env=False
)


@dataclass(frozen=True)
class Server:
    url: str
    pid: int
    token: str

    def get(self, path: str) -> httpx.Response:
        return CLIENT.get(self.url + path).raise_for_status()

    def post(self, path: str, **request: Any) -> Any:
        headers = {"Authorization": f"Token {self.token}"}
        reply = CLIENT.post(f"{self.url}/api/v1/{path}", headers=headers, **request)
        check(reply.is_success, f"{path} answered {reply.text}")
        return reply.json()

    def add_drive(self, model: str = "Newcomer", capacity_bytes: int = DRIVE_BYTES) -> str:
        drive = {"manufacturer": "Simulated", "model": model, "kind": "ssd"}
        return str(self.post("drives/", json=drive | {"capacity_bytes": capacity_bytes})["slug"])

    def run(self, run_id: int) -> Any:
        return self.get(f"/api/v1/runs/{run_id}/").json()


@contextmanager
def serving(
    data_dir: Path, command: Sequence[str | Path] = (BENCHCATALOG, "serve"), **settings: str
) -> Iterator[Server]:
    env = environment(data_dir) | settings
    creating = [str(BENCHCATALOG), "create_token", "maintainer"]
    token = subprocess.check_output(creating, env=env, text=True).strip()
    address = f"127.0.0.1:{free_port()}"
    with running([*command, "--bind", address], env) as process:
        server = Server(f"http://{address}", process.pid, token)
        wait_for(lambda: process.poll() is not None or _answers(server), "the site")
        check(process.poll() is None, "The site did not start.")
        yield server


@contextmanager
def running(
    command: Sequence[str | Path], env: Mapping[str, str] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + WAIT_SECONDS
    while not condition():
        check(time.monotonic() < deadline, f"Gave up waiting for {what}.")
        time.sleep(0.2)


def _answers(server: Server) -> bool:
    try:
        return server.get("/healthz").is_success
    except httpx.HTTPError:
        return False
