"""A simulated sweep in bench-fio's layout: a report for each step, and five logs for each job."""

import json
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from runs.fio.records import Floats

STEPS = (1, 2, 4, 8, 16, 32, 64)
SECONDS = 60
# bench-fio's default, which makes 120 rows to a log.
WINDOW_MS = 500
ROWS = SECONDS * 1000 // WINDOW_MS
SINGLE_IOPS, MOST_IOPS = 9_000, 90_000
# Real fio output, whose figures are replaced, so that a report has its true size.
REAL_REPORT = Path(__file__).parents[1] / "tests/fio_output/numjobs-group/result.json"


def write_sweep(
    folder: Path,
    patterns: list[str],
    block_kib: int,
    *,
    depths: Sequence[int] = STEPS,
    job_counts: Sequence[int] = STEPS,
    single_iops: float = SINGLE_IOPS,
) -> Path:
    """By default, 49 reports and 4,445 logs for each pattern."""
    folder /= f"{block_kib}k"
    folder.mkdir(parents=True)
    generator = np.random.default_rng(block_kib)
    for pattern, depth, jobs in product(patterns, depths, job_counts):
        total_iops = MOST_IOPS / (1 + (MOST_IOPS / single_iops - 1) / (depth * jobs))
        iops = total_iops / jobs * generator.normal(1, 0.05, (jobs, ROWS))
        prefix = f"{pattern}-iodepth-{depth}-numjobs-{jobs}"
        options = {
            "rw": pattern,
            "bs": f"{block_kib}k",
            "iodepth": depth,
            "numjobs": jobs,
            "filename": "/dev/simulated",
            "ioengine": "libaio",
            "direct": 1,
            "runtime": SECONDS,
            "group_reporting": 1,
            "log_avg_msec": WINDOW_MS,
            **{f"write_{kind}_log": prefix for kind in ("bw", "lat", "iops")},
        }
        report = _report(options, iops, block_kib)
        (folder / f"{pattern}-{depth}-{jobs}.json").write_text(json.dumps(report, indent=2))
        waits_ns = depth / iops * 1e9
        logs = {"bw": iops * block_kib, "iops": iops, "lat": waits_ns}
        for kind, values in (logs | {"clat": 0.98 * waits_ns, "slat": 0.02 * waits_ns}).items():
            for job, of_job in enumerate(values, start=1):
                text = _log(of_job, "write" in pattern, generator)
                (folder / f"{prefix}_{kind}.{job}.log").write_text(text)
    return folder


def _log(values: Floats, writes: bool, generator: np.random.Generator) -> str:
    times_ms = WINDOW_MS * np.arange(1, ROWS + 1) + generator.integers(0, 3, ROWS)
    pairs = zip(times_ms.tolist(), values.astype(int).tolist(), strict=True)
    return "".join(f"{at}, {value}, {writes:d}, 0, 0\n" for at, value in pairs)


def _report(options: dict[str, Any], iops: Floats, block_kib: int) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(REAL_REPORT.read_text())
    del report["global options"]
    job = report["jobs"][0]
    job["job options"] = {name: str(value) for name, value in options.items()}
    job["job_runtime"] = SECONDS * 1000 * len(iops)
    job["iodepth_level"] = {str(options["iodepth"]): 100.0}
    io_count = int(iops.sum() * WINDOW_MS / 1000)
    job["write"] |= {"io_bytes": io_count * block_kib * 1024, "io_kbytes": io_count * block_kib}
    job["write"] |= {"total_ios": io_count, "iops": io_count / SECONDS, "runtime": SECONDS * 1000}
    job["write"]["lat_ns"]["mean"] = options["iodepth"] / iops.mean() * 1e9
    if "read" in options["rw"]:
        job["read"], job["write"] = job["write"], job["read"]
    return report
