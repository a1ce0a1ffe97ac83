"""A recording from logs that have no report, with what stays in doubt without one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from runs.fio.jobs.names import workload_from_name
from runs.fio.jobs.observed import INTERRUPTED, nearest_block_bytes
from runs.fio.jobs.options import fill_unknown, whole_number, workload_from_options
from runs.fio.jobs.pacing import pacing_warnings
from runs.fio.jobs.targets import several_targets
from runs.fio.logs.tracks import Flow
from runs.fio.pairing import Pairing
from runs.fio.recordings.latency_unit import (
    UNKNOWN_UNIT,
    latency_unit_ns,
    may_be_microseconds,
    with_latency_in,
)
from runs.fio.recordings.log_set import GroupLogs, Summed
from runs.fio.recordings.pauses import without_explained_pauses
from runs.fio.recordings.trace import (
    starting_at,
    throughput_logs,
    trace_of,
    with_latency,
    with_partial_end_shortened,
    without_ragged_end,
)
from runs.fio.records import (
    MAX_COUNT,
    Job,
    Latency,
    Note,
    Recording,
    Report,
    Totals,
    Trace,
    Workload,
)
from runs.fio.warnings import WarningCode, warning

# fio's timer misses a tick now and then, most often at the start.
MAX_DOUBTFUL_SHARE = 0.02
DOUBTFUL_AT_START = 2


def recording_from_logs(pairing: Pairing, logs: GroupLogs, stated: Workload) -> Recording | None:
    workload = _described(pairing, stated)
    if not (found := throughput_logs(logs, workload.block_bytes)):
        return None
    summed, unit_bytes = found
    traces = {
        direction: _trace(direction, summed, unit_bytes, logs)
        for direction, flow in summed.flows.items()
        if flow.amounts.sum() * unit_bytes >= 1
    }
    if not traces or not all(1 <= trace.bytes[-1] < MAX_COUNT for trace in traces.values()):
        return None
    trace = traces.get("write") or traces["read"]
    if io_count := _io_count(logs, trace.direction):
        block_bytes = nearest_block_bytes(round(trace.bytes[-1] / io_count))
        workload = fill_unknown(workload, Workload(block_bytes=block_bytes))
    if len(traces) > 1 and not summed.mixes_directions:
        # Reads before or after it, such as a check, leave it a plain write.
        workload = fill_unknown(workload, Workload(pattern="write"))
    if not pairing.options:
        mix = "rw" if summed.mixes_directions else trace.direction
        workload = with_pattern_of_offsets(workload, pairing, mix)
    unit_warnings = []
    if trace.latency and may_be_microseconds(pairing):
        count = _totals_of(trace, io_count, workload.block_bytes).io_count
        unit_ns = latency_unit_ns(trace, count, workload, summed.jobs)
        traces = {d: with_latency_in(each, unit_ns) for d, each in traces.items()}
        trace, unit_warnings = traces[trace.direction], [] if unit_ns else [UNKNOWN_UNIT]
    totals = {d: _totals_of(traces[d], _io_count(logs, d), workload.block_bytes) for d in traces}
    name = pairing.logs[0].name
    return Recording(
        name=name.prefix or "log",
        workload=replace(workload, jobs=workload.jobs or _logged_jobs(pairing, summed)),
        totals=totals,
        trace=without_explained_pauses(trace, workload),
        warnings=[
            *logs.warnings,
            *unit_warnings,
            *_doubts(pairing, workload, summed, trace),
            *_from_job_file(pairing, totals, trace),
        ],
        file=min(pairing.logs, key=lambda log: (log.name.kind != "bw", log.file)).file,
        job_name=name.prefix,
        host=name.host,
    )


def with_pattern_of_offsets(workload: Workload, pairing: Pairing, mix: str) -> Workload:
    """Offsets outweigh a log's name and the uploader's word. `mix` is read, write or rw."""
    is_random = any(log.layout.has_random_offsets for log in pairing.logs)
    if is_random and workload.pattern in (None, "read", "write", "rw"):
        return replace(workload, pattern=f"rand{mix}")
    return workload


def _described(pairing: Pairing, stated: Workload) -> Workload:
    """By the job file, then by the uploader, then by the log's name."""
    name = pairing.logs[0].name
    workload = workload_from_options(pairing.options, complete=bool(pairing.options))
    workload = replace(workload, jobs=whole_number(pairing.options, "numjobs"))
    named = workload_from_name(name.folder, name.prefix)
    return fill_unknown(fill_unknown(workload, stated), named)


