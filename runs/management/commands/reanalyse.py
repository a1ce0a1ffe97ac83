from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from runs.analysis.figures import ANALYSIS_VERSION
from runs.ingest.analysis_jobs import analyse_run
from runs.ingest.analysis_requests import ask_for_analysis
from runs.models import Run


class Command(BaseCommand):
    help = "Recompute stored figures from the raw files: of the given runs, or of all."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("run_ids", nargs="*", type=int, metavar="RUN_ID")
        parser.add_argument(
            "--outdated", action="store_true", help="only runs that an older version analysed"
        )

    def handle(self, *args: Any, run_ids: list[int], outdated: bool, **options: Any) -> None:
        runs = Run.objects.filter(pk__in=run_ids) if run_ids else Run.objects.all()
        if missing := set(run_ids) - set(runs.values_list("pk", flat=True)):
            raise CommandError(f"There is no run {min(missing)}.")
        if outdated:
            runs = runs.filter(analysis_version__lt=ANALYSIS_VERSION)
        done = failed = 0
        for run in runs.only("pk").order_by("id"):
            if ask_for_analysis(run, enqueue=False):
                analyse_run(run.pk)
                after = Run.objects.get(pk=run.pk)
                if after.error != after.worker_error:
                    self.stderr.write(f"Run {run.pk}: {after.error}")
                    failed += 1
                else:
                    done += 1
        self.stdout.write(f"Recomputed {done} run(s).")
        if failed:
            raise CommandError(f"{failed} run(s) could not be recomputed.")
