"""Sequential speed by block size, from the `block-sizes` workload or from anyone's sweep."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple, TypedDict

from drives.units import format_block, format_speed
from runs.analysis.curves.cliff import SHALLOW_FALL
from runs.analysis.curves.part_cache import speed_after_restart, two_speeds
from runs.analysis.figures import MeasurementFigures, faults_of, main_direction, may_be_heat
from runs.fio.records import Tool
from runs.workloads.definitions import BLOCK_SIZES, BLOCK_SIZES_FILL_JOB

LEAST_SIZES = 3
# A size that reaches this share of the best speed counts as fast.
FAST_SHARE = 0.9
SWEPT_TESTS = (BLOCK_SIZES, "sustained-write", "sequential-read")


class BlockSizeFinding(TypedDict):
    """A speed is None if it was not measured, or not in the same state of the cache as the rest.

    `past_cache` is the same for all sizes: true if the writes are known to be past any cache.
    """

    block_bytes: int
    read_bytes_per_second: float | None
    write_bytes_per_second: float | None
    past_cache: bool
    measurement_indexes: list[int]


class _Point(NamedTuple):
    position: int
    # Sorts the points as they ran.
    turn: tuple[int, ...]
    # After its fall, if it has one.
    bytes_per_second: float
    fell: bool = False
    # Its log shows no fall.
    is_level: bool = False


Points = dict[int, _Point]


def find_block_sizes(measurements: Sequence[MeasurementFigures]) -> list[BlockSizeFinding] | None:
    """Of a run with several queue depths or job counts, the fullest sweep, then the shallowest."""
    is_filled = any(each["name"] == BLOCK_SIZES_FILL_JOB for each in measurements)
    sweeps = []
    for (is_ours, _, _), (reads, writes) in sorted(_by_setup(measurements).items()):
        writes, past_cache = (writes, True) if is_ours and is_filled else _in_one_state(writes)
        reads, writes = (each if len(each) >= LEAST_SIZES else {} for each in (reads, writes))
        sweeps.append(_rows(reads, writes, past_cache=past_cache and bool(writes)))
    return max(sweeps, key=lambda rows: len(indexes_in(rows)), default=None) or None


def indexes_in(rows: Sequence[BlockSizeFinding] | None) -> set[int]:
    return {index for row in rows or [] for index in row["measurement_indexes"]}


def speeds_in(rows: Sequence[BlockSizeFinding], direction: str) -> dict[int, float]:
    """By block size, for "read" or "write"."""
    speeds = (
        row["read_bytes_per_second"] if direction == "read" else row["write_bytes_per_second"]
        for row in rows
    )
    return {row["block_bytes"]: speed for row, speed in zip(rows, speeds, strict=True) if speed}


def could_be_past(bytes_per_second: float, past_cache_bytes_per_second: float) -> bool:
    """Whether a fall from the one speed to the other would be too shallow for a cliff."""
    return past_cache_bytes_per_second >= (1 - SHALLOW_FALL) * bytes_per_second


def smallest_fast_block(speeds: Mapping[int, float]) -> int | None:
    best = max(speeds.values(), default=0)
    return min((size for size in speeds if speeds[size] >= FAST_SHARE * best), default=None)


def describe_block_sizes(rows: Sequence[BlockSizeFinding]) -> str:
    writes = "Past any cache, writes" if rows[0]["past_cache"] else "Perhaps inside a cache, writes"
    return " ".join(
        f"{subject} reach {FAST_SHARE:.0%} of their best, {format_speed(max(speeds.values()))}, "
        f"in blocks of {format_block(smallest_fast_block(speeds))}."
        for direction, subject in (("write", writes), ("read", "Reads"))
        if (speeds := speeds_in(rows, direction))
    )


def _by_setup(
    measurements: Sequence[MeasurementFigures],
) -> dict[tuple[bool, int, int], tuple[Points, Points]]:
    """The reads and the writes of each setup, by block size. Of repeats, the last counts."""
    setups: dict[tuple[bool, int, int], tuple[Points, Points]] = defaultdict(lambda: ({}, {}))
    if len({each["drive_label"] for each in measurements}) > 1:
        return setups
    first_sizes: dict[str | None, int] = {}
    for index, figures in enumerate(measurements):
        ran = figures["workload"]
        if not (ran["block_bytes"] and _is_step(figures)):
            continue
        setup = figures["test"] == BLOCK_SIZES, ran["jobs"] or 1, ran["queue_depth"] or 0
        reads, writes = setups[setup]
        # A report lists its jobs as they ran. Files that no time sets apart are taken to rise.
        first_size = first_sizes.setdefault(figures["file"], ran["block_bytes"])
        turn = figures["reported_at_seconds"] or 0, first_size, index
        points = writes if ran["pattern"] == "write" else reads
        points[ran["block_bytes"]] = _point(index, turn, figures)
    return setups


def _is_step(figures: MeasurementFigures) -> bool:
    cliff = figures["curve"]["cliff"] if figures["curve"] else None
    return (
        figures["test"] in SWEPT_TESTS
        and figures["tool"] == Tool.FIO
        and figures["name"] != BLOCK_SIZES_FILL_JOB
        and figures["workload"]["pattern"] in ("read", "write")
        and not figures["workload"]["writes_zeros"]
        and not faults_of(figures)
        and not (cliff and may_be_heat(cliff))
    )


def _point(position: int, turn: tuple[int, ...], figures: MeasurementFigures) -> _Point:
    speed, curve = main_direction(figures)["bytes_per_second"], figures["curve"]
    point = partial(_Point, position, turn)
    if not (curve and figures["write"]):
        return point(speed)
    if curve["cliff"]:
        return point(curve["sustained_bytes_per_second"], fell=True)
    if figures["test"] == BLOCK_SIZES:
        return point(speed_after_restart(curve) or speed)
    # A sweep's job may end too soon after its fall for that to count as a cliff.
    if speeds := two_speeds(curve):
        return point(speeds.slow, fell=True)
    first, last = (curve["phases"][index]["bytes_per_second"] for index in (0, -1))
    if not could_be_past(first, last):
        return point(last, fell=True)
    return point(speed, is_level=True)


def _in_one_state(writes: Points) -> tuple[Points, bool]:
    """The writes to keep of a sweep made by hand, and whether they are past the cache.

    Such a sweep may use up the cache on its way. That shows as a fall within a size, or as a
    size that is much slower than an earlier one. If that one was larger, the size alone may be why.
    """
    in_turn = sorted(writes, key=lambda size: writes[size].turn)
    drops = [
        (earlier, later)
        for earlier, later in combinations(in_turn, 2)
        if not could_be_past(writes[earlier].bytes_per_second, writes[later].bytes_per_second)
    ]
    slowed = {later for earlier, later in drops if later > earlier}
    # Without a log, a slowed size may have been partly in the cache.
    past = [
        size for size in in_turn if writes[size].fell or (writes[size].is_level and size in slowed)
    ]
    if not past:
        return {} if drops else writes, False
    speed = max(writes[size].bytes_per_second for size in past)
    kept = {
        size: writes[size]
        for size in in_turn[in_turn.index(past[0]) :]
        if could_be_past(writes[size].bytes_per_second, speed)
    }
    return kept, True


def _rows(reads: Points, writes: Points, *, past_cache: bool) -> list[BlockSizeFinding]:
    return [
        BlockSizeFinding(
            block_bytes=size,
            read_bytes_per_second=reads[size].bytes_per_second if size in reads else None,
            write_bytes_per_second=writes[size].bytes_per_second if size in writes else None,
            past_cache=past_cache,
            measurement_indexes=[each[size].position for each in (reads, writes) if size in each],
        )
        for size in sorted({*reads, *writes})
    ]
