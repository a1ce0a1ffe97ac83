"""Drives side by side, with their references. The pages and the API both start here."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.db.models import Q

from drives.models import Drive, Role
from runs.analysis.copy_time import CopyTime, break_even_bytes, copy_time
from runs.analysis.figures import CurveFigures, main_direction
from runs.models import Measurement
from runs.rankings.filters import drives_with_standings

MAX_COMPARED = 8
MAX_REFERENCES = 7
OTHER_PATTERNS = ("read", "randread", "randwrite", "randrw")
UNSOUND_WARNINGS = {"interrupted", "io_error", "log_missing", "log_ambiguous", "unlike_jobs"}
USUAL_RANDOM_BLOCK_BYTES = 4096
# Ranked runs of one drive that differ by more than this may be of different hardware.
DISAGREEMENT = 0.15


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
    ranked = drive.runs.published().filter(status="ranked")
    speeds = [s for s in ranked.values_list("sustained_bytes_per_second", flat=True) if s]
    if speeds and max(speeds) > (1 + DISAGREEMENT) * min(speeds):
        return min(speeds), max(speeds)
    return None


def other_tests(drives: Sequence[Drive]) -> dict[tuple[int, str], list[Measurement]]:
    """For each drive's id and each other pattern, one like-for-like set from its newest run."""
    sound_runs = Q(run__published=True, run__outcome__in=("", "done"), run__drive__in=drives)
    candidates = Measurement.objects.filter(sound_runs, pattern__in=OTHER_PATTERNS)
    rows = candidates.order_by("run__measured_at", "run_id")
    newest = {
        (drive_id, pattern): run_id
        for drive_id, pattern, run_id in rows.values_list("run__drive", "pattern", "run").distinct()
    }
    owners = {(run_id, key[1]): key for key, run_id in newest.items()}
    found = defaultdict(list)
    for each in Measurement.objects.filter(run__in=set(newest.values())).prefetch_related(
        "run__drive", "run__host"
    ):
        unsound = UNSOUND_WARNINGS & {warning["code"] for warning in each.figures["warnings"]}
        if (key := owners.get((each.run_id, each.pattern))) and not unsound:
            found[key].append(each)
    return {key: like_for_like(measurements) for key, measurements in found.items()}


def like_for_like(measurements: Sequence[Measurement]) -> list[Measurement]:
    """Those of the most usual block size and the fewest jobs, one for each queue depth."""

    def setup(each: Measurement) -> tuple[bool, int, int]:
        unusual = each.pattern != "read" and each.block_bytes != USUAL_RANDOM_BLOCK_BYTES
        return unusual, -(each.block_bytes or 0), each.jobs or 1

    best = min(map(setup, measurements))
    alike = sorted(
        (each for each in measurements if setup(each) == best),
        key=lambda each: (each.queue_depth or 0, main_direction(each.figures)["seconds"]),
    )
    return list({each.queue_depth: each for each in alike}.values())


def best_within(sweep: Sequence[Measurement], budget_seconds: float) -> Measurement | None:
    """The step of a sweep with the most IOPS whose mean latency stays within the budget."""
    within = [
        each
        for each in sweep
        if 0 < (main_direction(each.figures)["latency_seconds"]["mean"] or 0) <= budget_seconds
    ]
    return max(within, key=lambda each: main_direction(each.figures)["iops"] or 0, default=None)
