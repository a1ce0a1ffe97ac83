"""The files of a request, spooled to one nameless file however many they are."""

import json
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import IO, cast

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.http import HttpRequest

from runs.fio.records import BadFileError, InputError
from runs.fio.sources import Source, printable, safe_name
from runs.ingest.slices import Slice

MAX_NAME_CHARACTERS = 500


class SpooledFile(UploadedFile):  # type: ignore[type-arg]
    def __init__(self, part: Slice, name: str | None) -> None:
        super().__init__(cast(IO[bytes], part), name, size=part.size_bytes)
        self.part = part

    def reopen(self) -> IO[bytes]:
        return self.part.reopen()

    def close(self) -> None:
        self.part.spool.close()


class SpoolingUploadHandler(FileUploadHandler):
    """Django's handlers keep a file open for each upload, and a sweep has 9,000."""

    @cached_property
    def spool(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.spool.write(raw_data)

    def file_complete(self, file_size: int) -> SpooledFile:
        self.spool.flush()
        part = Slice(self.spool, self.spool.tell() - file_size, file_size)
        return SpooledFile(part, self.file_name)

    def upload_complete(self) -> None:
        """Free the body as it was received, since the files are about to be copied once more."""
        if self.request:
            self.request.META["wsgi.input"].close()

    def close(self) -> None:
        if "spool" in vars(self):
            # Closing flushes, which fails again if the disk is full.
            with suppress(OSError):
                self.spool.close()


def close_spools(request: HttpRequest) -> None:
    """Django closes only whole files, and leaves the rest to the garbage collector."""
    for handler in request.upload_handlers:
        if isinstance(handler, SpoolingUploadHandler):
            handler.close()


def sources_of(files: Sequence[SpooledFile], paths_json: str = "") -> list[Source]:
    """A file's name loses its folder on the way, so the upload page sends the paths beside them."""
    try:
        paths = json.loads(paths_json) if paths_json else [printable(f.name or "") for f in files]
        names = [safe_name(path) for path in paths]
    except BadFileError as error:
        raise InputError(f"The upload {error}") from error
    except (ValueError, TypeError, AttributeError, RecursionError):
        names = []
    if len(names) != len(files) or not all(0 < len(n) <= MAX_NAME_CHARACTERS for n in names):
        raise InputError("The list of paths does not match the files.")
    return [Source(n, f.part.size_bytes, f.reopen) for n, f in zip(names, files, strict=True)]
