"""fio's files for an invented drive: the reports and logs that a test host would upload."""

import json
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from benchcatalog.demo.behaviour import DriveInUse
from benchcatalog.demo.drives import DemoDrive
from runs.fio.jobs.observed import BAD_BLOCK_ERROR
from runs.fio.records import Floats, Integers
from runs.workloads.definitions import BLOCK_SIZES, STEADY_STATE, WORKLOADS
from runs.workloads.rounds import is_steady
from runs.workloads.steps import Discard, Job, Rest, Settings

NOTICE = "Simulated by the benchcatalog demo. Nothing here was measured.\n"
# A longer rest than the usual one, so that even the largest cache is free after it.
SETTINGS = Settings(rest_seconds=900)
# fio's histogram at log_hist_coarseness=3: eight bins to each doubling, and 128 ns at column 15.5.
HISTOGRAM_COLUMNS = 232
HISTOGRAM_NANOSECONDS = 128 * 2 ** ((np.arange(HISTOGRAM_COLUMNS) - 15.5) / 8)
HISTOGRAM_ROWS = 300
# The share of I/Os in each of the columns around the usual latency.
LATENCY_SPREAD = np.array([0.02, 0.1, 0.22, 0.32, 0.22, 0.1, 0.02])
PERCENTS = (50, 90, 95, 99, 99.9)

Json = dict[str, object]


@dataclass(frozen=True)
class Simulated:
    """One direction, second by second. The histograms' rows cover more time as it passes."""

    bytes_per_second: Floats
    io_counts: Floats
    latency_nanoseconds: Floats
    histograms: Floats


def simulate(drive: DemoDrive, workload: str, seed: int, slowdown: float = 1) -> dict[str, bytes]:
    in_use = DriveInUse(drive, seed, slowdown)
    files: dict[str, str] = {}
    round_speeds: list[float] = []
    for step in WORKLOADS[workload].steps(SETTINGS):
        if isinstance(step, Discard):
            in_use.discard()
        elif isinstance(step, Rest):
            in_use.rest(step.seconds)
        else:
            speeds = in_use.run(step)
            files |= _files(drive, step, speeds)
            if step.is_round:
                round_speeds.append(float(speeds["write"].mean()))
            if is_steady(round_speeds):
                break
    return {name: (NOTICE + text).encode() for name, text in files.items()}


def _files(drive: DemoDrive, job: Job, speeds: dict[str, Floats]) -> dict[str, str]:
    depth = job.queue_depth / len(speeds)
    directions = {name: _with_latency(each, job, depth) for name, each in speeds.items()}
    files = {f"{job.name}.json": _report(drive, job, directions)}
    # Logs take most of the demo's time to load, so only jobs whose curves matter have them.
    is_step = job.name.startswith((STEADY_STATE, BLOCK_SIZES))
    if job.pattern in ("randread", "randwrite") or job.flushes or job.verifies or is_step:
        return files
    logs = _window_logs(directions)
    if job.span_bytes(drive.capacity_bytes) > drive.capacity_bytes - job.block_bytes:
        logs["clat_hist"] = _histogram_log(job, directions)
    return files | {f"{job.name}_{kind}.1.log": text for kind, text in logs.items()}


def _with_latency(speeds: Floats, job: Job, queue_depth: float) -> Simulated:
    """By Little's law. A stall's wait is paid by the queue that completes after it."""
    busy = np.flatnonzero(speeds)
    counts, waits = speeds[busy] / job.block_bytes, np.diff(busy, prepend=-1)
    stalled_counts = np.where(waits > 1, np.minimum(queue_depth, counts), 0)
    usual_columns = _column(queue_depth / np.maximum(counts, queue_depth / 2))
    offsets = np.arange(len(LATENCY_SPREAD)) - len(LATENCY_SPREAD) // 2
    columns = np.column_stack((usual_columns[:, None] + offsets, _column(waits)))
    weights = np.column_stack((np.outer(counts - stalled_counts, LATENCY_SPREAD), stalled_counts))
    row_ends = _histogram_ends(len(speeds))
    cells = row_ends.searchsorted(busy + 1)[:, None] * HISTOGRAM_COLUMNS + columns
    histograms = np.bincount(cells.ravel(), weights.ravel(), len(row_ends) * HISTOGRAM_COLUMNS)
    means = np.zeros(len(speeds))
    means[busy] = (weights * HISTOGRAM_NANOSECONDS[columns]).sum(axis=1) / counts
    rows = histograms.astype(float).reshape(len(row_ends), -1)
    return Simulated(speeds, speeds / job.block_bytes, means, rows)


def _column(seconds: Floats | Integers) -> Integers:
    columns = np.interp(
        np.log(seconds * 1e9), np.log(HISTOGRAM_NANOSECONDS), range(HISTOGRAM_COLUMNS)
    )
    return np.asarray(columns.round(), dtype=np.int64)


