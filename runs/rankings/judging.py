"""The verdicts of the rules of validity, stored on runs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from drives.models import Interface, Kind
from runs.analysis.ceilings import runs_at_sata_2
from runs.analysis.figures import MeasurementFigures
from runs.analysis.rules.evidence import Evidence
from runs.analysis.rules.soundness import findings_of
from runs.analysis.rules.validity import Status, judge_run
from runs.fio.records import Note
from runs.models import Measurement, Run
from runs.models.runs import UNIT_FIELDS
from runs.rankings.filing import misfiling
from runs.rankings.twins import twin_faults, with_twins
from runs.workloads.conditions import Conditions

T = TypeVar("T")

# SQLite takes only so many values in one query.
BATCH_SIZE = 400


def in_batches(items: Iterable[T], size: int = BATCH_SIZE) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def rejudge(run: Run) -> None:
    rejudge_runs(with_twins(Run.objects.filter(pk=run.pk)).values_list("pk", flat=True))


def rejudge_runs(run_ids: Iterable[int]) -> None:
    # A run may have thousands of measurements, so few runs are held at once.
    for batch in in_batches(run_ids, size=50):
        measurements = defaultdict(list)
        for each in Measurement.objects.filter(run__in=batch):
            measurements[each.run_id].append(each)
        runs = list(Run.objects.filter(pk__in=measurements).select_related("drive", "device"))
        twinned = twin_faults(runs)
        for run in runs:
            _judge(run, measurements[run.pk], twinned.get(run.pk))


def evidence_of(run: Run, measurements: Sequence[Measurement]) -> Evidence:
    for each in measurements:
        each.run = run
    figures = [each.shown_figures for each in measurements]
    return Evidence(
        figures,
        run.drive.capacity_bytes,
        _conditions_of(run, figures),
        completed=run.completed,
        unit_failed=run.unit_failed,
        picked=run.picked_measurement,
        interface=run.drive.interface,
        is_hard_drive=run.drive.kind == Kind.HDD,
        recording=run.drive.recording,
        misfiling=misfiling(run),
    )


def _conditions_of(run: Run, figures: Sequence[MeasurementFigures]) -> Conditions:
    """With the slow link that the figures give away, where the run says nothing of its link."""
    conditions, drive = run.known_conditions, run.drive
    is_unstated = not conditions.link_speed and conditions.link_below_best is not False
    is_sata_ssd = drive.kind == Kind.SSD and drive.interface == Interface.SATA
    advertised = drive.advertised_write_bytes_per_second or 0
    if is_unstated and is_sata_ssd and runs_at_sata_2(figures, advertised):
        return replace(conditions, link_speed="SATA 3 Gb/s", link_below_best=True)
    return conditions


def _judge(run: Run, measurements: Sequence[Measurement], twin_fault: Note | None) -> None:
    evidence = evidence_of(run, measurements)
    if twin_fault and not evidence.misfiling:
        evidence = replace(evidence, misfiling=twin_fault)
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
