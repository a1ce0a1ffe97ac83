"""fio's files as one archive, with nothing in it of who made it or where."""

import io
import os
import tarfile
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from runs.worker.errors import Refusal, RunError

DEFAULT_NAME = "check.tar.gz"
# The first day that a zip can hold. The reports have the real date.
UNIX_SECONDS = 315_532_800
TAR_MODES = {".tar": "w", ".xz": "w:xz", ".bz2": "w:bz2"}


def pack(files: Mapping[str, bytes], archive_name: str) -> bytes:
    """In the format that the name implies, or else as a gzipped tar."""
    packed, suffix = io.BytesIO(), Path(archive_name).suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(packed, "w") as zipped:
            for name, content in files.items():
                zipped.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    else:
        mode: Any = TAR_MODES.get(suffix, "w:gz")
        with tarfile.open(fileobj=packed, mode=mode) as tar:
            for name, content in files.items():
                entry = tarfile.TarInfo(name)
                entry.size, entry.mtime = len(content), UNIX_SECONDS
                tar.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def require_savable(path: Path) -> None:
    try:
        if path.is_dir():
            raise Refusal(f"--out {path} is a folder. Name a file, such as {path / DEFAULT_NAME}.")
        if os.path.lexists(path):
            raise Refusal(f"--out {path} already exists. Remove it, or choose another name.")
        # Not tempfile, which on Windows tries name after name in a folder that is closed to it.
        path.touch(exist_ok=False)
        path.unlink()
    except OSError as error:
        raise Refusal(f"--out {path} cannot be written: {error.strerror}.") from error


def save(packed: bytes, path: Path) -> None:
    """All of it or none."""
    try:
        with path.open("xb") as file:
            file.write(packed)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        if not isinstance(error, FileExistsError):
            with suppress(OSError):
                path.unlink()
        raise RunError(f"{path} could not be saved: {error.strerror}.") from error
