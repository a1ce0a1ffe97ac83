"""Repeat anonymous views under load, beside an empty reply in the same gunicorn."""

import re
import signal
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.empty_reply import EMPTY_PATH
from benchmarks.logs import write_windowed_log
from benchmarks.processes import require
from benchmarks.report import Row, check, factor
from benchmarks.rounds import Rounds
from benchmarks.server import ROWS_OF_A_FULL_WRITE, Server, serving, wait_for

# `benchcatalog serve` would choose the site's own settings module.
SERVE = (sys.executable, "-m", "django", "serve", "--demo")
SETTINGS = {
    "DJANGO_SETTINGS_MODULE": "benchmarks.settings",
    "PYTHONPATH": str(Path(__file__).parents[1]),
}
CONNECTIONS = 16
# Any address, the empty one too, swings with how the connections fall to the processes.
ROUNDS, SECONDS = 9, 1
# Enough that every web process is asked.
LOOKS = 10
MIN_SHARE = 0.5


def repeat_views(folder: Path) -> list[Row]:
    with serving(folder / "data", SERVE, **SETTINGS) as server:
        drives = server.get("/api/v1/rankings/").json()["results"][:7]
        query = "&".join(f"drive={drive['drive']}" for drive in drives)
        pages = {"home page": "/", "drive list": "/drives/", "comparison": f"/compare/?{query}"}
        reports = defaultdict(list)
        for path in [EMPTY_PATH, *pages.values()] * ROUNDS:
            _look(server, path)
            reports[path].append(_report_of(_load(server, path, SECONDS)))
        stale, changing = _stale_views(server, folder)
    rates = {path: Rounds(map(_requests_per_second, each)) for path, each in reports.items()}
    shares = {name: rates[path] / rates[EMPTY_PATH] for name, path in pages.items()}
    slowest = min(shares, key=lambda name: shares[name].median)
    errors = sum(_errors(report) for each in [*reports.values(), [changing]] for report in each)
    return [
        Row(
            f"Repeat views: the slowest of three pages ({slowest}) against an empty reply",
            rates[pages[slowest]].told("{:,.0f}".format, "/s"),
            rates[EMPTY_PATH].told("{:,.0f}".format, "/s"),
            factor(shares[slowest]),
            f"≥ {MIN_SHARE}×",
            shares[slowest].median >= MIN_SHARE,
        ),
        Row("The same: failed requests", str(errors), "", "", "0", not errors),
        Row("The same: stale views after a new price or run", str(stale), "", "", "0", not stale),
    ]


def _stale_views(server: Server, folder: Path) -> tuple[int, str]:
    """Changes a page while it is under load. Also returns wrk's report."""
    slug = server.add_drive()
    page, log = f"/drives/{slug}/", folder / "simulated_bw.1.log"
    write_windowed_log(log, ROWS_OF_A_FULL_WRITE)
    load = _load(server, page, seconds=60)
    try:
        _look(server, page)
        server.post(f"drives/{slug}/prices/", json={"amount": "123.45", "currency": "EUR"})
        stale = sum("123.45" not in text for text in _look(server, page))
        files = {"files": (log.name, log.read_bytes())}
        run_id = server.post("runs/", data={"drive": slug}, files=files)["id"]
        stale += sum(f'"/runs/{run_id}/"' not in text for text in _look(server, page))
        wait_for(lambda: server.run(run_id)["state"] == "done", "the analysis")
        stale += sum('class="plot"' not in text for text in _look(server, page))
    finally:
        load.send_signal(signal.SIGINT)
    return stale, _report_of(load)


def _look(server: Server, path: str) -> list[str]:
    return [server.get(path).text for _ in range(LOOKS)]


def _load(server: Server, path: str, seconds: int) -> subprocess.Popen[str]:
    options = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-H", "Accept-Encoding: gzip"]
    command = [require("wrk"), *options, server.url + path]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def _report_of(load: subprocess.Popen[str]) -> str:
    report = load.communicate()[0]
    check("Requests/sec:" in report, f"wrk failed: {report}")
    return report


def _requests_per_second(report: str) -> float:
    return float(report.partition("Requests/sec:")[2].split()[0])


def _errors(report: str) -> int:
    lines = re.findall(r"(?:Socket errors|Non-2xx or 3xx responses):(.*)", report)
    return sum(map(int, re.findall(r"\d+", " ".join(lines))))
