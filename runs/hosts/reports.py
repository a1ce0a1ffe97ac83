"""What a test host's worker tells the site. Every change of state is a conditional UPDATE."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from runs import nudges
from runs.fio.sources import Source
from runs.hosts.orders import next_run, nudge_next, release
from runs.ingest.intake import attach_files, survey
from runs.ingest.raw_files import storing
from runs.models import Device, Host, Run, State
from runs.models.runs import HOLDING_STATES
from runs.rankings.revision import mark_changed

log = logging.getLogger(__name__)


@transaction.atomic
def record_report(
    host: Host, facts: dict[str, Any], devices: list[dict[str, Any]], busy_run_ids: list[int]
) -> None:
    controllers = ", ".join(sorted({device.get("controller", "") for device in devices} - {""}))[
        :200
    ]
    facts = facts | {"controller": controllers or host.controller}
    Host.objects.filter(pk=host.pk).update(**facts, last_seen=timezone.now())
    if not host.online or any(getattr(host, name) != value for name, value in facts.items()):
        mark_changed()
    host.devices.exclude(name__in=[device["name"] for device in devices]).update(offered=False)
    for device in devices:
        Device.objects.update_or_create(
            host=host, name=device["name"], defaults=device | {"offered": True}
        )
    for run in host.runs.filter(state=State.LOST).exclude(pk__in=busy_run_ids):
        release(run, "Its worker came back without a result.")
    if not host.online:
        nudge_next(host)


def claim(host: Host, run: Run, nonce: str) -> bool:
    """True for one nonce only, and again for that nonce, so that a lost reply can be retried."""
    this = Run.objects.filter(pk=run.pk)
    if this.filter(state__in=HOLDING_STATES, worker_nonce=nonce).exists():
        return True
    if next_run(host) != run:
        return False
    now = timezone.now()
    try:
        with transaction.atomic():
            claimed = this.filter(state=State.QUEUED).update(
                state=State.RUNNING, worker_nonce=nonce, heartbeat_at=now, measured_at=now
            )
    except IntegrityError:
        return False
    if claimed:
        log.info("run %s: started on %s", run.pk, host)
        mark_changed()
    return bool(claimed)


def record_heartbeat(run: Run, nonce: str, progress: dict[str, Any]) -> bool:
    """Whether the worker should carry on. A late heartbeat revives a lost run."""
    ours = Run.objects.filter(pk=run.pk, worker_nonce=nonce, state__in=HOLDING_STATES)
    ours.update(state=State.RUNNING, heartbeat_at=timezone.now(), progress=progress)
    if run.state == State.LOST:
        mark_changed()
    return ours.filter(cancel_requested=False).exists()


def record_result(
    run: Run, outcome: str, error: str, conditions: dict[str, Any], sources: Sequence[Source]
) -> None:
    """The first result counts, even for a run that was given up. Repeats change nothing."""
    if run.outcome:
        return
    found = survey(sources) if sources else None
    if not found and outcome == State.DONE:
        outcome, error = State.FAILED, "The worker sent no files."
    with storing(found.sources if found else []) as raw_files, transaction.atomic():
        if not Run.objects.filter(pk=run.pk, outcome="").update(
            state=State.ANALYSING if found else outcome,
            outcome=outcome,
            error=error,
            progress=None,
            nudged_at=None,
            skipped=[asdict(each) | {"stored": False} for each in found.left_out] if found else [],
            **conditions,
        ):
            return
        attach_files(run, raw_files)
        log.info("run %s: its worker reports %s", run.pk, outcome)
        mark_changed()
        if found:
            nudges.nudge_analysis(run.pk)
        nudge_next(run.host)
