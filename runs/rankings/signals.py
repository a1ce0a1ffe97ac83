"""Keeps standings in step with drives, prices and rates.

These are signals because `drives` may not import `runs`. Whatever changes a run calls
`refresh_standings` itself. `raw` is set while a backup is being restored.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models import QuerySet
from django.db.models.signals import post_delete, post_migrate, post_save, pre_delete, pre_save
from django.dispatch import receiver

from drives.models import Drive, ExchangeRate, Price
from drives.signals import drives_changed
from runs.rankings.revision import mark_changed
from runs.rankings.standings import (
    lock_drives_of,
    refresh_foreign_prices,
    refresh_prices,
    refresh_standings,
)


@receiver(post_save, sender=Drive)
def _drive_saved(instance: Drive, raw: bool, **_: Any) -> None:
    if not raw:
        refresh_standings([instance.pk], rejudge=True)


@receiver(drives_changed)
def _drives_saved_in_bulk(drive_ids: Iterable[int], **_: Any) -> None:
    refresh_standings(drive_ids, rejudge=True)


@receiver([pre_save, pre_delete], sender=Price)
def _note_stored_drive(instance: Any, **_: Any) -> None:
    """A price may be moving to another drive, and both standings then change.

    Every writer locks the drives before their rows. In the other order, two could deadlock.
    """
    stored = Price.objects.filter(pk=instance.pk)
    instance.former_drive_ids = lock_drives_of(stored, instance.drive_id)


@receiver([post_save, post_delete], sender=Price)
def _price_changed(instance: Any, raw: bool = False, origin: Any = None, **_: Any) -> None:
    deleted_model = origin.model if isinstance(origin, QuerySet) else type(origin)
    if not raw and deleted_model is not Drive:
        refresh_prices([instance.drive_id, *instance.former_drive_ids])


@receiver([post_save, post_delete], sender=ExchangeRate)
def _rate_changed(raw: bool = False, **_: Any) -> None:
    if not raw:
        refresh_foreign_prices()


@receiver(post_delete, sender=Drive)
def _drive_deleted(**_: Any) -> None:
    mark_changed()


@receiver(post_migrate)
def _upgraded(app_config: Any, plan: Sequence[object] = (), **_: Any) -> None:
    """A release may change what is derived, so it is made again from the stored figures."""
    if app_config.label != "runs":
        return
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        drive_ids = Drive.objects.values_list("pk", flat=True)
        if plan:
            refresh_standings(drive_ids, rejudge=True)
        else:
            # The rules for offers can change without a migration, and prices are quick to redo.
            refresh_prices(drive_ids)
