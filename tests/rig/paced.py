"""A simulated drive with known behaviour: a loop device over a FUSE file that paces its writes.

Unless `kept_bytes` is set, it drops what is written and reads as zeros.
"""

import errno
import json
import os
import stat
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from itertools import cycle
from pathlib import Path

import pytest

from tests.programs import require, require_root, wait_for
from tests.rig.loops import MIB, loop_device

FILE_NAME = "disk"
# Lateness up to this is made up for, so that a busy machine does not lower the mean speed.
CATCH_UP_SECONDS = 0.2
# A shorter gap between writes is a busy machine, and no rest for the cache.
LEAST_IDLE_SECONDS = 1.5
PAGE_BYTES = 4096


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
    flush_seconds: float = 0
    # In place of cache_bytes: the cache is this share of the free space.
    cache_share: float | None = None
    # How fast idle time empties the cache.
    recovery_bytes_per_second: float = 0
    # What it really stores. Below size_bytes, it is a fake.
    kept_bytes: int = 0
    # A fake drops what is written past that, or wraps it round onto earlier data.
    wraps: bool = False
    unreadable_mebibytes: tuple[int, ...] = ()
    # A worn-out card accepts writes and keeps its old data.
    worn_out_after_bytes: int | None = None
    # Each read and write takes this much longer, which slows small blocks most.
    request_seconds: float = 0
    # Writes of one page go through these stages, over and over: a count of pages, and their IOPS.
    page_stages: tuple[tuple[int, float], ...] = ()
    # Once it has taken this much, the next write or discard waits for the test: see `held`.
    holds_after_bytes: int | None = None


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


@contextmanager
def held(loop):
    """Waits until the disk has come to `holds_after_bytes`, and lets it go on afterwards."""
    marker = _hold_marker(loop.backing_file.parent)
    wait_for(marker.exists, "the paced disk to hold")
    try:
        yield
    finally:
        marker.unlink()


def _hold_marker(folder):
    return folder.with_name(f"{folder.name}.held")


class Cache:
    """Says how long each write takes."""

    def __init__(self, pace):
        self.pace = pace
        self.written_bytes = 0
        # Writing the same addresses again does not fill the drive.
        self.used_bytes = 0
        self.room_bytes = self.size_bytes()

    def size_bytes(self):
        if self.pace.cache_share is None:
            return self.pace.cache_bytes
        return self.pace.cache_share * max(0, self.pace.size_bytes - self.used_bytes)

    def idle(self, seconds):
        freed_bytes = seconds * self.pace.recovery_bytes_per_second
        if freed_bytes:
            self.room_bytes = min(self.size_bytes(), self.room_bytes + freed_bytes)

    def seconds_for(self, offset, length):
        cached = min(length, self.room_bytes)
        self.room_bytes -= cached
        self.written_bytes += length
        self.used_bytes = max(self.used_bytes, offset + length)
        return (
            cached / self.pace.burst_bytes_per_second
            + (length - cached) / self.pace.sustained_bytes_per_second
        )


class Flash:
    """What the drive really stores, page by page."""

    def __init__(self, pace):
        self.pace = pace
        self.pages = {}

    def read(self, offset, length):
        if not self.pace.kept_bytes:
            return bytes(length)
        starts = range(offset - offset % PAGE_BYTES, offset + length, PAGE_BYTES)
        pages = (self.pages.get(self._address(start), bytes(PAGE_BYTES)) for start in starts)
        return b"".join(pages)[offset % PAGE_BYTES :][:length]

    def write(self, offset, data):
        """In whole pages, as fio and the kernel's cache write."""
        if not self.pace.kept_bytes:
            return
        for start in range(0, len(data), PAGE_BYTES):
            if (address := self._address(offset + start)) < self.pace.kept_bytes:
                self.pages[address] = data[start : start + PAGE_BYTES]

    def _address(self, offset):
        return offset % self.pace.kept_bytes if self.pace.wraps else offset


class PacedFile:
    """The FUSE operations."""

    use_ns = True

    def __init__(self, pace, folder):
        self.pace = pace
        self.hold_marker, self.holds_after_bytes = _hold_marker(folder), pace.holds_after_bytes
        self.cache, self.flash = Cache(pace), Flash(pace)
        self.free_at = time.monotonic()
        self.page_iops = (iops for count, iops in cycle(pace.page_stages) for _ in range(count))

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
        pace = self.pace
        if not pace.readable or offset // MIB in pace.unreadable_mebibytes:
            raise _error(errno.EIO)
        if pace.request_seconds:
            time.sleep(pace.request_seconds)
        return self.flash.read(offset, max(0, min(size, pace.size_bytes - offset)))

    def write(self, path, data, offset, fh):
        self._hold_if_due()
        if self._is_past(self.pace.fails_after_bytes):
            raise _error(errno.EIO)
        now = time.monotonic()
        if now - self.free_at > LEAST_IDLE_SECONDS:
            self.cache.idle(now - self.free_at)
        if now - self.free_at > CATCH_UP_SECONDS:
            self.free_at = now
        if not self._is_past(self.pace.worn_out_after_bytes):
            self.flash.write(offset, data)
        seconds = self.pace.request_seconds + self.cache.seconds_for(offset, len(data))
        if self.pace.page_stages and len(data) == PAGE_BYTES:
            seconds = 1 / next(self.page_iops)
        self.free_at += seconds
        time.sleep(max(0, self.free_at - time.monotonic()))
        return len(data)

    def fsync(self, path, datasync, fh):
        time.sleep(self.pace.flush_seconds)
        return 0

    def fallocate(self, path, mode, offset, size, fh):
        self._hold_if_due()
        if not self.pace.supports_trim:
            raise _error(errno.EOPNOTSUPP)
        self.cache, self.flash = Cache(self.pace), Flash(self.pace)
        return 0

    def _hold_if_due(self):
        if self._is_past(self.holds_after_bytes):
            self.holds_after_bytes = None
            self.hold_marker.touch()
            wait_for(lambda: not self.hold_marker.exists(), "the test to let the disk go on")

    def _is_past(self, limit_bytes):
        return limit_bytes is not None and self.cache.written_bytes >= limit_bytes


def _error(number):
    return OSError(number, os.strerror(number))


if __name__ == "__main__":
    from mfusepy import FUSE

    # Ahead of whatever else the machine is doing, or that would set the pace.
    os.setsid()
    os.nice(-15)
    with suppress(OSError):
        Path("/proc/self/autogroup").write_text("-15")
    operations = PacedFile(Pace(**json.loads(sys.argv[2])), Path(sys.argv[1]))
    FUSE(operations, sys.argv[1], foreground=True, nothreads=True, direct_io=True)
