"""Checks drives against the catalog's rules in memory: the database would take 15 queries each."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from drives.models import Drive, FormerSlug, Kind, Price, Role
from drives.names.makers import maker_key

REQUIRED = ("manufacturer", "model", "capacity_bytes", "kind")
MESSAGES = {rule.name: rule.violation_error_message for rule in Drive._meta.constraints}


class Catalog:
    """The names, slugs and baseline in use, as they will be once the accepted drives are saved."""

    def __init__(self, drives: Iterable[Drive]) -> None:
        drives = list(drives)
        real = [drive for drive in drives if not drive.simulated]
        self._slugs = {drive.slug for drive in drives}
        self._slugs.update(FormerSlug.objects.values_list("slug", flat=True))
        self._untried_slugs: dict[str, Iterator[str]] = {}
        self._stored_names = {drive.pk: _name(drive) for drive in real}
        self._names = set(self._stored_names.values())
        self._baseline = next((drive for drive in real if drive.role == Role.HDD_BASELINE), None)
        self._field_faults = cache(_field_faults)  # Most values repeat.

    def faults(self, record: Drive | Price, names: Iterable[str]) -> list[tuple[str, str]]:
        """Which of these fields the model would refuse, and why."""
        return [
            (name, message)
            for name in names
            for message in self._field_faults(type(record), name, getattr(record, name))
        ]

    def accept(self, drive: Drive, given: Iterable[str]) -> list[tuple[str, str]]:
        """Takes a new or changed drive in, or returns the fields that are wrong and why."""
        if faults := self.faults(drive, dict.fromkeys([*REQUIRED, *given])) or list(
            self._clashes(drive)
        ):
            return faults
        if drive.pk:
            self._names.discard(self._stored_names[drive.pk])
        self._names.add(_name(drive))
        drive.slug = drive.slug or self._free_slug(drive)
        self._slugs.add(drive.slug)
        if drive.role == Role.HDD_BASELINE:
            self._baseline = drive
        elif drive is self._baseline:
            self._baseline = None
        return []

    def _clashes(self, drive: Drive) -> Iterator[tuple[str, str]]:
        name = _name(drive)
        if name in self._names and name != self._stored_names.get(drive.pk):
            message = MESSAGES["one_drive_per_product_and_capacity"]
            yield "model", f"{message} Use its slug, or leave the slug empty."
        if drive.role == Role.HDD_BASELINE:
            if self._baseline and self._baseline is not drive:
                message = MESSAGES["one_hdd_baseline"]
                yield "role", f"{message} Give that drive the role “none” in this file."
            if drive.kind != Kind.HDD:
                yield "role", str(MESSAGES["hdd_baseline_is_a_hard_drive"])

    def _free_slug(self, drive: Drive) -> str:
        # Many names may make the same slug, so each search goes on from the last.
        slugs = drive.possible_slugs()
        if (plainest := next(slugs)) not in self._slugs:
            return plainest
        untried = self._untried_slugs.setdefault(plainest, slugs)
        return next(slug for slug in untried if slug not in self._slugs)


def _name(drive: Drive) -> tuple[Any, ...]:
    return maker_key(drive.manufacturer), drive.model.lower(), drive.capacity_bytes


def _field_faults(model: type[models.Model], name: str, value: object) -> list[str]:
    field: Any = model._meta.get_field(name)
    try:
        if not (field.blank and value in field.empty_values):
            field.clean(value, None)
    except ValidationError as invalid:
        return [_explain(name, error) for error in invalid.error_list]
    return []


def _explain(name: str, error: ValidationError) -> str:
    if error.code in {"blank", "null"}:
        example = ": SSD, HDD or other, or one kind for the whole file" if name == "kind" else ""
        return f"this drive is not in the catalog yet, so it needs a value here{example}."
    return " ".join(error.messages)
