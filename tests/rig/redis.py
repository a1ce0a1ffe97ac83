"""A real Redis server of the test's own."""

import re
import socket
import subprocess
from pathlib import Path

from tests.programs import free_port, require, wait_for

GUIDE = Path(__file__).parents[2] / "docs/test-hosts.md"


def documented_acl(host_name, password):
    """The rule that the manual gives for a test host, as a line of Redis config."""
    [rule] = re.findall(r"^ *(user bench1 on >PASSWORD .*)$", GUIDE.read_text(), re.M)
    return rule.replace("bench1", host_name).replace("PASSWORD", password)


class RedisServer:
    """Keeps its port and its queued messages across `stop` or `kill` and `start`."""

    def __init__(self, folder, *config_lines):
        self.folder = folder
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._process = None
        folder.mkdir(exist_ok=True)
        lines = ["bind 127.0.0.1", f"port {self.port}", "appendonly yes", "appendfsync always"]
        lines += ['save ""', "logfile redis.log", *config_lines]
        (folder / "redis.conf").write_text("\n".join(lines) + "\n")

    def url_for(self, user, password):
        return self.url.replace("//", f"//{user}:{password}@")

    def start(self):
        command = [require("redis-server", "redis-server"), "./redis.conf"]
        self._process = subprocess.Popen(command, cwd=self.folder)
        wait_for(self._answers, "Redis to start")

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def kill(self):
        self._process.kill()
        self._process.wait()

    def _answers(self):
        assert self._process.poll() is None, f"Redis exited: see {self.folder}/redis.log"
        try:
            with socket.create_connection(("127.0.0.1", self.port), timeout=5) as connection:
                connection.sendall(b"PING\r\n")
                return connection.recv(64).startswith((b"+PONG", b"-NOAUTH"))
        except OSError:
            return False

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
