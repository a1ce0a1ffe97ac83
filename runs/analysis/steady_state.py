"""Where a drive settles: from rounds of random writes, or by fio's own `steadystate` rule."""

from collections.abc import Sequence
from enum import StrEnum
from statistics import fmean, median
from typing import NamedTuple, TypedDict

from drives.units import format_number, format_seconds
from runs.analysis.descriptions import describe_workload
from runs.analysis.figures import MeasurementFigures, faults_of, has_warning
from runs.fio.doubts import MESSAGES
from runs.fio.warnings import WarningCode
from runs.workloads.definitions import STEADY_STATE, round_of
from runs.workloads.identify import OTHER
from runs.workloads.rounds import WINDOW_ROUNDS, is_steady


class Method(StrEnum):
    SNIA = "snia"
    FIO = "fio"


class SteadyFinding(TypedDict):
    """`iops` and its latency are None unless it was reached. Fresh is the first round.

    `method` is snia for rounds after SNIA's method. It is fio for one job's `steadystate`
    option, which has no rounds, and says nothing of the drive's state beforehand.
    """

    reached: bool
    iops: float | None
    latency_seconds: float | None
    fresh_iops: float | None
    fresh_latency_seconds: float | None
    rounds: int | None
    round_seconds: float | None
    method: str
    # The last round, or fio's job.
    measurement_index: int


class _Round(NamedTuple):
    iops: float
    latency_seconds: float
    seconds: float


def find_steady_state(measurements: Sequence[MeasurementFigures]) -> SteadyFinding | None:
    return _from_rounds(measurements) or _from_fio(measurements)


def describe_steady_state(found: SteadyFinding, job: MeasurementFigures | None = None) -> str:
    settled = describe_pace(found["iops"], found["latency_seconds"])
    if found["method"] == Method.FIO:
        outcome = f"steady at {settled}" if found["reached"] else "never steady"
        what = f" ({describe_workload(job)})" if job else ""
        return f"By fio's own steadystate rule, the job{what} was {outcome}."
    count, length = found["rounds"], format_seconds(found["round_seconds"])
    rounds = f"{count} round{'s' * (count != 1)} of {length}"
    outcome = (
        f"settled at {settled} within {rounds}"
        if found["reached"]
        else f"had not settled after {rounds}, so there is no settled figure"
    )
    fresh = describe_pace(found["fresh_iops"], found["fresh_latency_seconds"])
    began = f"began at {fresh} and " if found["fresh_iops"] else ""
    return f"Tested after SNIA's method, random writes {began}{outcome}."


def describe_pace(iops: float | None, latency_seconds: float | None) -> str:
    return f"{format_number(iops)} IOPS ({format_seconds(latency_seconds)})"


def _from_rounds(measurements: Sequence[MeasurementFigures]) -> SteadyFinding | None:
    numbered = [
        (number, index)
        for index, each in enumerate(measurements)
        if (number := round_of(each["name"])) and not has_warning(each, WarningCode.INTERRUPTED)
    ]
    indexes = dict(numbered)
    # A number that comes twice is of two runs, whose rounds cannot be told apart.
    if not indexes or len(indexes) < len(numbered):
        return None
    rounds = {number: _round(measurements[index]) for number, index in indexes.items()}
    last = max(rounds)
    wanted = range(max(1, last - WINDOW_ROUNDS + 1), last + 1)
    window = [each for number in wanted if (each := rounds.get(number))]
    if len(window) < len(wanted):
        return None
    iops, fresh = [each.iops for each in window], rounds.get(1)
    reached = is_steady(iops)
    return SteadyFinding(
        reached=reached,
        iops=fmean(iops) if reached else None,
        latency_seconds=fmean([each.latency_seconds for each in window], iops) if reached else None,
        fresh_iops=fresh.iops if fresh else None,
        fresh_latency_seconds=fresh.latency_seconds if fresh else None,
        rounds=last,
        round_seconds=round(median(each.seconds for each in window)),
        method=Method.SNIA.value,
        measurement_index=indexes[last],
    )


def _round(figures: MeasurementFigures) -> _Round | None:
    """None if its figure is not the drive's."""
    write = figures["write"]
    if not write or figures["test"] != STEADY_STATE or faults_of(figures):
        return None
    iops, latency, seconds = write["iops"], write["latency_seconds"]["mean"], write["seconds"]
    return _Round(iops, latency, seconds) if iops and latency and seconds else None


def _from_fio(measurements: Sequence[MeasurementFigures]) -> SteadyFinding | None:
    """Of several jobs, a random write comes first, then one of any test, then the last."""
    spoiling = {*MESSAGES, WarningCode.IO_ERROR, WarningCode.SEVERAL_TARGETS}
    judged = [
        ((each["test"] == "random-write", each["test"] != OTHER, index), found)
        for index, each in enumerate(measurements)
        if (found := each["steady_state"])
        and not any(note["code"] in spoiling for note in each["warnings"])
    ]
    if not judged:
        return None
    (*_, index), found = max(judged, key=lambda each: each[0])
    return SteadyFinding(
        reached=found["reached"],
        iops=found["iops"],
        latency_seconds=found["latency_seconds"],
        fresh_iops=None,
        fresh_latency_seconds=None,
        rounds=None,
        round_seconds=None,
        method=Method.FIO.value,
        measurement_index=index,
    )
