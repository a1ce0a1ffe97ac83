"""A simulated drive with a known cliff: a loop device over a FUSE file that paces its writes.

It drops what is written and reads as zeros, so it says nothing about data being left alone.
"""

import errno
import json
import os
import stat
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import pytest

from tests.programs import require, require_root, wait_for
from tests.rig.loops import MIB, loop_device

FILE_NAME = "disk"
# Lateness up to this is made up for, so that a busy machine does not lower the mean speed.
CATCH_UP_SECONDS = 0.2


@dataclass(frozen=True)
class Pace:
    """A discard empties the cache. Past `fails_after_bytes`, writes give an I/O error."""

    size_bytes: int = 768 * MIB
    cache_bytes: int = 512 * MIB
    burst_bytes_per_second: float = 120e6
    sustained_bytes_per_second: float = 30e6
    fails_after_bytes: int | None = None
    readable: bool = True
    supports_trim: bool = True


@contextmanager
def paced_disk(folder, pace):
    """Mounts on `folder`, and yields a Loop."""
    require_root("to mount a paced disk")
    unmount = require("fusermount3", "fuse3")
    if not Path("/dev/fuse").exists():
        pytest.skip("needs /dev/fuse")
    folder.mkdir(exist_ok=True)
    command = [sys.executable, "-m", __name__, str(folder), json.dumps(asdict(pace))]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2]) as server:
        try:
            wait_for((folder / FILE_NAME).exists, "the paced disk to mount")
            with loop_device(folder / FILE_NAME) as loop:
                yield loop
        finally:
            if subprocess.run([unmount, "-u", folder]).returncode != 0:
                server.terminate()


class PacedFile:
    """The FUSE operations. Without a data store, only the clock matters."""

    use_ns = True

    def __init__(self, pace):
        self.pace = pace
        self.written_bytes = 0
        self.free_at = 0.0

    def getattr(self, path, fh=None):
        if path == "/":
            return {"st_mode": stat.S_IFDIR | 0o700, "st_nlink": 2}
        if path == f"/{FILE_NAME}":
            return {"st_mode": stat.S_IFREG | 0o600, "st_nlink": 1, "st_size": self.pace.size_bytes}
        raise _error(errno.ENOENT)

    def statfs(self, path):
        # The loop driver takes its discard granularity from here.
        return {"f_bsize": 4096, "f_frsize": 4096, "f_namemax": 255}

    def open(self, path, flags):
        return 0

    def read(self, path, size, offset, fh):
        if not self.pace.readable:
            raise _error(errno.EIO)
        return bytes(max(0, min(size, self.pace.size_bytes - offset)))

    def write(self, path, data, offset, fh):
        pace = self.pace
        if pace.fails_after_bytes is not None and self.written_bytes >= pace.fails_after_bytes:
            raise _error(errno.EIO)
        cached = self.written_bytes < pace.cache_bytes
        speed = pace.burst_bytes_per_second if cached else pace.sustained_bytes_per_second
        self.written_bytes += len(data)
        now = time.monotonic()
        if now - self.free_at > CATCH_UP_SECONDS:
            self.free_at = now
        self.free_at += len(data) / speed
        time.sleep(max(0, self.free_at - now))
        return len(data)

    def fallocate(self, path, mode, offset, size, fh):
        if not self.pace.supports_trim:
            raise _error(errno.EOPNOTSUPP)
        self.written_bytes = 0
        return 0


def _error(number):
    return OSError(number, os.strerror(number))


if __name__ == "__main__":
    from mfusepy import FUSE

    operations = PacedFile(Pace(**json.loads(sys.argv[2])))
    FUSE(operations, sys.argv[1], foreground=True, nothreads=True, direct_io=True)
