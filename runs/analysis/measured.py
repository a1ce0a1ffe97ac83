"""Results as plain data, which need no database: what charts draw."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Protocol, TypeVar

from runs.analysis.copy_time import CopyTime
from runs.analysis.curves.series import Series
from runs.analysis.figures import MeasurementFigures, main_direction
from runs.fio.records import Note


@dataclass(frozen=True)
class Provenance:
    """What travels with a figure to wherever it is shown."""

    host: str = ""
    measured_on: date | None = None
    began_empty: bool = False
    caveats: Sequence[Note] = ()
    credit: str = ""


@dataclass(frozen=True)
class Measured:
    figures: MeasurementFigures
    series: Series | None = None
    provenance: Provenance = field(default_factory=Provenance)


@dataclass(frozen=True)
class Copy:
    """How one drive does on a copy of some size."""

    time: CopyTime | None
    fits: bool = True
    # Whether there is an HDD baseline to hold it against.
    has_rival: bool = False
    break_even_bytes: float | None = None


class HasFigures(Protocol):
    @property
    def figures(self) -> MeasurementFigures: ...


Step = TypeVar("Step", bound=HasFigures)


def best_within(sweep: Sequence[Step], budget_seconds: float) -> Step | None:
    """The step of a sweep with the most IOPS whose mean latency stays within the budget."""
    within = [
        each
        for each in sweep
        if 0 < (main_direction(each.figures)["latency_seconds"]["mean"] or 0) <= budget_seconds
    ]
    return max(within, key=lambda each: main_direction(each.figures)["iops"] or 0, default=None)


def credit_line(credit: str, licence: str, *, from_owner: bool = False) -> str:
    """Such as "Measured by A. Person (CC BY 4.0)"."""
    if from_owner:
        who = f"Sent in by an owner, {credit}" if credit else "Sent in by an owner"
    else:
        who = f"Measured by {credit}" if credit else ""
    return f"{who} ({licence})" if who and licence else who or licence
