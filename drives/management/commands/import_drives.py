import gc
import io
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from drives.models import Kind
from drives.spreadsheet.importer import MAX_FILE_BYTES, SpreadsheetError, import_drives, summarise


class Command(BaseCommand):
    help = "Adds or updates drives and prices from CSV or XLSX: all rows, or none."
    # Checks would load every view: a tenth of the largest import.
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--dry-run", action="store_true", help="Only show what would change.")
        parser.add_argument(
            "--kind",
            type=str.lower,
            choices=Kind.values,
            help="The kind of the new drives whose rows do not say.",
        )

    def handle(self, *, file: Path, dry_run: bool, kind: str | None, **options: Any) -> None:
        gc.disable()  # Nearly all that a large file makes is kept, so collecting only costs time.
        try:
            self._import(file, kind or "", dry_run=dry_run)
        finally:
            gc.enable()

    def _import(self, file: Path, kind: str, *, dry_run: bool) -> None:
        try:
            with file.open("rb") as stream:
                content = stream.read(MAX_FILE_BYTES + 1)
            results = import_drives(content, save=not dry_run, kind=kind)
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from error
        except SpreadsheetError as error:
            raise CommandError(f"Nothing was imported from {file}.\n{error}") from error
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal has → or é.
        for result in results:
            heading = f"Row {result.row_number}: {result.drive}, {result.action}"
            price = [f"Price: {result.price}"] if result.price else []
            self.stdout.write("\n  ".join([heading, *result.changes, *price]))
        self.stdout.write(summarise(results))
        if dry_run:
            self.stdout.write("This was a dry run: nothing was saved.")
