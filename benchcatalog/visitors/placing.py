"""Where a visitor's result would stand among the catalog's ranked drives."""

from dataclasses import dataclass

from benchcatalog.visitors.report import Report
from drives.models import Drive
from drives.units import MB
from runs.analysis.rules.validity import Status
from runs.fio.records import Tool
from runs.rankings.places import Place, neighbours, place_among, rivals_of


@dataclass(frozen=True)
class Placing:
    bytes_per_second: float
    # The write was short, so the drive may fall again.
    is_provisional: bool
    # None while the catalog has no ranked real drive.
    place: Place | None
    faster: list[Drive]
    slower: list[Drive]
    # At the catalog's price for the same model.
    price_per_sustained_mb_s: float | None


def placing_of(report: Report) -> Placing | None:
    """None unless the result shows a sustained speed that nothing puts in doubt."""
    is_rated = report.uses["big_copies"]["figure"] is not None
    counts = report.validity.status != Status.UNRANKED and not report.may_be_all_cache
    if not (report.curve and report.is_fair and is_rated and counts):
        return None
    # The rankings are of fio's figures, with which another tool's are not alike.
    if report.write and report.write["tool"] != Tool.FIO:
        return None
    speed = report.curve["sustained_bytes_per_second"]
    # A result is not its own rival.
    rivals = rivals_of(report.drive if report.is_the_published_one else None)
    price = report.drive.standing.site_price if report.drive else None
    return Placing(
        speed,
        report.validity.status == Status.PROVISIONAL,
        place_among(rivals, speed),
        *neighbours(rivals, speed),
        price_per_sustained_mb_s=price / (speed / MB) if price and speed else None,
    )
