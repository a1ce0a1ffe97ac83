"""Reading back samples of a stamped write, to find a drive that does not keep its data.

Not by fio's own verify, whose checksums would slow the measured write on a fast drive.
"""

import errno
import mmap
import os
import sys
from collections.abc import Iterator

from runs.worker.benchmark.jobfile import STAMPED_BYTES, stamp_place
from runs.worker.benchmark.tuning import Tuning
from runs.worker.devices import scratch
from runs.worker.devices.platforms import native
from runs.worker.devices.platforms.interface import Reader
from runs.worker.devices.scratch import Target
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
    for file, size_bytes in scratch.pieces(target):
        with native.reading(file, direct=job.direct) as read:
            for start in starts:
                if 0 <= (offset := start - before_bytes) < size_bytes:
                    yield _is_kept(read, offset, place)
        before_bytes += size_bytes


def _is_kept(read: Reader, offset: int, place: slice) -> bool:
    # A direct read needs memory that starts at a page.
    with mmap.mmap(-1, SAMPLE_BYTES) as sample:
        try:
            read(sample, offset)
        except OSError as error:
            # Some fakes refuse to read what they dropped, and btrfs what fails its checksum.
            if error.errno not in (errno.EIO, errno.ENODATA, errno.EILSEQ):
                raise
            return False
        return all(
            (offset + start).to_bytes(8, sys.byteorder) in sample[start:][place]
            for start in range(0, SAMPLE_BYTES, STAMPED_BYTES)
        )
