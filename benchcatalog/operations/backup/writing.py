"""The writing of a backup while the site runs."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from benchcatalog.operations.backup import rows
from benchcatalog.operations.backup.archive import (
    FORMAT,
    MANIFEST_ENTRY,
    BackupError,
    Manifest,
    raw_entry,
    table_entry,
)
from runs.ingest.raw_files import ALTERED, MISSING, reading, sync

# Logins in progress and visitors' addresses are not worth keeping, or leaking.
# Visitors' checks are private, and promised to be gone within days.
# After a restore, mirrors must start again, as the catalog has gone back in time.
APPS_LEFT_OUT = ("axes", "sessions", "checks", "mirrors")
# A row of this only says that the analyser has files to read, which no backup holds.
TABLE_LEFT_OUT = "runs.upload"
TRIES = 3


def write_backup(path: Path) -> Manifest:
    """The file appears only once it is whole, and only its owner can read it."""
    if os.path.lexists(path):
        raise BackupError("it exists, and a backup replaces nothing")
    for _ in range(TRIES):
        descriptor, draft = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
        try:
            with os.fdopen(descriptor, "wb") as stream:
                manifest = _write(stream)
            if not _lost_files_to_a_deletion(manifest):
                sync(Path(draft))
                Path(draft).rename(path)
                sync(path.parent)
                return manifest
        finally:
            Path(draft).unlink(missing_ok=True)
    raise BackupError("runs kept being deleted while it was written; try again")


def _write(stream: IO[bytes]) -> Manifest:
    with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        with _snapshot():
            made_at = timezone.now().isoformat()
            migrations = _applied_migrations()
            models = rows.models_at(migrations)
            row_counts = {
                label: _add_table(archive, label, table)
                for label, table in rows.tables_of(models).items()
                if table._meta.app_label not in APPS_LEFT_OUT and label != TABLE_LEFT_OUT
            }
            checksums = rows.stored_files(models)
        # A file is stored before its row and never changes, so the snapshot need not stay open.
        problems = {name: _add_file(archive, name, sha256) for name, sha256 in checksums.items()}
        damage = {name: problem for name, problem in problems.items() if problem}
        release = version("benchcatalog")
        manifest = Manifest(FORMAT, release, made_at, migrations, row_counts, damage)
        archive.writestr(MANIFEST_ENTRY, json.dumps(asdict(manifest), indent=1))
    return manifest


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every read sees the database as it was at the first, and no writer has to wait."""
    database: Any = connection
    if database.vendor == "postgresql":
        with transaction.atomic(), database.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    # Not atomic(), which on SQLite takes the write lock.
    with database.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            database.rollback()


def _applied_migrations() -> list[str]:
    """A backup does not migrate first, so it can be the step before an upgrade."""
    loader = MigrationLoader(connection)
    if not any(app == "runs" for app, _ in loader.applied_migrations):
        raise BackupError("there is no catalog; check BENCHCATALOG_DATA_DIR and DATABASE_URL")
    if unknown := rows.migration_names(set(loader.applied_migrations) - set(loader.graph.nodes)):
        raise BackupError(f"the database is a newer release's, with the migration {unknown[0]}")
    return rows.migration_names(loader.applied_migrations)


def _add_table(archive: ZipFile, label: str, table: rows.Table) -> int:
    with archive.open(table_entry(label), "w", force_zip64=True) as entry:
        return rows.dump(table, entry)


def _add_file(archive: ZipFile, name: str, sha256: str) -> str | None:
    """Returns what is wrong with it. One bad file must not leave the rest without a backup."""
    digest = hashlib.sha256()
    try:
        with reading(name) as stored, archive.open(raw_entry(name), "w", force_zip64=True) as entry:
            while block := stored.read(2**20):
                digest.update(block)
                entry.write(block)
    except FileNotFoundError:
        return MISSING
    return None if digest.hexdigest() == sha256 else ALTERED


def _lost_files_to_a_deletion(manifest: Manifest) -> bool:
    if not manifest.damage:
        return False
    return not set(manifest.damage) <= set(rows.stored_files(rows.models_at(manifest.migrations)))
