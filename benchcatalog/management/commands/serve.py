import multiprocessing
import os
import socket
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import connection

from benchcatalog.celery import prepare_embedded_broker
from benchcatalog.demo.catalog import load_demo
from benchcatalog.maintainers import nobody_can_log_in, setup_path
from benchcatalog.serving import local_worker
from benchcatalog.serving.supervisor import Child, stop_requests, supervise
from benchcatalog.serving.upkeep import run_scheduler
from drives.models import Drive
from runs.rankings.revision import mark_changed
from runs.rankings.standings import refresh_foreign_prices

ANY_ADDRESS = ("", "0.0.0.0", "[::]")
# A thread starts only when a client needs it, and only waits: see benchcatalog.http.turns.
# With a socket and a file for each, these stay under the usual limit of 1,024 open files.
THREADS_PER_WEB_PROCESS = 300
CONNECTIONS_PER_WEB_PROCESS = 400


class Command(BaseCommand):
    help = "Migrate, then run gunicorn and the background tasks until Ctrl-C."
    # Checks would load every view into a process that shows none.
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--bind", default="127.0.0.1:8000", metavar="HOST:PORT")
        parser.add_argument(
            "--demo",
            action="store_true",
            help="fill an empty catalog with simulated drives, and take visitors' checks",
        )
        parser.add_argument(
            "--local-worker", action="store_true", help="make this machine a test host too"
        )
        parser.add_argument(
            "--web-only", action="store_true", help="leave the tasks to `analyser` and `scheduler`"
        )

    def handle(self, *args: Any, bind: str, **options: Any) -> None:
        address, port = _free_address(bind)
        if address not in ANY_ADDRESS:
            allowed = ",".join([*settings.ALLOWED_HOSTS, address])
            os.environ["BENCHCATALOG_ALLOWED_HOSTS"] = allowed
        reachable = "127.0.0.1" if address in ANY_ADDRESS else address
        url = f"http://{reachable}:{port}"
        if options["demo"] and not os.environ.get("BENCHCATALOG_VISITOR_UPLOADS"):
            os.environ["BENCHCATALOG_VISITOR_UPLOADS"] = "true"
            settings.VISITOR_UPLOADS = True
        if options["demo"] and not Drive.objects.exists():
            self.stdout.write("Simulating the demo drives…")
            load_demo()
        # The site's currency or its templates may have changed since the last start.
        refresh_foreign_prices()
        mark_changed()
        _apart(prepare_embedded_broker)

        children = [
            _web_server(f"{address or '0.0.0.0'}:{port}", partial(_listens, reachable, port))
        ]
        if not options["web_only"]:
            children.append(Child("analyser", ["-m", "benchcatalog", "analyser"]))
        if options["local_worker"]:
            arguments = ["worker", "--config", str(local_worker.write_config(url))]
            children.append(
                Child("local worker", ["-m", "benchcatalog", *arguments], essential=False)
            )
        greeting = _greeting(url)
        connection.close()

        stop = stop_requests()
        if not options["web_only"]:
            threading.Thread(target=run_scheduler, args=[stop], daemon=True).start()
        if failed := supervise(children, stop, on_ready=partial(print, greeting, flush=True)):
            raise CommandError(f"The {failed} could not start.")


def _greeting(url: str) -> str:
    greeting = f"benchcatalog is at {url}/ with its data in {settings.DATA_DIR}"
    if not nobody_can_log_in():
        return greeting
    # The link is a secret, and a public site's output goes to a log.
    how = "with `benchcatalog createsuperuser`" if settings.HTTPS else f"at {url}{setup_path()}"
    return f"{greeting}\nMake the first maintainer {how}"


def _apart(step: Callable[[], None]) -> None:
    """In a short-lived process, so that this one does not keep what the step imports: 60 MB."""
    connection.close()
    process = multiprocessing.get_context("fork").Process(target=step)
    process.start()
    process.join()
    if process.exitcode:
        raise CommandError("The site could not be prepared.")


def _listens(address: str, port: int) -> bool:
    try:
        socket.create_connection((address.strip("[]"), port), timeout=1).close()
    except OSError:
        return False
    return True


def _free_address(bind: str) -> tuple[str, int]:
    address, _, port = bind.rpartition(":")
    if not port.isdecimal() or not 0 < int(port) < 2**16:
        raise CommandError(f"--bind takes HOST:PORT, such as 127.0.0.1:8000, not {bind!r}.")
    family = socket.AF_INET6 if address.startswith("[") else socket.AF_INET
    try:
        socket.create_server((address.strip("[]"), int(port)), family=family).close()
    except OSError as error:
        raise CommandError(f"Cannot listen on {bind}: {error.strerror}") from error
    return address, int(port)


def _web_server(bind: str, is_ready: Callable[[], bool]) -> Child:
    # gunicorn imports from the folder that it starts in, and runs any gunicorn.conf.py there.
    folder = settings.FILE_UPLOAD_TEMP_DIR
    return Child("web server", _gunicorn(bind), is_ready=is_ready, folder=folder)


def _gunicorn(bind: str) -> list[str]:
    return [
        *("-m", "gunicorn", "benchcatalog.wsgi", "--preload", "--log-level=warning"),
        f"--bind={bind}",
        f"--env=BENCHCATALOG_DATA_DIR={settings.DATA_DIR}",
        f"--workers={settings.WEB_PROCESSES}",
        "--worker-class=benchcatalog.serving.web_worker.WebWorker",
        f"--worker-connections={CONNECTIONS_PER_WEB_PROCESS}",
        f"--threads={THREADS_PER_WEB_PROCESS}",
        # gunicorn waits this long for idle browser connections too, which Ctrl-C would feel.
        "--graceful-timeout=2",
        "--no-control-socket",
    ]
