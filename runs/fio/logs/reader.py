"""One log file, streamed into tracks: a set for each job that the file holds."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from runs.fio.histogram import bins_of_log_columns
from runs.fio.jobs.options import is_on, whole_number
from runs.fio.logs.rows import BLOCK_BYTES, FIRST_COUNT, TIME, VALUE, WINDOW_MAXIMUM, LogRows
from runs.fio.logs.tracks import Delays, Flow, Grid, curve_grid
from runs.fio.logs.window import LATEST_FIRST_ROW_MS, MERGED_WINDOWS, window_ms_of
from runs.fio.records import BadFileError, Floats, Integers, Options

DIRECTION_CODES = {"read": 0, "write": 1}
TRIM_CODE = 2
PER_IO_STEP_MS = 250
# Reads and writes of one tick may be logged a moment out of order; a new job starts far earlier.
RESTART_MS = 20
MAX_JOBS_IN_FILE = 1024
LATEST_FIRST_ROW_WINDOWS = 3
# Without log_avg_msec, fio before 2.10 logged every 500 ms, less its timer's jitter.
OLD_WINDOW_MS = 490
# fio 3.18 added a fifth column, so a log without it may be from fio 2.
OLD_COLUMN_COUNT = 4
# The window in which a job turns from writing to reading has a row for each.
TURN_WINDOWS = 1.5


@dataclass
class LogContext:
    """What is known about a set of logs before they are read."""

    options: Options = field(default_factory=dict)
    version: tuple[int, ...] = ()
    merged_windows: float = MERGED_WINDOWS
    # How much finished work a file system may hold back, and then report at once.
    held_bytes: int = 0
    grid: Grid | None = None

    def window_ms(self, kind: str) -> int | None:
        window_ms = whole_number(self.options, "log_avg_msec")
        if kind in ("bw", "iops") and window_ms:
            return whole_number(self.options, f"{kind}avgtime") or window_ms
        return window_ms

    def older_than(self, *version: int) -> bool:
        return () < self.version < version


@dataclass
class JobLog:
    origin_ms: float
    last_ms: float = 0
    per_io: bool = False
    flows: dict[str, Flow] = field(default_factory=dict)
    delays: dict[str, Delays] = field(default_factory=dict)
    trims: bool = False

    @property
    def points(self) -> int:
        tracks: list[Flow | Delays] = [*self.flows.values(), *self.delays.values()]
        return sum(track.points for track in tracks)

    @property
    def mixes_directions(self) -> bool:
        """False if it has one direction, or if one was over when the other began."""
        if len(self.flows) < len(DIRECTION_CODES):
            return False
        first, second = sorted(self.flows.values(), key=lambda flow: flow.start_ms)
        overlap_ms = first.end_ms - second.start_ms
        return overlap_ms > min(TURN_WINDOWS * first.grid.step_ms, second.start_ms - first.start_ms)

    def finished(self) -> "JobLog":
        self.flows = {name: flow for name, flow in self.flows.items() if flow.amounts.any()}
        for flow in self.flows.values():
            flow.drop_idle_end()
        return self


class LogReader:
    def __init__(self, rows: LogRows, kind: str, context: LogContext) -> None:
        self.rows = rows
        self.kind = kind
        self.context = context
        self.direction_column = rows.direction_column
        self.window_ms = 0.0
        self.per_io = False

    def jobs(self) -> Iterator[JobLog]:
        """Several only with per_job_logs=0, which puts jobs one after another in a file."""
        job: JobLog | None = None
        job_count = 0
        for padded in self.rows.blocks():
            if not len(block := _without_padding(padded)):
                continue
            if job is None:
                self._learn_rhythm(block)
            restarts = (block[1:, TIME] < block[:-1, TIME] - RESTART_MS).nonzero()[0] + 1
            for rows in np.split(block, restarts) if len(restarts) else [block]:
                if job is None or rows[0, TIME] < job.origin_ms + job.last_ms - RESTART_MS:
                    if job:
                        yield job.finished()
                    if (job_count := job_count + 1) > MAX_JOBS_IN_FILE:
                        raise BadFileError("has times that keep going backwards")
                    job = JobLog(self._origin_ms(int(rows[0, TIME])), per_io=self.per_io)
                self._add(job, rows)
        if job:
            yield job.finished()

    def _learn_rhythm(self, block: Integers) -> None:
        stated_ms = self.context.window_ms(self.kind)
        self.window_ms = stated_ms or self._usual_window_ms(block)
        # Before 2.10, a rate log without log_avg_msec had block sizes but still held true rates.
        looks_old = self.rows.column_count == OLD_COLUMN_COUNT and self.window_ms >= OLD_WINDOW_MS
        old_rates = self.kind in ("bw", "iops") and (
            self.context.older_than(2, 10) or (not self.context.version and looks_old)
        )
        self.per_io = self.rows.layout.has_block_sizes and not stated_ms and not old_rates
        if self.kind != "hist" and not self.context.grid:
            self.context.grid = curve_grid(PER_IO_STEP_MS if self.per_io else self.window_ms)

    def _usual_window_ms(self, block: Integers) -> float:
        rows = block[block[:, self.direction_column] == block[0, self.direction_column]]
        # Only rate logs keep to the timer's beat, and those with block sizes have none.
        on_beat = self.kind in ("bw", "iops") and not self.rows.layout.has_block_sizes
        has_gaps = on_beat and self.context.merged_windows < np.inf
        return window_ms_of(rows[:, TIME], rows[:, VALUE] if has_gaps else None)

    def _origin_ms(self, first_ms: int) -> float:
        other_clock = is_on(self.context.options, "log_alternate_epoch")
        if other_clock or first_ms > max(
            LATEST_FIRST_ROW_MS, LATEST_FIRST_ROW_WINDOWS * self.window_ms
        ):
            return first_ms - (0 if self.per_io else self.window_ms)
        return 0

    def _add(self, job: JobLog, rows: Integers) -> None:
        times_ms = np.maximum.accumulate(rows[:, TIME]) - float(job.origin_ms)
        np.maximum(times_ms, job.last_ms, out=times_ms)
        job.last_ms = float(times_ms[-1])
        if job.last_ms > (limit := self.rows.limits.log_seconds) * 1000:
            raise BadFileError(f"spans more than {limit:,} s (BENCHCATALOG_MAX_LOG_SECONDS)")
        job.trims |= bool(rows[0, self.direction_column] == TRIM_CODE)
        for direction, code in DIRECTION_CODES.items():
            chosen = rows[:, self.direction_column] == code
            if (count := np.count_nonzero(chosen)) == len(rows):
                self._add_direction(job, direction, times_ms, rows)
            elif count:
                self._add_direction(job, direction, times_ms[chosen], rows[chosen])

    def _add_direction(self, job: JobLog, direction: str, times_ms: Floats, rows: Integers) -> None:
        grid = self.context.grid or curve_grid(PER_IO_STEP_MS)
        if self.per_io or self.kind in ("bw", "iops"):
            self._add_work(job.flows.setdefault(direction, Flow(grid)), times_ms, rows)
        if self.kind in ("lat", "clat", "hist"):
            self._add_latency(job.delays.setdefault(direction, Delays(grid)), times_ms, rows)

    def _add_work(self, flow: Flow, times_ms: Floats, rows: Integers) -> None:
        if self.per_io:
            # The logged value ignores the other I/Os in flight; the block sizes are exact.
            flow.add_ios(times_ms, rows[:, BLOCK_BYTES])
            return
        rates = rows[:, VALUE] * (1024.0 if self.kind == "bw" else 1.0)
        gap_ms = self.context.merged_windows * self.window_ms
        held_bytes = self.context.held_bytes if self.kind == "bw" else 0
        if self.context.older_than(2, 10):
            # One row spans a stall there. Its bytes belong in one window, as later fios log them.
            waits_ms = np.diff(times_ms, prepend=flow.end_ms)
            rates = np.where(waits_ms > gap_ms, rates * waits_ms / self.window_ms, rates)
            held_bytes = 0
        flow.add_windows(times_ms, rates, self.window_ms, gap_ms, held_bytes)

    def _add_latency(self, delays: Delays, times_ms: Floats, rows: Integers) -> None:
        if self.kind == "hist":
            counts = rows[:, FIRST_COUNT:]
            delays.add_histograms(times_ms, counts, bins_of_log_columns(counts.shape[1]))
            return
        unit_ns = 1000.0 if self.context.older_than(2, 99) else 1.0
        if self.per_io:
            delays.add_ios(times_ms, rows[:, VALUE] * unit_ns)
            return
        # A row is stamped just after its window's end, so its middle finds the right bin.
        middles_ms = np.maximum(times_ms - self.window_ms / 2, 0)
        if rows.shape[1] > WINDOW_MAXIMUM:
            delays.add_maxima(middles_ms, rows[:, WINDOW_MAXIMUM] * unit_ns)
        if self.context.options.get("log_window_value") in ("1", "max", ""):
            delays.add_maxima(middles_ms, rows[:, VALUE] * unit_ns)
        else:
            delays.add_means(middles_ms, rows[:, VALUE] * unit_ns)


def _without_padding(block: Integers) -> Integers:
    """A log may end in rows of nothing but zeros, which would look like a second job."""
    return block if block[:, TIME].all() else block[block.any(axis=1)]
