"""Figures in words, for the terminal and the pages alike."""

from drives.units import format_block, format_bytes, format_seconds
from runs.analysis.figures import (
    CurveFigures,
    LatencyFigures,
    MeasurementFigures,
    is_sequential_write,
)

PATTERN_NAMES = {
    "write": "sequential write",
    "read": "sequential read",
    "randwrite": "random write",
    "randread": "random read",
    "rw": "sequential mixed",
    "randrw": "random mixed",
    "other": "with trims",
}
# A histogram gives its mean no more exactly than this.
ALIKE_SHARE = 0.95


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


def describe_cache(curve: CurveFigures) -> str:
    if not (cliff := curve["cliff"]):
        return "No cliff"
    return "Not recorded" if cliff["at_bytes"] is None else format_bytes(cliff["at_bytes"])


def describe_percentile(latency: LatencyFigures) -> str:
    """The 99th, with a mean of its own where it is of another quantity than the usual mean."""
    percentile = format_seconds(latency["p99"])
    if not latency["p99"] or not leaves_out_submitting(latency):
        return percentile
    mean = latency.get("clat_mean")
    return f"{percentile} once submitted" + (f" (mean {format_seconds(mean)})" if mean else "")


def leaves_out_submitting(latency: LatencyFigures) -> bool:
    """Whether its percentiles are of `clat`, and that is not known to be as good as `lat`."""
    is_alike = (latency.get("clat_mean") or 0) >= ALIKE_SHARE * (latency["mean"] or 0)
    return latency["percentile_source"] == "clat" and not is_alike
