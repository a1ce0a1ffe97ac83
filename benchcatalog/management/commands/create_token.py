from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser

from benchcatalog.accounts.maintainers import ensure_maintainer, issue_token


class Command(BaseCommand):
    help = "Make the maintainer if missing, and print a new API token."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        try:
            self.stdout.write(issue_token(ensure_maintainer(name)))
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
