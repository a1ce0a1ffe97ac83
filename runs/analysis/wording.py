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
}


def describe_workload(figures: MeasurementFigures, *, with_depth: bool = True) -> str:
    workload = figures["workload"]
    assumed = "sequential write (assumed)" if is_sequential_write(figures) else "unknown pattern"
    parts = [PATTERN_NAMES.get(workload["pattern"] or "", assumed)]
    if workload["block_bytes"]:
        parts.append(format_block(workload["block_bytes"]))
    if workload["queue_depth"] and with_depth:
        parts.append(f"queue depth {workload['queue_depth']}")
    if (workload["jobs"] or 1) > 1:
        parts.append(f"{workload['jobs']} jobs")
    if workload["direct"] is False:
        parts.append("buffered")
    return ", ".join(parts)
