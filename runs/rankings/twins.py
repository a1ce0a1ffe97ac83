"""Runs of the same files under two drives. Nothing tells which is wrong, so neither counts."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q, QuerySet

from runs.analysis.figures import note
from runs.analysis.rules.ranking import WRONG_DRIVE
from runs.fio.records import Note
from runs.models import Run


def with_twins(runs: QuerySet[Run]) -> QuerySet[Run]:
    """These runs, and those whose verdict may change with theirs."""
    same_files = Q(fingerprint__in=runs.exclude(fingerprint="").values("fingerprint"))
    return Run.objects.filter(Q(pk__in=runs.values("pk")) | same_files).order_by("pk")


def twin_faults(runs: Sequence[Run]) -> dict[int, Note]:
    """By the id of each run that has a public twin."""
    fingerprints = {run.fingerprint for run in runs} - {""}
    public = Run.objects.published().filter(fingerprint__in=fingerprints)
    by_files = defaultdict(list)
    for each in public.exclude(analysis_version=None).only(
        "fingerprint", "origin", "picked_measurement"
    ):
        by_files[each.fingerprint].append(each)
    return {
        run.pk: note(
            WRONG_DRIVE,
            f"The same files are run {twin.pk}, of another drive, so it counts for no test "
            "until one of the two is withdrawn.",
        )
        for run in runs
        for twin in by_files[run.fingerprint]
        if _contests(twin, run)
    }


def _contests(twin: Run, run: Run) -> bool:
    """Files of several drives may serve each by a pick. Only the site's own runs unseat its own."""
    is_weaker = (twin.from_owner and not run.from_owner) or twin.simulated
    return twin != run and twin.picked_measurement == run.picked_measurement and not is_weaker
