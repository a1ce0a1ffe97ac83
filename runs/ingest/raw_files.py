"""Raw files in Django's storage: written durably, read back, checked and removed."""

import hashlib
import os
import shutil
import tempfile
import time
import uuid
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from posixpath import basename, join
from typing import IO, Any, cast

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import DatabaseError, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils.text import get_valid_filename

from runs.fio.records import InputError
from runs.fio.sources import Source
from runs.models import RawFile
from runs.outages import StorageError, disk_is_full

# Past this, files are kept in one zip: syncing thousands one by one takes minutes on an SD card.
MAX_LOOSE_FILES = 300
BUNDLE_NAME = "files.zip"
MISSING = "is missing from storage"
ALTERED = "does not match its checksum"


def sync(path: Path) -> None:
    """Have a file's contents, or a folder's names, reach the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class DurableStorage(FileSystemStorage):
    """An upload is acknowledged only once a power cut can no longer take it."""

    def _save(self, name: str, content: Any) -> str:
        saved: str = super()._save(name, content)  # type: ignore[misc]
        path = Path(self.path(saved))
        for each in (path, path.parent, path.parent.parent):
            sync(each)
        return saved

    def delete(self, name: str) -> None:
        super().delete(name)
        with suppress(OSError):
            if (folder := Path(self.path(name)).parent) != Path(self.location):
                folder.rmdir()


@contextmanager
def storing(sources: Sequence[Source]) -> Iterator[list[RawFile]]:
    """Yields unsaved rows for the stored files. Files whose rows are not saved are removed."""
    folder = uuid.uuid4().hex
    raw_files: list[RawFile] = []
    try:
        with ExitStack() as stack:
            if len(sources) > MAX_LOOSE_FILES:
                sources = [stack.enter_context(_bundled(sources))]
            for number, source in enumerate(sources, start=1):
                name = f"{folder}/{get_valid_filename(f'{number}-{basename(source.name)[-50:]}')}"
                raw_file = RawFile(name=source.name, size_bytes=source.size_bytes, file=name)
                raw_files.append(raw_file)
                raw_file.sha256 = checksum(source)
                with source.open() as stream, using_storage():
                    raw_file.file = default_storage.save(name, File(stream, name))
        yield raw_files
    finally:
        # A commit that ended in an error may still have gone through, so ask the database.
        saved = True
        with suppress(DatabaseError):
            saved = bool(raw_files) and _is_saved(raw_files[0])
        # If the store is down, `verify` finds these later.
        with suppress(StorageError), using_storage():
            for raw_file in [] if saved else raw_files:
                default_storage.delete(str(raw_file.file))


def _is_saved(raw_file: RawFile) -> bool:
    return RawFile.objects.filter(pk=raw_file.pk, file=raw_file.file.name).exists()


@contextmanager
def _bundled(sources: Sequence[Source]) -> Iterator[Source]:
    with tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as bundle:
        now = time.localtime()[:6]
        with zipfile.ZipFile(bundle, "w") as archive:
            for source in sources:
                entry = zipfile.ZipInfo(source.name, now)
                entry.file_size = source.size_bytes
                with source.open() as stream, archive.open(entry, "w") as packed:
                    shutil.copyfileobj(stream, packed)

        def reopen() -> IO[bytes]:
            stream = os.fdopen(os.dup(bundle.fileno()), "rb")
            stream.seek(0)
            return stream

        bundle.flush()
        yield Source(BUNDLE_NAME, bundle.tell(), reopen)


def source_of(raw_file: RawFile) -> Source:
    opener = partial(default_storage.open, str(raw_file.file), "rb")
    return Source(raw_file.name, raw_file.size_bytes, opener)


def intact_sources(raw_files: Iterable[RawFile]) -> list[Source]:
    sources = []
    for raw_file in raw_files:
        if problem := damage(raw_file):
            raise InputError(f"{raw_file.name} {problem}.")
        sources.append(source_of(raw_file))
    return sources


def checksum(source: Source) -> str:
    with source.open() as stream:
        return _sha256(stream)


def _sha256(stream: IO[bytes]) -> str:
    return hashlib.file_digest(cast(BufferedIOBase, stream), "sha256").hexdigest()


def damage(raw_file: RawFile) -> str | None:
    """What is wrong with the stored file, if anything."""
    return stored_damage(str(raw_file.file), raw_file.sha256)


def stored_damage(stored_name: str, sha256: str) -> str | None:
    try:
        with reading(stored_name) as stream:
            return None if _sha256(stream) == sha256 else ALTERED
    except FileNotFoundError:
        return MISSING


@contextmanager
def reading(stored_name: str) -> Iterator[IO[bytes]]:
    """Fails with OSError, whatever the storage."""
    with using_storage(), default_storage.open(stored_name) as stream:
        yield stream


def open_for_download(stored_name: str) -> IO[bytes]:
    """For reading once from the start. A remote file is not copied to this machine first."""
    with using_storage():
        stream: IO[bytes] = getattr(default_storage, "stream", default_storage.open)(stored_name)
        return stream


@contextmanager
def using_storage() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, FileNotFoundError) or disk_is_full(error):
            raise
        # Each remote store has errors of its own, and none says that the file is bad.
        raise StorageError(f"the storage failed: {error}") from error


def orphans() -> list[str]:
    """Stored files that no run owns, as a process killed during an upload leaves."""
    stored = set(_stored_names(""))
    return sorted(stored - set(RawFile.objects.values_list("file", flat=True)))


def _stored_names(folder: str) -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (join(folder, name) for name in files)
        for name in folders:
            yield from _stored_names(join(folder, name))


@receiver(post_delete, sender=RawFile)
def _remove_with_its_row(instance: RawFile, **_: Any) -> None:
    # The row is gone by then, so a store that is down must not make the deletion seem to fail.
    name = str(instance.file)
    transaction.on_commit(lambda: default_storage.delete(name), robust=True)
