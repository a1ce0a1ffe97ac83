"""Storing a test host's result: once and whole, however often it is sent."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import asdict

from django.db import transaction

from runs import queues
from runs.fio.sources import Source
from runs.hosts.fills import unfilled_run_ids
from runs.hosts.orders import enqueue_next
from runs.ingest.analysis_requests import request_analysis
from runs.ingest.intake import attach_files, survey
from runs.ingest.raw_files import damage, storing
from runs.models import RawFile, Run, State
from runs.models.events import update_runs
from runs.rankings.revision import mark_changed
from runs.worker.protocol import HeldFile, Receipt
from runs.workloads.conditions import Conditions

log = logging.getLogger(__name__)


def record_result(
    run: Run, outcome: str, error: str, conditions: Conditions, sources: Sequence[Source]
) -> None:
    """The first result counts, even for a run that was given up. A repeat can only complete it."""
    if run.outcome:
        _complete(run, outcome, error, sources)
        return
    found = survey(sources) if sources else None
    if not found and outcome == State.DONE:
        outcome, error = State.FAILED, "The worker sent no files."
    with storing(found.sources if found else []) as raw_files, transaction.atomic():
        if not update_runs(
            Run.objects.filter(pk=run.pk, outcome=""),
            "sent the result of" if outcome == State.DONE else "reported the early end of",
            state=State.ANALYSING if found else outcome,
            outcome=outcome,
            error=error,
            progress=None,
            enqueued_at=None,
            skipped=[asdict(each) | {"stored": False} for each in found.left_out] if found else [],
            **asdict(conditions),
        ):
            return
        same_disk = Run.objects.filter(host=run.host_id, device_identity=run.device_identity)
        if run.pk in unfilled_run_ids(same_disk):
            Run.objects.filter(pk=run.pk).update(filled_first=False)
        attach_files(run, raw_files)
        log.info("run %s: its worker reports %s", run.pk, outcome)
        mark_changed()
        if found:
            queues.enqueue_analysis(run.pk)
        enqueue_next(run.host)


def receipt(run: Run) -> Receipt:
    """The worker deletes its copy only if every file is named here."""
    held = [HeldFile(name=each.name, sha256=each.sha256) for each in _held(run)]
    return Receipt(id=run.pk, files=held)


def _complete(run: Run, outcome: str, error: str, sources: Sequence[Source]) -> None:
    """Release 0.1.0 stored as much of a broken-off result as had arrived. Add the rest.

    The conditions came before the files, and a maintainer may have corrected them since.
    """
    held = _held(run)
    if not sources or not (lacking := _lacking(held, survey(sources).sources)):
        return
    with storing(lacking) as raw_files, transaction.atomic():
        locked = Run.objects.select_for_update().get(pk=run.pk)
        if _held(run) != held:
            return
        locked.files.filter(name__in=[source.name for source in lacking]).delete()
        attach_files(locked, raw_files)
        update_runs(Run.objects.filter(pk=run.pk), "sent more of", outcome=outcome, error=error)
        request_analysis(locked)
        log.info("run %s: its worker sent %d file(s) that it lacked", run.pk, len(lacking))


def _held(run: Run) -> list[RawFile]:
    return list(RawFile.objects.filter(run=run))


def _lacking(held: list[RawFile], sources: Sequence[Source]) -> list[Source]:
    """The sources that are missing, cut short or damaged. None if they are another result."""
    by_name = {source.name: source for source in sources}
    if not all(each.name in by_name and _begins_with(by_name[each.name], each) for each in held):
        return []
    held_bytes = {each.name: each.size_bytes for each in held if not damage(each)}
    return [source for source in sources if held_bytes.get(source.name) != source.size_bytes]


def _begins_with(source: Source, held: RawFile) -> bool:
    digest, left_bytes = hashlib.sha256(), held.size_bytes
    with source.open() as stream:
        while block := stream.read(min(left_bytes, 2**16)):
            digest.update(block)
            left_bytes -= len(block)
    return digest.hexdigest() == held.sha256
