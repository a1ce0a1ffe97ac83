"""The choice of chart for each test other than the sustained write."""

from collections.abc import Sequence

from benchcatalog.charts.builders.bars import sequential_read_chart, speed_bars, sync_chart
from benchcatalog.charts.builders.block_sizes import block_sizes_chart
from benchcatalog.charts.builders.caches import cache_by_fill_chart, cache_recovery_chart
from benchcatalog.charts.builders.curves import consistency_chart
from benchcatalog.charts.builders.placing import View
from benchcatalog.charts.builders.steady_state import steady_state_chart
from benchcatalog.charts.builders.sweeps import steps_in, sweep_chart
from benchcatalog.charts.description import Chart
from benchcatalog.charts.subjects import Subject
from runs.analysis.rules.evidence import RANKED_TEST
from runs.workloads.definitions import WORKLOADS

# The result of `verify` is a plain statement.
DRAWN_ELSEWHERE = (RANKED_TEST, "verify")


def charts_by_test(
    subjects: Sequence[Subject], budget_seconds: float | None = None, view: View | None = None
) -> list[Chart]:
    """Each has its test's name as its slug."""
    return [
        sweep_chart(steps_in(subjects, "random-read"), "randread", budget_seconds),
        sweep_chart(steps_in(subjects, "random-write"), "randwrite", budget_seconds),
        consistency_chart([each.in_test("mixed-consistency") for each in subjects], view or View()),
        sequential_read_chart(steps_in(subjects, "sequential-read")),
        sync_chart([each.in_test("sync-write") for each in subjects]),
        cache_by_fill_chart(subjects),
        cache_recovery_chart(subjects),
        steady_state_chart(subjects),
        block_sizes_chart(subjects),
    ]


def charts_of_further_tests(subjects: Sequence[Subject], drawn: Sequence[Chart]) -> list[Chart]:
    """Plain bars for any workload that has no chart among those `drawn`."""
    covered = {*DRAWN_ELSEWHERE, *(chart.slug for chart in drawn)}
    return [
        speed_bars(steps_in(subjects, test), test, workload.title)
        for test, workload in WORKLOADS.items()
        if test not in covered
    ]
