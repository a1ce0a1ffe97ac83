from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from benchcatalog.operations.backup.archive import cleaning_up_if_stopped
from benchcatalog.operations.export.addresses import ORIGIN, ExportError
from benchcatalog.operations.export.crawl import export_site


class Command(BaseCommand):
    help = "Write the public site as static files, for any file host. The site may be running."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "folder", type=Path, metavar="FOLDER", help="new, empty, or an earlier export"
        )
        parser.add_argument(
            "--base-url",
            required=True,
            metavar="URL",
            help="where the folder will be published, such as https://example.org/ssd/",
        )

    def handle(self, *args: Any, folder: Path, base_url: str, **options: Any) -> None:
        try:
            with cleaning_up_if_stopped():
                report = export_site(folder, base_url)
        except (ExportError, OperationalError, OSError) as error:
            raise CommandError(f"Could not export to {folder}. {error}") from error
        except KeyboardInterrupt:
            raise CommandError("Stopped.", returncode=130) from None
        for link, page in report.unlinked.items():
            source, target = (each.url.removeprefix(ORIGIN) for each in (page, link))
            self.stderr.write(f"{source} links to {target}, which is not exported: link left out.")
        files = report.files
        self.stdout.write(
            f"Exported to {folder}: {files.written:,} files written, "
            f"{files.unchanged:,} unchanged, {files.removed:,} removed."
        )
