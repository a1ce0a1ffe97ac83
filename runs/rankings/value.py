"""The best value: the frontier of price against speed, and the pick for each use."""

from dataclasses import dataclass
from typing import cast

from django.db.models import QuerySet

from drives.models import Drive
from runs.analysis.rules.evidence import RANKED_TEST
from runs.analysis.rules.uses import RULES, Rating, Unit, Use
from runs.analysis.rules.validity import Status
from runs.rankings.prices import has_old_price

MAX_FRONTIER = 40
# The test behind each use's figure, whose caveats and credit go with it.
TESTS_BY_USE = {
    "big_copies": RANKED_TEST,
    "network_storage": RANKED_TEST,
    "databases": "sync-write",
    "system_disk": "random-read",
}


def priced(drives: QuerySet[Drive]) -> QuerySet[Drive]:
    return drives.filter(standing__price_per_sustained_mb_s__isnull=False)


def recommendable(drives: QuerySet[Drive]) -> QuerySet[Drive]:
    """Those that may win a pick: a buyer can count on both their price and their speed."""
    # After a fall that may be heat's, the sustained speed may still hold some of the cache's.
    drives = drives.filter(standing__cliff_may_be_heat=False)
    agreeing = drives.filter(standing__site_price__isnull=False, standing__runs_disagree=False)
    return agreeing.exclude(has_old_price())


def best_value_first(ranked: QuerySet[Drive]) -> QuerySet[Drive]:
    """No price among these is old or unknown, so an index has them in order already."""
    order = ("standing__price_per_sustained_mb_s", "-standing__test_count", "slug")
    return recommendable(priced(ranked)).order_by(*order)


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


@dataclass(frozen=True)
class RatedUse:
    name: str
    drive: Drive

    @property
    def use(self) -> Use:
        return cast(dict[str, Use], self.drive.standing.uses)[self.name]

    @property
    def is_about_speed(self) -> bool:
        return RULES[self.name].unit is Unit.BYTES_PER_SECOND

    @property
    def is_provisional(self) -> bool:
        """The rating rests on a short write, and the drive may fall or freeze later."""
        rests_on_write = self.is_about_speed or RULES[self.name].minds_stalls
        return rests_on_write and self.drive.standing.provisional

    @property
    def remarks(self) -> str:
        return self.drive.standing.remarks_on(TESTS_BY_USE[self.name])


def uses_of(drive: Drive) -> list[RatedUse]:
    return [RatedUse(name, drive) for name in RULES]


def best_value_by_use(drives: QuerySet[Drive]) -> list[RatedUse]:
    """Of the drives that are good for a use, or else fair, the cheapest for what it gives."""
    trusted = recommendable(drives)
    picks = []
    for name, rule in RULES.items():
        by_speed = rule.unit is Unit.BYTES_PER_SECOND
        fit = trusted.filter(**{f"standing__{name}__in": [Rating.GOOD, Rating.FAIR]})
        if by_speed or rule.minds_stalls:
            fit = fit.exclude(standing__status=Status.PROVISIONAL)
        cost = "standing__price_per_sustained_mb_s" if by_speed else "standing__price_per_tb"
        # Backwards through the alphabet, good comes before fair.
        if drive := fit.order_by(f"-standing__{name}", cost, "slug").first():
            picks.append(RatedUse(name, drive))
    return picks
