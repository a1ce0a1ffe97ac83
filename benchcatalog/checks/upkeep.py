"""Deletes what has had its time."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from benchcatalog.checks import files
from benchcatalog.checks.admission import HOUR
from benchcatalog.checks.models import Attempt, Check

MAX_DELETED_PER_ROUND = 200
# A check's files are stored a moment before its row.
ORPHAN_MIN_AGE = timedelta(minutes=10)


def delete_expired() -> None:
    now = timezone.now()
    # Asking first spares an idle site a write every round.
    if (old_attempts := Attempt.objects.filter(created_at__lte=now - HOUR)).exists():
        old_attempts.delete()
    expired = Check.objects.filter(expires_at__lte=now).values_list("pk", flat=True)
    for check_id in expired[:MAX_DELETED_PER_ROUND]:
        delete_check(check_id)


@transaction.atomic
def delete_check(check_id: int) -> None:
    """With its files and any offer. The lock waits for an analysis that is changing its files."""
    if check := Check.objects.select_for_update().filter(pk=check_id).only("bundle").first():
        check.delete()


def remove_orphans() -> None:
    """Files that a killed process, an outage of the store or a restore left without a row."""
    moment = timezone.now() - ORPHAN_MIN_AGE
    for name in files.stored_before(moment, set(Check.objects.values_list("bundle", flat=True))):
        files.remove(name)
