"""Telling an outage, which passes by itself, from a fault in the code, which does not."""

import errno
import sqlite3

from django.db import OperationalError

SQLITE_OUTAGES = {
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL),
    *(sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY),
    *(sqlite3.SQLITE_FULL, sqlite3.SQLITE_NOMEM),
}
# How SQLSTATE begins for: connection, deadlock, resources, lock timeout, shutdown, I/O.
POSTGRESQL_OUTAGES = ("08", "40", "53", "55P03", "57", "58")
POSTGRESQL_DISK_FULL = "53100"


class StorageError(OSError):
    """The store of raw files did not answer, or refused. It says nothing about the file."""


def is_outage(error: BaseException | None) -> bool:
    """Whether the same work may succeed later, with no change to the code or the input."""
    return database_is_down(error) or disk_is_full(error) or isinstance(error, StorageError)


def database_is_down(error: BaseException | None) -> bool:
    """Unreachable, locked or out of room. Both databases raise OperationalError for bad SQL too."""
    if not isinstance(error, OperationalError):
        return False
    if code := getattr(error.__cause__, "sqlite_errorcode", None):
        # The low byte is the kind of error, and the rest its detail.
        return code & 0xFF in SQLITE_OUTAGES
    # An error has no SQLSTATE if no server answered.
    state = getattr(error.__cause__, "sqlstate", None)
    return state is None or state.startswith(POSTGRESQL_OUTAGES)


def disk_is_full(error: BaseException | None) -> bool:
    """Under the files or under the database. Where they share a disk, either may notice first."""
    if isinstance(error, OperationalError):
        return (
            getattr(error.__cause__, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
            or getattr(error.__cause__, "sqlstate", None) == POSTGRESQL_DISK_FULL
        )
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
