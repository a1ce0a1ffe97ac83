"""A stream over one of many small files that are kept in a single temporary one."""

import io
import os
from typing import IO, Any


class Slice(io.RawIOBase):
    """One of many small files that are kept in a single temporary one."""

    def __init__(self, spool: IO[bytes], start: int, size_bytes: int) -> None:
        self.spool = spool
        self.start = start
        self.size_bytes = size_bytes
        self.position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = max(0, (0, self.position, self.size_bytes)[whence] + offset)
        return self.position

    def readinto(self, buffer: Any) -> int:
        wanted = max(0, min(len(buffer), self.size_bytes - self.position))
        data = os.pread(self.spool.fileno(), wanted, self.start + self.position)
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)

    def reopen(self) -> IO[bytes]:
        return io.BufferedReader(Slice(self.spool, self.start, self.size_bytes))
