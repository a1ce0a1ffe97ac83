"""What reading result files yields. Sizes are bytes, times are seconds, unknown is None."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.int64]
Options = dict[str, str]

# Larger counts are damage, and sums of them would overflow the database's integers.
MAX_COUNT = 2**56
# A stall of 2 s may fall across two steps of more than about a second, and empty neither.
COARSEST_STEP_SECONDS = 1.25
# fio itself starts no more.
MAX_JOBS = 4096
# A log lacks its last window or two, and a fall is placed only to within one.
JOB_END_WINDOWS = 3


class BadFileError(ValueError):
    """One file cannot be used. The others still can."""


class InputError(ValueError):
    """The input as a whole is refused."""


class Tool(StrEnum):
    """What made a measurement. Stored and printed as plain strings."""

    FIO = "fio"
    CRYSTALDISKMARK = "crystaldiskmark"
    DD = "dd"
    F3 = "f3"
    H2TESTW = "h2testw"
    # Any tool whose curve came as a table.
    TABLE = "table"


class Verified(NamedTuple):
    """What a tool found when it read back its own data. A pass may come without a size."""

    good_bytes: int | None
    bad_bytes: int


class Heat(NamedTuple):
    """What a drive says of its heat. The counters are NVMe's, and run over the drive's life."""

    celsius: float
    # The drive's own limit.
    warning_celsius: float | None = None
    # Time spent above that limit, and above the critical one.
    warning_minutes: float | None = None
    critical_minutes: float | None = None
    # How often it entered each of its two levels of thermal management, and how long it stayed.
    light_throttles: float | None = None
    light_throttle_seconds: float | None = None
    heavy_throttles: float | None = None
    heavy_throttle_seconds: float | None = None


class HeatReading(NamedTuple):
    seconds: float
    heat: Heat


class SteadyState(NamedTuple):
    """The result of fio's `steadystate` option. `iops` is of its last window, in all directions."""

    attained: bool
    iops: float


class Note(TypedDict):
    """A warning, a caveat or a reason, in the form in which it is stored and printed."""

    code: str
    message: str


@dataclass(frozen=True)
class Skipped:
    file: str
    reason: str

    def __str__(self) -> str:
        return f"{self.file}: {self.reason}"


@dataclass(frozen=True)
class Workload:
    pattern: str | None = None
    block_bytes: int | None = None
    queue_depth: int | None = None
    jobs: int | None = None
    direct: bool | None = None
    writes_zeros: bool | None = None
    engine: str | None = None
    target: str | None = None
    # How much of the target the jobs could reach, where their options limit it.
    span_bytes: int | None = None
    span_fraction: float | None = None
    # The size of the area that the options confine the jobs to, however little of it they reached.
    area_bytes: int | None = None
    ramp: bool | None = None
    # A flush, O_SYNC or O_DSYNC makes each block safe before the next is written.
    flushes: bool | None = None
    # A job may have started over at the end of its area.
    repeats: bool | None = None


@dataclass(frozen=True)
class Latency:
    mean: float | None = None
    maximum: float | None = None
    percentiles: dict[float, float] = field(default_factory=dict)
    percentile_source: str | None = None
    percentiles_estimated: bool = False
    histogram: Floats | None = None
    # Without the wait to submit each I/O, which `mean` includes.
    clat_mean: float | None = None


@dataclass(frozen=True)
class Totals:
    bytes: int
    seconds: float
    io_count: float | None = None
    latency: Latency = Latency()
    # The tool gave a speed but no size or time, so these are the totals of one second.
    speed_only: bool = False


@dataclass(frozen=True)
class Job:
    """One entry of a report: a job, or with group_reporting a whole group."""

    name: str
    group_id: int
    totals: dict[str, Totals]
    options: Options
    options_complete: bool
    error_number: int = 0
    host: str = ""
    least_jobs: int = 1
    percent_at_depth: dict[int, float] = field(default_factory=dict)
    # The flushes: their count and latency. They move no bytes.
    sync: Totals | None = None
    error_count: int | None = None
    # Tells apart the servers on one host.
    port: int = 0
    cpu_percent: float | None = None
    trims: bool = False
    # The mean of fio's own samples, which skip time in which nothing completed.
    sampled_bytes_per_second: float | None = None
    # The options of each job that group_reporting merged into this entry, where they are known.
    members: list[Options] = field(default_factory=list)
    members_ran_in_turn: bool = False
    # Some of its group's entries were left out of the text.
    is_incomplete: bool = False
    # Its counts betray a ramp_time, whether or not its options are known.
    shows_ramp: bool = False
    steady_state: SteadyState | None = None

    @property
    def all_options(self) -> list[Options]:
        return self.members or [self.options]

    @property
    def seconds(self) -> float:
        return max((totals.seconds for totals in self.totals.values()), default=0)

    @property
    def io_seconds(self) -> float | None:
        """The latencies of all its reads and writes, added up."""
        parts = [(each.io_count or 0) * (each.latency.mean or 0) for each in self.totals.values()]
        return sum(parts) if all(parts) else None

    @property
    def usual_depth(self) -> int | None:
        depths = self.percent_at_depth
        return max(depths, key=depths.__getitem__) if any(depths.values()) else None


