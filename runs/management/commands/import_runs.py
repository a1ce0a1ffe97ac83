from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser

from drives.models import Drive
from runs.fio.records import InputError, Skipped
from runs.fio.sources import Source, sources_at
from runs.ingest.archive.matching import in_words, runs_holding
from runs.ingest.corrections import twin_warnings, unsaved_details
from runs.ingest.intake import import_run
from runs.management.console import add_condition_options, conditions_in, not_saved, verdict_of
from runs.models import Run


class Command(BaseCommand):
    help = "Store fio's files, folders or archives as one run of a drive."
    # Checks, like a run's address, would load every view: half a second.
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--drive", required=True, metavar="SLUG")
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        add_condition_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        slug = options["drive"]
        drive = Drive.objects.filter(slug__iexact=slug).first()
        if not (drive := drive or Drive.objects.by_slugs([slug]).get(slug)):
            raise CommandError(
                f"No drive has the slug {slug} (data folder: {settings.DATA_DIR}). "
                "Add it with import_drives, or set BENCHCATALOG_DATA_DIR."
            )
        form = conditions_in(options)
        sent, host_name = form.instance, form.cleaned_data["host_name"]
        sent.drive = drive
        try:
            sent.clean()
            sources = self._sources(options["paths"])
            stored = runs_holding(sources, sent)
            run, created = (stored[0], False) if stored else import_run(sent, sources, host_name)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
        except (InputError, OSError) as error:
            raise CommandError(error) from error
        if created:
            self._describe(run)
            return
        stored = stored or [run]
        self.stdout.write(f"These files are already {in_words(stored)}.")
        for run in stored:
            if unsaved := unsaved_details(sent, host_name, run):
                self.stderr.write(not_saved(unsaved, run))

    def _sources(self, paths: list[Path]) -> list[Source]:
        unread: list[Skipped] = []
        sources = sources_at(paths, unread)
        for folder in unread:
            self.stderr.write(f"Skipped {folder}")
        return sources

    def _describe(self, run: Run) -> None:
        for skipped in run.skipped:
            self.stderr.write(f"Skipped {skipped['file']}: {skipped['reason']}")
        self.stdout.write(f"Stored run {run.pk} of {run.drive} ({verdict_of(run)}).")
        warnings = [each for m in run.measurements.all() for each in m.figures["warnings"]]
        for message in dict.fromkeys(note["message"] for note in run.reasons + warnings):
            self.stdout.write(f"  {message}")
        for warning in twin_warnings(run):
            self.stderr.write(warning)
