from typing import Any

from django.core.management import BaseCommand

from benchcatalog.demo.catalog import remove_demo


class Command(BaseCommand):
    help = "Remove the simulated drives, with their runs and hosts, and nothing else."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"Removed {remove_demo()} simulated drive(s).")
