"""The order in which a drive's runs are trusted, and which of them may be held together."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Case, When

from runs.analysis.rules.caveats import is_hindered, tool_in
from runs.analysis.rules.evidence import RANKED_TEST
from runs.fio.records import Tool
from runs.models import Run
from runs.models.runs import RunQuerySet

FIELDS = (
    *("drive", "origin", "published", "status", "caveats", "pin_reason"),
    *("host", "controller", "link_speed"),
    *("sustained_bytes_per_second", "at_most_bytes_per_second"),
)
# An archive's repeats may share a date, and are numbered by their folders' names. The slowest wins.
ARCHIVED_SPEED = Case(When(archive_folder="", then=0.0), default="sustained_bytes_per_second")


def best_first(runs: RunQuerySet) -> dict[int, list[Run]]:
    """By drive: ranked before provisional, then fio's, then the unhindered, then the newest.

    Those that owners sent in count only while the site has none of its own.
    """
    by_drive = defaultdict(list)
    for run in sorted(
        runs.published().only(*FIELDS).order_by("-measured_at", ARCHIVED_SPEED, "-id"),
        key=lambda run: (
            not run.ranked,
            tool_in(run.caveats) != Tool.FIO,
            is_hindered(run.caveats, RANKED_TEST),
        ),
    ):
        by_drive[run.drive_id].append(run)
    return {
        drive_id: [run for run in rated if not run.from_owner] or rated
        for drive_id, rated in by_drive.items()
    }


def standing_run(best_runs: Sequence[Run]) -> Run:
    return next((run for run in best_runs if run.is_pinned), best_runs[0])


def measured_alike(best_runs: Sequence[Run]) -> list[Run]:
    """The ranked runs that were made like the best one, so that a gap between them is the drive's.

    A pin has no say in this: it chooses the figures, and must not hide that units differ.
    """
    return [run for run in best_runs if run.ranked and _setup(run) == _setup(best_runs[0])]


def _setup(run: Run) -> tuple[object, ...]:
    """Two tools may differ on one and the same drive, and so may two RAID controllers."""
    hindrances = {each["code"] for each in run.caveats if is_hindered([each], RANKED_TEST)}
    computer = (run.host_id, run.controller, run.link_speed) if hindrances else None
    return tool_in(run.caveats), hindrances, computer
