"""Keeps what is derived in step with what is stored: validity and standings."""

from typing import Any

from django.db import transaction
from django.db.models import FloatField, Q, QuerySet
from django.db.models.functions import Cast
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from drives.models import Drive, ExchangeRate, Price, site_currency
from drives.units import MB, TB
from runs.analysis.figures import sustained_latency
from runs.analysis.validity import Status, judge
from runs.models import Host, Measurement, Run, Standing
from runs.rankings.revision import mark_changed

TIERS = {status.value: tier for tier, status in enumerate(Status)}


def rejudge(run: Run) -> None:
    measurements = [each.figures for each in Measurement.objects.filter(run=run)]
    if not measurements:
        return
    validity = judge(measurements, run.drive.capacity_bytes, run.conditions())
    rated = validity.status != Status.UNRANKED
    curve = measurements[validity.measurement_index or 0]["curve"] if rated else None
    Run.objects.filter(pk=run.pk).update(
        status=validity.status.value,
        reasons=validity.reasons,
        caveats=validity.caveats,
        judged_position=validity.measurement_index,
        sustained_bytes_per_second=curve["sustained_bytes_per_second"] if curve else None,
    )


@transaction.atomic
def refresh_standing(drive_id: int) -> None:
    drive = lock_drive(drive_id)
    runs = drive.runs.published().order_by("-measured_at", "-id")
    run = (
        runs.filter(status=Status.RANKED).first() or runs.filter(status=Status.PROVISIONAL).first()
    )
    standing = Standing(drive=drive, run=run, status=run.status if run else Status.UNRANKED.value)
    standing.tier = TIERS[standing.status]
    if run:
        _copy_figures(standing, run.measurements.get(position=run.judged_position or 0))
    standing.price = drive.prices.first()
    if standing.price and (amount := standing.price.in_site_currency()):
        standing.site_price = float(amount)
        standing.price_per_tb = float(amount) / (drive.capacity_bytes / TB)
        if speed := standing.sustained_bytes_per_second:
            standing.price_per_sustained_mb_s = float(amount) / (speed / MB)
    standing.save()
    mark_changed()


def lock_drive(drive_id: int) -> Drive:
    """Writers of one drive's figures take turns, so the last one sees what the others did."""
    return Drive.objects.select_for_update(no_key=True).get(pk=drive_id)


def _copy_figures(standing: Standing, measurement: Measurement) -> None:
    if not (curve := measurement.figures["curve"]):
        return
    latency = sustained_latency(measurement.figures)
    standing.measurement = measurement
    standing.sustained_bytes_per_second = curve["sustained_bytes_per_second"]
    standing.burst_bytes_per_second = curve["burst_bytes_per_second"]
    standing.slowest_phase_bytes_per_second = curve["slowest_phase_bytes_per_second"]
    standing.cache_bytes = curve["cliff"]["at_bytes"] if curve["cliff"] else None
    standing.longest_stall_seconds = curve["longest_stall_seconds"]
    standing.latency_seconds = latency["mean"] if latency else None
    standing.latency_source = (latency and latency["mean_source"]) or ""


# Signals, because `drives` may not import `runs`, and because the admin, the API and the
# spreadsheet all edit these rows. `raw` is set while a backup is being restored.


@receiver(post_save, sender=Drive)
def _drive_saved(instance: Drive, raw: bool, **_: Any) -> None:
    if not raw:
        with transaction.atomic():
            for run in lock_drive(instance.pk).runs.all():
                rejudge(run)
            refresh_standing(instance.pk)


@receiver([post_save, post_delete], sender=Price)
def _price_changed(instance: Price, raw: bool = False, origin: Any = None, **_: Any) -> None:
    deleted_model = origin.model if isinstance(origin, QuerySet) else type(origin)
    if not raw and deleted_model is not Drive:
        _refresh(instance.drive_id, Q(price=instance.pk))


@receiver([post_save, post_delete], sender=ExchangeRate)
def _rate_changed(raw: bool = False, **_: Any) -> None:
    if not raw:
        refresh_foreign_prices()


@receiver(post_save, sender=Run)
def _run_saved(instance: Run, raw: bool, created: bool, **_: Any) -> None:
    if created:
        mark_changed()
    elif not raw:
        rejudge(Run.objects.get(pk=instance.pk))
        _refresh(instance.drive_id, Q(run=instance.pk))


@receiver(post_delete, sender=Run)
def _run_deleted(instance: Run, **_: Any) -> None:
    refresh_standing(instance.drive_id)


@receiver([post_save, post_delete], sender=Host)
@receiver(post_delete, sender=Drive)
def _shown_record_changed(**_: Any) -> None:
    mark_changed()


def refresh_foreign_prices() -> None:
    """Redo every conversion that a new rate or another site currency may have changed."""
    as_given = Q(price__currency=site_currency(), site_price=Cast("price__amount", FloatField()))
    converted = Standing.objects.filter(price__isnull=False).exclude(as_given)
    for drive_id in converted.values_list("pk", flat=True):
        refresh_standing(drive_id)


def _refresh(drive_id: int, former_owner: Q) -> None:
    """A price or run may have just moved here from another drive."""
    formers = Standing.objects.filter(former_owner).values_list("pk", flat=True)
    for each in sorted({drive_id, *formers}):
        refresh_standing(each)
