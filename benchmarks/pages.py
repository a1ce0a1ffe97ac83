"""Uncached pages, timed in this process from request to response through all middleware."""

import shutil
import sys
import time
from collections import defaultdict
from itertools import product
from pathlib import Path

from django.core.cache import caches
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchcatalog.demo.drives import DEMO_DRIVES
from benchcatalog.demo.simulation import simulate
from benchcatalog.maintainers import ensure_maintainer
from benchmarks import fio_plot
from benchmarks.addresses import (
    comparison_query,
    maintainer_addresses,
    middle_pages,
    public_addresses,
)
from benchmarks.catalog import grow, seed
from benchmarks.processes import Cost, least_costs
from benchmarks.report import Row, check, faster, table, within

MAX_GROWTH = 1.5
ROUNDS = 5


def comparison(folder: Path) -> list[Row]:
    _use(folder / "catalog.sqlite3")
    call_command("migrate", verbosity=0)
    demos = DEMO_DRIVES[:7]
    address, reader = f"/compare/?{comparison_query(seed(demos))}", _client()
    folders, row_count = [folder / demo.model for demo in demos], 0
    for demo, own in zip(demos, folders, strict=True):
        files = simulate(demo, "sustained-write", seed=0)
        # fio-plot cannot skip the demo's first line, which says that the log is simulated.
        _, *rows = files["sustained-write_bw.1.log"].splitlines(keepends=True)
        own.mkdir()
        (own / fio_plot.LOG_NAME).write_bytes(b"".join(rows))
        row_count += len(rows)
    ours, theirs = least_costs(
        lambda: Cost(_cpu_seconds(reader, address)),
        lambda: fio_plot.line_chart(folders, folder / "chart.png"),
        rounds=5,
    )
    work = f"Uncached seven-drive comparison: CPU against fio-plot's chart ({row_count:,} rows)"
    return [faster(work, ours.cpu_seconds, theirs.cpu_seconds, at_least=25)]


def growth(folder: Path) -> list[Row]:
    small, large = folder / "small.sqlite3", folder / "large.sqlite3"
    clients = _build_catalogs(small, large)
    seconds: dict[tuple[Path, str], list[float]] = defaultdict(list)
    queries, middles = {}, {}
    for database in (small, large):
        _use(database)
        middles[database] = middle_pages()
    for _, name, database in product(range(ROUNDS), clients, (small, large)):
        _use(database)
        address = middles[database].get(name, name)
        queries[database, name] = query_count(clients[name], address)
        seconds[database, name].append(_cpu_seconds(clients[name], address))
    times = {at: _median_pair(seconds[large, at], seconds[small, at]) for at in clients}
    worst_first = sorted(times, key=lambda at: times[at][1] / times[at][0])
    each = [within(f"`{at[:60]}`", *times[at], at_most=MAX_GROWTH) for at in worst_first]
    print(table(each), file=sys.stderr)
    worst, differing = worst_first[0], sum(queries[small, a] != queries[large, a] for a in clients)
    work = f"2,000 drives against 200: CPU of the worst of {len(clients)} addresses, `{worst}`"
    totals = [str(sum(queries[database, at] for at in clients)) for database in (large, small)]
    return [
        within(work, *times[worst], at_most=MAX_GROWTH),
        Row(
            "The same: queries of all addresses",
            totals[0],
            totals[1],
            f"{differing} differ",
            "none differ",
            not differing,
        ),
    ]


def _median_pair(first: list[float], second: list[float]) -> tuple[float, float]:
    """Two times of one round were taken under the same load, which two minima may not be."""
    pairs = sorted(zip(first, second, strict=True), key=lambda pair: pair[0] / pair[1])
    return pairs[len(pairs) // 2]


def query_count(client: Client, address: str) -> int:
    with CaptureQueriesContext(connection) as queries:
        _fetch(client, address)
    return len(queries)


def _build_catalogs(small: Path, large: Path) -> dict[str, Client]:
    """Returns each address with the client that asks for it."""
    _use(small)
    call_command("migrate", verbosity=0)
    drives = seed(DEMO_DRIVES)
    reader, maintainer = _client(), _client()
    maintainer.force_login(ensure_maintainer("maintainer"))
    grow(drives, 200)
    connection.close()
    shutil.copy(small, large)
    _use(large)
    grow(drives, 2000)
    public, private = [*public_addresses(drives), *middle_pages()], maintainer_addresses(drives)
    return dict.fromkeys(public, reader) | dict.fromkeys(private, maintainer)


def _use(database: Path) -> None:
    connection.close()
    connection.settings_dict["NAME"] = database


def _client() -> Client:
    return Client(headers={"Host": "localhost", "Accept-Encoding": "gzip"})


def _cpu_seconds(client: Client, address: str) -> float:
    return min(_fetch(client, address) for _ in range(2))


def _fetch(client: Client, address: str) -> float:
    """The CPU seconds that the page takes when no cache has it."""
    for cache in caches.all():
        cache.clear()
    start = time.process_time()
    status = client.get(address).status_code
    seconds = time.process_time() - start
    check(status == 200, f"{address} answered {status}.")
    return seconds
