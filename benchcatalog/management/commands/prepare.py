import fcntl
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from benchcatalog.mirrors.feed import start_watching


class Command(BaseCommand):
    help = "Apply pending migrations, quietly. The commands that need a database do this first."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        with (settings.DATA_DIR / "migration.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                executor = MigrationExecutor(connection)
            except OperationalError as error:
                raise CommandError(f"The database cannot be reached: {error}") from error
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0)
            start_watching()  # In case a migration was cut off at its very end.
