"""gunicorn's threaded worker, made fit to face clients with no proxy in between.

As it comes, it waits for ever for a client that has gone silent, and its one accepting thread
waits up to 2 s for each client to close its side.
"""

import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.conf import settings
from gunicorn.util import close_graceful
from gunicorn.workers.gthread import TConn, ThreadWorker

SEND_BYTES = 2**16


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
