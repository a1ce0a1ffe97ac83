"""Figures in words, for the terminal and the pages alike."""

from drives.units import format_block
from runs.analysis.figures import MeasurementFigures, is_sequential_write

PATTERN_NAMES = {
    "write": "sequential write",
    "read": "sequential read",
    "randwrite": "random write",
    "randread": "random read",
    "rw": "sequential mixed",
    "randrw": "random mixed",
    "other": "with trims",
}


def describe_workload(figures: MeasurementFigures, *, with_depth: bool = True) -> str:
    workload = figures["workload"]
    # Only a log is taken to be sequential. A report that gives no pattern could be of any.
    is_assumed = is_sequential_write(figures) and figures["curve"]
    assumed = "sequential write (assumed)" if is_assumed else "unknown pattern"
    parts = [PATTERN_NAMES.get(workload["pattern"] or "", assumed)]
    if workload["block_bytes"]:
        parts.append(format_block(workload["block_bytes"]))
    if workload["queue_depth"] and with_depth:
        parts.append(f"queue depth {workload['queue_depth']}")
    if (workload["jobs"] or 1) > 1:
        parts.append(f"{workload['jobs']} jobs")
    if workload.get("flushes"):
        parts.append("each block flushed")
    if workload["direct"] is False:
        parts.append("buffered")
    return ", ".join(parts)
