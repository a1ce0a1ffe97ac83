"""The intake of files as a run: checked, stored unchanged, and never twice."""

import hashlib
import io
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass

from django.conf import settings
from django.db import IntegrityError, transaction

from runs import queues
from runs.fio.jobs.names import parse_log_name
from runs.fio.limits import Budget
from runs.fio.reader import explain_skipped
from runs.fio.records import BadFileError, InputError, Skipped
from runs.fio.run_note import is_run_note
from runs.fio.sources import Source, is_clutter, visit_files
from runs.ingest.raw_files import storing
from runs.ingest.results import analyse_sources, store_result
from runs.models import Host, RawFile, Run, State
from runs.rankings.revision import mark_changed

MAX_NOTE_BYTES = 2**18


@dataclass(frozen=True)
class Survey:
    sources: list[Source]
    left_out: list[Skipped]
    fingerprint: str
    # The notes of `benchcatalog measure`, by file.
    run_notes: dict[str, bytes]


def survey(sources: Sequence[Source]) -> Survey:
    """Check the limits and leave out unsafe archives, which must never be published.

    The fingerprint is of the unpacked contents, so a folder and its archive are the same run.
    """
    if repeated := [name for name, n in Counter(s.name for s in sources).items() if n > 1]:
        raise InputError(
            f"Two files are named {repeated[0]}. Send them as an archive, which keeps folders."
        )
    budget = Budget(settings.LIMITS)
    kept, left_out, digests = [], [], []
    run_notes: dict[str, bytes] = {}
    for source in sources:
        if not is_clutter(source.name):
            try:
                digests += digests_of(source, budget, run_notes)
                kept.append(source)
            except BadFileError as error:
                left_out.append(Skipped(source.name, str(error)))
    if not kept:
        raise InputError(explain_skipped(left_out))
    return Survey(kept, left_out, fingerprint_of(digests), run_notes)


def fingerprint_of(digests: Iterable[str]) -> str:
    return hashlib.sha256("".join(sorted(digests)).encode()).hexdigest()


def digests_of(
    source: Source, budget: Budget, run_notes: dict[str, bytes] | None = None
) -> list[str]:
    """The notes that it meets are added to `run_notes`, unless the source proves unusable."""
    digests = []
    notes: dict[str, bytes] = {}

    def add(name: str, stream: io.BufferedReader) -> None:
        if is_run_note(name):
            # Left out of the fingerprint: with another note, it is still the same run.
            notes[name] = stream.read(MAX_NOTE_BYTES) if not notes else b""
        elif stream.peek(1):
            # A log's name says what it holds, so correcting the name makes a different input.
            log_name = parse_log_name(name)
            digest = hashlib.sha256(log_name.kind.encode() if log_name else b"")
            while block := stream.read(2**16):
                digest.update(block)
            digests.append(digest.hexdigest())

    visit_files(source, budget, add)
    if run_notes is not None:
        run_notes.update(notes)
    return digests


def accept_upload(
    run: Run,
    sources: Sequence[Source],
    host_name: str = "",
    with_it: Callable[[], None] = lambda: None,
) -> tuple[Run, bool]:
    """Store the files and leave the analysis to a task. Returns the run and whether it is new.

    `with_it` commits together with a new run. If it raises, nothing is stored.
    """
    found = survey(sources)
    if existing := _same_files(run, found):
        return existing, False

    def then() -> None:
        with_it()
        queues.enqueue_analysis(run.pk)

    return _create(run, found, host_name, then)


def import_run(run: Run, sources: Sequence[Source], host_name: str = "") -> tuple[Run, bool]:
    """Analyse first, so that nothing is stored unless there are figures."""
    found = survey(sources)
    if existing := _same_files(run, found):
        return existing, False
    try:
        result = analyse_sources(found.sources, run)
    except InputError as error:
        raise InputError("\n".join([str(error), *map(str, found.left_out)])) from error
    stored, created = _create(run, found, host_name, lambda: store_result(run, result))
    stored.refresh_from_db()
    return stored, created


def attach_files(run: Run, raw_files: list[RawFile]) -> None:
    for raw_file in raw_files:
        raw_file.run = run
    RawFile.objects.bulk_create(raw_files)


def _same_files(run: Run, found: Survey) -> Run | None:
    return Run.objects.filter(drive_id=run.drive.pk, fingerprint=found.fingerprint).first()


def _create(run: Run, found: Survey, host_name: str, then: Callable[[], None]) -> tuple[Run, bool]:
    run.state, run.fingerprint = State.ANALYSING, found.fingerprint
    if not run.from_owner:
        run.skipped = [asdict(each) | {"stored": False} for each in found.left_out]
    with storing(found.sources) as raw_files:
        for raw_file in raw_files:
            raw_file.private = run.from_owner
        try:
            with transaction.atomic():
                if run.drive.pk is None:
                    run.drive.save()
                run.host = Host.objects.named(host_name) if host_name else run.host
                # A visitor could write any host or conditions into a note.
                if found.run_notes and not run.from_owner:
                    # Imported here, as its serializers would slow the start of every command.
                    from runs.ingest.noted import apply_run_note

                    apply_run_note(run, found.run_notes)
                run.clean()
                run.save()
                mark_changed()
                attach_files(run, raw_files)
                then()
        except IntegrityError:
            if existing := _same_files(run, found):
                return existing, False
            raise
    return run, True
