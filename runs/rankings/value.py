"""The best-value frontier: drives for which nothing cheaper is as fast."""

from django.db.models import QuerySet

from drives.models import Drive
from runs.rankings.old_prices import has_old_price

MAX_FRONTIER = 40


def priced(drives: QuerySet[Drive]) -> QuerySet[Drive]:
    return drives.filter(standing__price_per_sustained_mb_s__isnull=False)


def recommendable(drives: QuerySet[Drive]) -> QuerySet[Drive]:
    """Those that may win a pick: a buyer can count on both their price and their speed."""
    agreeing = drives.filter(standing__site_price__isnull=False, standing__runs_disagree=False)
    return agreeing.exclude(has_old_price())


def frontier(drives: QuerySet[Drive]) -> list[Drive]:
    """Cheapest first. Simulated drives never push a real one off it."""
    if priced(drives).filter(simulated=False).exists():
        drives = drives.filter(simulated=False)
    drives = recommendable(priced(drives))
    speed = "standing__sustained_bytes_per_second"
    kept, fastest = [], 0.0
    for drive_id, bytes_per_second in drives.order_by(
        "standing__site_price", f"-{speed}"
    ).values_list("pk", speed):
        if bytes_per_second > fastest:
            kept.append(drive_id)
            fastest = bytes_per_second
    return list(drives.filter(pk__in=kept[:MAX_FRONTIER]).order_by("standing__site_price"))
