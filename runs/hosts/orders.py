"""Ordering runs from test hosts: what a maintainer can do."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from drives.models import Drive
from runs import queues
from runs.models import Device, Host, Origin, Run, State
from runs.models.events import update_runs
from runs.models.runs import HOLDING_STATES, OPEN_STATES, WORKLOAD_CHOICES, RunQuerySet
from runs.rankings.filing import other_disk
from runs.rankings.revision import mark_changed
from runs.workloads.definitions import SUITES, WORKLOADS
from runs.workloads.steps import DEFAULT_PAUSE_SECONDS, Rest, Settings

SUITE_TITLES = {name: name.replace("-", " ").capitalize() for name in SUITES}
ORDER_CHOICES = [*WORKLOAD_CHOICES, *SUITE_TITLES.items()]
ORDER_KEY_PATTERN = "[A-Za-z0-9_-]{1,64}"


class KeyReusedError(Exception):
    """The key belongs to an order for something else."""


@dataclass(frozen=True)
class Order:
    """One run for each workload, in turn."""

    device: Device
    drive: Drive
    workloads: Sequence[str]
    rest_seconds: int
    duration_seconds: int | None = None
    # None given means the default ones.
    pause_seconds: Sequence[int] = ()

    def pauses_for(self, workload: str) -> list[int] | None:
        if not takes_pauses(workload):
            return None
        return list(self.pause_seconds or DEFAULT_PAUSE_SECONDS)

    def made(self, runs: Sequence[Run]) -> bool:
        """Whether these are the runs that this order would make."""
        return [run.workload for run in runs] == list(self.workloads) and all(
            (run.device_id, run.drive_id) == (self.device.pk, self.drive.pk)
            and run.ordered_rest_seconds == self.rest_seconds
            and run.duration_seconds == self.duration_seconds
            and run.pause_seconds == self.pauses_for(run.workload)
            for run in runs
        )


def workloads_in(choice: str, device: Device | None = None) -> list[str]:
    """A suite leaves out what its device cannot run, as long as more than `suite` is left."""
    if choice not in SUITES:
        return [choice]
    known = [name for name in SUITES[choice] if device and name in device.workloads]
    if len(known) > len(SUITES["suite"]):
        return known
    on_disk = device is None or device.is_disk
    return [name for name in SUITES[choice] if on_disk or WORKLOADS[name].on_directory]


def choices_for(device: Device) -> list[str]:
    """The workloads and suites that can be ordered on it."""
    known = set(device.workloads)
    return [name for name, _ in ORDER_CHOICES if known.issuperset(workloads_in(name, device))]


def takes_pauses(workload: str) -> bool:
    return any(isinstance(s, Rest) and s.is_pause for s in WORKLOADS[workload].steps(Settings()))


def erases(device: Device, workloads: Sequence[str]) -> bool:
    return device.is_disk and any(WORKLOADS[name].writes for name in workloads)


def new_order_key() -> str:
    return secrets.token_hex(16)


def queue_runs(
    device: Device,
    drive: Drive,
    workloads: Sequence[str],
    *,
    rest_seconds: int,
    duration_seconds: int | None = None,
    confirm_erase: str = "",
    pause_seconds: Sequence[int] = (),
) -> list[Run]:
    order = Order(device, drive, workloads, rest_seconds, duration_seconds, pause_seconds)
    return place(order, confirm_erase)[0]


@transaction.atomic
def place(
    order: Order, confirm_erase: str, key: str = "", *, unless_open: bool = False
) -> tuple[list[Run], bool]:
    """Returns the order's runs, and whether they are new.

    A key that the host has seen makes none. Nor does `unless_open`, beside an equal open order.
    """
    device = order.device
    # Orders for one host take turns, so that a repeat sees the first one's runs.
    host = Host.objects.select_for_update(no_key=True).get(pk=device.host_id)
    if key and (earlier := runs_with_key(host, key)):
        if not order.made(earlier):
            raise KeyReusedError
        return earlier, False
    if unless_open and (earlier := open_twin(order)):
        return earlier, False
    check_order(device, order.drive, order.workloads)
    if erases(device, order.workloads) and confirm_erase.strip() != device.identity:
        message = f"This erases {device}. Confirm with its identity, as the host's page shows it."
        raise ValidationError({"confirm_erase": message})
    key = key or new_order_key()
    runs = [_create_run(order, workload, key) for workload in order.workloads]
    mark_changed()
    enqueue_next(host)
    return runs, True


def _create_run(order: Order, workload: str, key: str) -> Run:
    device = order.device
    return Run.objects.create(
        drive=order.drive,
        host=device.host,
        device=device,
        origin=Origin.WORKER,
        state=State.QUEUED,
        workload=workload,
        order_key=key,
        ordered_rest_seconds=order.rest_seconds,
        duration_seconds=order.duration_seconds,
        pause_seconds=order.pauses_for(workload),
        device_identity=device.identity,
        device_size_bytes=device.size_bytes,
        erase_confirmed=erases(device, [workload]),
    )


def runs_with_key(host: Host, key: str) -> list[Run]:
    return list(Run.objects.listed().filter(host=host, order_key=key).order_by("id"))


def runs_ordered_with(run: Run) -> RunQuerySet:
    """Itself included. A run that release 0.1.0 queued has no key, and stands alone."""
    if not run.order_key:
        return Run.objects.filter(pk=run.pk)
    return Run.objects.filter(host=run.host_id, order_key=run.order_key).order_by("id")


def open_twin(order: Order) -> list[Run]:
    """The runs of an equal order for the same disk that is still open, if there is one."""
    device = order.device
    going_on = Run.objects.listed().filter(
        device=device,
        device_identity=device.identity,
        state__in=OPEN_STATES,
        cancel_requested=False,
        outcome__in=["", State.DONE],
        # Otherwise a finished run would count while it is analysed again.
        analysis_version=None,
    )
    for run in {run.order_key or run.pk: run for run in going_on}.values():
        if order.made(runs := list(runs_ordered_with(run).listed())):
            return runs
    return []


def check_order(device: Device, drive: Drive, workloads: Sequence[str]) -> None:
    """The worker checks all this again; refusing here only saves the wait."""
    if drive.simulated:
        raise ValidationError({"drive": "A simulated drive cannot have measured runs."})
    if not device.offered:
        raise ValidationError({"device": f"{device} is no longer in the worker's config."})
    if unknown := [name for name in workloads if name not in device.host.workloads]:
        message = f"The worker on {device.host} does not know {', '.join(unknown)}."
        raise ValidationError({"workload": f"{message} Update benchcatalog there."})
    if unfit := [name for name in workloads if name not in device.workloads]:
        message = f"{WORKLOADS[unfit[0]].title} needs a whole disk, and {device} is a directory."
        raise ValidationError({"workload": message})
    if device.disk_bytes and (why := other_disk(device.model, device.disk_bytes, drive)):
        advice = "Choose the drive that it is, or correct this drive's capacity or other names."
        raise ValidationError({"drive": f"{why} {advice}"})
    if erases(device, workloads) and not device.erase_allowed:
        raise ValidationError({"device": f"The host's config does not allow erasing {device}."})
    if erases(device, workloads) and not device.identity:
        raise ValidationError({"device": f"{device} has no identity, so it cannot be erased."})


def next_run(host: Host) -> Run | None:
    """Oldest first, so that a suite runs in its order, and only while the host is free."""
    if host.runs.in_states(*HOLDING_STATES).exists():
        return None
    return host.runs.filter(state=State.QUEUED, published=True).order_by("id").first()


def enqueue_next(host: Host | None) -> None:
    if host and (run := next_run(host)):
        # After the commit: a report locks the host before its runs, and the caller may hold a run.
        this = Host.objects.filter(pk=host.pk)
        transaction.on_commit(lambda: this.update(free_at=timezone.now()), robust=True)
        queues.enqueue_on_host(host.name, run.pk)


def cancel(run: Run) -> bool:
    """A started run hears of it with its next heartbeat, and keeps its partial logs."""
    return _cancel(Run.objects.filter(pk=run.pk), run.host)


def cancel_order(run: Run) -> bool:
    """Cancel all that is left of the order that this run belongs to."""
    return _cancel(runs_ordered_with(run), run.host)


@transaction.atomic
def _cancel(runs: RunQuerySet, host: Host | None) -> bool:
    # In the order of a run's life, so that one which moves on meanwhile is still caught.
    dropped = update_runs(runs.filter(state=State.QUEUED), "cancelled", state=State.CANCELLED)
    holding = runs.filter(state__in=HOLDING_STATES)
    newly = update_runs(holding.filter(cancel_requested=False), "cancelled", cancel_requested=True)
    asked = newly or holding.exists()
    # Nobody may be listening. A worker that is, stops at its next heartbeat all the same.
    runs.filter(state=State.LOST).update(
        state=State.CANCELLED, error="The test host fell silent. A maintainer cancelled the run."
    )
    mark_changed()
    enqueue_next(host)
    return bool(dropped or asked)


def release(run: Run, why: str = "A maintainer released it.") -> bool:
    """Free a lost run's device and host. A result that still arrives is accepted."""
    lost = Run.objects.filter(pk=run.pk, state=State.LOST)
    changed = update_runs(
        lost, "gave up", state=State.FAILED, error=f"The test host fell silent. {why}"
    )
    mark_changed()
    enqueue_next(run.host)
    return bool(changed)


def retry(run: Run, confirm_erase: str = "") -> Run:
    if not run.device or run.is_open:
        raise ValidationError("Only a test host's run that has ended can be retried.")
    named = confirm_erase.strip()
    names_the_new_disk = named == run.device.identity and named not in ("", run.device_identity)
    if (gone := disk_gone(run)) and not names_the_new_disk:
        raise ValidationError({"device": gone})
    return queue_runs(
        run.device,
        run.drive,
        [run.workload],
        rest_seconds=run.ordered_rest_seconds,
        duration_seconds=run.duration_seconds,
        confirm_erase=confirm_erase,
        pause_seconds=run.pause_seconds or (),
    )[0]


def disk_gone(run: Run) -> str:
    """Why the run's device is no longer what it ran on, or "" if it still is."""
    device = run.device
    if not device or not device.offered:
        return f"{device} is no longer in the worker's config."
    # Cards in one reader share its identity.
    resized = device.is_disk and run.device_size_bytes not in (None, device.size_bytes)
    if resized or (run.device_identity and device.identity != run.device_identity):
        return f"The disk of run {run.pk} is no longer in {device}."
    return ""
