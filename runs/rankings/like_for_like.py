"""Which measurements stand for a drive in each test but the sustained write."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import F, Q

from runs.analysis.block_sizes import BlockSizeFinding, indexes_in
from runs.analysis.figures import main_direction
from runs.analysis.rules.caveats import is_hindered
from runs.analysis.rules.evidence import RANKED_TEST
from runs.analysis.rules.validity import Status
from runs.models import Measurement, Origin, Run
from runs.models.measurements import with_runs
from runs.workloads.definitions import BLOCK_SIZES, STEADY_STATE, WORKLOADS


class _Rival(NamedTuple):
    is_the_sites_own: bool
    is_pinned: bool
    is_unhindered: bool
    measured_at: datetime
    run_id: int


def published_results(drive_ids: Sequence[int]) -> dict[int, dict[str, list[Measurement]]]:
    """For each drive's id and each test, the measurements of the one run that counts."""
    comparable = Measurement.objects.filter(
        run__drive__in=drive_ids, run__published=True, comparable=True, test__in=WORKLOADS
    )
    runs = Run.objects.filter(drive__in=drive_ids, published=True, comparable=True)
    block_sizes = dict(runs.values_list("pk", "findings__block_sizes"))
    rivals: dict[tuple[int, str], dict[_Rival, list[Measurement]]]
    rivals = defaultdict(lambda: defaultdict(list))
    for each in comparable.defer("figures").annotate(
        drive_id=F("run__drive"),
        origin=F("run__origin"),
        measured_at=F("run__measured_at"),
        caveats=F("run__caveats"),
        is_pinned=Q(run__status=Status.RANKED) & ~Q(run__pin_reason=""),
    ):
        for test in compared_in(each, block_sizes.get(each.run_id)):
            is_unhindered = not is_hindered(each.caveats, test)
            is_own = each.origin != Origin.OWNER
            run = _Rival(is_own, each.is_pinned, is_unhindered, each.measured_at, each.run_id)
            rivals[each.drive_id, test][run].append(each)
    chosen = {key: _best_run(by_run, key[1]) for key, by_run in rivals.items()}
    chosen_ids = [each.pk for steps in chosen.values() for each in steps]
    whole = with_runs(Measurement.objects.in_bulk(chosen_ids))
    results: dict[int, dict[str, list[Measurement]]] = defaultdict(dict)
    for (drive_id, test), steps in chosen.items():
        results[drive_id][test] = like_for_like([whole[each.pk] for each in steps], test)
    return results


def compared_in(
    measurement: Measurement, block_sizes: Sequence[BlockSizeFinding] | None
) -> set[str]:
    """Its own test, and `block-sizes` too if it is a step of its run's sweep over them."""
    if not (measurement.comparable and measurement.test in WORKLOADS):
        return set()
    swept = {BLOCK_SIZES} if measurement.position in indexes_in(block_sizes) else set()
    return {measurement.test, *swept} - {RANKED_TEST}


def like_for_like(measurements: Sequence[Measurement], test: str) -> list[Measurement]:
    """Those of the most usual setup, one for each step: of repeats, the longest."""
    if test == BLOCK_SIZES:
        return sorted(measurements, key=lambda each: each.position)
    alike = sorted(
        _most_usual(measurements),
        key=lambda each: (_step(each), main_direction(each.figures)["seconds"] or 0),
    )
    return list({_step(each): each for each in alike}.values())


def has_standard_blocks(measurement: Measurement) -> bool:
    workload = WORKLOADS.get(measurement.test)
    return workload is not None and measurement.block_bytes == workload.jobs[0].block_bytes


def _best_run(by_run: dict[_Rival, list[Measurement]], test: str) -> list[Measurement]:
    """The site's own first; then pinned, unhindered, standard blocks, the fullest sweep, newest."""
    if test in (STEADY_STATE, BLOCK_SIZES):
        return by_run[max(by_run, key=lambda run: _staged_merit(run, by_run[run], test))]
    usual = {run: _most_usual(measurements) for run, measurements in by_run.items()}

    def merit(run: _Rival) -> tuple[bool, bool, bool, bool, int, _Rival]:
        is_standard, step_count = (
            has_standard_blocks(usual[run][0]),
            len(set(map(_step, usual[run]))),
        )
        return run.is_the_sites_own, run.is_pinned, run.is_unhindered, is_standard, step_count, run

    return usual[max(usual, key=merit)]


def _staged_merit(
    run: _Rival, steps: Sequence[Measurement], test: str
) -> tuple[bool, bool, bool, bool, int, _Rival]:
    """Our workload goes before a sweep made by hand. More rounds are no better evidence."""
    is_standard, step_count = steps[0].test == test, len(steps) if test == BLOCK_SIZES else 0
    return run.is_the_sites_own, run.is_pinned, run.is_unhindered, is_standard, step_count, run


def _most_usual(measurements: Sequence[Measurement]) -> list[Measurement]:
    """The standard block size, or else the largest; and the fewest jobs."""

    def oddness(each: Measurement) -> tuple[bool, int, int]:
        return not has_standard_blocks(each), -(each.block_bytes or 0), each.jobs or 1

    least = min(map(oddness, measurements))
    return [each for each in measurements if oddness(each) == least]


def _step(measurement: Measurement) -> int:
    """A sweep's steps are its queue depths. In a staged workload each job is a step."""
    workload = WORKLOADS.get(measurement.test)
    if workload and workload.known_by_job_names:
        return measurement.position
    return measurement.queue_depth or 0
