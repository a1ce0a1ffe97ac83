"""The `benchcatalog` command."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from drives.actors import note_command

# These run before Django loads, so they need no settings and start fast.
STANDALONE_COMMANDS = {
    "analyze": "benchcatalog.operations.analyze",
    "check": "runs.worker.check.command",
    "measure": "benchcatalog.operations.measure.command",
    "worker": "runs.worker.command",
    "list_devices": "runs.worker.list_devices",
}
# The site, and all work on whole disks, need Linux.
PORTABLE_MODULES = {STANDALONE_COMMANDS[name] for name in ("analyze", "check")}
# With one of these, `check` is Django's check of the site's settings.
DJANGO_CHECK_FLAGS = {
    *("--deploy", "--fail-level", "--tag", "-t", "--list-tags", "--database", "--settings"),
    *("--pythonpath", "--verbosity", "-v", "--traceback", "--no-color", "--force-color"),
}
# These work on a new data folder too, so they bring its database up to date first.
MIGRATING_COMMANDS = {
    "create_token",
    "export_drives",
    "export_site",
    "import_archive",
    "import_drives",
    "import_runs",
    "reanalyse",
    "remove_demo",
    "restore",
    "serve",
}
USAGE = """\
usage: benchcatalog COMMAND [--help]

  measure         erase and measure a spare disk, and rank it in the catalog
  check           measure the drive under a folder; needs no site or root
  serve           run the site and its background tasks
  analyze         print the figures in fio's files; needs no database
  import_runs     store fio's files as a run of a drive
  import_archive  store a tree of many drives' results, each under its own drive
  import_drives   add or update drives and prices from CSV or XLSX
  export_drives   write drives and prices to CSV or XLSX
  export_site     write the public site as static files, for any file host
  create_token    print a new API token for a maintainer
  reanalyse       recompute figures from the raw files
  remove_demo     remove the simulated drives and nothing else
  backup          write the database and raw files to one archive
  restore         fill an empty catalog from such an archive
  verify          check every raw file against its checksum
  list_devices    show which of this machine's drives are safe to test
  worker          run this machine as a test host

`benchcatalog help` lists the rest, Django's own included."""


def _standalone_module(arguments: list[str]) -> str | None:
    command, *rest = arguments or [""]
    flags = {each.partition("=")[0] if each.startswith("--") else each[:2] for each in rest}
    if command == "check" and flags & DJANGO_CHECK_FLAGS:
        return None
    return STANDALONE_COMMANDS.get(command)


@contextmanager
def _loading() -> Iterator[None]:
    """What is loaded stays. Collecting it costs time, and memory in forked children."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def main() -> None:
    # Nothing here multiplies matrices, and idle BLAS threads cost CPU at every start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    note_command("".join(sys.argv[1:2]))
    if os.environ.get("SUDO_UID"):
        # Or root's files would be left in a checkout that is not root's.
        sys.dont_write_bytecode = True
    if sys.argv[1:] in ([], ["-h"], ["--help"]):
        print(USAGE)
        return

    module = _standalone_module(sys.argv[1:])
    if sys.platform != "linux" and module not in PORTABLE_MODULES:
        sys.exit("This command needs Linux. Here, `benchcatalog check` and `analyze` work.")
    if module:
        try:
            with _loading():
                command = import_module(module)
            sys.exit(command.main(sys.argv[2:]))
        except KeyboardInterrupt:
            # Loading takes a moment, in which the command cannot yet catch this itself.
            print("\nStopped.", file=sys.stderr)
            sys.exit(128 + signal.SIGINT)

    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    from runs.fio.records import InputError

    os.environ["DJANGO_SETTINGS_MODULE"] = "benchcatalog.settings"
    try:
        with _loading():
            django.setup()
    except (ImproperlyConfigured, InputError, OSError) as error:
        sys.exit(f"benchcatalog cannot start: {error}")
    if sys.argv[1] in MIGRATING_COMMANDS and not {"-h", "--help"} & set(sys.argv):
        execute_from_command_line(["benchcatalog", "prepare"])
    execute_from_command_line(["benchcatalog", *sys.argv[1:]])
