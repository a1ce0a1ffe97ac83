import os
import socket
import sys
import threading
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.db import connection

from benchcatalog.accounts.maintainers import nobody_can_log_in, setup_path
from benchcatalog.celery import app, create_embedded_broker, require_redis_login
from benchcatalog.demo.catalog import load_demo
from benchcatalog.operations import local_worker
from benchcatalog.operations.scheduler import run_scheduler
from benchcatalog.operations.supervisor import Child, start_process, stop_requests, supervise
from benchcatalog.operations.web_server import Address, free_address, run_web_server
from drives.models import Drive
from runs.rankings.revision import mark_changed
from runs.rankings.standings import refresh_foreign_prices


class Command(BaseCommand):
    help = "Migrate, then run gunicorn and the background tasks until Ctrl-C."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--bind",
            default="127.0.0.1:8000",
            metavar="[HOST:]PORT",
            help="0.0.0.0 is every interface",
        )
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
        require_redis_login()
        address = free_address(bind)
        settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, address.host]
        if options["demo"] and not os.environ.get("BENCHCATALOG_VISITOR_UPLOADS"):
            settings.VISITOR_UPLOADS = True
        # Loaded once for all children: the embedded broker's transport brings SQLAlchemy.
        app.connection_for_write().get_transport_cls()
        connection.close()
        # Apart, so that no child inherits a connection to the broker or the store.
        preparing = start_process("prepare", partial(self._prepare, demo=options["demo"]))
        try:
            preparing.join()
        finally:
            # After Ctrl-C, Python would otherwise wait for it to finish.
            preparing.terminate()
        if preparing.exitcode:
            raise CommandError("The site could not be prepared.")

        web_server = partial(run_web_server, address.bind)
        listens = partial(_listens, address.host, address.port)
        children = [Child("web server", web_server, is_ready=listens)]
        if not options["web_only"]:
            children += _background_tasks()
        if options["local_worker"]:
            worker = partial(_become_worker, local_worker.write_config(address.url))
            children.append(Child("local worker", worker, essential=False))
        greeting = _greeting(address)

        # The whole site is loaded once, here, and the forked children share it.
        import_module("benchcatalog.wsgi")
        connection.close()
        if failed := supervise(children, stop_requests(), partial(print, greeting, flush=True)):
            raise CommandError(f"The {failed} could not start.")

    def _prepare(self, *, demo: bool) -> None:
        if demo and not Drive.objects.exists():
            self.stdout.write("Simulating the demo drives…")
            load_demo()
        # The site's currency or its templates may have changed since the last start.
        refresh_foreign_prices()
        mark_changed()
        create_embedded_broker()


def _background_tasks() -> list[Child]:
    return [
        Child("analyser", partial(call_command, "analyser")),
        # SIGTERM ends it at once, even in the middle of a wait for the database.
        Child("scheduler", partial(run_scheduler, threading.Event())),
    ]


def _become_worker(config: Path) -> None:
    # -P keeps the current folder, which may hold a `runs` of the user's, off the import path.
    python = [sys.executable, "-P"]
    os.execv(sys.executable, [*python, "-m", "benchcatalog", "worker", "--config", str(config)])


def _greeting(address: Address) -> str:
    url = address.url
    greeting = f"benchcatalog is at {url}/ with its data in {settings.DATA_DIR}"
    if address.is_every_interface:
        greeting += f"\nIt listens on every interface ({address.bind}), so other machines reach it"
    if not nobody_can_log_in():
        return greeting
    # The link is a secret, and a public site's output goes to a log.
    how = "with `benchcatalog createsuperuser`" if settings.HTTPS else f"at {url}{setup_path()}"
    return f"{greeting}\nMake the first maintainer {how}"


def _listens(address: str, port: int) -> bool:
    try:
        socket.create_connection((address.strip("[]"), port), timeout=1).close()
    except OSError:
        return False
    return True
