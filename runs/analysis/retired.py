"""Names of release 0.1.0 that the site no longer uses, on top of what replaced them."""

from collections.abc import Sequence
from dataclasses import dataclass

from runs.analysis.figures import MeasurementFigures, with_every_key
from runs.analysis.validity import RANKED_TEST, Evidence, Validity, judge_run
from runs.workloads import conditions as current


@dataclass(frozen=True)
class Conditions:
    completed: bool = True
    target: str | None = None
    trimmed: bool | None = None
    filled_first: bool | None = None
    behind_raid: bool | None = None
    link_below_best: bool | None = None
    highest_celsius: float | None = None


def judge(
    measurements: Sequence[MeasurementFigures], capacity_bytes: int, conditions: Conditions
) -> Validity:
    known = current.Conditions(
        target=conditions.target or "",
        trimmed=conditions.trimmed,
        filled_first=conditions.filled_first,
        behind_raid=conditions.behind_raid,
        link_below_best=conditions.link_below_best,
        temperatures=[(0, conditions.highest_celsius)] if conditions.highest_celsius else [],
    )
    # Figures that the release saved name no test. Only a sequential write is judged by it.
    figures = [with_every_key({"test": RANKED_TEST, **each}) for each in measurements]
    return judge_run(Evidence(figures, capacity_bytes, known, conditions.completed))
