from datetime import timedelta
from typing import Any

from django.core.files.storage import default_storage
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError
from django.utils import timezone

from runs.ingest.raw_files import damage, orphans
from runs.models import RawFile

# An upload's files are stored before its rows, so a young orphan may be about to get its run.
ORPHAN_MIN_AGE = timedelta(hours=1)


class Command(BaseCommand):
    help = "Check every raw file against its checksum, and list stored files that no run owns."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--remove-orphans",
            action="store_true",
            help="delete the files that no run owns, if they are over an hour old",
        )

    def handle(self, *args: Any, remove_orphans: bool, **options: Any) -> None:
        try:
            raw_files = list(RawFile.objects.all())
        except DatabaseError as error:
            raise CommandError(f"The catalog cannot be read: {error}") from error
        bad = sum(not self._is_intact(raw_file) for raw_file in raw_files)
        # Either may mean the wrong database, to which every file would be an orphan.
        doubtful = bad > 0 or not raw_files
        for name in orphans():
            self._report_orphan(name, remove=remove_orphans and not doubtful)
        if remove_orphans and doubtful:
            self.stderr.write("Nothing is removed while the catalog has bad raw files, or none.")
        if bad:
            raise CommandError(f"{bad} of {len(raw_files)} raw file(s) are missing or altered.")
        self.stdout.write(f"All {len(raw_files)} raw file(s) match their checksums.")

    def _is_intact(self, raw_file: RawFile) -> bool:
        try:
            problem = damage(raw_file)
        except OSError as error:
            problem = f"cannot be read: {error.strerror or error}"
        if not problem or not RawFile.objects.filter(pk=raw_file.pk).exists():
            return True
        self.stdout.write(f"run {raw_file.run_id}: {raw_file.name} {problem} ({raw_file.file})")
        return False

    def _report_orphan(self, name: str, *, remove: bool) -> None:
        if remove and timezone.now() - default_storage.get_modified_time(name) > ORPHAN_MIN_AGE:
            default_storage.delete(name)
            self.stdout.write(f"{name} belonged to no run, and was removed.")
        else:
            self.stdout.write(f"{name} belongs to no run.")
