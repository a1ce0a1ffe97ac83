"""One run reported more than once: as running totals, or in several of fio's formats."""

from collections import defaultdict
from math import isclose, log1p

from runs.fio.jobs.names import stem
from runs.fio.records import Job, Report, Totals

# What a job adds between two printouts cannot have gone this many times faster than its mean.
MAX_SPEED_UP = 10
SIZE_ROUNDING = 0.01
TERSE_UNIT_BYTES = 1024
# Text gives a mean latency to two decimals of one of these. Terse output gives more.
PRINTED_UNITS_SECONDS = (1e-3, 1e-6, 1e-9)
TERSE_UNIT_SECONDS = 1e-12


def are_running_totals(earlier: list[Job], later: list[Job]) -> bool:
    """Whether the later jobs can be the earlier ones, further on."""
    return len(earlier) <= len(later) and all(
        (before.name, before.group_id) == (after.name, after.group_id)
        and before.totals.keys() <= after.totals.keys()
        and all(_grew_into(totals, after.totals[name]) for name, totals in before.totals.items())
        for before, after in zip(earlier, later, strict=False)
    )


def _grew_into(before: Totals, after: Totals) -> bool:
    most_bytes = MAX_SPEED_UP * after.bytes / after.seconds * (after.seconds - before.seconds)
    # The slowest I/O so far stays the slowest, though it may be printed in a coarser unit.
    slowest = (before.latency.maximum or 0) <= 2 * (after.latency.maximum or 0)
    return slowest and 0 <= after.bytes - before.bytes <= most_bytes


class SeenReports:
    """Finds the run that a report repeats. Give it JSON first, as that is the most exact."""

    def __init__(self) -> None:
        # Filed so that a sweep of thousands of reports needs few comparisons.
        self.by_clue: dict[object, list[Report]] = defaultdict(list)

    def original_of(self, report: Report) -> Report:
        """The report itself if it is new."""
        outline = tuple(
            (job.name, job.group_id, direction, totals.seconds)
            for job in report.jobs
            for direction, totals in job.totals.items()
        )
        size_class = round(log1p(sum(each.bytes for each in _all_totals(report))) / SIZE_ROUNDING)
        as_json = stem(report.file), report.unix_seconds
        for clue in [as_json] if report.is_json else range(size_class - 1, size_class + 2):
            for earlier in self.by_clue[outline, clue]:
                if _is_same_run(earlier, report):
                    return earlier
        self.by_clue[outline, as_json].append(report)
        self.by_clue[outline, size_class].append(report)
        return report


def _is_same_run(exact: Report, other: Report) -> bool:
    # Without latencies, little but the depth may tell two saturated runs apart.
    depths = ([job.options.get("iodepth") for job in each.jobs] for each in (exact, other))
    if any(first and second and first != second for first, second in zip(*depths, strict=False)):
        return False
    pairs = zip(_all_totals(exact), _all_totals(other), strict=True)
    return all(_agree(*pair, one_is_exact=exact.is_json) for pair in pairs)


def _agree(first: Totals, second: Totals, *, one_is_exact: bool) -> bool:
    if not (one_is_exact or first.latency.mean):
        # Repeats on a steady drive may differ in nothing but a few bytes.
        return first.bytes == second.bytes and not second.latency.mean
    same_size = isclose(first.bytes, second.bytes, rel_tol=SIZE_ROUNDING, abs_tol=TERSE_UNIT_BYTES)
    return same_size and _rounds_to(first.latency.mean or 0, second.latency.mean or 0)


def _all_totals(report: Report) -> list[Totals]:
    return [totals for job in report.jobs for totals in job.totals.values()]


def _rounds_to(first: float, second: float) -> bool:
    return isclose(first, second, abs_tol=TERSE_UNIT_SECONDS) or any(
        isclose(round(exact / unit, 2), printed / unit)
        for exact, printed in ((first, second), (second, first))
        for unit in PRINTED_UNITS_SECONDS
    )
