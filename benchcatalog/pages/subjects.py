"""Turns stored records into the plain data that charts draw."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import fields

from benchcatalog.charts import styles
from benchcatalog.charts.subjects import DriveFacts, PriceTag, Subject, Worth, label_of
from drives.models import Drive
from runs.models import Standing
from runs.rankings.comparison import Contender


def facts_of(drive: Drive, *, price_is_old: bool = False) -> DriveFacts:
    return DriveFacts(
        name=drive.name,
        capacity_bytes=drive.capacity_bytes,
        simulated=drive.simulated,
        advertised_write_bytes_per_second=drive.advertised_write_bytes_per_second,
        standing=_worth(drive.standing, price_is_old=price_is_old),
        url=drive.get_absolute_url(),
    )


def _worth(standing: Standing, *, price_is_old: bool) -> Worth:
    copied = {each.name: getattr(standing, each.name) for each in fields(Worth)}
    if price := standing.price:
        copied["price"] = PriceTag(price.amount, price.currency, price.date, price_is_old)
    return Worth(**copied)


def standing_notes(standing: Standing) -> list[str]:
    """What a label must say wherever the sustained speed is drawn."""
    notes = ["provisional"] if standing.provisional else []
    return [*notes, "runs disagree"] if standing.runs_disagree else notes


def subjects_of(contenders: Sequence[Contender]) -> list[Subject]:
    plain, premium = styles.drive_styles(), styles.premium_styles()
    names = Counter(str(each.drive) for each in contenders)
    subjects = []
    for each in contenders:
        if each.is_baseline:
            style, notes = styles.BASELINE, ["baseline"]
        elif each.is_reference:
            style, notes = next(premium), ["reference"]
        else:
            style, notes = next(plain), []
        # Capacities that round alike give equal names, and a label must stand for one drive.
        if names[str(each.drive)] > 1:
            notes.append(each.drive.slug)
        drive = facts_of(each.drive, price_is_old=each.price_is_old)
        subject = Subject(
            label_of(drive, *notes, *standing_notes(each.drive.standing)),
            style,
            drive,
            each.measurement.plain() if each.measurement else None,
            {test: [step.plain() for step in steps] for test, steps in each.results.items()},
            each.findings,
            short_label=label_of(drive, *notes),
        )
        subjects.append(subject)
    return subjects