def _histogram_ends(seconds: int) -> Integers:
    return np.unique(np.geomspace(1, seconds, HISTOGRAM_ROWS).round().astype(np.int64))


def _report(drive: DemoDrive, job: Job, directions: dict[str, Simulated]) -> str:
    # A pass goes on for a moment after its last whole second.
    pass_bytes = (
        None if job.limit_seconds else job.span_bytes(drive.capacity_bytes) // len(directions)
    )
    entry: Json = {
        "jobname": job.name,
        "groupid": 0,
        "error": 0,
        "job options": _options(drive, job),
    }
    for name in ("read", "write"):
        entry[name] = (
            _totals(directions[name], pass_bytes) if name in directions else {"io_bytes": 0}
        )
    if job.flushes:
        entry |= _with_flushes(drive, directions["write"])
    if job.verifies and not job.write_share and drive.kept_bytes:
        bad_blocks = (drive.capacity_bytes - drive.kept_bytes) // job.block_bytes
        entry |= {"error": BAD_BLOCK_ERROR, "total_err": bad_blocks}
    return json.dumps({"fio version": "fio-3.33", "jobs": [entry]}, indent=2)


def _options(drive: DemoDrive, job: Job) -> dict[str, str]:
    options = {
        "rw": job.pattern,
        "bs": job.block_bytes,
        "iodepth": job.queue_depth,
        "ioengine": "libaio",
        "direct": 1,
        "filename": "/dev/simulated",
        "offset": job.offset_bytes(drive.capacity_bytes),
        "size": job.span_bytes(drive.capacity_bytes),
        "log_avg_msec": 1000,
        "write_bw_log": job.name,
        "fdatasync": int(job.flushes),
        "verify": "crc32c" if job.verifies else None,
    }
    return {name: str(value) for name, value in options.items() if value}


def _totals(simulated: Simulated, pass_bytes: int | None = None) -> Json:
    done_bytes = pass_bytes or int(simulated.bytes_per_second.sum())
    latency = _latency(simulated)
    return {
        "io_bytes": done_bytes,
        "runtime": round(1000 * done_bytes / simulated.bytes_per_second.mean()),
        "iops": simulated.io_counts.mean(),
        "clat_ns": {"percentile": latency.pop("percentile")},
        "lat_ns": latency,
    }


def _with_flushes(drive: DemoDrive, writes: Simulated) -> Json:
    """fio times a write and the flush after it apart."""
    write_share = 1 / (1 + drive.write_iops[0] * drive.flush_milliseconds / 1000)
    write, flush = _latency(writes, write_share), _latency(writes, 1 - write_share)
    return {
        "write": _totals(writes)
        | {"clat_ns": {"percentile": write.pop("percentile")}, "lat_ns": write},
        "sync": {"lat_ns": flush | {"N": round(writes.io_counts.sum())}},
    }


def _latency(simulated: Simulated, share: float = 1) -> Json:
    counts, nanoseconds = simulated.histograms.sum(axis=0), share * HISTOGRAM_NANOSECONDS
    at_percents = counts.cumsum().searchsorted(np.array(PERCENTS) / 100 * counts.sum())
    percentiles = zip(PERCENTS, nanoseconds[at_percents], strict=True)
    return {
        "mean": np.average(nanoseconds, weights=counts),
        "max": int(nanoseconds[counts.nonzero()[0][-1]]),
        "percentile": {f"{percent:f}": int(value) for percent, value in percentiles},
    }


def _window_logs(directions: dict[str, Simulated]) -> dict[str, str]:
    rows: dict[str, list[tuple[int, int, int]]] = {"bw": [], "lat": []}
    for name, simulated in directions.items():
        code, busy = int(name == "write"), np.flatnonzero(simulated.bytes_per_second)
        ends_ms = (1000 * (busy + 1)).tolist()
        for kind, values in (
            ("bw", simulated.bytes_per_second / 1024),
            ("lat", simulated.latency_nanoseconds),
        ):
            rows[kind] += zip(ends_ms, values[busy].astype(int).tolist(), repeat(code))
    return {
        kind: "".join([f"{at_ms}, {value}, {code}, 0, 0\n" for at_ms, value, code in sorted(each)])
        for kind, each in rows.items()
    }


def _histogram_log(job: Job, directions: dict[str, Simulated]) -> str:
    rows = [
        [1000 * end, int(name == "write"), job.block_bytes, *counts]
        for name, simulated in directions.items()
        for end, counts in zip(
            _histogram_ends(len(simulated.io_counts)).tolist(),
            simulated.histograms.round().astype(int).tolist(),
            strict=True,
        )
    ]
    return "".join(f"{str(row).strip('[]')}\n" for row in sorted(rows))
