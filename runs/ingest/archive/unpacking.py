"""A tree's files one by one, with the archives in it opened."""

import io
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO

from django.conf import settings

from runs.fio.limits import Budget
from runs.fio.records import BadFileError, InputError, Skipped
from runs.fio.sources import Source, visit_files
from runs.ingest.slices import Slice
from runs.outages import disk_is_full


@dataclass
class Tree:
    files: dict[str, Source] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)


@contextmanager
def unpacked(sources: Iterable[Source]) -> Iterator[Tree]:
    """The limits hold for each archive by itself. Part of a damaged one is never used."""
    tree = Tree()
    with tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as spool:
        for source in sources:
            try:
                for file in _files_in(source, spool):
                    if tree.files.setdefault(file.name, file) is not file:
                        tree.skipped.append(Skipped(file.name, "is there twice; the first counts"))
            except (BadFileError, InputError) as error:
                if isinstance(cause := error.__cause__, OSError) and disk_is_full(cause):
                    raise cause from None
                tree.skipped.append(Skipped(source.name, str(error)))
        spool.flush()
        yield tree


def _files_in(source: Source, spool: IO[bytes]) -> list[Source]:
    files = []

    def keep(name: str, stream: io.BufferedReader) -> None:
        if name == source.name:
            files.append(source)
            return
        start = spool.tell()
        shutil.copyfileobj(stream, spool)
        part = Slice(spool, start, spool.tell() - start)
        files.append(Source(name, part.size_bytes, part.reopen))

    visit_files(source, Budget(settings.LIMITS), keep)
    return files
