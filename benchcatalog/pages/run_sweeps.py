"""A run's sweeps, as lines by queue depth and as grids. Both stay small however large the run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from benchcatalog.charts import description
from benchcatalog.charts.builders.sweeps import sweep_chart
from benchcatalog.charts.description import Chart
from benchcatalog.charts.subjects import DriveFacts, Subject
from drives.units import format_block
from runs.analysis.figures import DirectionFigures, main_direction
from runs.models import Measurement
from runs.workloads.definitions import WORKLOADS

MAX_SWEEP_LINES = 8
MAX_SWEEP_STEPS = 32
MAX_GRID_CELLS = 400


@dataclass(frozen=True)
class Grid:
    """Queue depths down, job counts across. Each cell has its share of the most IOPS."""

    title: str
    job_counts: list[int]
    rows: list[tuple[int, list[tuple[DirectionFigures | None, int]]]]


class _Setup(NamedTuple):
    drive_label: str
    block_bytes: int
    jobs: int

    def label(self, *, simulated: bool) -> str:
        jobs = "1 job" if self.jobs == 1 else f"{self.jobs} jobs"
        parts = filter(None, [self.drive_label, format_block(self.block_bytes or None), jobs])
        return ", ".join(parts) + (" (simulated)" if simulated else "")


def run_sweep_chart(drive: DriveFacts, measurements: Sequence[Measurement], test: str) -> Chart:
    by_setup: dict[_Setup, dict[int, Measurement]] = defaultdict(dict)
    for each in measurements:
        if each.test == test:
            setup = _Setup(each.figures["drive_label"] or "", each.block_bytes or 0, each.jobs or 1)
            by_setup[setup][each.queue_depth or 0] = each
    sweeps = [
        (
            Subject(setup.label(simulated=drive.simulated), style, drive, None),
            [by_setup[setup][depth].plain() for depth in sorted(by_setup[setup])[:MAX_SWEEP_STEPS]],
        )
        for setup, style in zip(
            sorted(by_setup)[:MAX_SWEEP_LINES], description.drive_styles(), strict=False
        )
    ]
    has_line = any(len(steps) > 1 for _, steps in sweeps)
    chart = sweep_chart(sweeps if has_line else [], WORKLOADS[test].jobs[0].pattern)
    # The legend already names each line's workload, and the page its host.
    return replace(chart, notes=chart.notes[:1])


def grids_of(measurements: Sequence[Measurement], on_page: Sequence[Measurement]) -> list[Grid]:
    """One for each test and block size that is among the measurements listed on this page."""
    cells: dict[str, dict[tuple[int, int], DirectionFigures]] = {
        _grid_title(each): {} for each in on_page if each.test in WORKLOADS
    }
    for each in measurements:
        if each.queue_depth and each.jobs and (title := _grid_title(each)) in cells:
            cells[title][each.queue_depth, each.jobs] = main_direction(each.figures)
    grids, room = [], MAX_GRID_CELLS
    for title, found in cells.items():
        grid = _grid(title, found) if found else None
        if grid and (size := len(grid.rows) * len(grid.job_counts)) <= room:
            grids.append(grid)
            room -= size
    return grids


def _grid_title(measurement: Measurement) -> str:
    test = WORKLOADS[measurement.test].title if measurement.test in WORKLOADS else ""
    parts = [test, format_block(measurement.block_bytes), measurement.figures["drive_label"]]
    return ", ".join(filter(None, parts))


def _grid(title: str, found: dict[tuple[int, int], DirectionFigures]) -> Grid | None:
    depths, job_counts = (sorted(set(values)) for values in zip(*found, strict=True))
    most = max(totals["iops"] or 0 for totals in found.values())
    if len(depths) < 2 or len(job_counts) < 2 or not most:
        return None
    shares = {at: round(100 * (totals["iops"] or 0) / most) for at, totals in found.items()}
    rows = [
        (depth, [(found.get((depth, jobs)), shares.get((depth, jobs), 0)) for jobs in job_counts])
        for depth in depths
    ]
    return Grid(title, job_counts, rows)
