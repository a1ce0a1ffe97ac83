"""The analysis of a run that an owner sent in. All that it publishes comes from a cleaned copy."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from django.conf import settings

from runs.fio.records import InputError
from runs.fio.sources import Source
from runs.ingest.cleaning.public_copy import public_copy
from runs.ingest.intake import attach_files
from runs.ingest.raw_files import checksum, damage, intact_sources, storing
from runs.ingest.results import Result, result_of, store_result
from runs.models import RawFile, Run
from runs.other_tools.reader import read_results

log = logging.getLogger(__name__)

UNREADABLE = "The owner's files cannot be read. The site's log has the details."


@contextmanager
def analysed_for_owner(run: Run) -> Iterator[Callable[[], None]]:
    """Yields what stores the figures and the copy.

    The copy is made anew each time, since a later analysis may read more of the originals.
    """
    stated = run.stated_workload()
    try:
        originals = intact_sources(run.files.filter(private=True))
        reading = read_results(originals, settings.LIMITS, stated)
    except InputError as error:
        # A run's error is public, and this one names files and quotes them.
        log.warning("run %s: %s", run.pk, error)
        raise InputError(UNREADABLE) from error
    with (
        tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as scratch,
        public_copy(originals, reading, settings.LIMITS, scratch, stated) as copy,
    ):
        is_new = not _has_already(run, copy.sources)
        with storing(copy.sources if is_new else []) as raw_files:
            yield partial(_store, run, result_of(copy.reading), raw_files if is_new else None)


def _store(run: Run, result: Result, new_files: list[RawFile] | None) -> None:
    if new_files is not None:
        run.files.public().delete()
        attach_files(run, new_files)
    # A maintainer's pick is a name, and the new copy may name that measurement otherwise.
    for old, new in zip(run.measurements.all(), result.measurements, strict=False):
        picked = Run.objects.filter(pk=run.pk, picked_measurement=str(old))
        if picked.update(picked_measurement=str(new)):
            break
    store_result(run, result)


def _has_already(run: Run, sources: Sequence[Source]) -> bool:
    """If so, the files keep their addresses."""
    held = {(each.name, each.sha256) for each in run.files.public() if not damage(each)}
    return bool(held) and held == {(each.name, checksum(each)) for each in sources}
