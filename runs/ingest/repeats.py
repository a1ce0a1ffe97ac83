"""What to tell someone who sends files that the catalog already has."""

from runs.ingest.corrections import STATED_FIELDS
from runs.models import Run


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
