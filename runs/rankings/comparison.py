"""Drives side by side, with their references. The pages and the API both start here."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from drives.models import Drive, Role
from runs.analysis.copy_time import CopyTime, break_even_bytes, copy_time, part_full_copy_time
from runs.analysis.curves.series import Series
from runs.analysis.descriptions import verdict
from runs.analysis.figures import CurveFigures, comes_in_waves, has_warning
from runs.analysis.findings import Findings, find
from runs.analysis.measured import Copy
from runs.analysis.rules.evidence import RANKED_TEST
from runs.fio.warnings import WarningCode
from runs.models import Measurement, Run
from runs.models.measurements import with_runs
from runs.rankings.chosen_runs import drives_as_in, labels_of
from runs.rankings.filters import drives_with_standings
from runs.rankings.prices import with_old_prices
from runs.workloads.definitions import WORKLOADS, fill_fraction_of

MAX_COMPARED = 8
MAX_REFERENCES = 7
NO_FINDINGS = find([])
# Only these are drawn along time, so only their curves are loaded.
TESTS_WITH_CURVES = (RANKED_TEST, "mixed-consistency")
# How many of each test's measurements to load: all for None, and none if it is not listed.
StepCounts = Mapping[str, int | None]
EVERY_STEP: StepCounts = dict.fromkeys(WORKLOADS)


@dataclass(frozen=True)
class Contender:
    """A drive with the measurements behind its published figures, or those of one chosen run."""

    drive: Drive
    # The sustained write, if it has one.
    measurement: Measurement | None
    # It is drawn as a reference. It can be chosen too.
    is_reference: bool
    # The steps of each other test.
    results: Mapping[str, Sequence[Measurement]] = field(default_factory=dict)
    # False for a reference that came along by itself.
    is_chosen: bool = True
    price_is_old: bool = False
    # If it is one chosen run, `drive.standing` holds the figures of that run alone.
    run: Run | None = None
    run_label: str = ""

    def __str__(self) -> str:
        return f"{self.drive} ({self.run_label})" if self.run else str(self.drive)

    @property
    def name(self) -> str:
        return f"{self.drive.name} ({self.run_label})" if self.run else self.drive.name

    def get_absolute_url(self) -> str:
        return (self.run or self.drive).get_absolute_url()

    @property
    def curve(self) -> CurveFigures | None:
        return self.measurement.shown_figures["curve"] if self.measurement else None

    @property
    def is_provisional(self) -> bool:
        return self.drive.standing.provisional

    @property
    def is_baseline(self) -> bool:
        return self.is_reference and self.drive.role == Role.HDD_BASELINE

    @cached_property
    def findings(self) -> Findings:
        """Each comes from the run that stands for the drive in its test."""

        def of(test: str) -> Findings:
            return steps[0].run.findings if (steps := self.results.get(test)) else NO_FINDINGS

        return Findings(
            cache_by_fill=of("cache-by-fill")["cache_by_fill"],
            cache_recovery=of("cache-recovery")["cache_recovery"],
            verify=of("verify")["verify"],
            steady_state=of("steady-state")["steady_state"],
            block_sizes=of("block-sizes")["block_sizes"],
        )

    @property
    def tool(self) -> str | None:
        """Of its sustained write."""
        return self.measurement.figures["tool"] if self.measurement else None

    def is_comparable_with(self, other: "Contender") -> bool:
        """Some of a gap between two tools' figures may be the tools'."""
        return other.drive != self.drive and other.tool == self.tool

    def verdict(self, baseline: "Contender | None") -> str:
        if not (self.measurement and self.curve):
            return ""
        rival = baseline.curve if baseline and self.is_comparable_with(baseline) else None
        return verdict(
            self.curve,
            rival["sustained_bytes_per_second"] if rival else None,
            from_empty=self.measurement.provenance.began_empty,
            waves=comes_in_waves(self.measurement.figures),
        )

    def copy_time(self, size_bytes: float, fill_fraction: float = 0) -> CopyTime | None:
        if fill_fraction:
            return self._part_full_copy_time(size_bytes, fill_fraction)
        return _time_along(self.measurement, size_bytes, self.drive.capacity_bytes)

    def _part_full_copy_time(self, size_bytes: float, fill_fraction: float) -> CopyTime | None:
        steps = {each.position: each for each in self.results.get("cache-by-fill", [])}
        for part in self.findings["cache_by_fill"] or []:
            step = steps.get(part["measurement_index"])
            if part["fill_fraction"] == fill_fraction and step and (series := step.series):
                return part_full_copy_time(
                    series, size_bytes, part=part, capacity_bytes=self.drive.capacity_bytes
                )
        if self.findings["cache_by_fill"] != []:
            return None
        # A drive with no cache has no findings, but each part has its curve all the same.
        step = next((s for s in steps.values() if fill_fraction_of(str(s)) == fill_fraction), None)
        free_bytes = round(self.drive.capacity_bytes * (1 - fill_fraction))
        return _time_along(step, size_bytes, free_bytes)

    def break_even_bytes(self, baseline: "Contender | None") -> float | None:
        if not (baseline and self.is_comparable_with(baseline)):
            return None
        ours, theirs = (_from_its_start(each.measurement) for each in (self, baseline))
        return break_even_bytes(ours, theirs) if ours and theirs else None


def _from_its_start(write: Measurement | None) -> Series | None:
    """A copy begins where the curve does. A ramp hides that part, and a slow source slows it."""
    if not write or has_warning(write.figures, WarningCode.SLOW_SOURCE):
        return None
    return None if write.figures["workload"]["ramp"] else write.series


def _time_along(write: Measurement | None, size_bytes: float, free_bytes: int) -> CopyTime | None:
    if not (write and (curve := write.figures["curve"]) and (series := _from_its_start(write))):
        return None
    last_speed = curve["phases"][-1]["bytes_per_second"]
    return copy_time(
        series, size_bytes, capacity_bytes=free_bytes, final_bytes_per_second=last_speed
    )


@dataclass(frozen=True)
class Comparison:
    contenders: Sequence[Contender]
    # All that apply to the chosen drives, hidden ones too.
    references: Sequence[Drive] = ()

    @classmethod
    def of(
        cls,
        drives: Sequence[Drive],
        references: Sequence[Drive] | None = None,
        hidden_slugs: Collection[str] = (),
        runs: Sequence[Run] = (),
        steps: StepCounts = EVERY_STEP,
    ) -> Self:
        """The drives, then the single runs, then their usual references unless others are given."""
        of_runs = [run.drive for run in runs]
        if references is None:
            references = references_for([*drives, *of_runs]) if drives or runs else []
        # A reference does not come along beside a run of its own.
        left_out = [*of_runs]
        if not drives and len(runs) > 1 and len(set(of_runs)) == 1:
            # The scale of a premium SSD would flatten the gap between one drive's runs.
            left_out += [each for each in references if each.role == Role.PREMIUM_REFERENCE]
        hidden_slugs = [*hidden_slugs, *(each.slug for each in left_out)]
        contenders = line_up(drives, references, hidden_slugs, steps)
        contenders[len(drives) : len(drives)] = line_up_runs(runs) if runs else []
        return cls(contenders, references)

    @property
    def rivals(self) -> Sequence[Contender]:
        """Those that can win: every chosen drive, and the references only beside a single one."""
        chosen = [each for each in self.contenders if each.is_chosen]
        return chosen if len(chosen) > 1 else self.contenders

    @property
    def baseline(self) -> Contender | None:
        return baseline_of(self.contenders)

    @property
    def measured_fill_fractions(self) -> list[float]:
        """How full a drive can be, besides empty, for a copy time to be known."""
        steps = (step for each in self.contenders for step in each.results.get("cache-by-fill", []))
        return sorted({fraction for step in steps if (fraction := fill_fraction_of(str(step)))})

    def copies(self, size_bytes: float, fill_fraction: float = 0) -> list[Copy]:
        """One for each contender. The break-even is known only from empty."""
        baseline = None if fill_fraction else self.baseline
        return [
            Copy(
                time=each.copy_time(size_bytes, fill_fraction),
                fits=size_bytes <= each.drive.capacity_bytes * (1 - fill_fraction),
                has_rival=bool(
                    baseline
                    and each.is_comparable_with(baseline)
                    and all(_from_its_start(one.measurement) for one in (each, baseline))
                ),
                break_even_bytes=each.break_even_bytes(baseline),
            )
            for each in self.contenders
        ]


def find_drives(slugs: Sequence[str]) -> tuple[list[Drive], list[str]]:
    """The drives in the order asked for, and the slugs that match none."""
    slugs = list(dict.fromkeys(slugs))
    found = drives_with_standings().by_slugs(slugs)
    drives = dict.fromkeys(found[slug] for slug in slugs if slug in found)
    return list(drives), [slug for slug in slugs if slug not in found]


def references_for(drives: Sequence[Drive]) -> list[Drive]:
    """One real drive among them, and simulated references no longer apply."""
    simulated = all(drive.simulated for drive in drives)
    references = Drive.objects.references_for(simulated=simulated)
    return list(references.select_related("standing__price")[:MAX_REFERENCES])


def line_up(
    drives: Sequence[Drive],
    references: Sequence[Drive],
    hidden_slugs: Collection[str] = (),
    steps: StepCounts = EVERY_STEP,
) -> list[Contender]:
    added = [each for each in references if each not in drives and each.slug not in hidden_slugs]
    shown = [*drives, *added]
    old = with_old_prices(shown)
    contenders = []
    for drive, results in zip(shown, _results_of(shown, steps), strict=True):
        write = next(iter(results.pop(RANKED_TEST, [])), None)
        contenders.append(
            Contender(
                drive,
                write,
                drive in references,
                results,
                is_chosen=drive in drives,
                price_is_old=drive in old,
            )
        )
    return contenders


def line_up_runs(runs: Sequence[Run]) -> list[Contender]:
    """Each with those of its results that could stand for its drive, and no others."""
    return [
        replace(each, run=run, run_label=label)
        for each, run, label in zip(
            line_up(drives_as_in(runs), []), runs, labels_of(runs), strict=True
        )
    ]


def _results_of(drives: Sequence[Drive], counts: StepCounts) -> list[dict[str, list[Measurement]]]:
    with_curve: list[int] = []
    without_curve: list[int] = []
    for drive in drives:
        for test, result in drive.standing.results.items():
            wanted = with_curve if test in TESTS_WITH_CURVES else without_curve
            wanted += result["measurements"][: counts.get(test, 0)]
    loaded = with_runs(
        Measurement.objects.order_by().in_bulk(without_curve)
        | Measurement.objects.with_series().order_by().in_bulk(with_curve)
    )
    return [
        {
            test: steps
            for test, result in drive.standing.results.items()
            if (steps := [loaded[pk] for pk in result["measurements"] if pk in loaded])
        }
        for drive in drives
    ]


def baseline_of(contenders: Sequence[Contender]) -> Contender | None:
    return next((each for each in contenders if each.is_baseline and each.curve), None)
