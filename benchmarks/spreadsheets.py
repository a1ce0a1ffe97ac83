"""`benchcatalog import_drives` on the largest spreadsheet that it takes."""

import csv
import datetime
import shutil
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import openpyxl

from benchmarks.processes import BENCHCATALOG, Cost, cost_of, median_costs
from benchmarks.report import Row, check, duration, within
from benchmarks.rounds import Rounds

ROWS = 10_000
MAX_CPU_SECONDS = 10
# Four times the rows would give 4 if time grew with their square.
MAX_GROWTH_PER_ROW = 1.25
HEADER = [
    *("Manufacturer", "Model", "Capacity", "Kind", "Interface", "Flash type", "DRAM"),
    *("Advertised write speed", "Price", "Date", "Source"),
]


def large_imports(folder: Path) -> list[Row]:
    empty, full = folder / "empty", folder / "full"
    one, quarter = _write(folder / "one.csv", 1), _write(folder / "quarter.csv", ROWS // 4)
    new, new_xlsx = _write(folder / "new.csv", ROWS), _write(folder / "new.xlsx", ROWS)
    changed = _write(folder / "changed.csv", ROWS, edition=1)
    cost_of(BENCHCATALOG, "migrate", data_dir=empty)
    cost_of(BENCHCATALOG, "import_drives", new, data_dir=shutil.copytree(empty, full))
    cases = {
        "new drives with prices, CSV": partial(_import, new, empty, ROWS, "10000 added"),
        "new drives with prices, XLSX": partial(_import, new_xlsx, empty, ROWS, "10000 added"),
        "changed drives with new prices": partial(_import, changed, full, ROWS, "10000 updated"),
        "that change nothing": partial(_import, new, full, ROWS, "10000 unchanged"),
    }
    start, small, *large = median_costs(
        partial(_import, one, empty, 1, "1 added"),
        partial(_import, quarter, empty, ROWS // 4, "2500 added"),
        *cases.values(),
    )
    return [
        *(
            _against_limit(f"Importing 10,000 rows, {name}: CPU", costs.cpu_seconds)
            for name, costs in zip(cases, large, strict=True)
        ),
        within(
            "The same: CPU per new row after start-up, 10,000 rows against 2,500",
            (large[0].cpu_seconds - start.cpu_seconds) / ROWS,
            (small.cpu_seconds - start.cpu_seconds) / (ROWS // 4),
            at_most=MAX_GROWTH_PER_ROW,
        ),
    ]


def _against_limit(work: str, seconds: Rounds) -> Row:
    met = seconds.median <= MAX_CPU_SECONDS
    return Row(work, duration(seconds), "", "", f"≤ {MAX_CPU_SECONDS} s", met)


def _write(path: Path, row_count: int, edition: int = 0) -> Path:
    rows: list[list[Any]] = [HEADER, *(_row(number, edition) for number in range(row_count))]
    if path.suffix == ".xlsx":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.worksheets[0].append(row)
        workbook.save(path)
    else:
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return path


def _row(number: int, edition: int) -> list[object]:
    day = datetime.date(2023, 1, 1) + datetime.timedelta(days=number % 365 + edition)
    return [
        *(f"Simulated {number % 40}", f"Model {number}", f"{120 * (1 + number % 32)} GB", "SSD"),
        *("SATA", "3D TLC", "no", f"{300 + number % 250 + edition} MB/s"),
        *((1500 + number + edition) / 100, day, f"Shop {number % 7}"),
    ]


def _import(file: Path, catalog: Path, drive_count: int, summary: str) -> Cost:
    data_dir = shutil.copytree(catalog, catalog.with_name("data"))
    cost = cost_of(BENCHCATALOG, "import_drives", file, data_dir=data_dir)
    with closing(sqlite3.connect(data_dir / "catalog.sqlite3")) as database:
        [priced] = database.execute("SELECT count(price_per_tb) FROM runs_standing").fetchone()
    said = cost.output.rstrip().rpartition("\n")[2]
    check(summary in said and priced == drive_count, f"{priced} drives are priced. {said}")
    shutil.rmtree(data_dir)
    return cost
