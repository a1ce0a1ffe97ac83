"""A maintainer's changes to a stored run."""

from collections.abc import Iterable

from django.db import transaction

from runs.ingest.analysis_jobs import request_analysis
from runs.models import Run, State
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
    run.save(update_fields=changed)
    if "published" in changed:
        # Whoever withdraws a queued erase means that it must not happen.
        withdrawn = Run.objects.filter(pk=run.pk, state=State.QUEUED, published=False)
        withdrawn.update(state=State.CANCELLED)
        Run.objects.filter(pk=run.pk).withdraw_unreadable()
    if changed.intersection(WORKLOAD_FIELDS):
        request_analysis(run)
    run.refresh_from_db()
