"""Any tool's files in, recordings out."""

from collections.abc import Sequence
from functools import partial

from runs.fio.inventory import OtherReader
from runs.fio.limits import Budget, Limits
from runs.fio.reader import read_fio
from runs.fio.records import BadFileError, Reading, Recording, Workload
from runs.fio.sources import Source

MAX_RECORDINGS = 1000


def read_results(
    sources: Sequence[Source], limits: Limits, stated: Workload | None = None
) -> Reading:
    """As `read_fio`, and also of the other tools' files."""
    return read_fio(sources, limits, stated, other_reader(stated))


def other_reader(stated: Workload | None = None) -> OtherReader:
    return partial(_recordings, stated=stated or Workload())


def _recordings(
    file: str, content: str | bytes, budget: Budget, has_fio: bool, stated: Workload
) -> list[Recording]:
    # Imported here, so that fio's files alone do not wait for every tool's parser to load.
    from runs.other_tools.formats import read_file

    recordings = read_file(file, content, budget, stated, has_fio=has_fio).recordings
    if len(recordings) > MAX_RECORDINGS:
        raise BadFileError(f"holds more than {MAX_RECORDINGS:,} results")
    most_seconds = budget.limits.log_seconds
    for trace in filter(None, (each.trace for each in recordings)):
        budget.spend_points(len(trace.seconds))
        if trace.seconds[-1] > most_seconds:
            limit = f"{most_seconds:,} s (BENCHCATALOG_MAX_LOG_SECONDS)"
            raise BadFileError(f"has a curve that is longer than {limit}")
    return recordings
