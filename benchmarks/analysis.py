"""`benchcatalog analyze` on long logs."""

import json
import sys
from math import isclose
from pathlib import Path

from benchmarks import fio_plot
from benchmarks.logs import SLOW_BYTES_PER_SECOND, write_per_io_log, write_windowed_log
from benchmarks.processes import BENCHCATALOG, Cost, cost_of, median_costs
from benchmarks.report import Row, check, factor, faster, megabytes, within
from drives.units import MB

# Time, value and direction only: less than the analysis has to read.
LOADTXT = (
    "import sys, numpy; "
    "numpy.loadtxt(sys.argv[1], 'int64', comments=None, delimiter=',', usecols=(0, 1, 2))"
)
MAX_PEAK_BYTES = 200 * MB
MAX_MEMORY_GROWTH = 1.5


def windowed_log(folder: Path) -> list[Row]:
    log = folder / fio_plot.LOG_NAME
    write_windowed_log(log, 1_000_000)
    ours, theirs = median_costs(
        lambda: _analyze(log), lambda: fio_plot.line_chart([folder], folder / "chart.png")
    )
    work = "`analyze`, 1 million windowed rows: CPU against fio-plot's line chart"
    return [faster(work, ours.cpu_seconds, theirs.cpu_seconds, at_least=30)]


def per_io_log(folder: Path) -> list[Row]:
    short_log, long_log = folder / "short_lat.1.log", folder / "long_lat.1.log"
    write_per_io_log(short_log, 1_000_000)
    write_per_io_log(long_log, 10_000_000)
    short, long, parsing = median_costs(
        lambda: _analyze(short_log),
        lambda: _analyze(long_log),
        lambda: cost_of(sys.executable, "-c", LOADTXT, long_log),
    )
    work = "`analyze`, 10 million per-I/O rows: CPU against one `numpy.loadtxt`"
    growth = long.peak_bytes / short.peak_bytes
    return [
        within(work, long.cpu_seconds, parsing.cpu_seconds, at_most=2.5),
        Row(
            "The same: peak memory against 1 million rows",
            megabytes(long.peak_bytes),
            megabytes(short.peak_bytes),
            factor(growth),
            f"≤ {MAX_MEMORY_GROWTH}×, < {MAX_PEAK_BYTES // MB} MB",
            growth.median <= MAX_MEMORY_GROWTH and long.peak_bytes.median < MAX_PEAK_BYTES,
        ),
    ]


def _analyze(log: Path) -> Cost:
    cost = cost_of(BENCHCATALOG, "analyze", "--json", log)
    speed = json.loads(cost.output)["measurements"][0]["curve"]["sustained_bytes_per_second"]
    check(isclose(speed, SLOW_BYTES_PER_SECOND, rel_tol=0.01), f"{log.name} gave {speed} B/s.")
    return cost
