"""Folders that take long to fill, made once for all the processes of a test run."""

import fcntl
import os
import tempfile
from pathlib import Path

# pytest's first process makes the folder, and its workers inherit the name.
if "TESTS_SHARED_DIR" not in os.environ:
    _folder = tempfile.TemporaryDirectory(prefix="benchcatalog-shared-")
    os.environ["TESTS_SHARED_DIR"] = _folder.name


def made_once(name, fill):
    """The folder of this name. The first caller fills it, and the others wait for that."""
    folder = Path(os.environ["TESTS_SHARED_DIR"], name)
    with folder.with_name(f"{name}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            fill(draft := Path(tempfile.mkdtemp(dir=folder.parent)))
            draft.rename(folder)
    return folder
