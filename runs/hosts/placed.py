"""The runs of one order, seen as one thing."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from django.db.models import Q

from runs.hosts.orders import SUITE_TITLES, workloads_in
from runs.hosts.review import estimate_order
from runs.models import Run, State


@dataclass(frozen=True)
class PlacedOrder:
    """A suite, or a single run. The runs are in the order in which they run."""

    runs: list[Run]

    @property
    def first(self) -> Run:
        return self.runs[0]

    @property
    def title(self) -> str:
        if len(self.runs) == 1:
            return self.first.get_workload_display()
        workloads = [run.workload for run in self.runs]
        suites = (n for n in SUITE_TITLES if workloads_in(n, self.first.device) == workloads)
        return SUITE_TITLES.get(next(suites, ""), "Suite")

    @property
    def is_open(self) -> bool:
        return any(run.is_open for run in self.runs)

    @property
    def ended_count(self) -> int:
        return sum(not run.is_open for run in self.runs)

    @property
    def written_bytes(self) -> int | None:
        """About how much the whole order writes. None if its device is gone."""
        first = self.first
        if not first.device:
            return None
        pauses = next((run.pause_seconds for run in self.runs if run.pause_seconds), ())
        workloads = [run.workload for run in self.runs]
        return estimate_order(
            first.device, first.drive, workloads, 0, first.duration_seconds, pauses
        ).written_bytes

    @property
    def left(self) -> list[Run]:
        """Those that a cancel would still stop."""
        return [run for run in self.runs if can_cancel(run)]


def can_cancel(run: Run) -> bool:
    if run.state == State.RUNNING:
        return not run.cancel_requested
    return run.state in (State.QUEUED, State.LOST)


def orders_of(runs: Iterable[Run]) -> list[PlacedOrder]:
    """The whole orders that these runs belong to, oldest first."""
    runs = list(runs)
    keys = {run.order_key for run in runs} - {""}
    members = Run.objects.listed().select_related("device")
    members = members.filter(Q(pk__in=[run.pk for run in runs]) | Q(order_key__in=keys))
    wanted = {_order_id(run) for run in runs}
    grouped = groupby(members.order_by("host_id", "order_key", "id"), _order_id)
    placed = [PlacedOrder(list(group)) for order_id, group in grouped if order_id in wanted]
    return sorted(placed, key=lambda order: order.first.pk)


def _order_id(run: Run) -> tuple[int | None, str | int]:
    return run.host_id, run.order_key or run.pk
