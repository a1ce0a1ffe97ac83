"""What an owner's drive is good for, from one short run's measurements."""

from collections.abc import Sequence

from drives.units import GB
from runs.analysis.figures import (
    CurveFigures,
    MeasurementFigures,
    as_hard_drive,
    comes_in_waves,
    left_cache,
)
from runs.analysis.findings import doubts_of
from runs.analysis.rules.evidence import Evidence
from runs.analysis.rules.soundness import area_faults, findings_of
from runs.analysis.rules.uses import LongWrite, Rating, Uses, is_small_sync_write, rate_uses
from runs.analysis.rules.validity import Status, judge_run
from runs.workloads.steps import KIB

# No write covers a drive of unknown size.
UNKNOWN_CAPACITY_BYTES = 2**62
NEXT_TRY_FACTOR = 4
LEAST_NEXT_TRY_BYTES = 50 * GB
WORTH_ANOTHER_TRY = 1.2


def rate_own_uses(
    measurements: Sequence[MeasurementFigures],
    capacity_bytes: int = UNKNOWN_CAPACITY_BYTES,
    interface: str = "",
) -> Uses:
    """By the rules that a run of the catalog is held to."""
    return rate_run(Evidence(measurements, capacity_bytes, interface=interface))


def rate_run(evidence: Evidence) -> Uses:
    measurements = evidence.measurements
    if (verified := findings_of(evidence)["verify"]) and verified["bad_bytes"]:
        return _with_doubts_said(rate_uses(), measurements)
    validity = judge_run(evidence)
    comparable = [measurements[index] for index in sorted(validity.comparable_indexes)]
    sync = next((each["sync"] for each in comparable if is_small_sync_write(each)), None)
    read = next((each["read"] for each in comparable if _is_single_random_read(each)), None)
    write, figures = None, measurements[validity.measurement_index or 0] if measurements else None
    if figures and (validity.status != Status.UNRANKED or validity.at_most_bytes_per_second):
        curve = figures["curve"] if validity.status == Status.RANKED else sustained_curve(figures)
        write = (
            LongWrite.of(curve) if curve else LongWrite.at_most(validity.at_most_bytes_per_second)
        )
    uses = rate_uses(
        write=write,
        sync_p99_seconds=sync["latency_seconds"]["p99"] if sync else None,
        random_read_seconds=read["latency_seconds"]["mean"] if read else None,
    )
    reads = (each for each in measurements if each["test"] == "random-read")
    too_narrow = [fault for each in reads for fault in area_faults(each, evidence)]
    if too_narrow and not read and uses["system_disk"]["rating"] == Rating.NOT_MEASURED:
        uses["system_disk"]["sentence"] = too_narrow[0]["message"]
    return _with_doubts_said(uses, measurements)


def _with_doubts_said(uses: Uses, measurements: Sequence[MeasurementFigures]) -> Uses:
    """Or it would say that a test which ran has not been run."""
    doubted = {each["test"] for each in measurements if doubts_of(each)}
    for use, test in (
        (uses["big_copies"], "sustained-write"),
        (uses["network_storage"], "sustained-write"),
        (uses["databases"], "sync-write"),
        (uses["system_disk"], "random-read"),
    ):
        if test in doubted and use["rating"] == Rating.NOT_MEASURED:
            use["sentence"] = "A warning keeps its test from being rated."
    return uses


def sustained_curve(write: MeasurementFigures) -> CurveFigures | None:
    """The curve, if it shows that the write got past any cache."""
    curve = as_hard_drive(write)["curve"]
    return (
        curve
        if curve and (left_cache(curve) if curve["cliff"] else comes_in_waves(write))
        else None
    )


def size_to_try_bytes(written_bytes: int, capacity_bytes: int | None) -> int | None:
    """For a write that met no cliff. None if a larger one would hardly show more.

    Three-bit flash can use at most a third of itself as a one-bit cache, so half is enough.
    """
    wanted_bytes = max(NEXT_TRY_FACTOR * written_bytes, LEAST_NEXT_TRY_BYTES)
    size_bytes = rounded_down(min(wanted_bytes, (capacity_bytes or UNKNOWN_CAPACITY_BYTES) / 2))
    return size_bytes if size_bytes > WORTH_ANOTHER_TRY * written_bytes else None


def rounded_down(size_bytes: float) -> int:
    """To two digits, so that the size reads well and still fits when it is typed back."""
    step: int = 10 ** max(len(str(int(size_bytes))) - 2, 0)
    return int(size_bytes) // step * step


def _is_single_random_read(figures: MeasurementFigures) -> bool:
    workload = figures["workload"]
    in_flight = (workload["queue_depth"] or 0) * (workload["jobs"] or 1)
    return (
        figures["test"] == "random-read" and in_flight == 1 and workload["block_bytes"] == 4 * KIB
    )
