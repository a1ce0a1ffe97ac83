from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser

from benchcatalog.celery import require_redis_login
from benchcatalog.operations.scheduler import run_scheduler
from benchcatalog.operations.supervisor import add_alive_file_option, stop_requests


class Command(BaseCommand):
    help = (
        "Re-send lost work, mark silent runs as lost, and analyse and expire visitors' checks. "
        "`serve` does this unless --web-only."
    )
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        add_alive_file_option(parser)

    def handle(self, *args: Any, alive_file: Path | None, **options: Any) -> None:
        require_redis_login()
        run_scheduler(stop_requests(), alive_file)
