"""The system programs that tests need, and waiting for what those programs do."""

import atexit
import os
import shutil
import socket
import sys
import time
from pathlib import Path

import pytest

BENCHCATALOG = str(Path(sys.executable).with_name("benchcatalog"))


def require(program, package):
    """The program's path, or a skip that names its Debian package. CI turns skips into failures."""
    folders = [
        os.environ["PATH"],
        "/usr/sbin",
        *map(str, Path("/usr/lib/postgresql").glob("*/bin")),
    ]
    return shutil.which(program, path=os.pathsep.join(folders)) or pytest.skip(
        f"needs {program}: install the package {package}"
    )


def require_root(why):
    if os.geteuid() != 0:
        pytest.skip(f"needs root {why}")


def free_port():
    """A port that refuses connections until a server of the test's listens on it.

    It stays bound, or the kernel could give it to another test while the server starts or is down.
    On Linux, a server that sets SO_REUSEADDR, as all of ours do, can still listen there.
    """
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    port = holder.getsockname()[1]
    if sys.platform == "linux":
        atexit.register(holder.close)
    else:
        holder.close()
    return port


def wait_for(condition, what, seconds=60, pause_seconds=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause_seconds)
    return result
