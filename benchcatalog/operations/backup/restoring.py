"""The restore of a backup into an empty catalog: all of it or nothing."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from django.apps.registry import Apps
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.core.exceptions import SuspiciousFileOperation, ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.files.utils import validate_file_name
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from benchcatalog.mirrors.triggers import remove_triggers
from benchcatalog.operations.backup import rows
from benchcatalog.operations.backup.archive import BackupError, Manifest, raw_entry, table_entry
from drives.models import Drive, ExchangeRate
from runs.fio.sources import Source
from runs.ingest.raw_files import ALTERED, MISSING, checksum, stored_damage
from runs.models import Host, State
from runs.rankings.revision import mark_changed
from runs.rankings.standings import refresh_foreign_prices

# What zipfile, json and the models raise on contents that are not as they were written.
SIGNS_OF_DAMAGE = (
    *(BadZipFile, EOFError, NotImplementedError, RuntimeError, zlib.error),
    *(AttributeError, LookupError, TypeError, ValueError),
    *(DataError, IntegrityError, SuspiciousFileOperation, ValidationError),
)
PRIVATE_ORIGINALS = "0013_private_originals"
WAS_QUEUED = "It was queued when the backup was made, and may have run since. Retry it if not."


def restore_backup(path: Path) -> Manifest:
    _require_empty_catalog()
    try:
        with ZipFile(path) as archive:
            manifest = Manifest.read(archive)
            _require_known_migrations(manifest)
            with _all_or_nothing() as added_files:
                models = _load_tables(archive, manifest)
                _stop_test_hosts_runs(models)
                _hide_owners_names(models, manifest)
                _load_files(archive, manifest, models, added_files)
    except SIGNS_OF_DAMAGE as error:
        raise BackupError(f"it is damaged, or not a backup ({error})") from error
    ContentType.objects.clear_cache()
    call_command("migrate", verbosity=0)
    refresh_foreign_prices()
    mark_changed()
    return manifest


def _require_empty_catalog() -> None:
    for model in (Drive, Host, ExchangeRate, User):
        if model._default_manager.exists():
            raise BackupError(f"the catalog is not empty: it has {model._meta.verbose_name_plural}")


def _require_known_migrations(manifest: Manifest) -> None:
    known = rows.migration_names(MigrationLoader(None).graph.nodes)
    if unknown := sorted(set(manifest.migrations) - set(known)):
        raise BackupError(
            f"it needs benchcatalog {manifest.release} or newer, for the migration {unknown[0]}"
        )


@contextmanager
def _all_or_nothing() -> Iterator[list[str]]:
    """Yields a list for the names of newly stored files, which a failure removes again."""
    added_files: list[str] = []
    # SQLite changes tables inside a transaction only if its checks were turned off before it.
    with connection.constraint_checks_disabled(), transaction.atomic():
        try:
            yield added_files
        except BaseException:
            for name in added_files:
                default_storage.delete(name)
            raise


def _load_tables(archive: ZipFile, manifest: Manifest) -> Apps:
    _remake_tables(manifest.migrations)
    models = rows.models_at(manifest.migrations)
    by_label = rows.tables_of(models)
    names = [table._meta.db_table for table in by_label.values()]
    # Rows that a migration made are in the backup as well.
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), names))
    for label, count in manifest.row_counts.items():
        with archive.open(table_entry(label)) as entry:
            if rows.load(by_label[label], entry) != count:
                raise BackupError(f"it is damaged: {table_entry(label)} should have {count} rows")
    connection.check_constraints(names)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(by_label.values())):
            cursor.execute(statement)
    return models


def _remake_tables(migrations: list[str]) -> None:
    """In the shape of the backup's day. Migrating backwards could meet a step with no reverse."""
    remove_triggers()
    names = connection.introspection.django_table_names(only_existing=True)
    with connection.schema_editor() as editor:
        for name in [*names, "django_migrations"]:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(name)})
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    targets = rows.migration_keys(migrations)
    steps = dict.fromkeys(step for target in targets for step in graph.forwards_plan(target))
    executor.migrate(targets, [(graph.nodes[step], False) for step in steps])
    # PostgreSQL's migrations leave some foreign keys immediate; a check defers them all again.
    connection.check_constraints()


def _stop_test_hosts_runs(models: Apps) -> None:
    """The disk that a run was to erase may hold something else by now."""
    runs = models.get_model("runs.Run").objects
    runs.filter(state=State.QUEUED).update(state=State.CANCELLED, error=WAS_QUEUED)
    runs.filter(state=State.RUNNING).update(state=State.LOST)


def _hide_owners_names(models: Apps, manifest: Manifest) -> None:
    """A site that is running would show them until the migrations reach that step."""
    if f"runs.{PRIVATE_ORIGINALS}" not in manifest.migrations:
        import_module(f"runs.migrations.{PRIVATE_ORIGINALS}").hide_names(models)


def _load_files(archive: ZipFile, manifest: Manifest, models: Apps, added: list[str]) -> None:
    for name, sha256 in rows.stored_files(models).items():
        validate_file_name(name, allow_relative_path=True)
        if manifest.damage.get(name) == MISSING:
            continue
        size_bytes = archive.getinfo(raw_entry(name)).file_size
        packed = Source(name, size_bytes, partial(archive.open, raw_entry(name)))
        if checksum(packed) != sha256 and name not in manifest.damage:
            raise BackupError(f"it is damaged: {raw_entry(name)} {ALTERED}")
        # A move to another database finds its files in place.
        if not (problem := stored_damage(name, sha256)):
            continue
        if problem == MISSING:
            added.append(name)
        default_storage.delete(name)
        with packed.open() as stream:
            default_storage.save(name, File(stream, name))
