"""What a run of several parts shows as a whole, such as how its cache changes."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import TypedDict

from drives.units import format_bytes, format_seconds
from runs.analysis.block_sizes import BlockSizeFinding, describe_block_sizes, find_block_sizes
from runs.analysis.curves.part_cache import Bound, is_in_waves, part_cache, two_speeds
from runs.analysis.curves.waves import ALIKE_SHARE
from runs.analysis.figures import (
    LINK_BOUND,
    MeasurementFigures,
    VerifyFigures,
    faults_of,
    has_warning,
    heat_hides_cache,
    moved_bytes,
)
from runs.analysis.steady_state import SteadyFinding, describe_steady_state, find_steady_state
from runs.fio.doubts import MESSAGES
from runs.fio.records import Note, Tool
from runs.fio.warnings import WarningCode
from runs.workloads.definitions import (
    FILL_PERCENTS,
    RECOVERY_START_JOB,
    VERIFY_READ_JOB,
    VERIFY_WRITE_JOB,
    began_over_half_full,
    fill_fraction_of,
    pause_of,
)

# f3write's size is the free space that it took, some of which went to the file system.
LEAST_READ_BACK = 0.95
NO_FIGURE = "The write did not measure the drive alone, so there is no figure for it."


class PartFinding(TypedDict):
    """`bound` is None, at_least or at_most. A speed is None if the part never ran at it."""

    cache_bytes: int
    bound: str | None
    fast_bytes_per_second: float | None
    slow_bytes_per_second: float | None
    written_bytes: int
    measurement_index: int


class FillFinding(PartFinding):
    fill_fraction: float


class RecoveryFinding(PartFinding):
    pause_seconds: int


class Findings(TypedDict):
    """Each is None if the run does not show it. An empty list is a drive that shows no cache."""

    cache_by_fill: list[FillFinding] | None
    cache_recovery: list[RecoveryFinding] | None
    verify: VerifyFigures | None
    steady_state: SteadyFinding | None
    block_sizes: list[BlockSizeFinding] | None


def find(measurements: Sequence[MeasurementFigures]) -> Findings:
    return Findings(
        cache_by_fill=_cache_by_fill(measurements),
        cache_recovery=_cache_recovery(measurements),
        verify=_worst(
            [_lost_in_check(measurements), _verify(measurements), *_counted_by_tools(measurements)]
        ),
        steady_state=find_steady_state(measurements),
        block_sizes=find_block_sizes(measurements),
    )


def speed_sentences(findings: Findings) -> Iterator[str]:
    """All findings but `verify`, in words."""
    caches = [
        *((f"at {p['fill_fraction']:.0%} full", p) for p in findings["cache_by_fill"] or []),
        *(
            (f"after a pause of {format_seconds(p['pause_seconds'])}", p)
            for p in findings["cache_recovery"] or []
        ),
    ]
    for when, part in caches:
        bound = f"{part['bound'].replace('_', ' ')} " if part["bound"] else ""
        yield f"Cache {when}: {bound}{format_bytes(part['cache_bytes'])}."
    if steady := findings["steady_state"]:
        yield describe_steady_state(steady)
    if sizes := findings["block_sizes"]:
        yield describe_block_sizes(sizes)


def _cache_by_fill(measurements: Sequence[MeasurementFigures]) -> list[FillFinding] | None:
    fractions = {
        index: fraction
        for index, figures in enumerate(measurements)
        if (fraction := fill_fraction_of(figures["name"])) is not None
    }
    order = sorted(fractions, key=fractions.__getitem__)
    if (parts := _read_parts(measurements, order)) is not None:
        found = [FillFinding(fill_fraction=fractions[i], **part) for i, part in parts.items()]
        return found or None
    whole = len(order) >= len(FILL_PERCENTS) and all(_is_usable(measurements[i]) for i in order)
    return [] if whole else None


def _cache_recovery(measurements: Sequence[MeasurementFigures]) -> list[RecoveryFinding] | None:
    pauses = {
        index: pause
        for index, figures in enumerate(measurements)
        if (pause := pause_of(figures["name"]))
    }
    starts = [i for i, figures in enumerate(measurements) if figures["name"] == RECOVERY_START_JOB]
    order = [*starts, *sorted(pauses, key=pauses.__getitem__)]
    if (parts := _read_parts(measurements, order)) is not None:
        # On a fuller drive the cache may be smaller, which is no effect of the pause.
        seconds = {
            index: pause[1]
            for index, pause in pauses.items()
            if not began_over_half_full(measurements[index]["name"])
        }
        return list(_recoveries(parts, seconds)) or None
    whole = starts and pauses and all(_is_usable(measurements[index]) for index in order)
    return [] if whole else None


def _recoveries(
    parts: dict[int, PartFinding], pause_seconds: dict[int, int]
) -> Iterator[RecoveryFinding]:
    """Cache that is left over from the TRIM or a longer pause is not this pause's doing."""
    longest_seconds = 0.0
    for index, part in parts.items():
        seconds = pause_seconds.get(index)
        if seconds is not None and seconds >= longest_seconds:
            yield RecoveryFinding(pause_seconds=seconds, **part)
        if part["bound"] == Bound.AT_LEAST:
            longest_seconds = max(longest_seconds, inf if seconds is None else seconds)
        else:
            longest_seconds = 0


