"""The rebuilding of standings from runs and prices, for any number of drives in a few queries."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import FloatField, Q, QuerySet
from django.db.models.functions import Cast

from drives.locks import lock_table
from drives.models import Drive, Price, site_currency
from runs.analysis.rules.evidence import RANKED_TEST
from runs.analysis.rules.validity import Status
from runs.models import Run, Standing
from runs.models.standings import FailedUnit
from runs.rankings.best_runs import best_first, measured_alike, standing_run
from runs.rankings.filing import is_misfiled
from runs.rankings.judging import in_batches, mark_failed_units, rejudge_runs
from runs.rankings.like_for_like import published_results
from runs.rankings.prices import PRICE_FIELDS, set_prices
from runs.rankings.published_figures import set_figures
from runs.rankings.revision import mark_changed
from runs.rankings.samples import judged_writes, set_ranges

TIERS = {status.value: tier for tier, status in enumerate(Status)}
ALL_FIELDS = [each.name for each in Standing._meta.concrete_fields if not each.primary_key]


def lock_drives(drive_ids: Sequence[int]) -> list[Drive]:
    """Writers of one drive's figures take turns, so the last one sees what the others did."""
    return list(
        Drive.objects.select_for_update(no_key=True).filter(pk__in=drive_ids).order_by("pk")
    )


def lock_drives_of(records: QuerySet[Any], *more_drive_ids: int) -> list[int]:
    """Locks the drives that these runs or prices have now, and returns their ids."""
    drive_ids = records.values_list("drive", flat=True)
    while True:
        with transaction.atomic():
            seen = list(drive_ids.all())
            lock_drives([*seen, *more_drive_ids])
            if list(drive_ids.all()) == seen:
                return seen
            # One was moved meanwhile. Let go, as locking its new drive out of order could deadlock.
            transaction.set_rollback(True)


def refresh_standing(drive_id: int) -> None:
    refresh_standings([drive_id])


# Under a savepoint SQLite would keep a second journal of every page that a large import touches.
@transaction.atomic(savepoint=False)
def refresh_standings(drive_ids: Iterable[int], *, rejudge: bool = False) -> None:
    """`rejudge` is for a change to the drives themselves, whose capacity their runs are held to."""
    for batch in in_batches(sorted(set(drive_ids))):
        drives = lock_drives(batch)
        # Most drives of a large import have no runs, and the queries below then cost nothing.
        drive_of_run = dict(Run.objects.filter(drive__in=batch).values_list("pk", "drive"))
        tested_ids = sorted(set(drive_of_run.values()))
        if rejudge:
            rejudge_runs(drive_of_run)
        mark_failed_units(tested_ids)
        standings = _standings_of(drives, tested_ids)
        set_prices(standings)
        _store(standings, ALL_FIELDS)
    mark_changed()


@transaction.atomic
def refresh_prices(drive_ids: Iterable[int]) -> None:
    for batch in in_batches(sorted(set(drive_ids))):
        drives = {drive.pk: drive for drive in lock_drives(batch)}
        standings = list(Standing.objects.filter(pk__in=batch))
        for standing in standings:
            standing.drive = drives[standing.pk]
        before = [_price_of(each) for each in standings]
        set_prices(standings)
        changed = [new for new, old in zip(standings, before, strict=True) if _price_of(new) != old]
        _store(changed, PRICE_FIELDS)
    mark_changed()


@transaction.atomic
def refresh_foreign_prices() -> None:
    """Redo every conversion that a new rate or another site currency may have changed."""
    # Someone may be adding a drive's first foreign price, or the drive itself, unseen from here.
    # With the table locked they have either finished, or they wait and then see the new rate.
    lock_table(Drive)
    as_given = Q(price__currency=site_currency(), site_price=Cast("price__amount", FloatField()))
    converted = Standing.objects.filter(price__isnull=False).exclude(as_given)
    foreign = Price.objects.exclude(currency=site_currency()).values_list("drive", flat=True)
    refresh_prices({*converted.values_list("pk", flat=True), *foreign})


def _store(standings: Sequence[Standing], fields: Sequence[str]) -> None:
    """Of a standing that is stored already, only these fields are written."""
    Standing.objects.bulk_create(
        standings, update_conflicts=True, unique_fields=["drive"], update_fields=fields
    )


def _price_of(standing: Standing) -> list[object]:
    return [standing.serializable_value(name) for name in PRICE_FIELDS]


def _standings_of(drives: Sequence[Drive], tested_ids: Sequence[int]) -> list[Standing]:
    of_tested = Run.objects.filter(drive__in=tested_ids)
    rated = best_first(of_tested.exclude(status=Status.UNRANKED))
    bounding = best_first(of_tested.filter(at_most_bytes_per_second__isnull=False))
    wanted = {
        run.pk for runs in rated.values() for run in (standing_run(runs), *measured_alike(runs))
    }
    writes = {pk: each for ids in in_batches(wanted) for pk, each in judged_writes(ids).items()}
    other_results, failed_units = published_results(tested_ids), _failed_units(tested_ids)
    standings, tested = [], set(tested_ids)
    for drive in drives:
        runs = rated.get(drive.pk, [])
        run = standing_run(runs) if runs else None
        status = run.status if run else Status.UNRANKED.value
        standings.append(standing := Standing(drive=drive, status=status, tier=TIERS[status]))
        if drive.pk not in tested:
            continue
        write = {RANKED_TEST: [writes[run.pk]]} if run else {}
        if not run and drive.pk in bounding:
            standing.rated_bytes_per_second = bounding[drive.pk][0].at_most_bytes_per_second
        set_figures(standing, write | other_results.get(drive.pk, {}))
        set_ranges(standing, [writes[each.pk] for each in measured_alike(runs)])
        standing.pin_reason = run.pin_reason if run and run.is_pinned else ""
        standing.failed_units = failed_units.get(drive.pk, [])
    return standings


def _failed_units(drive_ids: Sequence[int]) -> dict[int, list[FailedUnit]]:
    """Each unit once, by its newest failure. A disk that is not this drive says nothing of it."""
    runs = Run.objects.published().filter(drive__in=drive_ids, failed_verify=True)
    newest = {run.unit: run for run in runs.order_by("measured_at", "id") if not is_misfiled(run)}
    by_drive = defaultdict(list)
    for run in newest.values():
        if found := run.findings["verify"]:
            by_drive[run.drive_id].append(
                FailedUnit(
                    run=run.pk, good_bytes=found["good_bytes"] or 0, bad_bytes=found["bad_bytes"]
                )
            )
    return by_drive
