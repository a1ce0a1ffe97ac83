"""Adding prices to drives' histories, so that sending them again adds nothing."""

from collections.abc import Sequence

from django.db import transaction

from drives.models import Drive, Price
from drives.signals import drives_changed, saved_in_bulk


@transaction.atomic
def record_price(price: Price) -> Price:
    """Save a new price, or return the stored one that it merely repeats.

    Only the newest of that day and source can be repeated: after 49 and a mistaken 4900,
    a second 49 is a correction.
    """
    # Two requests take turns here, so the second sees the row of the first.
    drive = Drive.objects.select_for_update(no_key=True).get(pk=price.drive.pk)
    newest = drive.prices.filter(date=price.date, source=price.source).first()
    if newest and (newest.amount, newest.currency) == (price.amount, price.currency):
        return newest
    price.save()
    return price


def sighting(price: Price) -> tuple[object, ...]:
    """What a shop asked for a drive on one day, in one currency."""
    return price.drive_id, price.date, price.source, price.currency


@transaction.atomic
def record_prices(prices: Sequence[Price]) -> tuple[list[Price], int]:
    """Returns the stored row of each, and how many rows are new.

    Prices of one sighting must agree on the amount.
    """
    drive_ids = sorted({price.drive_id for price in prices})
    list(Drive.objects.select_for_update(no_key=True).filter(pk__in=drive_ids).order_by("pk"))
    stored = Price.objects.filter(drive__in=drive_ids, date__in={each.date for each in prices})
    newest = {sighting(each): each for each in stored.select_related("drive").order_by("id")}
    added = []
    for price in prices:
        if not (known := newest.get(sighting(price))) or known.amount != price.amount:
            newest[sighting(price)] = price
            added.append(price)
    if added:
        Price.objects.bulk_create(added)
        saved_in_bulk.send(Price, records=added, before={})
        drives_changed.send(Drive, drive_ids={price.drive_id for price in added})
    return [newest[sighting(price)] for price in prices], len(added)
