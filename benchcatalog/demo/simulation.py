"""fio's files for an invented drive: the reports and logs that a test host would upload."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from benchcatalog.demo.drives import DemoDrive
from drives.units import GB, MB
from runs.fio.records import Floats, Integers
from runs.workloads.definitions import WORKLOADS
from runs.workloads.steps import Job

NOTICE = "Simulated by the benchcatalog demo. Nothing here was measured.\n"
TIMED_SECONDS = 60
MIXED_SECONDS = 1800
# fio's histogram at log_hist_coarseness=3: eight bins to each doubling, from 128 ns.
HISTOGRAM_COLUMNS = 232
HISTOGRAM_NANOSECONDS = 128 * 2 ** ((np.arange(HISTOGRAM_COLUMNS) - 15.5) / 8)
HISTOGRAM_ROWS = 300
LATENCY_SPREAD = np.array([0.02, 0.1, 0.22, 0.32, 0.22, 0.1, 0.02])
PERCENTS = (50, 90, 95, 99, 99.9)


@dataclass(frozen=True)
class Simulated:
    """One direction, second by second."""

    bytes_per_second: Floats
    io_counts: Floats
    latency_nanoseconds: Floats
    histograms: Floats


def simulate(drive: DemoDrive, workload: str, seed: int, slowdown: float = 1) -> dict[str, bytes]:
    generator = np.random.default_rng(seed)
    files: dict[str, str] = {}
    for job in WORKLOADS[workload].jobs:
        speeds = _speeds(drive, job, generator, slowdown)
        depth = job.queue_depth / len(speeds)
        directions = {name: _with_latency(each, job, depth) for name, each in speeds.items()}
        files[f"{job.name}.json"] = NOTICE + _report(job, directions)
        if job.pattern not in ("randread", "randwrite"):
            files |= _logs(job, directions)
    return {name: text.encode() for name, text in files.items()}


def _speeds(
    drive: DemoDrive, job: Job, generator: np.random.Generator, slowdown: float
) -> dict[str, Floats]:
    if job.pattern == "write":
        return {"write": _fill(drive, generator, slowdown)}
    if job.pattern == "read":
        return {"read": drive.read_mb_per_second * MB * generator.normal(1, 0.01, TIMED_SECONDS)}
    if job.pattern == "randrw":
        iops = 1 / (1 / drive.read_iops[0] + 1 / drive.write_iops[0])
        unsteadiness = generator.normal(1, drive.stretches[-1].noise / 2 + 0.01, MIXED_SECONDS)
        speeds = iops * job.block_bytes * unsteadiness.clip(0.1)
        return {"read": speeds, "write": speeds}
    direction = job.pattern.removeprefix("rand")
    single, most = drive.read_iops if direction == "read" else drive.write_iops
    iops = most * job.queue_depth / (job.queue_depth + most / single - 1)
    return {direction: iops * job.block_bytes * generator.normal(1, 0.03, TIMED_SECONDS)}


def _fill(drive: DemoDrive, generator: np.random.Generator, slowdown: float) -> Floats:
    parts, written_bytes = [], 0.0
    for index, stretch in enumerate(drive.stretches):
        goal_bytes = min((stretch.until_gb or np.inf) * GB, drive.capacity_bytes) - written_bytes
        speed = stretch.mb_per_second * MB * (slowdown if index else 1)
        seconds = int(2 * goal_bytes / speed) + 20
        wander = np.interp(
            np.arange(seconds),
            np.arange(0, seconds + 40, 40),
            generator.normal(0, 0.4, (seconds + 79) // 40),
        )
        speeds = speed * (1 + stretch.noise * (generator.normal(0, 1, seconds) + wander)).clip(0.08)
        if stretch.stall_every_seconds:
            for start in generator.integers(3, seconds, seconds // stretch.stall_every_seconds):
                if speeds[start - 1 : start + stretch.longest_stall_seconds + 1].all():
                    speeds[
                        start : start + generator.integers(2, stretch.longest_stall_seconds + 1)
                    ] = 0
        parts.append(speeds[: max(1, speeds.cumsum().searchsorted(goal_bytes, side="right"))])
        written_bytes += parts[-1].sum()
    return np.trim_zeros(np.concatenate(parts))


def _with_latency(speeds: Floats, job: Job, queue_depth: float) -> Simulated:
    """By Little's law. A stall's wait is paid by the queue that completes after it."""
    busy = np.flatnonzero(speeds)
    counts = speeds / job.block_bytes
    waits = np.zeros(len(speeds))
    waits[busy] = np.diff(busy, prepend=-1)
    usual_seconds = queue_depth / np.maximum(counts, queue_depth / 2)
    stalled_counts = np.minimum(queue_depth, counts) * (waits > 1)
    histograms = np.zeros((len(speeds), HISTOGRAM_COLUMNS))
    for offset, share in enumerate(LATENCY_SPREAD, start=-3):
        histograms[busy, _column(usual_seconds[busy]) + offset] += (
            share * (counts - stalled_counts)[busy]
        )
    histograms[busy, _column(waits[busy])] += stalled_counts[busy]
    means = histograms @ HISTOGRAM_NANOSECONDS / np.maximum(counts, 1e-9)
    return Simulated(speeds, counts, means, histograms)


def _column(seconds: Floats) -> Integers:
    columns = np.round(8 * np.log2(seconds * 1e9 / 128) + 15.5).clip(0, HISTOGRAM_COLUMNS - 1)
    return np.asarray(columns, dtype=np.int64)


def _report(job: Job, directions: dict[str, Simulated]) -> str:
    options = {
        "rw": job.pattern,
        "bs": str(job.block_bytes),
        "iodepth": str(job.queue_depth),
        "ioengine": "libaio",
        "direct": "1",
        "filename": "/dev/simulated",
        "log_avg_msec": "1000",
        "write_bw_log": job.name,
    }
    totals = {
        name: _totals(directions[name]) if name in directions else {"io_bytes": 0}
        for name in ("read", "write")
    }
    entry = {"jobname": job.name, "groupid": 0, "error": 0, "job options": options} | totals
    return json.dumps({"fio version": "fio-3.33", "jobs": [entry]}, indent=2)


def _totals(simulated: Simulated) -> dict[str, object]:
    counts = simulated.histograms.sum(axis=0)
    at_percents = counts.cumsum().searchsorted(np.array(PERCENTS) / 100 * counts.sum())
    percentiles = zip(PERCENTS, HISTOGRAM_NANOSECONDS[at_percents], strict=True)
    return {
        "io_bytes": int(simulated.bytes_per_second.sum()),
        "runtime": 1000 * len(simulated.bytes_per_second),
        "iops": simulated.io_counts.mean(),
        "clat_ns": {"percentile": {f"{percent:f}": int(value) for percent, value in percentiles}},
        "lat_ns": {
            "mean": np.average(simulated.latency_nanoseconds, weights=simulated.io_counts),
            "max": int(HISTOGRAM_NANOSECONDS[counts.nonzero()[0][-1]]),
        },
    }


def _logs(job: Job, directions: dict[str, Simulated]) -> dict[str, str]:
    rows: dict[str, list[tuple[int, ...]]] = {"bw": [], "lat": [], "clat_hist": []}
    for name, simulated in directions.items():
        code, busy = int(name == "write"), np.flatnonzero(simulated.bytes_per_second)
        for kind, values in (
            ("bw", simulated.bytes_per_second / 1024),
            ("lat", simulated.latency_nanoseconds),
        ):
            pairs = zip(
                (1000 * (busy + 1)).tolist(), values[busy].astype(int).tolist(), strict=True
            )
            rows[kind] += [(at_ms, value, code, 0, 0) for at_ms, value in pairs]
        ends = np.unique(
            np.geomspace(1, len(simulated.io_counts), HISTOGRAM_ROWS).round().astype(int)
        )
        counts = np.add.reduceat(simulated.histograms, np.append(0, ends[:-1])).round().astype(int)
        rows["clat_hist"] += [
            (1000 * end, code, job.block_bytes, *row)
            for end, row in zip(ends.tolist(), counts.tolist(), strict=True)
        ]
    return {
        f"{job.name}_{kind}.1.log": NOTICE + _lines(sorted(each)) for kind, each in rows.items()
    }


def _lines(rows: Iterable[tuple[int, ...]]) -> str:
    return "".join(f"{str(row)[1:-1]}\n" for row in rows)
