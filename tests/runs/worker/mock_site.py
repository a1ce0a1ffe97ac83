"""The worker API of a site, with just enough memory to hold a worker to the protocol."""

import hashlib
import json
import threading
from collections import Counter, defaultdict
from dataclasses import dataclass
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.programs import free_port, wait_for

HOST_NAME = "bench1"
TOKEN = "test-token"


@dataclass
class Upload:
    nonce: str
    outcome: str
    error: str
    conditions: dict
    files: dict

    def job(self, name):
        output = self.files[f"{name}.json"]
        return json.loads(output[output.index("{") :])["jobs"][0]


class MockSite:
    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.runs, self.nonces, self.results = {}, {}, {}
        self.reports, self.cancelled = [], set()
        self.claims, self.heartbeats = defaultdict(list), defaultdict(list)
        # The status and body for a GET of each path.
        self.public = {}
        self.uploads = Counter()
        # Per action, what to answer instead, after acting on the request: a status, or with a body.
        self.faults = defaultdict(list)

    def add_run(self, workload, device, loop=None, **changes):
        run_id = len(self.runs) + 1
        self.runs[run_id] = {
            "id": run_id,
            "workload": workload,
            "device": device,
            "identity": loop.identity if loop else "",
            "confirmed_identity": loop.identity if loop else "",
            "size_bytes": loop.size_bytes if loop else None,
            "rest_seconds": 0,
            "duration_seconds": 1,
        } | changes
        return run_id

    def result(self, run_id):
        return wait_for(lambda: self.results.get(run_id), f"the result of run {run_id}")

    def wait_for_curve(self, run_id, points):
        """Counts only the points at which fio was at work."""

        def is_drawn():
            return beats and sum(speed > 0 for _, speed in beats[-1]["curve"]) >= points

        beats = self.heartbeats[run_id]
        wait_for(is_drawn, "a live curve")

    def answer(self, path, headers, body):
        if headers["Authorization"] != f"Token {TOKEN}":
            return 401, {}
        *run, action = path.removeprefix("/api/v1/worker/").strip("/").split("/")
        if action == "report":
            self.reports.append(json.loads(body))
            status, reply = 200, {"name": HOST_NAME}
        elif (run_id := int(run[1])) not in self.runs:
            status, reply = 404, {}
        else:
            status, reply = getattr(self, f"_{action}")(run_id, headers, body)
        if not self.faults[action]:
            return status, reply
        fault = self.faults[action].pop(0)
        return fault if isinstance(fault, tuple) else (fault, {})

    def _claim(self, run_id, headers, body):
        nonce = json.loads(body)["nonce"]
        self.claims[run_id].append(nonce)
        won = self.nonces.setdefault(run_id, nonce) == nonce
        return (200, self.runs[run_id]) if won else (409, {})

    def _heartbeat(self, run_id, headers, body):
        self.heartbeats[run_id].append(json.loads(body))
        return 200, {"cancel": run_id in self.cancelled}

    def _result(self, run_id, headers, body):
        head = f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode()
        fields, files = {}, {}
        for part in message_from_bytes(head + body, policy=policy.HTTP).iter_parts():
            name = part.get_param("name", header="content-disposition")
            text = part.get_payload(decode=True).decode()
            if name == "files":
                files[part.get_filename()] = text
            else:
                fields[name] = json.loads(text) if name == "conditions" else text
        self.results[run_id] = Upload(**fields, files=files)
        held = [
            {"name": name, "sha256": hashlib.sha256(text.encode()).hexdigest()}
            for name, text in files.items()
        ]
        self.uploads[run_id] += 1
        return 202, {"id": run_id, "files": held}

    def start(self):
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                self.send(*site.answer(self.path, self.headers, body))

            def do_GET(self):
                self.send(*site.public.get(self.path, (404, {})))

            def send(self, status, reply):
                self.send_response(status)
                self.end_headers()
                self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
