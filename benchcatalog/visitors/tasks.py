"""The background work on checks: analysing each in a capped process, and deleting old ones.

It uses neither the broker nor the analyser, so no number of checks can stand in a run's way.
"""

import base64
import io
import json
import logging
import os
import signal
import subprocess
import sys
import threading
import zipfile
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from typing import IO, Any

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from benchcatalog.visitors import admission, files
from benchcatalog.visitors.admission import HOUR
from benchcatalog.visitors.models import Attempt, Check, CheckMeasurement, CheckQuerySet, CheckState
from benchcatalog.visitors.reading import originals_in
from benchcatalog.web.errors import RefusalError
from drives.search import match
from drives.units import MB, format_bytes
from runs.fio.records import CheckNote, InputError
from runs.ingest.intake import survey
from runs.ingest.leases import leased, unleased
from runs.ingest.results import storable
from runs.outages import is_outage

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
MAX_ATTEMPTS = 3
# With its low priority, the process may get only this share of a busy machine.
WALL_SECONDS_PER_CPU_SECOND = 10
MAX_ANSWER_BYTES = 4 * MB
MAX_ERROR_CHARACTERS = 10_000
# What Python needs to start. The site's secrets stay behind.
PASSED_VARIABLES = ("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "HOME", "LD_LIBRARY_PATH")
CRASHED = "The analysis crashed on these files."
MAX_DELETED_PER_ROUND = 200
# A check's files are stored a moment before its row.
ORPHAN_MIN_AGE = timedelta(minutes=10)


def analyse_checks_until(stop: threading.Event) -> None:
    # Checks may be left from before uploads were turned off.
    pause_seconds = POLL_SECONDS if settings.VISITOR_UPLOADS else settings.SCHEDULER_SECONDS
    while not stop.is_set():
        try:
            if not analyse_next_check():
                stop.wait(pause_seconds)
        except Exception as error:
            # The scheduler reports an outage already.
            if not is_outage(error):
                log.exception("The analysis of a check crashed")
            connection.close()
            stop.wait(settings.SCHEDULER_SECONDS)


def analyse_next_check() -> bool:
    """Returns whether one was waiting. One whose process died is taken when its lease ends."""
    analysing = Check.objects.filter(state=CheckState.ANALYSING)
    waiting = unleased(analysing.live()).order_by("pk")
    if not (check := waiting.only("bundle", "analysis_attempts", "address_group").first()):
        return False
    if check.analysis_attempts >= MAX_ATTEMPTS:
        cause = f"The analysis was cut off {MAX_ATTEMPTS} times. Send the files again."
        _fail(check, waiting.filter(pk=check.pk), cause)
        return True
    with leased(analysing.filter(pk=check.pk), MAX_ATTEMPTS) as ours:
        if ours is not None:
            _analyse_or_fail(check, ours)
    return True


def _analyse_or_fail(check: Check, ours: CheckQuerySet) -> None:
    try:
        _analyse(check, ours)
    except (InputError, RefusalError) as error:
        _fail(check, ours, getattr(error, "message", str(error)))
    except Exception as error:
        if is_outage(error):
            raise
        log.exception("What the analysis of a check found could not be stored")
        _fail(check, ours, CRASHED)


def _analyse(check: Check, ours: CheckQuerySet) -> None:
    with files.scratch_file() as sent, files.scratch_file() as kept:
        try:
            files.copy_stored(check.bundle, sent)
        except FileNotFoundError as error:
            raise InputError("The site has lost these files. Send them again.") from error
        if answer := _answer_of_child(sent, kept, ours):
            _store(check, ours, answer, kept)


def _answer_of_child(sent: IO[bytes], kept: IO[bytes], ours: CheckQuerySet) -> Any:
    """None if the check is gone, or something else ended the process."""
    environment = {name: os.environ[name] for name in PASSED_VARIABLES if name in os.environ}
    with files.scratch_file() as printed:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "benchcatalog.visitors.child", _order(kept)],
            stdin=sent,
            stdout=printed,
            pass_fds=[kept.fileno()],
            env=environment | {"OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,
        )
        try:
            while child.poll() is None and ours.exists():
                with suppress(subprocess.TimeoutExpired):
                    child.wait(settings.ANALYSIS_LEASE_SECONDS / 4)
        finally:
            child.kill()
            child.wait()
        printed.seek(0)
        return _interpret(child.returncode, printed.read(MAX_ANSWER_BYTES + 1))


