"""Which of the catalog's drives a check's note speaks of."""

from typing import Any

from drives.models import Drive
from runs.fio.records import CheckNote
from runs.worker.check.matching import same_products

NAMING = (
    "id",
    "manufacturer",
    "model",
    "part_number",
    "other_names",
    "capacity_bytes",
    "simulated",
)


def note_of(stored: dict[str, Any] | None) -> CheckNote:
    return CheckNote(**stored or {})


def same_model(note: CheckNote) -> Drive | None:
    """Only if exactly one fits."""
    if not (note.model and (size_bytes := note.capacity_bytes)):
        return None
    near = Drive.objects.filter(capacity_bytes__range=(size_bytes // 2, size_bytes * 2))
    found = same_products(note.model, size_bytes, map(dict, near.values(*NAMING)))
    return Drive.objects.filter(pk=found[0]["id"]).first() if len(found) == 1 else None


def may_be(note: CheckNote, drive: Drive) -> bool:
    """True also where the note does not say."""
    if not (note.model and note.capacity_bytes):
        return True
    row = {name: getattr(drive, name) for name in NAMING}
    return bool(same_products(note.model, note.capacity_bytes, [row]))
