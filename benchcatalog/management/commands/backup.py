from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from benchcatalog.operations.backup.archive import BackupError, cleaning_up_if_stopped
from benchcatalog.operations.backup.writing import write_backup


class Command(BaseCommand):
    help = "Write the database, raw files and photos to one new zip. The site may be running."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            with cleaning_up_if_stopped():
                manifest = write_backup(file)
        except (BackupError, OperationalError, OSError) as error:
            raise CommandError(f"{file} was not written: {error}") from error
        self.stdout.write(f"Wrote {manifest.summary()} to {file}.")
        for name, problem in manifest.damage.items():
            self.stderr.write(f"{name} {problem}.")
        if manifest.damage:
            raise CommandError("The backup has all but these. Keep an older one that has them.")
