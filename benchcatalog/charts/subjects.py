"""What a line or bar stands for: a drive, or one run of it. All of it is plain data."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from benchcatalog.charts.description import Style
from runs.analysis.figures import CurveFigures
from runs.analysis.findings import Findings, find
from runs.analysis.measured import Measured


@dataclass(frozen=True)
class PriceTag:
    amount: Decimal
    currency: str
    date: datetime.date
    # It ranks after the current ones.
    is_old: bool = False


@dataclass(frozen=True)
class Worth:
    """The part of a drive's standing that the charts of value draw, under the same names."""

    site_currency: str = ""
    price: PriceTag | None = None
    site_price: float | None = None
    price_per_tb: float | None = None
    price_per_sustained_mb_s: float | None = None
    sustained_bytes_per_second: float | None = None
    tier: int = 0
    runs_disagree: bool = False
    # The caveats and credit of the sustained speed, in a line.
    remarks: str = ""


@dataclass(frozen=True)
class DriveFacts:
    name: str
    capacity_bytes: int
    simulated: bool = False
    advertised_write_bytes_per_second: int | None = None
    standing: Worth = Worth()
    url: str = ""

    def get_absolute_url(self) -> str:
        return self.url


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
