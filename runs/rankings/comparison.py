"""Drives side by side, with their references. The pages and the API both start here."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from drives.models import Drive, Role
from runs.analysis.copy_time import CopyTime, break_even_bytes, copy_time
from runs.analysis.figures import CurveFigures, main_direction
from runs.models import Measurement
from runs.rankings.filters import drives_with_standings
from runs.rankings.like_for_like import published_results
from runs.workloads.definitions import SUITES, WORKLOADS

MAX_COMPARED = 8
MAX_REFERENCES = 7
OTHER_PATTERNS = ("read", "randread", "randwrite", "randrw")


@dataclass(frozen=True)
class Contender:
    """A drive with the sustained write behind its published figures, if it has one."""

    drive: Drive
    measurement: Measurement | None
    is_reference: bool

    @property
    def curve(self) -> CurveFigures | None:
        return self.measurement.figures["curve"] if self.measurement else None

    @property
    def is_baseline(self) -> bool:
        return self.is_reference and self.drive.role == Role.HDD_BASELINE

    def copy_time(self, size_bytes: float) -> CopyTime | None:
        if not (self.curve and self.measurement and (series := self.measurement.series)):
            return None
        return copy_time(
            series,
            size_bytes,
            capacity_bytes=self.drive.capacity_bytes,
            final_bytes_per_second=self.curve["phases"][-1]["bytes_per_second"],
        )

    def break_even_bytes(self, baseline: "Contender | None") -> float | None:
        if not baseline or baseline.drive == self.drive:
            return None
        ours, theirs = (each.measurement and each.measurement.series for each in (self, baseline))
        return break_even_bytes(ours, theirs) if ours and theirs else None


def find_drives(slugs: Sequence[str]) -> tuple[list[Drive], list[str]]:
    """The drives in the order asked for, and the slugs that match none."""
    slugs = list(dict.fromkeys(slugs))
    asked = [slug for slug in slugs if "\0" not in slug]
    found = {drive.slug: drive for drive in drives_with_standings().filter(slug__in=asked)}
    return [found[slug] for slug in slugs if slug in found], [s for s in slugs if s not in found]


def references_for(drives: Sequence[Drive]) -> list[Drive]:
    """One real drive among them, and simulated references no longer apply."""
    simulated = all(drive.simulated for drive in drives)
    references = Drive.objects.references_for(simulated=simulated)
    return list(references.select_related("standing__price")[:MAX_REFERENCES])


def line_up(
    drives: Sequence[Drive], references: Sequence[Drive], hidden_slugs: Collection[str] = ()
) -> list[Contender]:
    added = [each for each in references if each not in drives and each.slug not in hidden_slugs]
    shown = [*drives, *added]
    measurements = Measurement.objects.with_series().select_related("run__host")
    by_id = measurements.in_bulk([drive.standing.measurement_id or 0 for drive in shown])
    return [
        Contender(drive, by_id.get(drive.standing.measurement_id), is_reference=drive in references)
        for drive in shown
    ]


def baseline_of(contenders: Sequence[Contender]) -> Contender | None:
    return next((each for each in contenders if each.is_baseline and each.curve), None)


def disagreeing_speeds(drive: Drive) -> tuple[float, float] | None:
    """The slowest and fastest of a drive's ranked runs, if they are far apart."""
    standing = drive.standing
    if not standing.runs_disagree:
        return None
    return standing.slowest_run_bytes_per_second or 0, standing.fastest_run_bytes_per_second or 0


def other_tests(drives: Sequence[Drive]) -> dict[tuple[int, str], list[Measurement]]:
    """For each drive's id and each other pattern, its published measurements."""
    return {
        (drive_id, WORKLOADS[test].jobs[0].pattern): steps
        for drive_id, results in published_results([drive.pk for drive in drives]).items()
        for test, steps in results.items()
        if test in SUITES["suite"]
    }


def best_within(sweep: Sequence[Measurement], budget_seconds: float) -> Measurement | None:
    """The step of a sweep with the most IOPS whose mean latency stays within the budget."""
    within = [
        each
        for each in sweep
        if 0 < (main_direction(each.figures)["latency_seconds"]["mean"] or 0) <= budget_seconds
    ]
    return max(within, key=lambda each: main_direction(each.figures)["iops"] or 0, default=None)