def _order(kept: IO[bytes]) -> str:
    limits = settings.CHECK_LIMITS
    reading = replace(settings.LIMITS, unpacked_bytes=limits.unpacked_bytes, files=limits.files)
    return json.dumps(
        {
            "cpu_seconds": limits.cpu_seconds,
            "wall_seconds": limits.cpu_seconds * WALL_SECONDS_PER_CPU_SECOND,
            "memory_bytes": limits.memory_bytes,
            "kept_descriptor": kept.fileno(),
            "limits": asdict(reading),
        }
    )


def _interpret(status: int, printed: bytes) -> Any:
    limits, advice = settings.CHECK_LIMITS, admission.ON_YOUR_MACHINE
    if status in (-signal.SIGKILL, -signal.SIGTERM):
        return None
    if status in (-signal.SIGXCPU, -signal.SIGALRM):
        raise InputError(
            f"The analysis took longer than a check may: {limits.cpu_seconds} s. {advice}"
        )
    if status:
        log.error("The process that analyses a check ended with status %d", status)
        raise InputError(f"{CRASHED} {advice}")
    if len(printed) > MAX_ANSWER_BYTES:
        raise InputError(f"The files hold more figures than a check may. {advice}")
    answer = storable(json.loads(printed))
    if "out_of_memory" in answer:
        most = format_bytes(limits.memory_bytes)
        raise InputError(f"The analysis needs more memory than a check may have: {most}. {advice}")
    if "error" in answer:
        raise InputError(answer["error"])
    return answer | {"size_bytes": len(printed)}


def _store(check: Check, ours: CheckQuerySet, answer: dict[str, Any], kept: IO[bytes]) -> None:
    with zipfile.ZipFile(kept) as bundle:
        fingerprint = survey(originals_in(bundle)).fingerprint
    size_bytes = max(answer["size_bytes"] + kept.seek(0, io.SEEK_END), admission.LEAST_BYTES)
    found = {name: answer[name] for name in ("note", "skipped", "files")}
    note = CheckNote(**answer["note"] or {})
    is_described = note.model and note.capacity_bytes
    found["drive"] = match(note.model, note.capacity_bytes) if is_described else None
    if answer["unix_seconds"]:
        reported_at = datetime.fromtimestamp(answer["unix_seconds"], UTC)
        found["measured_at"] = min(reported_at, timezone.now())
    with files.storing(kept) as name, transaction.atomic():
        admission.lock_attempts()
        if is_ours := ours.update(size_bytes=0):
            admission.require_room(size_bytes, check.address_group)
            CheckMeasurement.objects.bulk_create(_rows(check, answer["measurements"]))
            ours.update(
                state=CheckState.DONE,
                bundle=name,
                size_bytes=size_bytes,
                fingerprint=fingerprint,
                **found,
            )
    files.remove(check.bundle if is_ours else name)


def _rows(check: Check, measurements: list[dict[str, Any]]) -> list[CheckMeasurement]:
    return [
        CheckMeasurement(
            parent=check,
            position=position,
            figures=each["figures"],
            series_blob=base64.b64decode(each["series"]) if each["series"] else None,
        )
        for position, each in enumerate(measurements)
    ]


def _fail(check: Check, ours: CheckQuerySet, cause: str) -> None:
    """Its files are of no more use."""
    if ours.update(
        state=CheckState.FAILED,
        error=cause[:MAX_ERROR_CHARACTERS],
        bundle="",
        size_bytes=admission.LEAST_BYTES,
    ):
        files.remove(check.bundle)


def delete_expired() -> None:
    now = timezone.now()
    # Asking first spares an idle site a write every round.
    if (old_attempts := Attempt.objects.filter(created_at__lte=now - HOUR)).exists():
        old_attempts.delete()
    expired = Check.objects.filter(expires_at__lte=now).values_list("pk", flat=True)
    for check_id in expired[:MAX_DELETED_PER_ROUND]:
        delete_check(check_id)


@transaction.atomic
def delete_check(check_id: int) -> None:
    """With its files and any offer. The lock waits for an analysis that is changing its files."""
    if check := Check.objects.select_for_update().filter(pk=check_id).only("bundle").first():
        check.delete()


def remove_orphans() -> None:
    """Files that a killed process, an outage of the store or a restore left without a row."""
    moment = timezone.now() - ORPHAN_MIN_AGE
    for name in files.stored_before(moment, set(Check.objects.values_list("bundle", flat=True))):
        files.remove(name)
