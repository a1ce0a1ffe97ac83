"""Reading back samples of a stamped write, to find a drive that does not keep its data.

Not by fio's own verify, whose checksums would slow the measured write on a fast drive.
"""

import errno
import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from runs.worker.benchmark.jobfile import STAMPED_BYTES, stamp_place
from runs.worker.benchmark.tuning import Tuning
from runs.worker.devices import scratch
from runs.worker.devices.platforms import native
from runs.worker.devices.platforms.interface import Reader
from runs.worker.devices.scratch import Target
from runs.worker.errors import RunError
from runs.workloads.steps import KIB, Job

# They take a hard drive about 5 s.
SAMPLES = 500
SAMPLE_BYTES = 16 * KIB


def samples_kept(job: Job, target: Target, tuning: Tuning) -> Iterator[bool]:
    """For samples spread evenly from the first byte to the last: whether each is still there."""
    for file, _ in scratch.pieces(target):
        with file.open("r+b") as opened:
            os.fsync(opened.fileno())
    written_bytes = job.span_bytes(target.size_bytes)
    last = written_bytes // SAMPLE_BYTES - 1
    starts = sorted({number * last // (SAMPLES - 1) * SAMPLE_BYTES for number in range(SAMPLES)})
    before_bytes, place = 0, stamp_place(tuning)
    readable, answers = None, set()
    for file, size_bytes in scratch.pieces(target):
        with native.reading(file, direct=job.direct) as read:
            for start in starts:
                if 0 <= (offset := start - before_bytes) < size_bytes:
                    answers.add(is_kept := _is_kept(read, offset, place))
                    if is_kept:
                        readable = readable or (file, offset)
                    yield bool(is_kept)
        before_bytes += size_bytes
    # Wrong data proves a loss, whatever follows it. A refusal alone does not: a reader whose card
    # is pulled stays attached, and refuses even what it gave before.
    if False in answers or None not in answers:
        return
    if not (readable and _still_reads(*readable, place, direct=job.direct)):
        raise RunError("The drive was disconnected, or has stopped answering.")


def _still_reads(file: Path, offset: int, place: slice, *, direct: bool) -> bool:
    with suppress(OSError), native.reading(file, direct=direct) as read:
        return _is_kept(read, offset, place) is not None
    return False


def _is_kept(read: Reader, offset: int, place: slice) -> bool | None:
    """None if it cannot be read."""
    # A direct read needs memory that starts at a page.
    with mmap.mmap(-1, SAMPLE_BYTES) as sample:
        try:
            read(sample, offset)
        except OSError as error:
            # Some fakes refuse to read what they dropped, and btrfs what fails its checksum.
            if error.errno not in (errno.EIO, errno.ENODATA, errno.EILSEQ):
                raise
            return None
        return all(
            (offset + start).to_bytes(8, sys.byteorder) in sample[start:][place]
            for start in range(0, SAMPLE_BYTES, STAMPED_BYTES)
        )
