from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from benchcatalog.operations.backup.archive import BackupError, cleaning_up_if_stopped
from benchcatalog.operations.backup.restoring import restore_backup


class Command(BaseCommand):
    help = "Fill an empty catalog from a backup, whichever database that was made from."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            with cleaning_up_if_stopped():
                manifest = restore_backup(file)
        except (BackupError, OperationalError, OSError) as error:
            raise CommandError(f"{file} was not restored: {error}") from error
        self.stdout.write(f"Restored {manifest.summary()}, as of {manifest.made_at}.")
        for name, problem in manifest.damage.items():
            self.stderr.write(f"Already when the backup was made: {name} {problem}.")
