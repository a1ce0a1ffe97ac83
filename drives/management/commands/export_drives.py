from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from drives.spreadsheet.exporter import export_csv, export_xlsx

EXPORTERS = {".csv": export_csv, ".xlsx": export_xlsx}


class Command(BaseCommand):
    help = "Writes the real drives and their price history to a .csv or .xlsx file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        export = EXPORTERS.get(file.suffix.lower())
        if export is None:
            raise CommandError(f"The name {file} must end in .csv or .xlsx.")
        try:
            file.write_bytes(export())
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.") from error
        self.stdout.write(f"Wrote {file}.")
