"""What a line or bar stands for: a drive, or one run of it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from benchcatalog.charts import styles
from benchcatalog.charts.description import Style
from drives.models import Drive
from runs.analysis.figures import CurveFigures
from runs.analysis.wording import describe_workload
from runs.models import Measurement
from runs.rankings.comparison import Contender


@dataclass(frozen=True)
class Subject:
    label: str
    style: Style
    drive: Drive
    measurement: Measurement | None

    @property
    def curve(self) -> CurveFigures | None:
        return self.measurement.figures["curve"] if self.measurement else None


def label_of(drive: Drive, *notes: str) -> str:
    all_notes = [*notes, *["simulated"] * drive.simulated]
    return f"{drive.name} ({', '.join(all_notes)})" if all_notes else drive.name


def subjects_of(contenders: Sequence[Contender]) -> list[Subject]:
    plain, premium = styles.drive_styles(), styles.premium_styles()
    names = Counter(str(each.drive) for each in contenders)
    subjects = []
    for each in contenders:
        style = (
            styles.BASELINE if each.is_baseline else next(premium if each.is_reference else plain)
        )
        notes = ["baseline" if each.is_baseline else "reference"] * each.is_reference
        notes += ["provisional"] * each.drive.standing.provisional
        # Capacities that round alike give equal names, and a label must stand for one drive.
        notes += [each.drive.slug] * (names[str(each.drive)] > 1)
        subjects.append(Subject(label_of(each.drive, *notes), style, each.drive, each.measurement))
    return subjects


def missing_note(what: str, labels: Iterable[str]) -> list[str]:
    names = "; ".join(labels)
    return [f"No {what}: {names}."] if names else []


def conditions_note(measurements: Mapping[str, Measurement], *, by_depth: bool = True) -> list[str]:
    """Names the workload and the host, and says so where one chart holds unlike ones."""
    workloads = {
        label: describe_workload(each.figures, with_depth=by_depth)
        for label, each in measurements.items()
    }
    hosts = {label: str(each.run.host or "not recorded") for label, each in measurements.items()}
    return _shared("Workload", workloads) + _shared("Host", hosts)


def _shared(what: str, values: Mapping[str, str]) -> list[str]:
    commonest = [value for value, _ in Counter(values.values()).most_common(1)]
    odd = [f"{label}: {value}." for label, value in values.items() if value not in commonest]
    if odd:
        return [f"{what}s differ.", *odd, f"Otherwise: {commonest[0]}."]
    return [f"{what}: {value}." for value in commonest]
