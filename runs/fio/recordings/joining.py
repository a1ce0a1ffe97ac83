"""Reports and summed logs joined into recordings."""

from dataclasses import replace

from runs.fio.jobs.flushes import flush_count, sync_totals
from runs.fio.jobs.groups import Group
from runs.fio.jobs.observed import bad_blocks
from runs.fio.jobs.options import fill_unknown
from runs.fio.jobs.pacing import pacing_warnings
from runs.fio.jobs.steady import steady_state
from runs.fio.logs.tracks import Flow
from runs.fio.pairing import Pairing
from runs.fio.recordings.bare_logs import recording_from_logs, with_pattern_of_offsets
from runs.fio.recordings.latency_unit import (
    UNKNOWN_UNIT,
    may_be_microseconds,
    reported_unit_ns,
    with_latency_in,
)
from runs.fio.recordings.log_set import GroupLogs, LogSet
from runs.fio.recordings.pauses import without_explained_pauses, without_lag
from runs.fio.recordings.trace import reconcile, throughput_logs, trace_of, with_latency
from runs.fio.records import Note, Recording, Report, Totals, Trace, Workload
from runs.fio.sources import printable
from runs.fio.warnings import WarningCode, warning

RATE_ROUNDING = 0.001
EMPTY_LOG = warning(
    WarningCode.LOG_EMPTY,
    "The bandwidth log is empty, so there is no curve. fio logs nothing for a run shorter than "
    "log_avg_msec: run it for longer.",
)


def recordings_of(log_set: LogSet, stated: Workload) -> list[Recording]:
    pairing = log_set.pairing
    if pairing.report:
        return [
            _from_report(pairing, pairing.report, group, logs, stated)
            for group, logs in zip(pairing.groups, log_set.groups, strict=True)
        ]
    recording = recording_from_logs(pairing, log_set.groups[0], stated)
    return [recording] if recording else []


def hides_short_stalls(log_set: LogSet) -> bool:
    """A wait of two windows is either a late timer or a stall that emptied one window.

    A report's byte total decides. Without one, the other rows do.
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
    return flow.is_sparse or flow.doubtful_gaps_beside_dips > flow.doubtful_gaps / 2


def _from_report(
    pairing: Pairing, report: Report, group: Group, logs: GroupLogs, stated: Workload
) -> Recording:
    workload = fill_unknown(group.workload, stated)
    if not group.workload.pattern and len(pairing.groups) == len(group.totals) == 1:
        mix = next(iter(group.totals)).replace("mixed", "rw")
        workload = with_pattern_of_offsets(workload, pairing, mix)
    trace, log_warnings = _checked_trace(group, logs, workload)
    if not trace and not log_warnings and any(map(group.may_log_as, pairing.empty_logs)):
        log_warnings = [EMPTY_LOG]
    pacing = pacing_warnings(group.jobs, trace)
    if trace:
        trace = without_lag(trace, group.totals.get(trace.direction), workload)
        trace = with_latency(without_explained_pauses(trace, workload), logs)
    if trace and trace.latency and not report.version and may_be_microseconds(pairing):
        totals = group.totals.get(trace.direction) or group.totals["mixed"]
        unit_ns = reported_unit_ns(trace, totals, workload)
        trace = with_latency_in(trace, unit_ns)
        log_warnings += [] if unit_ns else [UNKNOWN_UNIT]
    return Recording(
        name=group.name,
        workload=workload,
        totals=group.totals,
        trace=trace,
        warnings=group.warnings + pacing + logs.warnings + log_warnings,
        fio_version=".".join(map(str, report.version)) or None,
        unix_seconds=report.unix_seconds,
        clock_seconds=report.clock_seconds,
        file=report.file,
        job_name=printable(group.jobs[0].name),
        host=f"{group.host}:{group.jobs[0].port}" if group.host else "",
        device=group.device,
        sync=sync_totals(group.jobs),
        flush_count=flush_count(group.jobs),
        bad_blocks=bad_blocks(group.jobs),
        steady_state=steady_state(group.jobs),
    )


def _checked_trace(
    group: Group, logs: GroupLogs, workload: Workload
) -> tuple[Trace | None, list[Note]]:
    if not (found := throughput_logs(logs, workload.block_bytes)):
        return None, []
    flows, unit_bytes = found[0].flows, found[1]
    direction = "write" if "write" in group.totals or "write" in flows else "read"
    totals = group.totals.get(direction) or group.totals.get("mixed")
    if not totals or direction not in flows:
        message = "The logs and the report disagree on whether the job wrote; there is no curve."
        return None, [warning(WarningCode.LOG_UNUSABLE, message)]
    counted = flows.values() if "mixed" in group.totals else [flows[direction]]
    logged_bytes = sum(flow.amounts.sum() for flow in counted) * unit_bytes
    trace = trace_of(direction, flows[direction], unit_bytes)
    totals = replace(totals, seconds=min(totals.seconds, group.runtime_seconds))
    return reconcile(trace, logged_bytes, totals, workload)
