import os
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from benchcatalog.celery import app


class Command(BaseCommand):
    help = "Run the Celery worker that analyses uploads. `serve` starts one unless --web-only."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        # Checks would load every view; and Celery's warning about root concerns pickle, not JSON.
        os.environ.update(CELERY_SKIP_CHECKS="1", C_FORCE_ROOT="1")
        app.worker_main(
            [
                *("--quiet", "worker", "--loglevel=WARNING", "--hostname=analyser@%h"),
                *("--without-mingle", "--without-gossip", "--without-heartbeat"),
                f"--concurrency={settings.ANALYSIS_PROCESSES}",
            ]
        )
