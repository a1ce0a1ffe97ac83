"""What an owner's drive is good for, from one short run's measurements."""

from collections.abc import Sequence

from runs.analysis.against_catalog import is_fair_write
from runs.analysis.figures import CurveFigures, MeasurementFigures, main_direction
from runs.analysis.hard_drives import as_hard_drive, comes_in_waves
from runs.analysis.ranking_rules import faults_of
from runs.analysis.uses import Uses, rate_uses
from runs.workloads.steps import KIB

NEVER_LEFT_CACHE = "The write may never have left the cache, so its speed is not rated."


def rate_own_uses(measurements: Sequence[MeasurementFigures]) -> Uses:
    write = max(
        filter(is_fair_write, measurements),
        key=lambda each: main_direction(each)["bytes"],
        default=None,
    )
    curve = sustained_curve(write) if write else None
    sound = [each for each in measurements if not faults_of(each)]
    sync = next((each["sync"] for each in sound if each["test"] == "sync-write"), None)
    read = next((each["read"] for each in sound if _is_single_random_read(each)), None)
    uses = rate_uses(
        sustained_bytes_per_second=curve["sustained_bytes_per_second"] if curve else None,
        longest_stall_seconds=curve["longest_stall_seconds"] if curve else None,
        sync_p99_seconds=sync["latency_seconds"]["p99"] if sync else None,
        random_read_seconds=read["latency_seconds"]["mean"] if read else None,
    )
    if write and not curve:
        uses["big_copies"]["sentence"] = uses["network_storage"]["sentence"] = NEVER_LEFT_CACHE
    return uses


def sustained_curve(write: MeasurementFigures) -> CurveFigures | None:
    """The curve, if it shows that the write got past any cache."""
    curve = write["curve"]
    return (
        as_hard_drive(write)["curve"]
        if curve and (curve["cliff"] or comes_in_waves(write))
        else None
    )


def _is_single_random_read(figures: MeasurementFigures) -> bool:
    workload = figures["workload"]
    in_flight = (workload["queue_depth"] or 0) * (workload["jobs"] or 1)
    return (
        figures["test"] == "random-read" and in_flight == 1 and workload["block_bytes"] == 4 * KIB
    )
