"""Running the rest of an order that was cancelled or failed, as a new order."""

from dataclasses import dataclass
from hashlib import sha256

from django.core.exceptions import ValidationError
from django.db import transaction

from drives.models import Kind
from runs.hosts import orders
from runs.hosts.fills import ends_unfilled
from runs.hosts.placed import PlacedOrder
from runs.hosts.review import estimate_order
from runs.models import Host, Run, State
from runs.workloads.definitions import WORKLOADS

FILL = "sustained-write"


class NothingLeftError(Exception):
    """The order is still open, or all of it is done."""


@dataclass(frozen=True)
class Remainder:
    """What an order that has ended left undone."""

    order: orders.Order
    # It follows from the first order's key, so an order's rest can be placed only once.
    key: str
    # The runs of that new order, once it is placed.
    placed: list[Run]
    # Why it cannot be placed, or "".
    obstacle: str
    # The identity may be a card reader's, which stays the same when the card is changed.
    may_be_swapped: bool

    @property
    def erases(self) -> bool:
        return orders.erases(self.order.device, self.order.workloads)

    @property
    def written_bytes(self) -> int:
        return estimate_order(**vars(self.order)).written_bytes

    @property
    def titles(self) -> list[str]:
        return [WORKLOADS[name].title for name in self.order.workloads]


def rest_of(ended: PlacedOrder) -> Remainder | None:
    first, device = ended.first, ended.first.device
    if ended.is_open or not device or not (workloads := _undone(ended.runs)):
        return None
    pauses = next((run.pause_seconds for run in ended.runs if run.pause_seconds), ())
    order = orders.Order(
        device, first.drive, workloads, first.ordered_rest_seconds, first.duration_seconds, pauses
    )
    key = sha256(f"rest of {first.order_key or first.pk}".encode()).hexdigest()[:32]
    placed = orders.runs_with_key(device.host, key)
    return Remainder(order, key, placed, _obstacle(ended.runs, order), _may_be_swapped(ended.runs))


@transaction.atomic
def resume(run: Run, confirm_erase: str) -> tuple[list[Run], bool]:
    """Places the rest of this run's order. Returns the new order's runs, and whether they are new.

    No earlier confirmation carries over: the order may have been cancelled to save the disk.
    """
    # Orders for one host take turns, so that a second click sees the first one's runs.
    Host.objects.select_for_update(no_key=True, of=["self"]).get(runs=run)
    ended = PlacedOrder(list(orders.runs_ordered_with(run).listed()))
    if not (rest := rest_of(ended)):
        why = "has not ended yet" if ended.is_open else "left nothing undone"
        raise NothingLeftError(f"This order {why}.")
    if rest.placed:
        return rest.placed, False
    if rest.obstacle:
        raise ValidationError({"device": rest.obstacle})
    return orders.place(rest.order, confirm_erase, rest.key, unless_open=True)


def _undone(runs: list[Run]) -> list[str]:
    """Reads of an SSD that was not full count for nothing, so they are done again after a fill."""
    if all(run.state == State.DONE for run in runs):
        return []
    first = runs[0]
    needs_fill = (
        any(run.workload == FILL for run in runs)
        and first.drive.kind != Kind.HDD
        and first.device is not None
        and first.device.is_disk
    )
    undone = {run.workload for run in runs if run.state != State.DONE}
    if needs_fill:
        undone |= {run.workload for run in runs if _reads(run) and run.filled_first is False}
        same_disk = Run.objects.filter(host=first.host_id, device_identity=first.device_identity)
        if any(_reads(run) and run.workload in undone for run in runs) and ends_unfilled(same_disk):
            undone.add(FILL)
    return [run.workload for run in runs if run.workload in undone]


def _reads(run: Run) -> bool:
    """Whether it reads what was on the disk before it."""
    return WORKLOADS[run.workload].jobs[0].write_share < 1


def _obstacle(runs: list[Run], order: orders.Order) -> str:
    if gone := orders.disk_gone(runs[0]):
        return gone
    if len({run.drive_id for run in runs}) > 1:
        return "Its runs are now filed under several drives."
    try:
        orders.check_order(order.device, order.drive, order.workloads)
    except ValidationError as error:
        return " ".join(error.messages)
    return ""


def _may_be_swapped(runs: list[Run]) -> bool:
    """A loop device's identity is its file, so it is never a reader's."""
    device = runs[0].device
    if not device or device.identity.startswith("/"):
        return False
    if said := [run.identity_is_own for run in runs if run.identity_is_own is not None]:
        return not all(said)
    return "USB" in f"{device.controller} {device.link_speed}"
