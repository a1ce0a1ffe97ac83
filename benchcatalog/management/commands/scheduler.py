from typing import Any

from django.core.management import BaseCommand

from benchcatalog.scheduler import sweep_until
from benchcatalog.supervisor import stop_requests


class Command(BaseCommand):
    help = "Re-send lost work and mark silent runs as lost. `serve` does this unless --web-only."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        sweep_until(stop_requests())
