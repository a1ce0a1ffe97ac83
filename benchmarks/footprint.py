"""What the worker and the idle site take from their machines."""

import os
import tempfile
import time
from pathlib import Path

from benchmarks.logs import write_windowed_log
from benchmarks.processes import BENCHCATALOG, ROUNDS, family, proportional_sizes_bytes, require
from benchmarks.report import Row, check, megabytes
from benchmarks.rounds import Rounds
from benchmarks.server import ROWS_OF_A_FULL_WRITE, Server, free_port, running, serving, wait_for
from drives.units import MB

# A round has one of the worker's heartbeats.
WATCH_SECONDS = 5
MAX_SHARE_OF_A_CORE = 0.02
MAX_IDLE_BYTES = 420 * MB
WORKER_CONFIG = """
server = "{server}"
token = "{token}"
broker = "{broker}"
state_dir = "state"

[[devices]]
name = "memory"
directory = "{directory}"
size = "32 MB"
"""


def worker_cpu(folder: Path) -> list[Row]:
    require("fio")
    with serving(folder / "embedded") as server:
        broker = f"sqla+sqlite:///{folder}/embedded/broker.sqlite3"
        shares = {"the embedded broker": _worker_share(server, broker, folder / "embedded")}
    port = str(free_port())
    broker = f"redis://127.0.0.1:{port}/0"
    with (
        running([require("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]),
        serving(folder / "redis", REDIS_URL=broker) as server,
    ):
        shares["Redis"] = _worker_share(server, broker, folder / "redis")
    work, target = "The worker's own share of a core while fio runs", f"< {MAX_SHARE_OF_A_CORE:.0%}"
    return [
        Row(
            f"{work}, with {name}",
            _percent(share),
            "",
            "",
            target,
            share.median < MAX_SHARE_OF_A_CORE,
        )
        for name, share in shares.items()
    ]


def _percent(share: Rounds) -> str:
    return share.told(lambda each: f"{100 * each:.1f}", "%")


def _worker_share(server: Server, broker: str, folder: Path) -> Rounds:
    token, config = server.post("hosts/", json={"name": "bench"})["token"], folder / "worker.toml"
    # fio works on a file in memory, so no disk is tested or worn.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        config.write_text(
            WORKER_CONFIG.format(server=server.url, token=token, broker=broker, directory=directory)
        )
        with running([BENCHCATALOG, "worker", "--config", config]) as worker:
            wait_for(lambda: server.get("/api/v1/hosts/bench/").json()["devices"], "the worker")
            order = {"device": "memory", "drive": server.add_drive(), "workload": "sequential-read"}
            duration = {"duration_seconds": 3 * ROUNDS * WATCH_SECONDS}
            server.post("hosts/bench/runs/", json=order | duration)
            wait_for(lambda: _fio_is_reading(worker.pid), "fio")
            share = Rounds(_watch(worker.pid) for _ in range(ROUNDS))
            check(_fio_is_reading(worker.pid), "fio ended early.")
    return share


def _watch(worker_pid: int) -> float:
    before, start = _own_cpu_seconds(worker_pid), time.monotonic()
    time.sleep(WATCH_SECONDS)
    return (_own_cpu_seconds(worker_pid) - before) / (time.monotonic() - start)


def _fio_is_reading(worker_pid: int) -> bool:
    try:
        return any(b"--readonly" in (each / "cmdline").read_bytes() for each in family(worker_pid))
    except OSError:  # The fio that lays out the test file has just ended.
        return False


def _own_cpu_seconds(worker_pid: int) -> float:
    """Of all its processes but fio, and of the programs that they ran to their end."""
    stats = [(process / "stat").read_text().rpartition(") ") for process in family(worker_pid)]
    own = [fields.split()[11:15] for name, _, fields in stats if not name.endswith("(fio")]
    return sum(int(ticks) for times in own for ticks in times) / os.sysconf("SC_CLK_TCK")


def idle_memory(folder: Path) -> list[Row]:
    sizes = [_idle_sizes_bytes(folder, folder / f"data-{number}") for number in range(ROUNDS)]
    total_bytes = Rounds(map(sum, sizes))
    work = f"Idle `serve`: proportional set size of its {max(map(len, sizes))} processes"
    target = f"≤ {MAX_IDLE_BYTES // MB} MB"
    return [Row(work, megabytes(total_bytes), "", "", target, total_bytes.median <= MAX_IDLE_BYTES)]


def _idle_sizes_bytes(folder: Path, data_dir: Path) -> list[int]:
    """After some use, so that the analyser and the web processes have loaded all they need."""
    log = folder / "simulated_bw.1.log"
    with serving(data_dir) as server:
        slug = server.add_drive()
        for extra_rows in range(6):
            write_windowed_log(log, ROWS_OF_A_FULL_WRITE + extra_rows)
            files = {"files": (log.name, log.read_bytes())}
            run_id = server.post("runs/", data={"drive": slug}, files=files)["id"]
        wait_for(lambda: server.run(run_id)["state"] == "done", "the analyses")
        for path in ["/", "/drives/", f"/drives/{slug}/", "/compare/?plotly", "/api/v1/runs/"] * 10:
            server.get(path)
        time.sleep(2)
        return proportional_sizes_bytes(server.pid)
