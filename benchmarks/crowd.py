"""The day that a link goes round: readers, a crawler and a maintainer on a large catalog."""

import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from statistics import quantiles

import httpx

from benchmarks.crawler import NO_REPLY, crawl
from benchmarks.processes import (
    BENCHCATALOG,
    ROUNDS,
    environment,
    proportional_sizes_bytes,
    require,
)
from benchmarks.report import Row, check, duration
from benchmarks.rounds import Rounds
from benchmarks.server import CLIENT, ROWS_OF_A_FULL_WRITE, Server, serving, wait_for
from drives.units import GB, MB, format_speed

DRIVES, READERS, ROUND_SECONDS = 2000, 50, 30
MEAN_PAUSE_SECONDS = 1
POPULAR_PAGES = ("/", "/value/", "/drives/simulated-1001/")
FILL = f"from benchmarks.catalog import fill; fill({DRIVES})"
# Faster than any drive in the catalog, so that each newcomer leads the home page's list.
FIRST_BYTES_PER_SECOND, STEP_BYTES_PER_SECOND = 5 * GB, 10 * MB
# Enough that every web process is asked.
LOOKS = 4
MAX_SECONDS = 0.1
MAX_MEMORY_GROWTH = 1.1


def link_goes_round(folder: Path) -> list[Row]:
    rows = _crowd_on("SQLite", folder / "sqlite")
    with _postgresql() as url:
        return rows + _crowd_on("PostgreSQL", folder / "postgresql", DATABASE_URL=url)


@contextmanager
def _postgresql() -> Iterator[str]:
    """A server that lasts until its input is closed."""
    say_url = 'echo "postgres://$PGUSER:$PGPASSWORD@$PGHOST:$PGPORT/$PGDATABASE"; cat'
    command = [require("pg_virtualenv"), "-t", "-o", "fsync=on", "sh", "-c", say_url]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as server:
        assert server.stdout
        yield next(line.strip() for line in server.stdout if line.startswith("postgres://"))
        server.communicate()


@dataclass(frozen=True)
class View:
    round: int
    seconds: float
    is_cached: bool


@dataclass
class Crowd:
    server: Server
    started_at: float = field(default_factory=time.monotonic)
    views: list[View] = field(default_factory=list)

    @property
    def round(self) -> int:
        return int((time.monotonic() - self.started_at) / ROUND_SECONDS)

    def read(self, reader: int) -> Counter[int]:
        generator, statuses = random.Random(reader), Counter[int]()
        while True:
            time.sleep(generator.uniform(0, 2 * MEAN_PAUSE_SECONDS))
            if (at := self.round) >= ROUNDS:
                return statuses
            asked_at = time.monotonic()
            try:
                reply = CLIENT.get(self.server.url + generator.choice(POPULAR_PAGES))
            except httpx.HTTPError:
                statuses[NO_REPLY] += 1
                continue
            is_cached = "hit" in reply.headers.get("Cache-Status", "")
            self.views.append(View(at, time.monotonic() - asked_at, is_cached))
            statuses[reply.status_code] += 1

    def import_runs(self) -> list[int]:
        """One run after another. For each, how many views of the home page then lacked it."""
        stale = []
        for number in count():
            if self.round >= ROUNDS:
                break
            speed = FIRST_BYTES_PER_SECOND + number * STEP_BYTES_PER_SECOND
            self._import_run(f"Newcomer {number}", speed)
            views = [self.server.get("/").text for _ in range(LOOKS)]
            stale.append(sum(format_speed(speed) not in view for view in views))
        return stale

    def _import_run(self, model: str, bytes_per_second: int) -> None:
        slug = self.server.add_drive(model, bytes_per_second * ROWS_OF_A_FULL_WRITE)
        seconds = range(1, ROWS_OF_A_FULL_WRITE + 1)
        log = "".join(f"{1000 * at}, {bytes_per_second // 1024}, 1, 0, 0\n" for at in seconds)
        files = {"files": ("simulated_bw.1.log", log)}
        run_id = self.server.post("runs/", data={"drive": slug}, files=files)["id"]
        wait_for(lambda: self.server.run(run_id)["state"] == "done", "an analysis")

    def watch_memory(self) -> list[int]:
        """In bytes, as each round ends."""
        sizes = []
        for ended in range(1, ROUNDS + 1):
            time.sleep(max(0, self.started_at + ended * ROUND_SECONDS - time.monotonic()))
            sizes.append(sum(proportional_sizes_bytes(self.server.pid)))
        return sizes


def _crowd_on(database: str, data_dir: Path, **settings: str) -> list[Row]:
    env = environment(data_dir) | settings | {"PYTHONPATH": str(Path(__file__).parents[1])}
    for arguments in (["prepare"], ["shell", "-v0", "-c", FILL]):
        subprocess.run([BENCHCATALOG, *arguments], env=env, check=True, stdout=sys.stderr)
    with serving(data_dir, BENCHCATALOG_PROXY_COUNT="1", **settings) as server:
        return _meet_crowd(database, server)


def _meet_crowd(database: str, server: Server) -> list[Row]:
    # The crawler has a process of its own, so that its work is not counted as the readers' wait.
    with ProcessPoolExecutor(1) as apart, ThreadPoolExecutor(READERS + 1) as threads:
        crowd = Crowd(server)
        crawling = apart.submit(crawl, server.url, ROUNDS * ROUND_SECONDS)
        importing = threads.submit(crowd.import_runs)
        reading = threads.map(crowd.read, range(READERS))
        _, warm_bytes, *_, last_bytes = crowd.watch_memory()
    read, crawled, stale = sum(reading, Counter[int]()), crawling.result(), importing.result()
    check(stale and crawled[200], "The maintainer or the crawler got nothing done.")
    # 429 asks the crawler to come back for a picture later.
    failed = read.total() - read[200]
    failed += sum(n for status, n in crawled.items() if not 200 <= status < 400 and status != 429)
    cached = [view for view in crowd.views if view.is_cached]
    slow = _percentile(cached, 95)
    requests = f"{read.total():,} readers' and {crawled.total():,} crawler's requests"
    return [
        Row(
            f"A crowd on {database}: cached pages' 95th percentile, beside their median",
            *(duration(slow), duration(_percentile(cached, 50)), ""),
            f"≤ {1000 * MAX_SECONDS:g} ms",
            slow.median <= MAX_SECONDS,
        ),
        Row(
            f"The same, with the {1 - len(cached) / len(crowd.views):.0%} of views for which "
            "a change had ended the cached page",
            duration(_percentile(crowd.views, 95)),
            duration(_percentile(crowd.views, 50)),
            ratio="",
            target="",
            met=True,
        ),
        Row(
            f"The same: failed, of {requests} ({crawled[429]:,} of those were told to wait)",
            *(str(failed), "", "", "0"),
            not failed,
        ),
        Row(
            f"The same: stale views after {len(stale)} imports",
            *(str(sum(stale)), "", "", "0"),
            not any(stale),
        ),
        Row(
            "The same: memory after the last round against the second",
            *(f"{last_bytes / MB:.0f} MB", f"{warm_bytes / MB:.0f} MB"),
            *(f"{last_bytes / warm_bytes:.2f}×", f"≤ {MAX_MEMORY_GROWTH}×"),
            last_bytes <= MAX_MEMORY_GROWTH * warm_bytes,
        ),
    ]


def _percentile(views: list[View], percent: int) -> Rounds:
    by_round = ([view.seconds for view in views if view.round == at] for at in range(ROUNDS))
    return Rounds(quantiles(seconds, n=100)[percent - 1] for seconds in by_round)
