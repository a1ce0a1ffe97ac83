"""gunicorn as `serve` runs it: where it listens, and a worker fit to face clients directly.

As it comes, the threaded worker waits for ever for a client that has gone silent, and its one
accepting thread waits up to 2 s for each client to close its side.
"""

import errno
import os
import socket
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from gunicorn.app.wsgiapp import WSGIApplication
from gunicorn.util import close_graceful
from gunicorn.workers.gthread import TConn, ThreadWorker

SEND_BYTES = 2**16
# With a socket and a file for each, these stay under the usual limit of 1,024 open files.
CONNECTIONS_PER_WEB_PROCESS = 400
IDLE_CONNECTIONS_PER_WEB_PROCESS = 100
THIS_MACHINE = "127.0.0.1"
EVERY_INTERFACE = ("0.0.0.0", "::", "::ffff:0.0.0.0")


class ClientSocket(socket.socket):
    """Waits for a slow client however long it takes, but not for a silent one."""

    def setblocking(self, flag: bool, /) -> None:
        self.settimeout(settings.CLIENT_TIMEOUT_SECONDS if flag else 0)

    def recv(self, *args: Any) -> bytes:
        with _silence_as_reset():
            return super().recv(*args)

    def sendall(self, data: Any, flags: int = 0, /) -> None:
        # The timeout is for a whole call, which for a large reply a slow reader would miss.
        view = memoryview(data)
        with _silence_as_reset():
            for start in range(0, len(view), SEND_BYTES):
                super().sendall(view[start : start + SEND_BYTES], flags)

    def sendfile(self, *args: Any, **kwargs: Any) -> int:
        with _silence_as_reset():
            return super().sendfile(*args, **kwargs)


@contextmanager
def _silence_as_reset() -> Iterator[None]:
    """gunicorn drops a reset connection quietly, and would log a traceback for a timeout."""
    try:
        yield
    except TimeoutError as error:
        raise ConnectionResetError(errno.ECONNRESET, "The client went silent") from error


class WebWorker(ThreadWorker):  # type: ignore[misc]
    def get_thread_pool(self) -> ThreadPoolExecutor:
        """A thread for each connection, so that none is accepted only to wait behind slow ones.

        A thread starts only when a client needs it, and only waits: see benchcatalog.web.threads.
        """
        return ThreadPoolExecutor(CONNECTIONS_PER_WEB_PROCESS)

    def enqueue_req(self, conn: TConn) -> None:
        if not isinstance(conn.sock, ClientSocket):
            conn.sock = ClientSocket(fileno=conn.sock.detach())
        super().enqueue_req(conn)

    def handle(self, conn: TConn) -> Any:
        with suppress(OSError):
            # Or megabytes would queue up for a slow reader, who would seem silent meanwhile.
            conn.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, 2 * SEND_BYTES)
        if not (stays_open := super().handle(conn)):
            # Wait for the client here, and leave the accepting thread nothing to wait for.
            with suppress(OSError):
                close_graceful(conn.sock.dup())
            # Not by shutting the reading side: a client that still sends would stall for a minute.
            conn.close = lambda graceful=False: TConn.close(conn)
        return stays_open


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
        # gunicorn keeps open as many idle connections as this falls short of the number above.
        f"--threads={CONNECTIONS_PER_WEB_PROCESS - IDLE_CONNECTIONS_PER_WEB_PROCESS}",
        # Clients reuse a connection for longer than gunicorn's usual 2 s, and a request that
        # crosses its closing gets no reply.
        f"--keep-alive={settings.CLIENT_TIMEOUT_SECONDS}",
        # gunicorn waits this long for idle browser connections too, which Ctrl-C would feel.
        "--graceful-timeout=2",
        "--no-control-socket",
    ]
    WSGIApplication().run()
