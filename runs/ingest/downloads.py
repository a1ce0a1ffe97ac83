"""A run's raw files as one zip, made while it is sent."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

from runs.ingest.raw_files import open_for_download
from runs.models import RawFile

BLOCK_BYTES = 2**18


class _Outbox(io.RawIOBase):
    """Holds what zipfile has written until it is taken."""

    def __init__(self) -> None:
        self.blocks: list[bytes] = []

    def write(self, data: Any) -> int:
        self.blocks.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        taken, self.blocks = b"".join(self.blocks), []
        return taken


def zipped(raw_files: Sequence[RawFile]) -> Iterator[bytes]:
    """Under their own names and folders, so that `analyze` reads it as the site did."""
    outbox = _Outbox()
    # Level 0, so that strangers cannot keep the CPU busy. Some unzippers cannot stream "stored".
    with zipfile.ZipFile(outbox, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        for raw_file in raw_files:
            is_large = raw_file.size_bytes > zipfile.ZIP64_LIMIT // 2
            with (
                open_for_download(str(raw_file.file)) as stream,
                archive.open(raw_file.name, "w", force_zip64=is_large) as packed,
            ):
                while block := stream.read(BLOCK_BYTES):
                    packed.write(block)
                    yield outbox.take()
    yield outbox.take()
