"""Receiving files over HTTP: bounded, and spooled to one nameless file however many they are."""

import io
import json
import os
import tempfile
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import IO, Any, cast

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.http import HttpRequest, HttpResponse

from benchcatalog.api.errors import plain_error
from drives.units import format_bytes
from runs.fio.records import BadFileError, InputError
from runs.fio.sources import Source, printable, safe_name

Handler = Callable[[HttpRequest], HttpResponse]

MAX_NAME_CHARACTERS = 500


def limit_request_size(get_response: Handler) -> Handler:
    """Refuse by the declared length, before a byte of the body is read."""

    def middleware(request: HttpRequest) -> HttpResponse:
        declared = request.META.get("CONTENT_LENGTH") or "0"
        size_bytes = int(declared) if declared.isdecimal() else 0
        if size_bytes > settings.LIMITS.upload_bytes:
            limit = format_bytes(settings.LIMITS.upload_bytes)
            message = f"An upload may be at most {limit} (BENCHCATALOG_MAX_UPLOAD_BYTES)."
            return plain_error(request, 413, "too_large", message, field="files")
        # The API checks a token before it reads a body; Django's CSRF check would not.
        large = size_bytes > settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if large and not request.path.startswith("/api/") and not request.user.is_staff:
            return plain_error(request, 403, "not_authenticated", "Log in again to upload.")
        return get_response(request)

    return middleware


class _Slice(io.RawIOBase):
    def __init__(self, spool: IO[bytes], start: int, size_bytes: int) -> None:
        self.spool = spool
        self.start = start
        self.size_bytes = size_bytes
        self.position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = max(0, (0, self.position, self.size_bytes)[whence] + offset)
        return self.position

    def readinto(self, buffer: Any) -> int:
        wanted = max(0, min(len(buffer), self.size_bytes - self.position))
        data = os.pread(self.spool.fileno(), wanted, self.start + self.position)
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)


class SpooledFile(UploadedFile):  # type: ignore[type-arg]
    def __init__(self, part: _Slice, name: str | None) -> None:
        super().__init__(cast(IO[bytes], part), name, size=part.size_bytes)
        self.part = part

    def reopen(self) -> IO[bytes]:
        return io.BufferedReader(_Slice(self.part.spool, self.part.start, self.part.size_bytes))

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
        part = _Slice(self.spool, self.spool.tell() - file_size, file_size)
        return SpooledFile(part, self.file_name)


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
