"""A stamp that changes with anything that pages show. Cached pages are keyed on it."""

import logging
import secrets

from django.db import DatabaseError, connection, transaction

from runs.models import Revision

log = logging.getLogger(__name__)


def current_stamp() -> str | None:
    # Plain SQL, because building this query in the ORM would cost as much as a cached page.
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT stamp FROM {Revision._meta.db_table}")
        row = cursor.fetchone()
    return row[0] if row else None


def mark_changed() -> None:
    """Once, after the commit, so that writers do not queue up behind the one row."""
    if not any(callback is _stamp for _, callback, _ in connection.run_on_commit):
        transaction.on_commit(_stamp)


def _stamp() -> None:
    try:
        Revision.objects.update_or_create(pk=1, defaults={"stamp": secrets.token_hex(8)})
    except DatabaseError:
        log.warning("Cached pages were not told of a change; they expire by themselves.")
