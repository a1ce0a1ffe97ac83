"""A file whose age tells a health check whether a process without a port is still working."""

from contextlib import suppress
from pathlib import Path

from django.core.management import CommandParser


def add_alive_file_option(parser: CommandParser) -> None:
    parser.add_argument(
        "--alive-file",
        type=Path,
        metavar="FILE",
        help="touch this while at work, for health checks",
    )


def show_alive(alive_file: Path | None) -> None:
    if alive_file:
        # The check then fails, which is better than stopping the work.
        with suppress(OSError):
            alive_file.touch()
