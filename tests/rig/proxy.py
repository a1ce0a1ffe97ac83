"""A link between a worker and the site that breaks in the middle of results."""

import re
import socket
import threading
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

from tests.rig import wire


class CuttingProxy:
    """Each function in `cuts` gets the body of one result, and says how many bytes get through."""

    def __init__(self, site):
        self.site = site
        self.cuts = []
        # Whether the site's answer to a cut request still reaches the worker.
        self.answers_cuts = False
        # The status of the site's answer to each result, cut or not.
        self.statuses = []

    def __enter__(self):
        proxy = self

        class Handler(StreamRequestHandler):
            def handle(self):
                with suppress(OSError):
                    proxy._relay(self.rfile, self.wfile)

        self._server = ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _relay(self, from_worker, to_worker):
        head = b""
        while (line := from_worker.readline()).strip():
            head += line
        length = re.search(rb"content-length: (\d+)", head, re.I)
        body = from_worker.read(int(length[1])) if length else b""
        is_result = b"/result/ " in head
        cut = self.cuts.pop(0) if is_result and self.cuts else None
        with wire.connect(self.site) as link:
            link.sendall(head + b"\r\n" + (body[: cut(body)] if cut else body))
            if cut:
                link.shutdown(socket.SHUT_WR)
            reply = wire.reply_on(link)
        if is_result:
            self.statuses.append(reply.status_code)
        if not cut or self.answers_cuts:
            to_worker.write(f"HTTP/1.0 {reply.status_code} -\r\n\r\n".encode() + reply.content)
