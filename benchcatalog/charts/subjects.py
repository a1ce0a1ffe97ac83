"""What a line or bar stands for: a drive, or one run of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from benchcatalog.charts import styles
from benchcatalog.charts.description import Style
from drives.models import Drive
from runs.analysis.figures import CurveFigures
from runs.analysis.wording import describe_workload
from runs.comparison import Contender
from runs.models import Measurement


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
    subjects = []
    for each in contenders:
        style = (
            styles.BASELINE if each.is_baseline else next(premium if each.is_reference else plain)
        )
        notes = ["baseline" if each.is_baseline else "reference"] * each.is_reference
        notes += ["provisional"] * each.drive.standing.provisional
        subjects.append(Subject(label_of(each.drive, *notes), style, each.drive, each.measurement))
    return subjects


def missing_note(what: str, labels: Iterable[str]) -> list[str]:
    names = "; ".join(labels)
    return [f"No {what}: {names}."] if names else []


def workload_note(measurements: Mapping[str, Measurement], *, by_depth: bool = True) -> list[str]:
    """Says so where one chart holds unlike workloads."""
    labels_by_workload: dict[str, list[str]] = {}
    for label, measurement in measurements.items():
        workload = describe_workload(measurement.figures, with_depth=by_depth)
        labels_by_workload.setdefault(workload, []).append(label)
    if len(labels_by_workload) <= 1:
        return [f"Workload: {workload}." for workload in labels_by_workload]
    rarest_first = sorted(labels_by_workload.items(), key=lambda each: len(each[1]))
    odd = [f"{'; '.join(labels)}: {workload}." for workload, labels in rarest_first[:-1]]
    return [
        " ".join(["These workloads are not all alike.", *odd, f"The rest: {rarest_first[-1][0]}."])
    ]
