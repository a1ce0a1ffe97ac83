"""A stamp that changes with anything that pages show. Cached pages are keyed on it."""

import logging
import secrets
from contextvars import ContextVar

from django.db import DatabaseError, connection, transaction

from runs.models import Revision

log = logging.getLogger(__name__)
_is_due = ContextVar("stamp_is_due", default=False)


def current_stamp() -> str | None:
    # Plain SQL, because building this query in the ORM would cost as much as a cached page.
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT stamp FROM {Revision._meta.db_table}")
        row = cursor.fetchone()
    return row[0] if row else None


def mark_changed() -> None:
    """Renews the stamp after the commit, so that writers do not queue up behind the one row."""
    _is_due.set(True)
    transaction.on_commit(_stamp)


def _stamp() -> None:
    # A transaction may mark many changes, and one new stamp serves them all.
    if not _is_due.get():
        return
    _is_due.set(False)
    try:
        Revision.objects.update_or_create(pk=1, defaults={"stamp": secrets.token_hex(8)})
    except DatabaseError:
        log.warning("Cached pages were not told of a change; they expire by themselves.")
