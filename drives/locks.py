"""Taking turns where there is no single row to lock."""

from django.db import connection, models


def lock_table(model: type[models.Model]) -> None:
    """Other writers wait until this transaction ends. Readers do not."""
    # On SQLite, every transaction of ours begins by taking the one write lock.
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {model._meta.db_table} IN EXCLUSIVE MODE")
