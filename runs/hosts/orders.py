"""Ordering runs from test hosts: what a maintainer can do."""

import re
from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.db import transaction

from drives.models import Drive
from drives.units import MB, format_bytes
from runs import nudges
from runs.models import Device, Host, Origin, Run, State
from runs.models.runs import HOLDING_STATES, WORKLOAD_CHOICES
from runs.rankings.revision import mark_changed
from runs.workloads.definitions import SUITES, WORKLOADS
from runs.workloads.estimates import Estimate, estimate

SUITE = "suite"
ORDER_CHOICES = [*WORKLOAD_CHOICES, (SUITE, "The whole suite")]
# For the estimate, while a drive has no measured speed.
ASSUMED_BYTES_PER_SECOND = 100 * MB
SIZE_TOLERANCE = 0.1


def workloads_in(choice: str) -> list[str]:
    return list(SUITES[SUITE]) if choice == SUITE else [choice]


def erases(device: Device, workloads: Sequence[str]) -> bool:
    return device.is_disk and any(WORKLOADS[name].writes for name in workloads)


@transaction.atomic
def queue_runs(
    device: Device,
    drive: Drive,
    workloads: Sequence[str],
    *,
    rest_seconds: int,
    duration_seconds: int | None = None,
    confirm_erase: str = "",
) -> list[Run]:
    check_order(device, drive, workloads)
    if erases(device, workloads) and confirm_erase.strip() != device.identity:
        message = f"This erases {device}. Confirm with its identity, as the host's page shows it."
        raise ValidationError({"confirm_erase": message})
    runs = [
        Run.objects.create(
            drive=drive,
            host=device.host,
            device=device,
            origin=Origin.WORKER,
            state=State.QUEUED,
            workload=name,
            ordered_rest_seconds=rest_seconds,
            duration_seconds=duration_seconds,
            device_identity=device.identity,
            device_size_bytes=device.size_bytes,
            erase_confirmed=erases(device, [name]),
        )
        for name in workloads
    ]
    nudge_next(device.host)
    return runs


def check_order(device: Device, drive: Drive, workloads: Sequence[str]) -> None:
    """The worker checks all this again; refusing here only saves the wait."""
    if drive.simulated:
        raise ValidationError({"drive": "A simulated drive cannot have measured runs."})
    if not device.offered:
        raise ValidationError({"device": f"{device} is no longer in the worker's config."})
    if erases(device, workloads) and not device.erase_allowed:
        raise ValidationError({"device": f"The host's config does not allow erasing {device}."})
    if erases(device, workloads) and not device.identity:
        raise ValidationError({"device": f"{device} has no identity, so it cannot be erased."})


def mismatches(device: Device, drive: Drive) -> list[str]:
    """Signs that the device is not the catalog drive that its results would be filed under."""
    if not device.is_disk:
        return []
    found = []
    if abs((device.size_bytes or 0) / drive.capacity_bytes - 1) > SIZE_TOLERANCE:
        held, expected = format_bytes(device.size_bytes), format_bytes(drive.capacity_bytes)
        found.append(f"The device holds {held}, but {drive} should hold {expected}.")
    reported = re.sub(r"\W", "", device.model).lower()
    words = re.findall(r"\w{3,}", f"{drive.model} {drive.part_number}".lower())
    if reported and not any(word in reported for word in words):
        found.append(f"The device calls itself “{device.model}”, which does not look like {drive}.")
    return found


def estimate_order(
    device: Device,
    drive: Drive,
    workloads: Sequence[str],
    rest_seconds: int,
    duration_seconds: int | None,
) -> Estimate:
    parts = [
        estimate(
            WORKLOADS[name],
            size_bytes=device.size_bytes or 0,
            write_bytes_per_second=drive.standing.sustained_bytes_per_second
            or ASSUMED_BYTES_PER_SECOND,
            rest_seconds=rest_seconds,
            duration_seconds=duration_seconds,
            directory=not device.is_disk,
        )
        for name in workloads
    ]
    return Estimate(sum(part.seconds for part in parts), sum(part.written_bytes for part in parts))


def next_run(host: Host) -> Run | None:
    """Oldest first, so that a suite runs in its order, and only while the host is free."""
    if host.runs.filter(state__in=HOLDING_STATES).exists():
        return None
    return host.runs.filter(state=State.QUEUED).order_by("id").first()


def nudge_next(host: Host | None) -> None:
    if host and (run := next_run(host)):
        nudges.nudge_host(host.name, run.pk)


def cancel(run: Run) -> bool:
    """A started run hears of it with its next heartbeat, and keeps its partial logs."""
    this = Run.objects.filter(pk=run.pk)
    changed = this.filter(state=State.QUEUED).update(state=State.CANCELLED) or this.filter(
        state__in=HOLDING_STATES
    ).update(cancel_requested=True)
    mark_changed()
    nudge_next(run.host)
    return bool(changed)


def release(run: Run, why: str = "A maintainer released it.") -> bool:
    """Free a lost run's device and host. A result that still arrives is accepted."""
    lost = Run.objects.filter(pk=run.pk, state=State.LOST)
    changed = lost.update(state=State.FAILED, error=f"The test host fell silent. {why}")
    mark_changed()
    nudge_next(run.host)
    return bool(changed)


def retry(run: Run, confirm_erase: str = "") -> Run:
    if not run.device or run.is_open:
        raise ValidationError("Only a test host's run that has ended can be retried.")
    return queue_runs(
        run.device,
        run.drive,
        [run.workload],
        rest_seconds=run.ordered_rest_seconds,
        duration_seconds=run.duration_seconds,
        confirm_erase=confirm_erase,
    )[0]