def _read_parts(
    measurements: Sequence[MeasurementFigures], order: list[int]
) -> dict[int, PartFinding] | None:
    """The cache of each part that shows one. None if no part falls from one speed to another."""
    curves = {
        index: curve
        for index in order
        if (curve := measurements[index]["curve"]) and _is_usable(measurements[index])
    }
    if not (speeds := next(filter(None, map(two_speeds, curves.values())), None)):
        return None
    caches = {index: part_cache(curve, speeds) for index, curve in curves.items()}
    in_waves = [index for index in curves if is_in_waves(curves[index], caches[index], speeds)]
    # The first part is the longest. The others may end before their waves show as such.
    if next(iter(curves)) in in_waves:
        return {}
    wave_bytes = max((caches[index].bytes for index in in_waves), default=-1)
    return {
        index: PartFinding(
            cache_bytes=cache.bytes,
            bound=cache.bound.value if cache.bound else None,
            fast_bytes_per_second=cache.fast_bytes_per_second,
            slow_bytes_per_second=cache.slow_bytes_per_second,
            written_bytes=curves[index]["phases"][-1]["end_bytes"],
            measurement_index=index,
        )
        for index, cache in caches.items()
        if ALIKE_SHARE * cache.bytes > wave_bytes
    }


def _is_usable(part: MeasurementFigures) -> bool:
    workload = part["workload"]
    return (
        part["curve"] is not None
        and part["write"] is not None
        and workload["direct"] is not False
        and not workload["writes_zeros"]
        and not workload["ramp"]
        and not faults_of(part)
        and not heat_hides_cache(part)
    )


def doubts_of(figures: MeasurementFigures) -> list[Note]:
    """What makes this no measurement of a drive, mostly found by `check`. It shows no figure."""
    spoiling = {*MESSAGES, WarningCode.DATA_LOST, WarningCode.SHORT_AFTER_RAMP, LINK_BOUND}
    return [each for each in figures["warnings"] if each["code"] in spoiling]


def lost_data_verdict(findings: Findings) -> str | None:
    """It stands in place of any word on speed."""
    if not (found := findings["verify"]) or not found["bad_bytes"]:
        return None
    written = format_bytes((found["good_bytes"] or 0) + found["bad_bytes"])
    kept = f"only about {format_bytes(found['good_bytes'])}" if found["good_bytes"] else "nothing"
    return (
        f"This drive loses data: of {written} written, {kept} was kept. "
        "It is a fake or it is failing, so trust no file on it."
    )


def kept_data_verdict(findings: Findings) -> str | None:
    if not (found := findings["verify"]) or found["bad_bytes"]:
        return None
    tested = f"All {format_bytes(found['good_bytes'])}" if found["good_bytes"] else "All"
    return f"{tested} of the test's data read back as written."


def _worst(found: Sequence[VerifyFigures | None]) -> VerifyFigures | None:
    """A pass does not undo a failure."""
    return max(filter(None, found), key=lambda each: each["bad_bytes"], default=None)


def _counted_by_tools(measurements: Sequence[MeasurementFigures]) -> Iterator[VerifyFigures]:
    """A test of part of a drive can fail it, but not pass it."""
    steps = [each for each in measurements if each["test"] == "verify" and each["tool"] != Tool.FIO]
    spoiling = WarningCode.PARTIAL_VERIFY, WarningCode.IO_ERROR
    is_whole = not any(has_warning(each, code) for each in steps for code in spoiling)
    written_bytes = max((moved_bytes(each) for each in steps if each["write"]), default=0)
    for each in steps:
        read_all = moved_bytes(each) >= LEAST_READ_BACK * written_bytes
        if (found := each["verified"]) and (found["bad_bytes"] or (is_whole and read_all)):
            yield found


def _lost_in_check(measurements: Sequence[MeasurementFigures]) -> VerifyFigures | None:
    """`check` reads back only samples, which can fail a drive but never pass it."""
    for figures in measurements:
        written_bytes, block_bytes = moved_bytes(figures), figures["workload"]["block_bytes"]
        if figures["write"] and block_bytes and (bad_blocks := figures.get("bad_blocks")):
            bad_bytes = min(bad_blocks * block_bytes, written_bytes)
            return VerifyFigures(good_bytes=written_bytes - bad_bytes, bad_bytes=bad_bytes)
    return None


def _verify(measurements: Sequence[MeasurementFigures]) -> VerifyFigures | None:
    """Only if all that was written was read back: a part of it proves no size, good or bad."""
    writes = [figures for figures in measurements if figures["name"] == VERIFY_WRITE_JOB]
    reads = [figures for figures in measurements if figures["name"] == VERIFY_READ_JOB]
    if len(writes) != 1 or len(reads) != 1:
        return None
    write, read = writes[0], reads[0]
    bad_blocks, block_bytes = read.get("bad_blocks"), read["workload"]["block_bytes"]
    if bad_blocks is None or not block_bytes or not write["write"] or not read["read"]:
        return None
    # A CPU at its limit slows the check, but does not change what it finds.
    faults = {each["code"] for each in faults_of(write) + faults_of(read)} - {WarningCode.CPU_BOUND}
    # Blocks read in another size than they were written all fail, on an honest drive too.
    if faults or write["workload"]["block_bytes"] != block_bytes:
        return None
    # A buffered read may come from the host's memory and never ask the drive.
    if read["workload"]["direct"] is False:
        return None
    written_bytes = moved_bytes(write)
    if abs(written_bytes - moved_bytes(read)) >= block_bytes:
        return None
    bad_bytes = min(bad_blocks * block_bytes, written_bytes)
    return VerifyFigures(good_bytes=written_bytes - bad_bytes, bad_bytes=bad_bytes)
