"""Turns stored records into the plain data that charts draw."""

from collections import Counter
from collections.abc import Sequence

from benchcatalog.charts import styles
from benchcatalog.charts.subjects import Subject, label_of
from runs.models import Standing
from runs.rankings.comparison import Contender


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
        drive = each.drive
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
