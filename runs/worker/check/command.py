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

from runs.analysis.command import allow_any_encoding
from runs.fio import check_note
from runs.fio.doubts import MESSAGES
from runs.fio.records import CheckNote, InputError
from runs.fio.reports.json_report import parse_version
from runs.fio.sources import printable
from runs.fio.warnings import WarningCode
from runs.worker.benchmark.signals import BROKEN_PIPE_EXIT_CODE, SIGNAL_EXIT_BASE
from runs.worker.benchmark.tuning import find_fio
from runs.worker.check import archive, catalog, live, report
from runs.worker.check.measuring import Interrupted, Measuring
from runs.worker.check.other_files import files_are_at_risk
from runs.worker.check.plan import Plan, make_plan, parse_size
from runs.worker.check.result import read_result
from runs.worker.devices import scratch
from runs.worker.devices.platforms import native
from runs.worker.devices.system import run_tool
from runs.worker.errors import Refusal, RunError

Value = TypeVar("Value")


def main(argv: list[str]) -> int:
    arguments = _parse(argv)
    allow_any_encoding()
    console = report.plain_console(stderr=True)
    try:
        return _check(arguments, console)
    except (KeyboardInterrupt, Interrupted) as stop:
        # After a hang-up there is no terminal left to tell.
        with suppress(OSError):
            console.print("\nStopped. There is no result.")
        number = stop.signal_number if isinstance(stop, Interrupted) else signal.SIGINT
        return SIGNAL_EXIT_BASE + number
    except BrokenPipeError:
        # The check is done, and whatever read its result has seen enough.
        return BROKEN_PIPE_EXIT_CODE
    except Refusal as refusal:
        message = str(refusal)
    except (RunError, InputError) as error:
        message = f"The check failed. {error}"
    except OSError as error:
        message = f"The check failed: {error.strerror or error}."
    console.print(printable(" ".join(message.splitlines())), style="red")
    return 1


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="benchcatalog check",
        description="Measure the drive that holds a folder, through a test file: its write "
        "cliff, sync writes and random reads, and whether it keeps what is written.",
        epilog="With --deploy, this is instead Django's check of a site's settings.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "folder",
        nargs="?",
        type=path_argument,
        default=".",
        metavar="FOLDER",
        help="default: this one",
    )
    add("--size", type=_explained(parse_size), help="such as 50GB; default: half the free space")
    add("--yes", "-y", action="store_true", help="do not ask before writing")
    add("--backed-up", action="store_true", help="the drive's other files have a copy elsewhere")
    add("--json", action="store_true", help="print the result as JSON")
    add(
        "--catalog", type=_explained(catalog.site_url), metavar="URL", help="compare with this site"
    )
    add("--drive", metavar="SLUG", help="the catalog's drive, if its name does not find it")
    add(
        "--out",
        type=path_argument,
        metavar="FILE",
        help="save fio's files, as in my-drive.tar.gz or .zip",
    )
    arguments = parser.parse_args(argv)
    if arguments.drive and not arguments.catalog:
        parser.error("--drive names a drive in a catalog, so it needs --catalog URL")
    return arguments


def path_argument(text: str) -> Path:
    # An unset variable in a script must not come to mean the current folder.
    if not text:
        raise argparse.ArgumentTypeError("is empty")
    if sys.platform == "win32":
        # Windows takes the end of "E:\my folder\" for a quotation mark, which no name can hold.
        text = text.removesuffix('"')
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
    at_risk = files_are_at_risk(plan.folder, plan.storage)
    report.print_plan(console, plan, files_at_risk=at_risk)
    question = _question(arguments, needs_backup=at_risk and not arguments.backed_up)
    lookup = None
    if arguments.catalog:
        lookup = catalog.look_up(arguments.catalog, plan.storage.drive, arguments.drive)
        report.print_lookup(console, lookup)
    if question and not _agrees(console, question):
        raise Refusal("Nothing was written.")
    if arguments.out:
        # Only now, because it tries a write.
        archive.require_savable(arguments.out)

    measuring, facts = _measure(plan, console)
    name = printable(arguments.out.name) if arguments.out else archive.DEFAULT_NAME
    note_file = {check_note.FILE_NAME: check_note.note_text(facts).encode()}
    packed = archive.pack(measuring.files | note_file, name)
    result = read_result(packed, name, plan, measuring.later_failure, lookup)
    # Saved first, so that a closed pipe cannot cost the files, and the other way round.
    is_saved = not arguments.out or _save(packed, arguments.out, console)
    if arguments.json:
        print(json.dumps(result.as_json(), indent=2, allow_nan=False))
    else:
        report.print_result(report.plain_console(stderr=False), result)
    return 0 if is_saved and not (measuring.later_failure or measuring.lost_fraction) else 1


