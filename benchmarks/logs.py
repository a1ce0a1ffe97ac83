"""Long simulated logs of a drive that falls off a cliff."""

from pathlib import Path

import numpy as np

from drives.units import MB
from runs.fio.records import Floats, Integers

BLOCK_BYTES = 128 * 1024
QUEUE_DEPTH = 32
FAST_BYTES_PER_SECOND = 480 * MB
SLOW_BYTES_PER_SECOND = 90 * MB
FAST_SHARE_OF_ROWS = 0.1
ROWS_PER_WRITE = 100_000


def write_windowed_log(path: Path, rows: int) -> None:
    """Bandwidth, a row a second. It has no stalls, since fio-plot would then draw a flat zero."""
    times_ms = 1000 * np.arange(1, rows + 1)
    _write(path, times_ms, (_speeds(rows) / 1024).astype(int), block_bytes=0)


def write_per_io_log(path: Path, rows: int) -> None:
    """Latency, the kind that takes most work: it gives speeds, means, maxima and percentiles."""
    waits_seconds = BLOCK_BYTES / _speeds(rows)
    spread = np.random.default_rng(1).lognormal(0, 0.3, rows)
    latencies_ns = (QUEUE_DEPTH * waits_seconds * spread * 1e9).astype(int)
    _write(path, (waits_seconds.cumsum() * 1000).astype(int), latencies_ns, BLOCK_BYTES)


def _speeds(rows: int) -> Floats:
    is_fast = np.arange(rows) < FAST_SHARE_OF_ROWS * rows
    noise = np.random.default_rng(0).normal(1, 0.05, rows)
    return np.where(is_fast, FAST_BYTES_PER_SECOND, SLOW_BYTES_PER_SECOND) * noise


def _write(path: Path, times_ms: Integers, values: Integers, block_bytes: int) -> None:
    with path.open("w") as log:
        for start in range(0, len(values), ROWS_PER_WRITE):
            part = slice(start, start + ROWS_PER_WRITE)
            pairs = zip(times_ms[part].tolist(), values[part].tolist(), strict=True)
            log.writelines(f"{at}, {value}, 1, {block_bytes}, 0\n" for at, value in pairs)
