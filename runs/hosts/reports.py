"""What a test host's worker tells the site. Every change of state is a conditional UPDATE."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from runs.hosts.orders import enqueue_next, next_run, release
from runs.models import Device, Host, Run, State
from runs.models.events import update_runs
from runs.models.runs import HOLDING_STATES
from runs.rankings.revision import mark_changed
from runs.worker.protocol import DeviceReport, Heartbeat, HostFacts, Readiness

log = logging.getLogger(__name__)

# A report that left the worker before it claimed a run may arrive this much later.
REPORT_TRAVELS_FOR = timedelta(seconds=20)
ABANDONED = "Its worker came back without a result. It was probably killed, or the host restarted."


@transaction.atomic
def record_report(
    host: Host,
    facts: HostFacts,
    devices: Sequence[DeviceReport],
    busy_run_ids: list[int],
    readiness: Readiness | None = None,
) -> None:
    rows = [asdict(device) for device in devices]
    controllers = ", ".join(sorted({device.controller for device in devices} - {""}))
    readiness = readiness or Readiness()
    stated = {
        **facts,
        "controller": controllers[:200] or host.controller,
        "reported_workloads": readiness.get("workloads"),
        "broker": readiness.get("broker", ""),
        "broker_problem": readiness.get("broker_problem", ""),
    }
    Host.objects.filter(pk=host.pk).update(**stated, last_seen=timezone.now())
    changed = not host.online or any(getattr(host, name) != new for name, new in stated.items())
    host.devices.exclude(name__in=[row["name"] for row in rows]).update(offered=False)
    for row in rows:
        defaults = row | {"offered": True}
        Device.objects.update_or_create(host=host, name=row["name"], defaults=defaults)
    _end_abandoned_runs(host, busy_run_ids)
    if changed:
        mark_changed()
        enqueue_next(host)


def _end_abandoned_runs(host: Host, busy_run_ids: list[int]) -> None:
    """fio dies with its worker, so a run that the worker no longer has is over."""
    disowned = host.runs.exclude(pk__in=busy_run_ids)
    for run in disowned.filter(state=State.LOST):
        release(run, "Its worker came back without a result.")
    begun = Q(progress__isnull=False) | Q(measured_at__lt=timezone.now() - REPORT_TRAVELS_FOR)
    abandoned = disowned.filter(begun, state=State.RUNNING)
    if update_runs(abandoned, "gave up", state=State.FAILED, error=ABANDONED):
        log.warning("%s: its run has failed, as its worker reports idle", host)
        mark_changed()
        enqueue_next(host)


def claim(host: Host, run: Run, nonce: str) -> bool:
    """True for one nonce only, and again for that nonce, so that a lost reply can be retried."""
    this = Run.objects.filter(pk=run.pk)
    ours = this.filter(state__in=HOLDING_STATES, worker_nonce=nonce)
    if ours.filter(cancel_requested=False).exists():
        return True
    # Cancelled while the worker still waited for its reply, so it has touched nothing.
    if ours.filter(progress__isnull=True).update(state=State.CANCELLED):
        mark_changed()
        enqueue_next(host)
    if next_run(host) != run:
        return False
    now = timezone.now()
    try:
        with transaction.atomic():
            claimed = update_runs(
                this.filter(state=State.QUEUED, published=True),
                "started",
                state=State.RUNNING,
                worker_nonce=nonce,
                heartbeat_at=now,
                measured_at=now,
            )
    except IntegrityError:
        return False
    if claimed:
        log.info("run %s: started on %s", run.pk, host)
        mark_changed()
    return bool(claimed)


def record_heartbeat(run: Run, nonce: str, progress: Heartbeat) -> bool:
    """Whether the worker should carry on.

    A heartbeat revives a lost run, and one that a much delayed report had disowned.
    """
    ours = Run.objects.filter(pk=run.pk, worker_nonce=nonce)
    alive = Q(state__in=HOLDING_STATES) | Q(state=State.FAILED, error=ABANDONED)
    # Another run may have taken the host in the meantime.
    with suppress(IntegrityError), transaction.atomic():
        beat = {"error": "", "heartbeat_at": timezone.now(), "progress": progress}
        if not ours.filter(state=State.RUNNING).update(**beat):
            update_runs(ours.filter(alive), "went on with", state=State.RUNNING, **beat)
    if run.state != State.RUNNING:
        mark_changed()
    return ours.filter(state=State.RUNNING, cancel_requested=False).exists()
