"""Working as the data folder's owner, so that `sudo` leaves nothing of root's in it."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# From linux/capability.h.
CAPABILITY_VERSION_3 = 0x20080522
CAP_DAC_READ_SEARCH = 1 << 2


def owner_of(path: Path) -> tuple[int, int]:
    """Its user and group. What is new is for whoever ran sudo, or else for its folder's owner."""
    user, group = (os.environ.get(name, "") for name in ("SUDO_UID", "SUDO_GID"))
    if not path.exists() and user.isdecimal() and group.isdecimal():
        return int(user), int(group)
    found = next(each for each in (path, *path.parents) if each.exists()).stat()
    return found.st_uid, found.st_gid


@contextmanager
def as_owner_of(folder: Path) -> Iterator[None]:
    """Makes the folder if it is new. Root comes back at the end, since the disk needs it."""
    user, group = owner_of(folder)
    if os.geteuid() != 0 or user == 0:
        yield
        return
    for missing in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
        missing.mkdir(0o700 if missing == folder else 0o777, exist_ok=True)
        os.lchown(missing, user, group)
    own_group = os.getegid()
    os.setegid(group)
    os.seteuid(user)
    try:
        _keep_reading()
        yield
    finally:
        os.seteuid(0)
        os.setegid(own_group)


def _keep_reading() -> None:
    """Python loads modules as it goes, and may be installed where only root can read."""
    libc = ctypes.CDLL(None)
    header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3, 0)
    # Effective, permitted and inheritable: first their low halves, and then their high ones.
    sets = (ctypes.c_uint32 * 6)()
    if libc.capget(header, sets) == 0:
        sets[0] |= sets[1] & CAP_DAC_READ_SEARCH
        libc.capset(header, sets)
