"""`benchcatalog import_runs` on a sweep of thousands of small files."""

import shutil
import sqlite3
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.processes import BENCHCATALOG, Cost, cost_of, median_costs
from benchmarks.report import Row, check, within
from benchmarks.sweep_files import write_sweep

PARSE_ONLY = """
import json, pathlib, sys, numpy
for path in pathlib.Path(sys.argv[1]).iterdir():
    with path.open() as file:
        if path.suffix == ".json":
            json.load(file)
        else:
            numpy.loadtxt(file, "int64", comments=None, delimiter=",", usecols=(0, 1, 2))
"""
DRIVES = "manufacturer,model,capacity,kind\nSimulated,Sweep,1 TB,ssd\n"
SLUG = "simulated-sweep-1tb"
# Four times the files would give 4 if time grew with their square.
MAX_GROWTH_PER_FILE = 1.25


def sweep(folder: Path) -> list[Row]:
    usual = write_sweep(folder / "sweep", ["randread", "randwrite"], block_kib=4)
    half = write_sweep(folder / "sweep", ["randread"], block_kib=8)
    more = write_sweep(folder / "sweep", ["randread", "randwrite"], block_kib=16)
    (folder / "drives.csv").write_text(DRIVES)
    cost_of(BENCHCATALOG, "import_drives", folder / "drives.csv", data_dir=folder / "empty")
    one_step = [*usual.glob("randread-1-1.json"), *usual.glob("randread-iodepth-1-numjobs-1_*")]
    parsing, start, small, ours, large = median_costs(
        lambda: cost_of(sys.executable, "-c", PARSE_ONLY, usual),
        partial(_import, folder, one_step, reports=1),
        partial(_import, folder, [half], reports=49),
        partial(_import, folder, [usual], reports=98),
        partial(_import, folder, [usual, more], reports=196),
    )
    return [
        within(
            "Importing 98 reports and 8,890 logs: CPU against merely parsing them",
            ours.cpu_seconds,
            parsing.cpu_seconds,
            at_most=5,
        ),
        within(
            "The same: CPU per file after start-up, twice that sweep against half of it",
            (large.cpu_seconds - start.cpu_seconds) / _file_count(usual, more),
            (small.cpu_seconds - start.cpu_seconds) / _file_count(half),
            at_most=MAX_GROWTH_PER_FILE,
        ),
    ]


def _file_count(*folders: Path) -> int:
    return sum(len(list(folder.iterdir())) for folder in folders)


def _import(folder: Path, paths: list[Path], *, reports: int) -> Cost:
    data_dir = shutil.copytree(folder / "empty", folder / "data")
    cost = cost_of(BENCHCATALOG, "import_runs", "--drive", SLUG, *paths, data_dir=data_dir)
    with closing(sqlite3.connect(data_dir / "catalog.sqlite3")) as database:
        [curves] = database.execute("SELECT count(series_blob) FROM runs_measurement").fetchone()
    check(curves == reports, f"{reports} reports gave {curves} curves: {cost.output}")
    shutil.rmtree(data_dir)
    return cost
