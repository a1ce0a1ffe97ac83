from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser

from drives.models import Drive
from drives.units import format_speed
from runs.fio.records import InputError
from runs.fio.sources import sources_at
from runs.ingest.intake import import_run
from runs.models import Run
from runs.workloads.definitions import WORKLOADS


class Command(BaseCommand):
    help = "Store fio's files, folders or archives as one run of a drive."
    # Checks, like a run's address, would load every view: half a second.
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--drive", required=True, metavar="SLUG")
        parser.add_argument("--host", default="", metavar="NAME", help="made if it is new")
        parser.add_argument(
            "--workload", default="", choices=WORKLOADS, help="for logs without a report"
        )
        parser.add_argument("--credit", default="", help="who measured it")
        parser.add_argument("--licence", default="")
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")

    def handle(self, *args: Any, **options: Any) -> None:
        if not (drive := Drive.objects.filter(slug__iexact=options["drive"]).first()):
            raise CommandError(
                f"No drive has the slug {options['drive']} (data folder: {settings.DATA_DIR}). "
                "Add it with import_drives, or set BENCHCATALOG_DATA_DIR."
            )
        run = Run(
            drive=drive, **{name: options[name] for name in ("workload", "credit", "licence")}
        )
        try:
            run.clean_fields()
            run.clean()
            run, created = import_run(run, sources_at(options["paths"]), options["host"])
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
        except (InputError, OSError) as error:
            raise CommandError(error) from error
        if not created:
            self.stdout.write(f"These files are already run {run.pk}.")
            return
        for skipped in run.skipped:
            self.stderr.write(f"Skipped {skipped['file']}: {skipped['reason']}")
        speed = run.sustained_bytes_per_second
        verdict = f"{run.status}, {format_speed(speed)} sustained" if speed else run.status
        self.stdout.write(f"Stored run {run.pk} of {drive} ({verdict}).")
        warnings = [each for m in run.measurements.all() for each in m.figures["warnings"]]
        for message in dict.fromkeys(note["message"] for note in run.reasons + warnings):
            self.stdout.write(f"  {message}")
