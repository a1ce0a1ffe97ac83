"""Uncached pages, timed in this process from request to response through all middleware."""

import gzip
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from django.core.cache import caches
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchcatalog.accounts.maintainers import ensure_maintainer
from benchcatalog.demo.drives import DEMO_DRIVES, DemoDrive
from benchcatalog.demo.simulation import simulate
from benchmarks import fio_plot
from benchmarks.addresses import (
    comparison_query,
    maintainer_addresses,
    middle_pages,
    public_addresses,
)
from benchmarks.catalog import grow, seed
from benchmarks.processes import ROUNDS, Cost, median_costs
from benchmarks.report import Row, check, faster, table, within
from benchmarks.rounds import Rounds

MAX_GROWTH = 1.5
# A page takes so little time that its rounds differ more, and more of them cost little.
COMPARISON_ROUNDS = 9
CHARTS_OF_NEWER_TESTS = ("sync-write", "cache-by-fill", "cache-recovery")
PNG_SIGNATURE = b"\x89PNG"


def comparison(folder: Path) -> list[Row]:
    _use(folder / "catalog.sqlite3")
    call_command("migrate", verbosity=0)
    demos = DEMO_DRIVES[:7]
    query, reader = comparison_query(seed(demos)), _client()
    page, picture = f"/compare/?{query}", f"/compare/charts/write-cliff.png?{query}"
    html = gzip.decompress(reader.get(page).content).decode()
    for slug in CHARTS_OF_NEWER_TESTS:
        check(f'data-chart="{slug}"' in html, f"The comparison has no chart of {slug}.")
    png = reader.get(picture, headers={"Accept-Encoding": "identity"}).content
    check(png.startswith(PNG_SIGNATURE), "The picture is no PNG.")
    folders, row_count = _write_logs(demos, folder)
    of_page, theirs, of_picture = median_costs(
        lambda: Cost(_cpu_seconds(reader, page)),
        lambda: fio_plot.line_chart(folders, folder / "chart.png"),
        lambda: Cost(_cpu_seconds(reader, picture)),
        rounds=COMPARISON_ROUNDS,
    )
    work = f"Uncached seven-drive comparison: CPU against fio-plot's chart ({row_count:,} rows)"
    work_on_png = "Its write cliff as an uncached PNG: CPU against the same chart"
    return [
        faster(work, of_page.cpu_seconds, theirs.cpu_seconds, at_least=40),
        faster(work_on_png, of_picture.cpu_seconds, theirs.cpu_seconds, at_least=8),
    ]


def _write_logs(demos: Sequence[DemoDrive], folder: Path) -> tuple[list[Path], int]:
    """A folder for each drive, with its bandwidth log, and how many rows they have in all."""
    folders, row_count = [folder / demo.model for demo in demos], 0
    for demo, own in zip(demos, folders, strict=True):
        files = simulate(demo, "sustained-write", seed=0)
        # fio-plot cannot skip the demo's first line, which says that the log is simulated.
        _, *rows = files["sustained-write_bw.1.log"].splitlines(keepends=True)
        own.mkdir()
        (own / fio_plot.LOG_NAME).write_bytes(b"".join(rows))
        row_count += len(rows)
    return folders, row_count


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
        # Counting comes first, so that the timed request finds the database open.
        queries[database, name] = query_count(clients[name], address)
        seconds[database, name].append(_cpu_seconds(clients[name], address))
    times = {at: (Rounds(seconds[large, at]), Rounds(seconds[small, at])) for at in clients}
    worst_first = sorted(times, key=lambda at: -(times[at][0] / times[at][1]).median)
    each = [within(f"`{at[:60]}`", *times[at], at_most=MAX_GROWTH) for at in worst_first]
    print(table(each), file=sys.stderr)
    differing = sum(queries[small, at] != queries[large, at] for at in clients)
    worst = f"2,000 drives against 200: CPU of the worst of {len(clients)} addresses"
    totals = [str(sum(queries[database, at] for at in clients)) for database in (large, small)]
    return [
        replace(each[0], work=f"{worst}, {each[0].work}"),
        *(replace(row, work=f"The same: {row.work}") for row in each[1:] if not row.met),
        Row(
            "The same: queries of all addresses",
            totals[0],
            totals[1],
            f"{differing} differ",
            "none differ",
            not differing,
        ),
    ]


def query_count(client: Client, address: str) -> int:
    with CaptureQueriesContext(connection) as queries:
        _cpu_seconds(client, address)
    return len(queries)


def _build_catalogs(small: Path, large: Path) -> dict[str, Client]:
    """Returns each address with the client that asks for it."""
    _use(small)
    call_command("migrate", verbosity=0)
    drives = seed(DEMO_DRIVES)
    reader, maintainer = _client(), _client()
    maintainer.force_login(
        ensure_maintainer("maintainer"), "django.contrib.auth.backends.ModelBackend"
    )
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
    """The CPU seconds that the page takes when no cache has it."""
    for cache in caches.all():
        cache.clear()
    start = time.process_time()
    status = client.get(address).status_code
    seconds = time.process_time() - start
    check(status == 200, f"{address} answered {status}.")
    return seconds
