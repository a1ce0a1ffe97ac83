"""One analysis at a time for a database row, however often it is asked for or its process dies.

The row has `analysis_nonce`, `analysis_attempts` and `analysis_lease_until`. Whoever holds the
lease renews it while working. If that process dies, the lease runs out and another may take it.
"""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from runs.outages import database_is_down

Rows = TypeVar("Rows", bound=QuerySet[Any])

GIVE_BACK_SECONDS = 60


def unleased(rows: Rows) -> Rows:
    return rows.filter(Q(analysis_lease_until=None) | Q(analysis_lease_until__lte=timezone.now()))


def is_not_the_files_fault(error: Exception) -> bool:
    return isinstance(error, OSError) or database_is_down(error)


@contextmanager
def leased(row: Rows, max_attempts: int) -> Iterator[Rows | None]:
    """Yields None if the row is taken, or has had all its attempts.

    Otherwise it yields a query that finds the row for as long as the lease is this one's. Write
    the result through that, and an analysis that was overtaken changes nothing.
    """
    nonce = secrets.token_hex(16)
    ours = row.filter(analysis_nonce=nonce)
    try:
        claimable = unleased(row).filter(analysis_attempts__lt=max_attempts)
        if claimable.update(
            analysis_nonce=nonce,
            analysis_attempts=F("analysis_attempts") + 1,
            analysis_lease_until=_lease_end(),
        ):
            with _renewing(ours):
                yield ours
        else:
            yield None
    except Exception as error:
        if is_not_the_files_fault(error):
            _give_attempt_back(ours)
        raise


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.ANALYSIS_LEASE_SECONDS)


@contextmanager
def _renewing(ours: QuerySet[Any]) -> Iterator[None]:
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(settings.ANALYSIS_LEASE_SECONDS / 4):
            with suppress(DatabaseError):
                ours.update(analysis_lease_until=_lease_end())
            connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def _give_attempt_back(ours: QuerySet[Any]) -> None:
    """Or a long outage would fail good files. They are tried again when the lease runs out."""
    for _ in range(GIVE_BACK_SECONDS):
        try:
            ours.update(analysis_attempts=F("analysis_attempts") - 1, analysis_nonce="")
            return
        except DatabaseError:
            connection.close()
            time.sleep(1)