def _prepare(arguments: argparse.Namespace) -> Plan:
    """All that can be refused before anything is written."""
    # With links followed, and a drive's letter made whole.
    plan = make_plan(Path(os.path.realpath(arguments.folder)), arguments.size)
    _require_fio()
    return plan


def _require_fio() -> None:
    advice = f"as with `{native.FIO.install_command}`, and retry."
    if not (path := find_fio()):
        raise Refusal(f"fio is not installed. Install it, {advice}")
    printed = run_tool(path, "--version").stdout
    # The Python package Fiona has a command of the same name.
    if not printed.startswith("fio-"):
        raise Refusal(f"{path} is not fio, the I/O tester, or does not run. Install fio, {advice}")
    if (version := parse_version(printed)) < native.FIO.oldest_version:
        found, needed = (".".join(map(str, each)) for each in (version, native.FIO.oldest_version))
        raise Refusal(f"fio {found} is too old: {needed} or newer is needed. Install it, {advice}")


def _question(arguments: argparse.Namespace, *, needs_backup: bool) -> str:
    """Empty if the options have answered it. Refuses if it is open and cannot be asked."""
    can_ask = not arguments.yes and sys.stdin and sys.stdin.isatty()
    if needs_backup and not can_ask:
        options = "--backed-up" if arguments.yes else "--yes --backed-up"
        raise Refusal(
            "Nothing was written: this drive may hold other files. "
            f"Copy them to another drive, then add {options}."
        )
    if arguments.yes:
        return ""
    if not can_ask:
        raise Refusal("Nothing was written: there is no terminal to ask on. Add --yes to go on.")
    return "Are this drive's files backed up elsewhere? Yes starts." if needs_backup else "Start?"


def _agrees(console: Console, question: str) -> bool:
    # Not input(), whose prompt could land in the JSON, or stay unseen in a redirected stream.
    console.print(f"{question} [y/N] ", end="")
    return sys.stdin.buffer.readline().strip().lower() in (b"y", b"yes")


def _measure(plan: Plan, console: Console) -> tuple[Measuring, CheckNote]:
    measuring = Measuring(plan, direct=native.takes_direct_writes(plan.folder))
    storage, drive = plan.storage, plan.storage.drive
    doubts = list(storage.doubts)
    if not measuring.direct:
        doubts.append(WarningCode.NO_DIRECT_IO)
        report.print_doubts(console, [WarningCode.NO_DIRECT_IO])
    try:
        with live.showing(measuring, console):
            measuring.run()
    finally:
        for folder in scratch.leftovers(plan.folder):
            console.print(f"Could not remove {printable(str(folder))}. Delete it.", style="yellow")
    return measuring, CheckNote(
        model=drive.model if drive else "",
        capacity_bytes=drive.capacity_bytes if drive else None,
        stopped_past_cliff=measuring.stopped_past_cliff,
        doubts=tuple(MESSAGES[code] for code in doubts),
        doubt_codes=tuple(doubts),
        slow_link=storage.slow_link,
        lost_fraction=measuring.lost_fraction,
    )


def _save(packed: bytes, path: Path, console: Console) -> bool:
    try:
        archive.save(packed, path)
    except RunError as error:
        console.print(printable(str(error)), style="red")
        return False
    console.print(f"Saved fio's files as {printable(str(path))}.")
    return True
