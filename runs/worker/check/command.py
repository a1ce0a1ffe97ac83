"""`benchcatalog check`: measure the drive under a folder, with no site, root or account."""

import argparse
import json
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from rich.console import Console

from runs.analysis.ascii_output import allow_any_encoding
from runs.analysis.caveats import note
from runs.analysis.figures import Note
from runs.fio import check_note
from runs.fio.records import CheckNote, InputError
from runs.fio.sources import printable
from runs.worker.check import archive, catalog, live, report
from runs.worker.check.measuring import Interrupted, Measuring, takes_direct_writes
from runs.worker.check.plan import Plan, make_plan, parse_size
from runs.worker.check.result import read_result
from runs.worker.errors import Refusal, RunError
from runs.worker.system import find_tool

Value = TypeVar("Value")

# As a shell reports a command that a signal ended.
SIGNAL_EXIT_BASE = 128
NO_DIRECT_WRITES = note(
    "no_direct_io",
    "This file system has no O_DIRECT, so the computer's memory caches the test file. That "
    "flatters writes and reads, and only the sync writes are rated.",
)


def main(argv: list[str]) -> int:
    arguments = _parse(argv)
    allow_any_encoding()
    console = report.plain_console(stderr=True)
    try:
        return _check(arguments, console)
    except (KeyboardInterrupt, Interrupted) as stop:
        # After a hang-up there is no terminal left to tell.
        with suppress(OSError):
            console.print("\nStopped. There is no result, and no test file is left.")
        number = stop.signal_number if isinstance(stop, Interrupted) else signal.SIGINT
        return SIGNAL_EXIT_BASE + number
    except BrokenPipeError:
        # The check is done, and whatever read its result has seen enough.
        return SIGNAL_EXIT_BASE + signal.SIGPIPE
    except Refusal as refusal:
        message = str(refusal)
    except (RunError, InputError) as error:
        message = f"The check failed, and no test file is left. {error}"
    except OSError as error:
        message = f"The check failed, and no test file is left: {error.strerror or error}."
    console.print(printable(" ".join(message.splitlines())), style="red")
    return 1


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="benchcatalog check",
        description="Measure the drive that holds a folder, through a test file: its write "
        "cliff, sync writes and random reads. Nothing in the folder changes.",
        epilog="With --deploy, this is instead Django's check of a site's settings.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("folder", nargs="?", type=_path, default=".", metavar="FOLDER", help="default: this one")
    add("--size", type=_explained(parse_size), help="such as 50GB; default: half the free space")
    add("--yes", "-y", action="store_true", help="do not ask before writing")
    add("--json", action="store_true", help="print the result as JSON")
    add(
        "--catalog", type=_explained(catalog.site_url), metavar="URL", help="compare with this site"
    )
    add("--drive", metavar="SLUG", help="the catalog's drive, if its name does not find it")
    add("--out", type=_path, metavar="FILE", help="save fio's files, as in my-drive.tar.gz or .zip")
    arguments = parser.parse_args(argv)
    if arguments.drive and not arguments.catalog:
        parser.error("--drive names a drive in a catalog, so it needs --catalog URL")
    return arguments


def _path(text: str) -> Path:
    # An unset variable in a script must not come to mean the current folder.
    if not text:
        raise argparse.ArgumentTypeError("is empty")
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path raises on an unknown user)


def _explained(parse: Callable[[str], Value]) -> Callable[[str], Value]:
    """argparse would replace a ValueError's text with "invalid value"."""

    def parse_or_explain(text: str) -> Value:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    return parse_or_explain


def _check(arguments: argparse.Namespace, console: Console) -> int:
    plan = _prepare(arguments)
    report.print_plan(console, plan)
    if not arguments.yes and not (sys.stdin and sys.stdin.isatty()):
        raise Refusal("Nothing was written: there is no terminal to ask on. Add --yes to go on.")
    lookup = None
    if arguments.catalog:
        lookup = catalog.look_up(arguments.catalog, plan.storage.drive, arguments.drive)
        report.print_lookup(console, lookup)
    if not arguments.yes and not _agrees(console):
        raise Refusal("Nothing was written.")

    measuring, doubts = _measure(plan, console)
    name = printable(arguments.out.name) if arguments.out else archive.DEFAULT_NAME
    packed = archive.pack(measuring.files | _note_file(measuring, doubts), name)
    result = read_result(packed, name, plan, doubts, lookup)
    # Saved first, so that a closed pipe cannot cost the files, and the other way round.
    is_saved = not arguments.out or _save(packed, arguments.out, console)
    if arguments.json:
        print(json.dumps(result.as_json(), indent=2, allow_nan=False))
    else:
        report.print_result(report.plain_console(stderr=False), result)
    return 0 if is_saved and not measuring.later_failure else 1


def _prepare(arguments: argparse.Namespace) -> Plan:
    """All that can be refused before anything is written."""
    if sys.platform != "linux":
        raise Refusal(
            "This command needs Linux. A catalog's /check/ page has one for other systems."
        )
    plan = make_plan(arguments.folder.absolute(), arguments.size)
    if not find_tool("fio"):
        raise Refusal(
            "fio is not installed. Install it, as with `sudo apt install fio`, and retry."
        )
    if arguments.out:
        archive.require_savable(arguments.out)
    return plan


def _agrees(console: Console) -> bool:
    # Not input(), whose prompt could land in the JSON, or stay unseen in a redirected stream.
    console.print("Start? [y/N] ", end="")
    return sys.stdin.buffer.readline().strip().lower() in (b"y", b"yes")


def _measure(plan: Plan, console: Console) -> tuple[Measuring, list[Note]]:
    measuring = Measuring(plan, direct=takes_direct_writes(plan.folder))
    doubts = list(plan.storage.doubts)
    if not measuring.direct:
        doubts.append(NO_DIRECT_WRITES)
        report.print_warnings(console, [NO_DIRECT_WRITES])
    with live.showing(measuring, console):
        measuring.run()
    if measuring.later_failure:
        doubts.append(note("unfinished", f"The check did not finish. {measuring.later_failure}"))
    return measuring, doubts


def _note_file(measuring: Measuring, doubts: list[Note]) -> dict[str, bytes]:
    drive = measuring.plan.storage.drive
    facts = CheckNote(
        model=drive.model if drive else "",
        capacity_bytes=drive.capacity_bytes if drive else None,
        stopped_past_cliff=measuring.stopped_past_cliff,
        doubts=tuple(each["message"] for each in doubts),
    )
    return {check_note.FILE_NAME: check_note.note_text(facts).encode()}


def _save(packed: bytes, path: Path, console: Console) -> bool:
    try:
        archive.save(packed, path)
    except RunError as error:
        console.print(printable(str(error)), style="red")
        return False
    console.print(f"Saved fio's files as {printable(str(path))}.")
    return True
