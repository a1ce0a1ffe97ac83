"""The `benchcatalog` command."""

import os
import sys
from importlib import import_module

# These run before Django loads, so they need no settings and start fast.
STANDALONE_COMMANDS = {
    "analyze": "runs.analysis.command",
    "worker": "runs.worker.command",
    "list_devices": "runs.worker.list_devices",
}


def main() -> None:
    # Nothing here multiplies matrices, and idle BLAS threads cost CPU at every start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if module := STANDALONE_COMMANDS.get(sys.argv[1] if sys.argv[1:] else ""):
        sys.exit(import_module(module).main(sys.argv[2:]))

    from django.core.management import execute_from_command_line

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "benchcatalog.settings")
    execute_from_command_line(["benchcatalog", *sys.argv[1:]])
