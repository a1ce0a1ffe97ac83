"""Writes thousands of records of one model, in order and without signals.

bulk_create() prepares each value by itself, which takes many times as long as the writing, while
other writers wait. These take only plain fields: text, numbers, dates and JSON.
"""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models


def insert_all(records: Sequence[models.Model]) -> None:
    """Nobody else may add to the table meanwhile: its newest keys are taken to be ours."""
    if not records:
        return
    model = type(records[0])
    _insert(records, [field for field in model._meta.fields if not field.primary_key])
    keys = model._default_manager.order_by("-pk").values_list("pk", flat=True)[: len(records)]
    for record, key in zip(reversed(records), keys, strict=True):
        record.pk, record._state.adding, record._state.db = key, False, DEFAULT_DB_ALIAS


def upsert_all(records: Sequence[models.Model], update_fields: Iterable[str]) -> None:
    """Each record has its key. Of one that is stored already, only these fields are written."""
    if not records:
        return
    meta = records[0]._meta
    columns = [_column(meta.get_field(name)) for name in update_fields]
    updates = ", ".join(f"{column} = excluded.{column}" for column in columns)
    _insert(records, meta.fields, f"ON CONFLICT ({_column(meta.pk)}) DO UPDATE SET {updates}")


def _column(field: Any) -> str:
    return f'"{field.column}"'


def _insert(records: Sequence[models.Model], fields: Sequence[Any], ending: str = "") -> None:
    connection = connections[DEFAULT_DB_ALIAS]
    values_of = attrgetter(*(field.attname for field in fields))
    rows = [list(values_of(record)) for record in records]
    for index, field in enumerate(fields):
        if isinstance(field, models.JSONField):
            for row in rows:
                row[index] = field.get_db_prep_save(row[index], connection)
    columns, marks = ", ".join(map(_column, fields)), ", ".join("%s" for _ in fields)
    table = records[0]._meta.db_table
    with connection.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {table} ({columns}) VALUES ({marks}) {ending}", rows)
