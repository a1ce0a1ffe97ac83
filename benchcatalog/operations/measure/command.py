"""`benchcatalog measure`: from a blank disk to a ranked drive."""

import argparse
import json
import logging
import os
import signal
import sys
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from benchcatalog.operations.environment import data_dir
from benchcatalog.operations.measure.destinations import Delivery, using_catalog
from runs.analysis.command import allow_any_encoding
from runs.analysis.findings import find, lost_data_verdict
from runs.fio.sources import printable
from runs.worker.benchmark.signals import SIGNAL_EXIT_BASE, Signals
from runs.worker.check import live
from runs.worker.check.archive import require_savable
from runs.worker.check.command import path_argument
from runs.worker.check.report import plain_console
from runs.worker.claim import Claim
from runs.worker.client import spool
from runs.worker.config import DiskConfig
from runs.worker.devices.system import find_tool, host_facts
from runs.worker.errors import Refusal, RunError
from runs.worker.measure import candidates, report
from runs.worker.measure.archive import host_name
from runs.worker.measure.candidates import Candidate
from runs.worker.measure.measuring import Measuring
from runs.worker.measure.report import Summary
from runs.worker.measure.waiting import Order, Waiting, left_waiting, new_waiting
from runs.workloads.definitions import WORKLOADS
from runs.workloads.steps import DEFAULT_REST_SECONDS, MAX_REST_SECONDS

UNTOUCHED = "Nothing was written to the disk."


def main(argv: list[str]) -> int:
    arguments = _parse(argv)
    allow_any_encoding()
    console = plain_console(stderr=True)
    # This command says in its own words why a result still waits.
    spool.logger.setLevel(logging.ERROR)
    try:
        return _run(arguments, console)
    except BrokenPipeError:
        return SIGNAL_EXIT_BASE + signal.SIGPIPE
    except Refusal as refusal:
        message = f"{UNTOUCHED} {report.refusal_text(refusal)}"
    except RunError as error:
        message = printable(str(error))
    except OSError as error:
        message = printable(f"The command failed: {error}.")
    # After a hang-up there is no terminal left to tell.
    with suppress(OSError):
        console.print(message, style="red", soft_wrap=True)
    return 1


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="benchcatalog measure",
        description="Erase and measure a spare disk, and rank it in the local catalog. "
        "A disk that is in use or holds data is refused. Run it with sudo.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("device", nargs="?", type=path_argument, metavar="DEVICE", help="without it, list them")
    names = f"one of {', '.join(WORKLOADS)}; default: %(default)s"
    add("--workload", choices=WORKLOADS, default="sustained-write", metavar="NAME", help=names)
    add("--drive", metavar="SLUG_OR_NAME", help="which drive it is, if the disk does not say")
    add("--price", metavar="AMOUNT", help="what it costs, such as 20.85")
    add("--confirm-erase", metavar="IDENTITY", help="the disk's identity, instead of typing it")
    rest = "idle time before fio starts; default: %(default)s"
    add("--rest-seconds", type=int, default=DEFAULT_REST_SECONDS, metavar="N", help=rest)
    add("--out", type=path_argument, metavar="FILE", help="save an archive, and use no catalog")
    add("--json", action="store_true", help="print the run, or the disks, as JSON")
    add("--no-smartctl", dest="smartctl", action="store_false", help="for a USB bridge that hangs")
    arguments = parser.parse_args(argv)
    if not 0 <= arguments.rest_seconds <= MAX_REST_SECONDS:
        parser.error(f"--rest-seconds must be from 0 to {MAX_REST_SECONDS}")
    if arguments.out and arguments.price is not None:
        parser.error("--price goes into the catalog, which --out does not use")
    return arguments


def _run(arguments: argparse.Namespace, console: Console) -> int:
    if sys.platform != "linux":
        raise Refusal("This command needs Linux.")
    status = 0
    with closing(_store_what_waits(arguments, console)) as earlier_results:
        for summary in earlier_results:
            if not summary:
                status = 1
            elif arguments.out:
                _print_result(arguments, summary)
                console.print("That file now holds the earlier result. No disk was measured.")
                return 0
            else:
                report.print_summary(console, summary)
    if arguments.device:
        return _measure(arguments, console)
    _list_disks(arguments)
    return status


def _list_disks(arguments: argparse.Namespace) -> None:
    found = candidates.all_candidates(smartctl=arguments.smartctl)
    if arguments.json:
        print(json.dumps({"disks": [each.as_json() for each in found]}, indent=2))
        return
    console = plain_console(stderr=False)
    report.print_candidates(console, found)
    if os.geteuid() != 0:
        console.print("Run this with sudo, so that it can look at the disks.")
    elif any(not each.refusal for each in found):
        console.print("To erase and measure one, add its path to this command.")


