"""The verdicts of the rules of validity, stored on runs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from drives.models import Kind
from runs.analysis.rules.validity import Evidence, Status, findings_of, judge_run
from runs.models import Measurement, Run
from runs.models.runs import UNIT_FIELDS
from runs.rankings.filing import misfiling

T = TypeVar("T")

# SQLite takes only so many values in one query.
BATCH_SIZE = 400


def in_batches(items: Iterable[T], size: int = BATCH_SIZE) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def rejudge(run: Run) -> None:
    rejudge_runs([run.pk])


def rejudge_runs(run_ids: Iterable[int]) -> None:
    # A run may have thousands of measurements, so few runs are held at once.
    for batch in in_batches(run_ids, size=50):
        measurements = defaultdict(list)
        for each in Measurement.objects.filter(run__in=batch):
            measurements[each.run_id].append(each)
        for run in Run.objects.filter(pk__in=measurements).select_related("drive", "device"):
            _judge(run, measurements[run.pk])


def evidence_of(run: Run, measurements: Sequence[Measurement]) -> Evidence:
    for each in measurements:
        each.run = run
    return Evidence(
        [each.shown_figures for each in measurements],
        run.drive.capacity_bytes,
        run.known_conditions,
        completed=run.completed,
        unit_failed=run.unit_failed,
        picked=run.picked_measurement,
        interface=run.drive.interface,
        is_hard_drive=run.drive.kind == Kind.HDD,
        recording=run.drive.recording,
        misfiling=misfiling(run),
    )


def _judge(run: Run, measurements: Sequence[Measurement]) -> None:
    evidence = evidence_of(run, measurements)
    figures, validity = evidence.measurements, judge_run(evidence)
    rated = validity.status != Status.UNRANKED
    curve = figures[validity.measurement_index or 0]["curve"] if rated else None
    findings = findings_of(evidence)
    verdict = {
        "status": validity.status.value,
        "reasons": validity.reasons,
        "caveats": validity.caveats,
        "judged_position": validity.measurement_index,
        "sustained_bytes_per_second": curve["sustained_bytes_per_second"] if curve else None,
        "at_most_bytes_per_second": validity.at_most_bytes_per_second,
        "comparable": bool(validity.comparable_indexes),
        "tests": list(dict.fromkeys(each["test"] for each in figures)),
        "findings": findings,
        "failed_verify": bool(findings["verify"] and findings["verify"]["bad_bytes"]),
    }
    if any(getattr(run, name) != value for name, value in verdict.items()):
        Run.objects.filter(pk=run.pk).update(**verdict)
    for comparable in (True, False):
        changed = (
            each.pk
            for each in measurements
            if each.comparable != comparable
            and (each.position in validity.comparable_indexes) == comparable
        )
        for batch in in_batches(changed):
            Measurement.objects.filter(pk__in=batch).update(comparable=comparable)


def mark_failed_units(drive_ids: Sequence[int]) -> None:
    """A unit that failed `verify` takes its own runs out of the rankings, and no other unit's."""
    runs = Run.objects.filter(drive__in=drive_ids).only(*UNIT_FIELDS, "unit_failed")
    failed = {run.unit for run in runs.published().filter(failed_verify=True)}
    doubtful = runs if failed else runs.filter(unit_failed=True)
    changed = [run for run in doubtful if run.unit_failed != (run.unit in failed)]
    for run in changed:
        Run.objects.filter(pk=run.pk).update(unit_failed=run.unit in failed)
    rejudge_runs(run.pk for run in changed)
