"""The best value for each use."""

from dataclasses import dataclass
from typing import cast

from django.db.models import QuerySet

from drives.models import Drive
from runs.analysis.uses import RULES, Rating, Unit, Use
from runs.analysis.validity import RANKED_TEST, Status
from runs.rankings.value import recommendable

# The test behind each use's figure, whose caveats and credit go with it.
TESTS_BY_USE = {
    "big_copies": RANKED_TEST,
    "network_storage": RANKED_TEST,
    "databases": "sync-write",
    "system_disk": "random-read",
}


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
