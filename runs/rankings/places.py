"""Where a speed stands among the ranked drives, and what else its price would buy."""

from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from drives.models import Drive
from runs.rankings.filters import DEFAULT_ORDERING, in_order, ranked_drives
from runs.rankings.summary import TIE
from runs.rankings.value import recommendable

SPEED = "standing__sustained_bytes_per_second"
# A price or a capacity that is off by this share still counts as the same.
LEEWAY = 0.1
MAX_BETTER_BUYS = 3
MAX_CANDIDATES = 25
NEIGHBOURS_EACH_SIDE = 2


class Place(NamedTuple):
    rank: int
    among: int


def rivals_of(drive: Drive | None) -> QuerySet[Drive]:
    """The other ranked drives. Real and simulated ones are never ranked together."""
    ranked = ranked_drives().filter(simulated=bool(drive and drive.simulated))
    return ranked.exclude(pk=drive.pk) if drive else ranked


def place_among(rivals: QuerySet[Drive], bytes_per_second: float) -> Place | None:
    """The place of one more drive with this sustained speed. None without a rival."""
    is_faster = Q(**{f"{SPEED}__gt": bytes_per_second})
    counts = rivals.aggregate(faster=Count("pk", filter=is_faster), total=Count("pk"))
    return Place(counts["faster"] + 1, counts["total"] + 1) if counts["total"] else None


def neighbours(rivals: QuerySet[Drive], bytes_per_second: float) -> tuple[list[Drive], list[Drive]]:
    """Those just faster and those just slower, each from fast to slow."""
    is_faster = Q(**{f"{SPEED}__gt": bytes_per_second})
    faster = rivals.filter(is_faster).order_by(SPEED, "-slug")[:NEIGHBOURS_EACH_SIDE]
    slower = rivals.exclude(is_faster).order_by(f"-{SPEED}", "slug")[:NEIGHBOURS_EACH_SIDE]
    return list(faster)[::-1], list(slower)


def better_buys(drive: Drive) -> list[Drive] | None:
    """As large, no dearer and faster on long writes. None if its own speed or price is unknown."""
    standing = drive.standing
    known = [standing.sustained_bytes_per_second, standing.rated_bytes_per_second]
    # Where its runs disagree, a better buy must beat the best of them.
    speed = max(filter(None, [*known, standing.fastest_run_bytes_per_second]), default=None)
    if not (speed and standing.site_price):
        return None
    found = recommendable(rivals_of(drive)).filter(
        capacity_bytes__gte=int((1 - LEEWAY) * drive.capacity_bytes),
        standing__site_price__lte=(1 + LEEWAY) * standing.site_price,
        standing__rated_bytes_per_second__gt=(1 + TIE) * speed,
        standing__failed_units=[],
    )
    # Some of a gap between two tools' figures may be the tools'.
    fastest = in_order(found, DEFAULT_ORDERING)[:MAX_CANDIDATES]
    return [each for each in fastest if standing.tool in (None, each.standing.tool)][
        :MAX_BETTER_BUYS
    ]
