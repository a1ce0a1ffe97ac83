"""Where a result goes: the local catalog, or a file. Each takes it from a spool, as a site does."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from benchcatalog.operations.environment import data_dir
from benchcatalog.operations.measure.owner import as_owner_of, owner_of
from runs.analysis.ceilings import link_is_below_best
from runs.analysis.figures import as_hard_drive
from runs.analysis.rules.evidence import Evidence
from runs.fio.records import InputError
from runs.worker.check.archive import save
from runs.worker.client.site import Rejected, Result, Unavailable
from runs.worker.errors import RunError
from runs.worker.measure.archive import DEFAULT_NAME, archive_of
from runs.worker.measure.report import Summary, read_archive, source_of
from runs.worker.measure.waiting import Order


@contextmanager
def using_catalog() -> Iterator[None]:
    """The models can be imported inside. Django loads only here, so that --out makes no catalog."""
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import CommandError
    from django.db import DatabaseError, connections

    try:
        with as_owner_of(data_dir()):
            _set_up()
            try:
                yield
            finally:
                # A run takes hours, and SQLite tidies its files as the user who closes it.
                connections.close_all()
    except (ImproperlyConfigured, CommandError, DatabaseError, OSError) as error:
        raise RunError(f"The catalog in {data_dir()} cannot be used: {error}.") from error


@cache
def _set_up() -> None:
    import django
    from django.conf import settings
    from django.core.management import call_command

    os.environ["DJANGO_SETTINGS_MODULE"] = "benchcatalog.settings"
    # The site's log would write across the live curve.
    settings.LOGGING_CONFIG = None
    django.setup()
    call_command("prepare")


@dataclass
class Delivery:
    """A receiver for a spool. Afterwards it has either a summary or a problem."""

    order: Order
    # None for the catalog.
    file: Path | None
    summary: Summary | None = None
    problem: str = ""

    def send_result(self, result: Result, folder: Path) -> None:
        name = self.file.name if self.file else DEFAULT_NAME
        packed = archive_of(self.order, result, folder, name)
        try:
            self.summary = (
                self._save(self.file, packed, result) if self.file else self._store(packed)
            )
        except InputError as error:
            self.problem = str(error)
            raise Rejected(error) from error
        except RunError as error:
            self.problem = str(error)
            raise Unavailable(error) from error

    def _store(self, packed: bytes) -> Summary:
        with using_catalog():
            from benchcatalog.operations.measure import catalog

            return catalog.store(self.order, source_of(packed, DEFAULT_NAME))

    def _save(self, file: Path, packed: bytes, result: Result) -> Summary:
        order, conditions = self.order, result.conditions
        measurements, traces = read_archive(source_of(packed, file.name))
        owner = owner_of(file)
        save(packed, file)
        # FAT has no owners, and only root can give a file away.
        with suppress(OSError):
            os.lchown(file, *owner)
        # As a catalog will see it, once it is filed under such a drive.
        if order.kind == "hdd":
            measurements = list(map(as_hard_drive, measurements))
            conditions = replace(conditions, trimmed=None)
        if conditions.link_below_best is None and link_is_below_best(
            conditions.link_speed, order.interface, 0
        ):
            conditions = replace(conditions, link_below_best=True)
        evidence = Evidence(
            measurements,
            order.size_bytes,
            conditions,
            completed=result.outcome == "done",
            interface=order.interface,
            is_hard_drive=order.kind == "hdd",
        )
        return Summary(evidence, traces, closing_lines=[f"Saved as {file}."])
