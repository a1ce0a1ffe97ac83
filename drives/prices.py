"""Adding one price to a drive's history."""

from django.db import transaction

from drives.models import Drive, Price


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
