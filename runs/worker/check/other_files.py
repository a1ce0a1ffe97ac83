"""Whether a check could cost anyone a file: on a fake drive, a large write overwrites others."""

import os
from pathlib import Path

from runs.worker.devices import mounts, scratch
from runs.worker.devices.platforms import native
from runs.worker.devices.storage import Storage
from runs.worker.errors import Refusal


def files_are_at_risk(folder: Path, storage: Storage) -> bool:
    """What cannot be seen counts as a file."""
    if _is_on_system_drive(folder, storage):
        return False
    if storage.shares_drive:
        return True
    mount = mounts.mount_of(folder)
    # A bind mount, or a subvolume of btrfs, shows only a part of its volume.
    if not mount.point or mount.root != "/":
        return True
    return holds_files(Path(mount.point))


def _is_on_system_drive(folder: Path, storage: Storage) -> bool:
    """A system would not run for long from a fake."""
    if folder.stat().st_dev == native.SYSTEM_FOLDER.stat().st_dev:
        return True
    try:
        system = native.storage_under(native.SYSTEM_FOLDER)
    except Refusal:
        return False
    return bool(storage.drives) and set(storage.drives) <= set(system.drives)


def holds_files(top: Path) -> bool:
    """Empty folders and a check's own test files do not count."""
    unreadable: list[OSError] = []
    for folder, _, names in os.walk(top, onerror=unreadable.append):
        if not all(scratch.is_test_file(Path(folder, name)) for name in names):
            return True
    # mkfs makes that one, and closes it to all but root.
    return any(Path(error.filename) != top / "lost+found" for error in unreadable)
