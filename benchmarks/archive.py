"""`benchcatalog import_archive` on a tree with a sweep for each of ten drives."""

import json
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from math import isclose
from pathlib import Path

from benchmarks.importing import MAX_GROWTH_PER_FILE
from benchmarks.processes import BENCHCATALOG, Cost, cost_of, median_costs
from benchmarks.report import Row, check, duration, within
from benchmarks.sweep_files import STEPS, write_sweep

# Each drive has a speed of its own, so a run under the wrong drive shows.
SINGLE_IOPS = {f"S{100 + number}": 2000 * (number + 1) for number in range(10)}
FIRST_STEPS = """
    SELECT model, figures FROM runs_measurement AS measurement
    JOIN runs_run AS run ON run.id = run_id JOIN drives_drive AS drive ON drive.id = drive_id
    WHERE measurement.queue_depth = 1 AND jobs = 1 AND series_blob IS NOT NULL
"""


def ten_drives(folder: Path) -> list[Row]:
    rows = "".join(f"Simulated,{model},1 TB,ssd\n" for model in SINGLE_IOPS)
    (folder / "drives.csv").write_text(f"manufacturer,model,capacity,kind\n{rows}")
    cost_of(BENCHCATALOG, "import_drives", folder / "drives.csv", data_dir=folder / "empty")
    trees = [
        _write_tree(folder / "tiny", 1, depths=[1], job_counts=[1]),
        _write_tree(folder / "small", 5, depths=STEPS[:3], job_counts=STEPS[:-1]),
        _write_tree(folder / "large", 10, depths=STEPS, job_counts=STEPS[:-1]),
    ]
    start, small, large = (
        costs.cpu_seconds for costs in median_costs(*(partial(_import, tree) for tree in trees))
    )
    _, few, many = (sum(path.is_file() for path in tree.rglob("*")) for tree in trees)
    work = (
        f"`import_archive`, ten drives and {many:,} files in {duration(large)}: "
        f"CPU per file after start-up, against five drives and {few:,} files"
    )
    each_of_many, each_of_few = (large - start) / many, (small - start) / few
    return [within(work, each_of_many, each_of_few, at_most=MAX_GROWTH_PER_FILE)]


def _write_tree(
    tree: Path, drive_count: int, depths: Sequence[int], job_counts: Sequence[int]
) -> Path:
    for model, iops in list(SINGLE_IOPS.items())[:drive_count]:
        own = tree / f"SIMULATED_{model}" / "sdb"
        write_sweep(own, ["randread"], 4, depths=depths, job_counts=job_counts, single_iops=iops)
    return tree


def _import(tree: Path) -> Cost:
    data_dir = shutil.copytree(tree.with_name("empty"), tree.with_name("data"))
    cost = cost_of(BENCHCATALOG, "import_archive", tree, data_dir=data_dir)
    with closing(sqlite3.connect(data_dir / "catalog.sqlite3")) as database:
        found = database.execute(FIRST_STEPS).fetchall()
    check(len(found) == len(list(tree.iterdir())), f"{len(found)} drives have runs: {cost.output}")
    for model, figures in found:
        iops = json.loads(figures)["read"]["iops"]
        check(isclose(iops, SINGLE_IOPS[model], rel_tol=0.02), f"{model} has {iops:.0f} IOPS.")
    shutil.rmtree(data_dir)
    return cost
