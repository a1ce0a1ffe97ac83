"""Reports and summed logs joined into recordings."""

from dataclasses import replace

import numpy as np

from runs.fio.groups import Group
from runs.fio.log_set import GroupLogs, LogSet, Summed
from runs.fio.names import workload_from_name
from runs.fio.observed import nearest_block_bytes
from runs.fio.options import fill_unknown, whole_number, workload_from_options
from runs.fio.pairing import Pairing
from runs.fio.records import Latency, Notice, Recording, Report, Totals, Trace, Workload
from runs.fio.trace import reconcile, throughput_logs, trace_of, with_latency, without_ragged_end
from runs.fio.tracks import Flow
from runs.fio.warnings import WarningCode

MAX_DOUBTFUL_SHARE = 0.02
RATE_ROUNDING = 0.001


def recordings_of(log_set: LogSet, stated: Workload) -> list[Recording]:
    pairing = log_set.pairing
    if pairing.report:
        return [
            _from_report(pairing.report, group, logs, stated)
            for group, logs in zip(pairing.groups, log_set.groups, strict=True)
        ]
    recording = _from_logs(pairing, log_set.groups[0], stated)
    return [recording] if recording else []


def hides_short_stalls(log_set: LogSet) -> bool:
    """A wait of two windows is either a late timer or a stall that emptied one window.

    A report's byte total decides. Without one, the rows beside the waits do.
    """
    totals = [group.totals for group in log_set.pairing.groups] or [{}]
    return any(
        _favours_stalls(flow, reported.get(direction))
        for reported, logs in zip(totals, log_set.groups, strict=True)
        if "bw" in logs.by_kind
        for direction, flow in logs.by_kind["bw"].flows.items()
        if flow.doubtful_gaps
    )


def _favours_stalls(flow: Flow, totals: Totals | None) -> bool:
    if totals:
        # A log that is read rightly falls a little short of the report, and never exceeds it.
        return bool(flow.amounts.sum() > totals.bytes * (1 + RATE_ROUNDING))
    return 2 * flow.doubtful_gaps_beside_dips > flow.doubtful_gaps


def _from_report(report: Report, group: Group, logs: GroupLogs, stated: Workload) -> Recording:
    workload = fill_unknown(group.workload, stated)
    trace, warnings = _checked_trace(group, logs, workload)
    return Recording(
        name=group.name,
        workload=workload,
        totals=group.totals,
        trace=with_latency(trace, logs) if trace else None,
        warnings=group.warnings + logs.warnings + warnings,
        fio_version=".".join(map(str, report.version)) or None,
        unix_seconds=report.unix_seconds,
        file=report.file,
        job_name=group.job_name,
        sync=group.sync,
        bad_blocks=group.bad_blocks,
    )


def _checked_trace(
    group: Group, logs: GroupLogs, workload: Workload
) -> tuple[Trace | None, list[Notice]]:
    if not (found := throughput_logs(logs, workload.block_bytes)):
        return None, []
    flows, unit_bytes = found[0].flows, found[1]
    direction = "write" if "write" in group.totals or "write" in flows else "read"
    totals = group.totals.get(direction) or group.totals.get("mixed")
    if not totals or direction not in flows:
        message = "The logs and the report disagree on whether the job wrote; there is no curve."
        return None, [Notice(WarningCode.LOG_UNUSABLE, message)]
    counted = flows.values() if "mixed" in group.totals else [flows[direction]]
    logged_bytes = sum(flow.amounts.sum() for flow in counted) * unit_bytes
    trace = trace_of(direction, flows[direction], unit_bytes)
    return reconcile(trace, logged_bytes, totals, workload)


def _from_logs(pairing: Pairing, logs: GroupLogs, stated: Workload) -> Recording | None:
    name = pairing.logs[0].name
    workload = workload_from_options(pairing.options, complete=bool(pairing.options))
    workload = replace(workload, jobs=whole_number(pairing.options, "numjobs"))
    workload = fill_unknown(
        fill_unknown(workload, stated), workload_from_name(name.folder, name.prefix)
    )
    if not (found := throughput_logs(logs, workload.block_bytes)):
        return None
    summed, unit_bytes = found
    traces = {
        direction: with_latency(
            without_ragged_end(trace_of(direction, flow, unit_bytes), flow), logs
        )
        for direction, flow in summed.flows.items()
        if flow.amounts.sum() * unit_bytes >= 1
    }
    if not traces or max(trace.bytes[-1] for trace in traces.values()) >= 2**56:
        return None
    io_counts = {direction: _io_count(logs, direction) for direction in traces}
    trace = traces.get("write") or traces["read"]
    if io_count := io_counts[trace.direction]:
        block_bytes = nearest_block_bytes(round(trace.bytes[-1] / io_count))
        workload = fill_unknown(workload, Workload(block_bytes=block_bytes))
    return Recording(
        name=name.prefix or "log",
        workload=replace(workload, jobs=workload.jobs or summed.jobs),
        totals={d: _totals_of(traces[d], io_counts[d], workload.block_bytes) for d in traces},
        trace=trace,
        warnings=logs.warnings + _doubts(pairing, workload, summed, trace),
        file=min(pairing.logs, key=lambda log: (log.name.kind != "bw", log.file)).file,
        job_name=name.prefix,
    )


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


def _doubts(pairing: Pairing, workload: Workload, summed: Summed, trace: Trace) -> list[Notice]:
    doubts, logged_jobs = [], summed.jobs
    if (
        summed.flows[trace.direction].doubtful_gaps
        > MAX_DOUBTFUL_SHARE * len(trace.seconds) * logged_jobs + 2
    ):
        message = "Many single rows are missing. Only the report can tell if those were stalls."
        doubts.append(Notice(WarningCode.LOG_AMBIGUOUS, message))
    numbers = {log.name.job_number or 1 for log in pairing.logs}
    expected_jobs = workload.jobs or (max(numbers) if len(numbers) > 1 else 1)
    if logged_jobs < expected_jobs:
        message = (
            f"Only {logged_jobs} of {expected_jobs} jobs have a usable log: speeds are too low."
        )
        doubts.append(Notice(WarningCode.LOG_MISSING, message))
    elif workload.jobs and logged_jobs > workload.jobs:
        message = f"There are logs of {logged_jobs} jobs, but only {workload.jobs} ran."
        doubts.append(Notice(WarningCode.LOG_AMBIGUOUS, message))
    elif not workload.jobs and len(numbers) > 1:
        message = f"With no report, the {logged_jobs} jobs are taken to have run at the same time."
        doubts.append(Notice(WarningCode.JOBS_ASSUMED_TOGETHER, message))
    if trace.latency and pairing.logs[0].layout.column_count <= 4:
        message = "With no report, latency is read as nanoseconds; fio 2.x logged microseconds."
        doubts.append(Notice(WarningCode.LATENCY_UNIT_ASSUMED, message))
    if pairing.interrupted:
        doubts.append(Notice(WarningCode.INTERRUPTED, "fio was stopped before the end of the job."))
    return doubts