def _store_what_waits(
    arguments: argparse.Namespace, console: Console
) -> Generator[Summary | None, None, None]:
    """Each result that waited for this destination, or None for one that still does."""
    out = arguments.out and arguments.out.absolute()
    for waiting in left_waiting():
        order = waiting.order
        # Its own file may have no room, so `--out` without a disk can name another.
        is_redirected = order.to_file and out and not arguments.device
        if order.destination == str(out or data_dir()) or is_redirected:
            console.print(printable(f"Storing an earlier result of {order.model}."))
            yield _deliver(waiting, out, console)
        elif not arguments.device:
            console.print(printable(f"A result of {order.model} waits for {order.destination}."))


def _print_result(arguments: argparse.Namespace, summary: Summary) -> None:
    if arguments.json:
        print(json.dumps(summary.as_json(), indent=2, allow_nan=False))
    else:
        report.print_summary(plain_console(stderr=False), summary)


def _measure(arguments: argparse.Namespace, console: Console) -> int:
    workload = WORKLOADS[arguments.workload]
    candidate = _examine(arguments, console)
    order, where = _make_order(arguments, candidate)
    disk = candidate.disk
    claim = Claim(
        workload,
        disk.node.name,
        candidate.identity,
        "",
        disk.size_bytes,
        arguments.rest_seconds,
        None,
    )
    report.print_plan(console, candidate, claim, where)
    if workload.writes:
        claim = replace(claim, confirmed_identity=_confirmation(arguments, candidate, console))
    candidates.check_still_there(candidate)
    device = DiskConfig("", disk.node, candidate.identity, workload.writes, arguments.smartctl)
    measuring = Measuring(device, claim, signals := Signals())
    with signals.noting(), new_waiting(order) as waiting:
        result = None
        # A terminal that has hung up must not keep the result from being stored.
        with suppress(OSError), live.showing(measuring, console):
            result = measuring.run(waiting.spool)
        summary = None
        if waiting.spool.run_ids():
            waiting.move_to_disk()
            summary = _deliver(waiting, arguments.out, console)
    if summary:
        _print_result(arguments, summary)
    if not result or result.error:
        error = result.error if result else "The run's files could not be written."
        console.print(printable(" ".join(error.splitlines())), style="red")
    if signals.number:
        return SIGNAL_EXIT_BASE + signals.number
    is_sound = summary and not lost_data_verdict(find(summary.evidence.measurements))
    return 0 if is_sound and result and not result.error else 1


def _examine(arguments: argparse.Namespace, console: Console) -> Candidate:
    erase = WORKLOADS[arguments.workload].writes
    candidate = candidates.candidate_at(arguments.device, erase=erase, smartctl=arguments.smartctl)
    if candidate.refusal:
        console.print(report.heading(candidate))
        if os.geteuid() != 0:
            console.print("This command needs root: run it with sudo.")
        raise candidate.refusal
    if not find_tool("fio"):
        raise Refusal("fio is not installed. Install it, as with `sudo apt install fio`.")
    return candidate


def _make_order(
    arguments: argparse.Namespace, candidate: Candidate
) -> tuple[Order, dict[str, str]]:
    """Also returns its lines of the plan. Whatever could not be stored is refused here."""
    order = Order(
        destination=str(arguments.out.absolute() if arguments.out else data_dir()),
        to_file=bool(arguments.out),
        workload=arguments.workload,
        host=host_name(),
        facts=host_facts(),
        model=arguments.drive or candidate.model,
        size_bytes=candidate.disk.size_bytes,
        kind=candidate.kind,
        interface=candidate.interface,
        identity=candidate.identity,
        drive={},
        price=None,
    )
    if arguments.out:
        require_savable(arguments.out)
        return order, {"Saves": order.destination}
    with using_catalog():
        from benchcatalog.operations.measure import catalog, naming

        drive = naming.drive_for(candidate, arguments.drive)
        price = None if arguments.price is None else catalog.parse_price(arguments.price)
    where = {"Drive": naming.in_words(drive), "Catalog": order.destination}
    if price:
        where["Price"] = f"{price['amount']} {price['currency']}"
    return replace(order, model=drive.name, drive=catalog.described(drive), price=price), where


def _confirmation(arguments: argparse.Namespace, candidate: Candidate, console: Console) -> str:
    typed = arguments.confirm_erase
    if typed is None:
        if not (sys.stdin and sys.stdin.isatty()):
            raise Refusal("There is no terminal to ask on. Add --confirm-erase and its identity.")
        # Not input(), whose prompt could land in the JSON, or stay unseen in a redirected stream.
        console.print(f"To erase {candidate.disk.node}, type its identity: ", end="")
        typed = sys.stdin.buffer.readline().decode(errors="replace")
    if typed.strip() != candidate.identity:
        raise Refusal(f"“{typed.strip()}” is not the identity of {candidate.disk.node}.")
    return str(typed.strip())


def _deliver(waiting: Waiting, file: Path | None, console: Console) -> Summary | None:
    delivery = Delivery(waiting.order, file)
    waiting.spool.send(delivery)
    if waiting.spool.run_ids():
        again = "measure --out FILE" if file else "measure"
        kept = "in memory, until this machine restarts" if waiting.is_in_memory else "on disk"
        message = f"{delivery.problem} The result is kept {kept}: `{again}` alone stores it."
        console.print(printable(message), style="red")
    return delivery.summary
