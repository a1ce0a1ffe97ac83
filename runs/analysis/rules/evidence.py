"""A run as the rules see it: its measurements, its conditions and its drive."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from runs.analysis.figures import (
    MeasurementFigures,
    is_sequential_write,
)
from runs.analysis.rules.caveats import caveats_of
from runs.analysis.rules.ranking import (
    MIN_COVERAGE,
    coverage,
)
from runs.fio.records import Note
from runs.workloads.conditions import Conditions
from runs.workloads.definitions import (
    workload_naming,
)

RANKED_TEST = "sustained-write"


@dataclass(frozen=True)
class Evidence:
    """All that a run is judged by."""

    measurements: Sequence[MeasurementFigures]
    capacity_bytes: int
    conditions: Conditions = field(default_factory=Conditions)
    completed: bool = True
    unit_failed: bool = False
    # The name of the measurement that a maintainer says is of this drive.
    picked: str = ""
    interface: str = ""
    is_hard_drive: bool = False
    # What a hard drive's specification says: cmr, smr or unknown.
    recording: str = "unknown"
    # Why the disk that was measured is not known to be this drive.
    misfiling: Note | None = None

    @cached_property
    def own(self) -> dict[int, MeasurementFigures]:
        """By index. A pick leaves out the other drives, and any other sustained write."""
        named = (each for each in self.measurements if distinct_name(each) == self.picked)
        picked = next(named, None)
        if not picked:
            return dict(enumerate(self.measurements))
        return {
            index: each
            for index, each in enumerate(self.measurements)
            if each["drive_label"] == picked["drive_label"]
            and (each is picked or not each["test"] == picked["test"] == RANKED_TEST)
        }

    @property
    def is_of_one_drive(self) -> bool:
        return len({each["drive_label"] for each in self.own.values()}) <= 1

    def caveats_of(self, figures: MeasurementFigures) -> list[Note]:
        recording = self.recording if self.is_hard_drive else None
        return caveats_of(figures, self.capacity_bytes, self.conditions, recording)

    @cached_property
    def conditions_of_writes(self) -> Conditions:
        """A drive that was trimmed, written and read was full only for the reads."""
        has_reads = any(each["read"] for each in self.own.values())
        if self.conditions.trimmed and self.conditions.filled_first and has_reads:
            return replace(self.conditions, filled_first=None)
        return self.conditions

    @cached_property
    def usable(self) -> dict[int, MeasurementFigures]:
        """Its own, but `cache-by-fill` on a drive that began full: no part is what it says."""
        if not self.conditions_of_writes.filled_first:
            return self.own
        return {index: each for index, each in self.own.items() if each["test"] != "cache-by-fill"}

    @cached_property
    def reads_trimmed_flash(self) -> bool:
        """fio fills a test file before it reads it, and so may a write of the run itself."""
        filled = any(
            is_sequential_write(each) and coverage(each, self.capacity_bytes) >= MIN_COVERAGE
            for each in self.own.values()
        )
        is_exempt = filled or self.is_hard_drive or self.conditions.target == "file"
        return self.conditions.began_empty and not is_exempt


def distinct_name(figures: MeasurementFigures) -> str:
    """What a maintainer picks by. A staged workload's steps have the same names on every drive."""
    if workload_naming(figures["name"]) and figures["drive_label"]:
        return f"{figures['name']}, {figures['drive_label']}"
    return figures["name"]