@dataclass(frozen=True)
class Report:
    """What one start of fio printed, as JSON, as text or in the terse format."""

    file: str
    version: tuple[int, ...]
    jobs: list[Job]
    is_json: bool
    interrupted: bool
    unix_seconds: int | None = None
    # The drives that fio saw in use, by the kernel's names.
    disks: tuple[str, ...] = ()
    # Text gives the time of day at which it was printed.
    clock_seconds: int | None = None


@dataclass(frozen=True)
class LatencyTrace:
    """A value for each bin of a trace; NaN where nothing was logged."""

    mean: Floats
    maximum: Floats
    per_io: bool
    source: str


@dataclass(frozen=True)
class Histograms:
    """Counts of single I/Os: a row for each stretch of time, a column for each latency bin."""

    end_seconds: Floats
    counts: Floats
    source: str


@dataclass(frozen=True)
class Trace:
    """One direction over time, all jobs summed: `bytes[i]` had completed at `seconds[i]`."""

    direction: str
    seconds: Floats
    bytes: Floats
    stalls: Floats
    window_seconds: float
    latency: LatencyTrace | None = None
    histograms: Histograms | None = None
    # Where each job's log ends, if several were summed.
    job_ends_seconds: tuple[float, ...] = ()
    # False if its steps could hide a longer stall than any in `stalls`.
    shows_stalls: bool = True

    @property
    def peak_bytes_per_second(self) -> float:
        return float((np.diff(self.bytes) / np.diff(self.seconds)).max())

    def a_job_ends_in(self, start_seconds: float, end_seconds: float) -> bool:
        """If so, a fall there is the loss of that job's share, and not the drive's doing."""
        reach = JOB_END_WINDOWS * self.window_seconds
        last = max(self.job_ends_seconds, default=0)
        return any(
            start_seconds - reach <= ended <= end_seconds + reach and ended < last
            for ended in self.job_ends_seconds
        )


@dataclass(frozen=True)
class Recording:
    """One reporting group with everything that its files say."""

    name: str
    workload: Workload
    totals: dict[str, Totals]
    trace: Trace | None
    warnings: list[Note]
    fio_version: str | None = None
    unix_seconds: int | None = None
    clock_seconds: int | None = None
    # The report, or without one the first log.
    file: str = ""
    job_name: str = ""
    # Where it ran, if known. These may hold a serial number, so they are never stored or shown.
    host: str = ""
    device: str = ""
    # Set only if the files seem to be of several drives.
    drive_label: str | None = None
    # The flushes, or under O_SYNC and O_DSYNC the writes themselves.
    sync: Totals | None = None
    flush_count: float = 0
    # Set only for a read that checks what it finds, and for a write of which `check` lost some.
    bad_blocks: int | None = None
    # The speed of a link that `check` found to be slow.
    slow_link: str = ""
    tool: Tool = Tool.FIO
    verified: Verified | None = None
    # Timed from the job's start.
    heat: Sequence[HeatReading] = ()
    steady_state: SteadyState | None = None


@dataclass(frozen=True)
class CheckNote:
    """What `benchcatalog check` adds to fio's files. Anyone can edit it, so it proves nothing."""

    # As Linux names the drive. Empty if it does not.
    model: str = ""
    capacity_bytes: int | None = None
    stopped_past_cliff: bool = False
    # What the check warned of, in sentences for its owner. No figure depends on them.
    doubts: tuple[str, ...] = ()
    # What may have flattered the result, as the codes of `doubts.py`.
    doubt_codes: tuple[str, ...] = ()
    # Such as "USB 480 Mb/s", if the drive may be faster than that.
    slow_link: str = ""
    # The share of the write's samples that did not read back.
    lost_fraction: float = 0


@dataclass(frozen=True)
class Reading:
    recordings: list[Recording]
    skipped: list[Skipped]
    job_files: dict[str, str]
    check_note: CheckNote | None = None
