"""Each check's one zip, in a store apart from the catalog's raw files."""

import logging
import shutil
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from tempfile import TemporaryFile
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import storages

from runs.ingest.raw_files import using_storage

log = logging.getLogger(__name__)


def scratch_file() -> IO[bytes]:
    """It has no name, so a crash leaves nothing of it."""
    return TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)


@contextmanager
def storing(bundle: IO[bytes]) -> Iterator[str]:
    """Yields the stored name. An error removes the file again."""
    name = f"{uuid.uuid4().hex}.zip"
    try:
        with using_storage():
            storages["checks"].save(name, File(bundle, name))
        yield name
    except BaseException:
        remove(name)
        raise


def open_stored(name: str) -> IO[bytes]:
    with using_storage():
        return storages["checks"].open(name)


def copy_stored(name: str, target: IO[bytes]) -> None:
    with open_stored(name) as stored, using_storage():
        shutil.copyfileobj(stored, target)
    target.seek(0)


def blocks_of(name: str, inner_name: str, most_bytes: int | None) -> Iterator[bytes]:
    """One file of a bundle. The bundle is opened at once, so that its absence is known."""
    stored = open_stored(name)

    def blocks() -> Iterator[bytes]:
        with stored, zipfile.ZipFile(stored) as bundle, bundle.open(inner_name) as stream:
            while block := stream.read(2**16):
                yield block
                if most_bytes and stream.tell() >= most_bytes:
                    return

    return blocks()


def remove(name: str) -> None:
    try:
        if name:
            with using_storage():
                storages["checks"].delete(name)
    except OSError as error:
        log.warning("A check's files stay until the scheduler can remove them: %s", error)


def stored_before(moment: datetime, but: set[str]) -> list[str]:
    store, found = storages["checks"], []
    with suppress(FileNotFoundError), using_storage():
        for name in set(store.listdir("")[1]) - but:
            if store.get_modified_time(name) < moment:
                found.append(name)
    return found