def _trace(direction: str, summed: Summed, unit_bytes: int, logs: GroupLogs) -> Trace:
    flow = summed.flows[direction]
    trace = without_ragged_end(trace_of(direction, flow, unit_bytes), flow)
    trace = with_latency(with_partial_end_shortened(trace), logs)
    # The time before a direction's turn is no stall.
    came_second = any(other.start_ms < flow.start_ms for other in summed.flows.values())
    if came_second and not summed.mixes_directions:
        return starting_at(trace, flow.start_ms / 1000)
    return trace


def _logged_jobs(pairing: Pairing, summed: Summed) -> int | None:
    return None if pairing.logs[0].name.sums_all_jobs else summed.jobs


def _io_count(logs: GroupLogs, direction: str) -> float | None:
    for kind, summed in logs.by_kind.items():
        if (flow := summed.flows.get(direction)) and (summed.per_io or kind == "iops"):
            return flow.io_count or float(flow.amounts.sum())
    return None


def _totals_of(trace: Trace, io_count: float | None, block_bytes: int | None) -> Totals:
    size_bytes = round(trace.bytes[-1])
    io_count = io_count or (size_bytes / block_bytes if block_bytes else None)
    latency = Latency()
    if trace.latency and not np.isnan(trace.latency.maximum).all():
        latency = Latency(maximum=float(np.nanmax(trace.latency.maximum)))
    return Totals(size_bytes, float(trace.seconds[-1]), io_count, latency)


def _doubts(pairing: Pairing, workload: Workload, summed: Summed, trace: Trace) -> Iterator[Note]:
    if pairing.logs[0].name.sums_all_jobs:
        message = "--bandwidth-log adds up every job and stage of a run. Use write_bw_log."
        yield warning(WarningCode.LOG_AMBIGUOUS, message)
        return
    if why := _why_gaps_are_doubtful(pairing, summed.flows[trace.direction], summed.jobs):
        yield warning(WarningCode.LOG_AMBIGUOUS, why)
    if miscount := _job_count_doubt(pairing, workload.jobs, summed.jobs):
        yield miscount
    if pairing.interrupted:
        yield INTERRUPTED


def _why_gaps_are_doubtful(pairing: Pairing, flow: Flow, jobs: int) -> str | None:
    if flow.is_sparse and "log_avg_msec" not in pairing.options:
        return (
            "Many windows have no row, so their length is a guess and the speed may be far off. "
            "Add the report or the job file."
        )
    windows = jobs * flow.end_ms / flow.grid.step_ms
    if flow.doubtful_gaps > MAX_DOUBTFUL_SHARE * windows + DOUBTFUL_AT_START:
        return "Many single rows are missing. Only the report can tell if those were stalls."
    return None


def _job_count_doubt(pairing: Pairing, ran: int | None, logged: int) -> Note | None:
    numbers = {log.name.job_number or 1 for log in pairing.logs}
    expected = ran or (max(numbers) if len(numbers) > 1 else 1)
    if logged < expected:
        message = f"Only {logged} of {expected} jobs have a usable log: speeds are too low."
        return warning(WarningCode.LOG_MISSING, message)
    if ran and logged > ran:
        message = f"There are logs of {logged} jobs, but only {ran} ran."
        return warning(WarningCode.LOG_AMBIGUOUS, message)
    if not ran and len(numbers) > 1:
        message = f"Nothing says if the {logged} jobs ran together. Add the report or the job file."
        return warning(WarningCode.JOBS_ASSUMED_TOGETHER, message)
    return None


def _from_job_file(pairing: Pairing, totals: dict[str, Totals], trace: Trace) -> Iterator[Note]:
    if not pairing.members:
        return
    job = Job("", 0, totals, pairing.options, options_complete=True, members=pairing.members)
    yield from pacing_warnings([job], trace)
    report = Report("", (), [job], is_json=False, interrupted=False)
    if several := several_targets(report, [job]):
        yield several
