"""A maintainer's changes to a stored run, and what to say when its files come again."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from runs.ingest.analysis_requests import request_analysis
from runs.models import Run, State
from runs.models.events import update_runs
from runs.rankings.judging import rejudge, rejudge_runs
from runs.rankings.standings import lock_drives_of, refresh_standings
from runs.rankings.twins import with_twins
from runs.workloads.conditions import STATED_CONDITIONS

# These change how the files are read. The others change only the verdict.
WORKLOAD_FIELDS = ["workload", "block_bytes", "queue_depth"]
CONDITION_FIELDS = [*WORKLOAD_FIELDS, *STATED_CONDITIONS]
STATED_FIELDS = ["measured_at", *CONDITION_FIELDS, "credit", "licence", "notes"]


@transaction.atomic
def save_correction(run: Run, changed_fields: Iterable[str]) -> None:
    """Writes only what changed, because a worker or a task may be moving the run's state."""
    changed = set(changed_fields)
    if "measured_at" in changed:
        run.date_stated = True
        changed.add("date_stated")
    if "published" in changed:
        run.publish_when_read = False
        changed.add("publish_when_read")
    # The run may be moving to another drive, and both standings then change.
    stored = Run.objects.filter(pk=run.pk)
    former_drive_ids = lock_drives_of(with_twins(stored), run.drive_id)
    is_moved = "drive" in changed and not stored.filter(drive=run.drive_id).exists()
    is_withdrawn = "published" in changed and not run.published
    # A pin's reason is about one drive, and may be out of date by the time the run is back.
    if is_withdrawn or (is_moved and "pin_reason" not in changed):
        run.pin_reason = ""
        changed.add("pin_reason")
    run.save(update_fields=changed)
    if "pin_reason" in changed and run.pin_reason:
        _lift_other_pins(run)
    if "published" in changed:
        # Whoever withdraws a queued erase means that it must not happen.
        withdrawn = Run.objects.filter(pk=run.pk, state=State.QUEUED, published=False)
        update_runs(withdrawn, "cancelled", state=State.CANCELLED)
        Run.objects.filter(pk=run.pk).withdraw_unreadable()
    if changed.intersection(WORKLOAD_FIELDS):
        request_analysis(run)
    rejudge(run)
    refresh_standings([run.drive_id, *former_drive_ids])
    run.refresh_from_db()


def _lift_other_pins(run: Run) -> None:
    """One by one, so that the history has each."""
    for other in Run.objects.filter(drive__runs=run).exclude(pk=run.pk).exclude(pin_reason=""):
        other.pin_reason = ""
        other.save(update_fields=["pin_reason"])


@transaction.atomic
def delete_runs(runs: QuerySet[Run]) -> None:
    """Deletes them with their files. Their drives' next best runs take their places."""
    drive_ids = lock_drives_of(with_twins(runs))
    twin_ids = list(with_twins(runs).exclude(pk__in=runs).values_list("pk", flat=True))
    runs.delete()
    rejudge_runs(twin_ids)
    refresh_standings(drive_ids)


def unsaved_details(sent: Run, host_name: str, stored: Run) -> list[str]:
    """The fields that came with the same files again, and that the stored run has otherwise."""
    stated = [name for name in STATED_FIELDS if name != "measured_at" or sent.date_stated]
    unsaved = [
        name for name in stated if getattr(sent, name) not in (None, "", getattr(stored, name))
    ]
    if host_name and host_name.lower() != str(stored.host or "").lower():
        unsaved.insert(0, "host")
    return unsaved


def twins_of(run: Run) -> list[Run]:
    """Public runs of the same files under other drives. One of the drives must be wrong."""
    if not run.fingerprint:
        return []
    same_files = Run.objects.published().listed().filter(fingerprint=run.fingerprint)
    return list(same_files.exclude(pk=run.pk).order_by("id"))


def twin_warnings(run: Run) -> list[str]:
    return [
        f"The same files are run {twin.pk} of {twin.drive}. Withdraw the run whose drive is wrong."
        for twin in twins_of(run)
    ]
