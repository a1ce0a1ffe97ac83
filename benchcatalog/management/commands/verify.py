from datetime import timedelta
from typing import Any

from django.core.files.storage import default_storage
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError, connection
from django.utils import timezone

from benchcatalog.articles.models import Photo
from runs.ingest.raw_files import orphans, stored_damage
from runs.models import RawFile

# An upload's files are stored before its rows, so a young orphan may be about to get its run.
ORPHAN_MIN_AGE = timedelta(hours=1)


class Command(BaseCommand):
    help = "Check every raw file and photo against its checksum, and list files that nothing owns."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--remove-orphans",
            action="store_true",
            help="delete the files that no run or article owns, if they are over an hour old",
        )

    def handle(self, *args: Any, remove_orphans: bool, **options: Any) -> None:
        try:
            raw_files = list(RawFile.objects.all())
            # This command does not migrate, and an earlier release's database has no photos.
            has_photos = Photo._meta.db_table in connection.introspection.table_names()
            photos = list(Photo.objects.all()) if has_photos else []
        except DatabaseError as error:
            raise CommandError(f"The catalog cannot be read: {error}") from error
        stored: list[RawFile | Photo] = [*raw_files, *photos]
        bad = sum(not self._is_intact(each) for each in stored)
        # Either may mean the wrong database, to which every file would be an orphan.
        doubtful = bad > 0 or not raw_files
        for name in sorted(set(orphans()) - {photo.file for photo in photos}):
            self._report_orphan(name, remove=remove_orphans and not doubtful)
        if remove_orphans and doubtful:
            self.stderr.write("Nothing is removed while the catalog has bad raw files, or none.")
        checked = f"{len(raw_files)} raw file(s)" + (
            f" and {len(photos)} photo(s)" if photos else ""
        )
        if bad:
            raise CommandError(f"{bad} of {checked} are missing or altered.")
        self.stdout.write(f"All {checked} match their checksums.")

    def _is_intact(self, row: RawFile | Photo) -> bool:
        try:
            problem = stored_damage(str(row.file), row.sha256)
        except OSError as error:
            problem = f"cannot be read: {error.strerror or error}"
        if not problem or not type(row).objects.filter(pk=row.pk).exists():
            return True
        owner = f"run {row.run_id}" if isinstance(row, RawFile) else "photo"
        self.stdout.write(f"{owner}: {row.name} {problem} ({row.file})")
        return False

    def _report_orphan(self, name: str, *, remove: bool) -> None:
        if remove and timezone.now() - default_storage.get_modified_time(name) > ORPHAN_MIN_AGE:
            default_storage.delete(name)
            self.stdout.write(f"{name} belonged to no run, and was removed.")
        else:
            self.stdout.write(f"{name} belongs to no run.")
