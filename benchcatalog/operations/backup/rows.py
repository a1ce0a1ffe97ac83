"""Rows as lines of JSON. Django's serializers cut microseconds, and load only today's models."""

import base64
import json
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from itertools import islice
from typing import IO, Any

from django.apps.registry import Apps
from django.db.migrations.loader import MigrationLoader

ROWS_PER_BATCH = 100
# Each row of these has a `file` in storage, and its `sha256`.
TABLES_WITH_FILES = ("runs.rawfile", "publication.photo")

# A model class as a migration sees it: fields, but no methods or signals.
Table = Any


def migration_names(keys: Iterable[tuple[str, str]]) -> list[str]:
    return sorted(f"{app}.{name}" for app, name in keys)


def migration_keys(names: Iterable[str]) -> list[tuple[str, str]]:
    return [(app, name) for app, _, name in (each.partition(".") for each in names)]


def models_at(migrations: Iterable[str]) -> Apps:
    return MigrationLoader(None).project_state(migration_keys(migrations)).apps


def tables_of(models: Apps) -> dict[str, Table]:
    return {each._meta.label_lower: each for each in models.get_models(include_auto_created=True)}


def stored_files(models: Apps) -> dict[str, str]:
    """The checksum of each, by its name in storage. An earlier release lacks some tables."""
    tables = [table for label, table in tables_of(models).items() if label in TABLES_WITH_FILES]
    return dict(row for table in tables for row in table.objects.values_list("file", "sha256"))


def dump(table: Table, stream: IO[bytes]) -> int:
    count = 0
    for row in table._base_manager.order_by("pk").values().iterator(ROWS_PER_BATCH):
        stream.write(json.dumps(row, default=_as_text).encode() + b"\n")
        count += 1
    return count


def _as_text(value: object) -> str:
    match value:
        case date():
            return value.isoformat()
        case Decimal():
            return str(value)
        case bytes() | memoryview():
            return base64.b64encode(value).decode()
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")


def load(table: Table, stream: IO[bytes]) -> int:
    fields = {field.attname: field for field in table._meta.concrete_fields}
    for field in fields.values():
        # Or the time of the restore would replace the stored one.
        field.auto_now = field.auto_now_add = False
    rows = (
        table(**{name: fields[name].to_python(value) for name, value in json.loads(line).items()})
        for line in stream
    )
    count = 0
    while batch := list(islice(rows, ROWS_PER_BATCH)):
        count += len(table._base_manager.bulk_create(batch))
    return count
