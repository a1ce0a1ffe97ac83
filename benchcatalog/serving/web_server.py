"""gunicorn, run in this process, and where it listens."""

import os
import socket
import sys
from dataclasses import dataclass

from django.conf import settings
from django.core.management import CommandError
from gunicorn.app.wsgiapp import WSGIApplication

from benchcatalog.serving.web_worker import WebWorker

# A thread starts only when a client needs it, and only waits: see benchcatalog.http.turns.
# With a socket and a file for each, these stay under the usual limit of 1,024 open files.
THREADS_PER_WEB_PROCESS = 300
CONNECTIONS_PER_WEB_PROCESS = 400
THIS_MACHINE = "127.0.0.1"
EVERY_INTERFACE = ("0.0.0.0", "::", "::ffff:0.0.0.0")


@dataclass(frozen=True)
class Address:
    # A name by which this machine reaches the site. An IPv6 address has its brackets.
    host: str
    port: int
    # As the kernel understood it, since "0" and "[::0]" are every interface too.
    ip: str

    @property
    def url(self) -> str:
        return f"http://{self.host}:{self.port}"

    @property
    def bind(self) -> str:
        return f"[{self.ip}]:{self.port}" if ":" in self.ip else f"{self.ip}:{self.port}"

    @property
    def is_every_interface(self) -> bool:
        return self.ip in EVERY_INTERFACE


def free_address(bind: str) -> Address:
    """What `--bind` names. Without a host it is this machine alone."""
    host, _, port = bind.rpartition(":")
    if not port.isdecimal() or not 0 < int(port) < 2**16:
        raise CommandError(f"--bind takes PORT or HOST:PORT, such as 127.0.0.1:8000, not {bind!r}.")
    host = host if host.strip("[]") else THIS_MACHINE
    family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
    try:
        with socket.create_server((host.strip("[]"), int(port)), family=family) as trial:
            ip = trial.getsockname()[0]
    except OSError as error:
        raise CommandError(f"Cannot listen on {bind}: {error.strerror}") from error
    return Address(THIS_MACHINE if ip in EVERY_INTERFACE else host, int(port), ip)


def run_web_server(bind: str) -> None:
    # gunicorn imports from the folder that it starts in, and runs any gunicorn.conf.py there.
    os.chdir(settings.FILE_UPLOAD_TEMP_DIR)
    sys.argv = [
        *("gunicorn", "benchcatalog.wsgi", "--preload", "--log-level=warning"),
        f"--bind={bind}",
        f"--workers={settings.WEB_PROCESSES}",
        f"--worker-class={WebWorker.__module__}.{WebWorker.__name__}",
        f"--worker-connections={CONNECTIONS_PER_WEB_PROCESS}",
        f"--threads={THREADS_PER_WEB_PROCESS}",
        # gunicorn waits this long for idle browser connections too, which Ctrl-C would feel.
        "--graceful-timeout=2",
        "--no-control-socket",
    ]
    WSGIApplication().run()
