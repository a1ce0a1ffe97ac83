"""What a line or bar stands for: a drive, or one run of it. All of it is plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from benchcatalog.charts.description import Style
from runs.analysis.figures import CurveFigures
from runs.analysis.findings import Findings, find
from runs.analysis.measured import Measured


class DriveFacts(Protocol):
    """What a chart needs to know of a drive. The catalog's own record has all of it."""

    @property
    def name(self) -> str: ...
    @property
    def capacity_bytes(self) -> int: ...
    @property
    def simulated(self) -> bool: ...


class UnlistedDrive(NamedTuple):
    """A drive that the catalog need not have."""

    name: str
    capacity_bytes: int
    simulated: bool = False


@dataclass(frozen=True)
class Subject:
    label: str
    style: Style
    drive: DriveFacts
    # The one whose curve is drawn: for a drive, its sustained write.
    measurement: Measured | None
    # The steps of each other test.
    results: Mapping[str, Sequence[Measured]] = field(default_factory=dict)
    findings: Findings = field(default_factory=lambda: find([]))
    # The label without notes such as "provisional", which concern only the sustained write.
    short_label: str = ""

    @property
    def curve(self) -> CurveFigures | None:
        return self.measurement.figures["curve"] if self.measurement else None

    def in_test(self, test: str) -> "Subject":
        """The same drive, standing for the first step of another test."""
        first = next(iter(self.results.get(test, [])), None)
        return replace(self, label=self.short_label or self.label, measurement=first)


def label_of(drive: DriveFacts, *notes: str) -> str:
    all_notes = [*notes, "simulated"] if drive.simulated else notes
    return f"{drive.name} ({', '.join(all_notes)})" if all_notes else drive.name


def without_simulated_mark(text: str) -> str:
    """Takes out what `label_of` added, for a page that says it once for all its drives."""
    return (
        text.replace(" (simulated)", "").replace(", simulated)", ")").replace(", simulated,", ",")
    )
