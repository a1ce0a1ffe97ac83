import os
import warnings
from pathlib import Path
from typing import Any

from celery import bootsteps
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.core.management import BaseCommand, CommandParser

from benchcatalog.celery import app, require_redis_login
from benchcatalog.operations.supervisor import add_alive_file_option, show_alive


class Command(BaseCommand):
    help = "Run the Celery worker that analyses uploads. `serve` starts one unless --web-only."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        add_alive_file_option(parser)

    def handle(self, *args: Any, alive_file: Path | None, **options: Any) -> None:
        require_redis_login()
        if alive_file:
            app.steps["consumer"].add(_showing_alive(alive_file))
        # Checks would load every view; and Celery's warning about root concerns pickle, not JSON.
        os.environ.update(CELERY_SKIP_CHECKS="1", C_FORCE_ROOT="1")
        warnings.simplefilter("ignore", SecurityWarning)
        app.worker_main(
            [
                *("--quiet", "worker", "--loglevel=WARNING", "--hostname=analyser@%h"),
                *("--without-mingle", "--without-gossip", "--without-heartbeat"),
                f"--concurrency={settings.ANALYSIS_PROCESSES}",
            ]
        )


def _showing_alive(alive_file: Path) -> type[bootsteps.StartStopStep]:
    class ShowAlive(bootsteps.StartStopStep):
        """Starts and stops with the connection to the broker."""

        requires = ("celery.worker.consumer.tasks:Tasks",)
        timer: Any = None

        def start(self, parent: Any) -> None:
            self.timer = parent.timer.call_repeatedly(
                settings.SCHEDULER_SECONDS, show_alive, (alive_file,)
            )

        def stop(self, parent: Any) -> None:
            if self.timer:
                self.timer.cancel()

    return ShowAlive
