"""The analysis of a run's files, and storing what it found."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from django.conf import settings
from django.db import transaction

from runs.analysis.curves.series import Series
from runs.analysis.figures import ANALYSIS_VERSION
from runs.analysis.measure import measure
from runs.fio.records import Reading, Recording, Skipped
from runs.fio.sources import Source
from runs.models import Measurement, Run, State
from runs.models.events import update_runs
from runs.other_tools.reader import read_results
from runs.rankings.judging import rejudge
from runs.rankings.standings import lock_drives_of, refresh_standings
from runs.rankings.twins import with_twins

MAX_SKIPPED_LISTED = 200
MAX_JOB_FILES_SHOWN = 10
FILTER_FIELDS = ["test", "pattern", "block_bytes", "queue_depth", "jobs"]


@dataclass(frozen=True)
class Result:
    measurements: list[Measurement]
    skipped: list[Skipped]
    job_files: dict[str, str]
    unix_seconds: int | None
    # The size of the disk that `benchcatalog check` ran on.
    disk_bytes: int | None


def storable(value: Any) -> Any:
    """Without the NULs and lone surrogates that fio's files can hold and PostgreSQL cannot."""
    match value:
        case str():
            return value.replace("\0", "").encode(errors="replace").decode()
        case dict():
            return {key: storable(inner) for key, inner in value.items()}
        case list():
            return [storable(inner) for inner in value]
    return value


def analyse_sources(sources: Sequence[Source], run: Run) -> Result:
    return result_of(read_results(sources, settings.LIMITS, run.stated_workload()))


def result_of(reading: Reading) -> Result:
    return Result(
        measurements=[_measurement(*each) for each in enumerate(reading.recordings)],
        skipped=reading.skipped[:MAX_SKIPPED_LISTED],
        job_files=dict(islice(reading.job_files.items(), MAX_JOB_FILES_SHOWN)),
        unix_seconds=max(recording.unix_seconds or 0 for recording in reading.recordings),
        disk_bytes=reading.check_note.capacity_bytes if reading.check_note else None,
    )


def _measurement(position: int, recording: Recording) -> Measurement:
    workload = recording.workload
    measurement = Measurement(
        position=position,
        pattern=workload.pattern or "",
        block_bytes=workload.block_bytes,
        queue_depth=workload.queue_depth,
        jobs=workload.jobs,
    )
    measurement.figures = storable(measure(recording))
    measurement.test = measurement.figures["test"]
    if recording.trace:
        series = Series.from_trace(recording.trace, measurement.change_points_seconds)
        measurement.series_blob = series.to_blob()
    return measurement


def lock_drive_of(run_id: int) -> list[int]:
    """Locks the drive that the run has now, which may not be the one it had when it was read.

    Other drives that have the same files are locked too. Returns the ids of all.
    """
    return lock_drives_of(with_twins(Run.objects.filter(pk=run_id)))


@transaction.atomic
def store_result(run: Run, result: Result) -> None:
    drive_ids = lock_drive_of(run.pk)
    for measurement in result.measurements:
        measurement.run = run
    # Updated in place, so that a measurement's id outlives a new analysis.
    Measurement.objects.bulk_create(
        result.measurements,
        batch_size=100,
        update_conflicts=True,
        unique_fields=["run", "position"],
        update_fields=[*FILTER_FIELDS, "figures", "series_blob"],
    )
    run.measurements.filter(position__gte=len(result.measurements)).delete()
    # A test host's clock may be wrong, and one in the future would stay newest for ever.
    if result.unix_seconds and not run.device_id:
        reported_at = min(datetime.fromtimestamp(result.unix_seconds, UTC), run.created_at)
        Run.objects.filter(pk=run.pk, date_stated=False).update(measured_at=reported_at)
    if result.disk_bytes and not run.device_id:
        Run.objects.filter(pk=run.pk).update(device_size_bytes=result.disk_bytes)
    Run.objects.filter(pk=run.pk).update(
        state=run.outcome or State.DONE,
        error=run.worker_error,
        analysis_version=ANALYSIS_VERSION,
        tried_version=ANALYSIS_VERSION,
        analysis_lease_until=None,
        has_curve=any(each.series_blob for each in result.measurements),
        skipped=[each for each in run.skipped if not each["stored"]]
        + [asdict(each) | {"stored": True} for each in result.skipped],
        job_files=storable(result.job_files),
    )
    unread = Run.objects.filter(pk=run.pk, publish_when_read=True)
    update_runs(unread, "published", published=True, publish_when_read=False)
    rejudge(run)
    refresh_standings(drive_ids)
