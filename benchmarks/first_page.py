"""From a fresh clone to the demo's first page, against installing the packages alone."""

import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.report import Row, check, duration
from benchmarks.rounds import Rounds
from benchmarks.server import CLIENT, wait_for

CHECKOUT = Path(__file__).parents[1]
# Each round installs everything twice.
ROUNDS = 3
ADDRESS = ("127.0.0.1", 8000)
MAX_SECONDS, MAX_EXTRA_SECONDS = 45, 20


def make_run(folder: Path) -> list[Row]:
    check(not _is_listening(), "`make run` needs port 8000, which is in use.")
    sides = (_first_page, _install)
    rounds = [[_in_fresh_clone(side, folder / "clone") for side in sides] for _ in range(ROUNDS)]
    ours, pip = (Rounds(side) for side in zip(*rounds, strict=True))
    return [
        Row(
            "`make run` in a fresh clone, to the first page, against pip alone",
            *(duration(ours), duration(pip), (ours - pip).told("{:.1f}".format, " s more")),
            f"≤ {MAX_SECONDS} s, or ≤ {MAX_EXTRA_SECONDS} s more",
            ours.median <= MAX_SECONDS or (ours - pip).median <= MAX_EXTRA_SECONDS,
        )
    ]


def _in_fresh_clone(work: Callable[[Path], float], clone: Path) -> float:
    subprocess.run(["git", "clone", "--quiet", CHECKOUT, clone], check=True)
    started = time.monotonic()
    seconds = work(clone) - started
    shutil.rmtree(clone)
    return seconds


def _install(clone: Path) -> float:
    """Returns the moment at which it was done, as `_first_page` does."""
    check(_make(".venv/installed", clone).wait() == 0, "pip failed.")
    return time.monotonic()


def _first_page(clone: Path) -> float:
    with _make("run", clone) as make:
        try:
            wait_for(lambda: make.poll() is not None or _is_listening(), "the site")
            page = CLIENT.get("http://{}:{}/".format(*ADDRESS)).text
            done_at = time.monotonic()
        finally:
            os.killpg(make.pid, signal.SIGINT)
    check('class="plot"' in page, "The first page has no chart.")
    wait_for(lambda: not _is_listening(), "the site to stop")
    return done_at


def _make(target: str, clone: Path) -> subprocess.Popen[bytes]:
    env = os.environ | {"BENCHCATALOG_DATA_DIR": str(clone / "data")}
    quiet = subprocess.DEVNULL
    return subprocess.Popen(["make", target], cwd=clone, env=env, stdout=quiet, process_group=0)


def _is_listening() -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(ADDRESS) == 0
