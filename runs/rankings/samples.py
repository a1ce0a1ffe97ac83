"""A drive's samples: its long writes side by side, which show a change of its parts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import F

from drives.models import Drive
from drives.units import format_bytes, format_speed
from runs.analysis.figures import CurveFigures, cache_bytes, comes_in_waves
from runs.analysis.rules.validity import Status, disagree
from runs.models import Measurement, Run, Standing
from runs.rankings.best_runs import best_first, measured_alike


@dataclass(frozen=True)
class Sample:
    """One ranked or provisional sustained write."""

    run: Run
    curve: CurveFigures
    # Runs of one physical drive share a number. None where nothing tells which it was.
    unit: int | None
    # It is among the runs that decide whether the drive's runs disagree.
    is_compared: bool

    @property
    def cache_bytes(self) -> int | None:
        return cache_bytes(self.curve)


def judged_writes(run_ids: Iterable[int]) -> dict[int, Measurement]:
    """The write that each run was judged by, by the run's id."""
    judged = Measurement.objects.filter(run__in=run_ids, position=F("run__judged_position"))
    return {each.run_id: each for each in judged.select_related("run__drive", "run__host")}


def samples_of(drive: Drive) -> list[Sample]:
    """Newest first. Units are numbered from the oldest, since a serial number is never public."""
    rated = drive.runs.published().exclude(status=Status.UNRANKED)
    compared = set(measured_alike(best_first(rated).get(drive.pk, [])))
    writes = judged_writes(rated.values_list("pk", flat=True)).values()
    units: dict[object, int] = {}
    samples = []
    for write in sorted(writes, key=lambda each: (each.run.measured_at, each.run_id)):
        run = write.run
        is_known = run.unit[1] != run.pk
        unit = units.setdefault(run.unit, len(units) + 1) if is_known else None
        if curve := write.shown_figures["curve"]:
            samples.append(Sample(run, curve, unit, run in compared))
    return samples[::-1]


def to_overlay(samples: Sequence[Sample], standing: Standing, most: int) -> list[Sample]:
    """Those that are compared, or else all. Of too many, those that make the range come first."""
    compared = [each for each in samples if each.is_compared or each.run.pk == standing.run_id]
    candidates = compared if len(compared) > 1 else samples
    telling = {each.run for each in candidates if each.run.pk == standing.run_id}
    for extreme in (min, max) if candidates else ():
        telling.add(extreme(candidates, key=lambda s: s.curve["sustained_bytes_per_second"]).run)
        telling.add(extreme(candidates, key=lambda s: s.cache_bytes or 0).run)
    kept = sorted(candidates, key=lambda each: each.run not in telling)[:most]
    return [each for each in candidates if each in kept]


def set_ranges(standing: Standing, writes: Sequence[Measurement]) -> None:
    """From the writes of runs that were measured alike."""
    speeds, caches = _speeds(writes), _caches(writes)
    standing.slowest_run_bytes_per_second = min(speeds, default=None)
    standing.fastest_run_bytes_per_second = max(speeds, default=None)
    standing.smallest_cache_bytes = min((size for size, _ in caches), default=None)
    standing.largest_cache_bytes = max((size for size, _ in caches), default=None)
    standing.speeds_disagree, standing.caches_disagree = disagree(speeds), _caches_differ(caches)
    standing.runs_disagree = standing.speeds_disagree or standing.caches_disagree


def _speeds(writes: Sequence[Measurement]) -> list[float]:
    return [each.run.sustained_bytes_per_second or 0 for each in writes]


def _caches(writes: Sequence[Measurement]) -> list[tuple[int, float]]:
    """Each cache that is known, and how far off it may be: a cliff is timed only to a window."""
    # The fall before a wave, or after an unrecorded ramp, gives no size.
    figures = [each.shown_figures for each in writes]
    curves = [
        each["curve"]
        for each in figures
        if each["curve"] and not (comes_in_waves(each) or each["workload"]["ramp"])
    ]
    sized = [(size, curve) for curve in curves if (size := cache_bytes(curve))]
    caches = [(size, _opening_speed(curve) * curve["window_seconds"]) for size, curve in sized]
    # A fall just too slight to be a cliff is no lost cache, so the fast start must be gone too.
    fastest_start = max((_opening_speed(curve) for _, curve in sized), default=0)
    for curve in curves:
        start = _opening_speed(curve)
        if not curve["cliff"] and start < fastest_start and disagree([start, fastest_start]):
            caches.append((0, 0))
    return caches


def _opening_speed(curve: CurveFigures) -> float:
    return curve["burst_bytes_per_second"] or curve["phases"][0]["bytes_per_second"]


def _caches_differ(caches: Sequence[tuple[int, float]]) -> bool:
    if not caches:
        return False
    smallest = min(size + error / 2 for size, error in caches)
    largest = max(size - error / 2 for size, error in caches)
    return largest > smallest and disagree([smallest, largest])


def difference_from_others(run: Run) -> str:
    """What to tell whoever has just made this run, if it is unlike the drive's other samples."""
    rated = run.drive.runs.exclude(status=Status.UNRANKED)
    alike = measured_alike(best_first(rated).get(run.drive_id, []))
    if run not in alike:
        return ""
    writes = judged_writes(each.pk for each in alike)
    own = writes.pop(run.pk)
    newest_first = (writes[each.pk] for each in alike if each != run)
    unlike = [each for each in newest_first if _differ([own, each])]
    if not unlike:
        return ""
    other = unlike[0].run
    which = f"{len(unlike)} of the drive's {len(writes)} others" if len(writes) > 1 else "the other"
    cause = (
        "It is the same unit, so wear or new firmware may have changed it."
        if other.unit == run.unit
        else "Its maker may have changed its parts."
    )
    return (
        f"This sample differs from {which}. It {_in_words(own)}, while run {other.pk} of "
        f"{other.measured_at.day} {other.measured_at:%b %Y} {_in_words(unlike[0])}. {cause}"
    )


def _differ(writes: Sequence[Measurement]) -> bool:
    return disagree(_speeds(writes)) or _caches_differ(_caches(writes))


def _in_words(write: Measurement) -> str:
    run, curve = write.run, write.shown_figures["curve"]
    cache = (
        f" after a cache of {format_bytes(size)}" if curve and (size := cache_bytes(curve)) else ""
    )
    cliff = " with no cliff" if curve and not curve["cliff"] else ""
    firmware = f" (firmware {run.firmware})" if run.firmware else ""
    return f"sustains {format_speed(run.sustained_bytes_per_second)}{cache}{cliff}{firmware}"
