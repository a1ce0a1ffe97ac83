"""A recording in, its figures out."""

from dataclasses import asdict
from typing import cast

from runs.analysis.ceilings import ceiling_faults
from runs.analysis.curves.cause import temperature_figures
from runs.analysis.curves.curve import measure_curve
from runs.analysis.curves.latency import histogram_bars, whole_latency
from runs.analysis.figures import (
    DirectionFigures,
    MeasurementFigures,
    SteadyFigures,
    SyncFigures,
    VerifyFigures,
    WorkloadFigures,
    has_warning,
    is_sequential_write,
)
from runs.fio.records import Latency, Recording, Totals
from runs.fio.warnings import WarningCode
from runs.workloads.conditions import Conditions
from runs.workloads.definitions import workload_naming
from runs.workloads.identify import identify


def measure(recording: Recording) -> MeasurementFigures:
    trace, totals, workload = recording.trace, recording.totals, recording.workload
    main_totals = totals.get("write") or next(iter(totals.values()))
    figures = MeasurementFigures(
        name=recording.job_name if workload_naming(recording.job_name) else recording.name,
        test=identify(recording),
        tool=recording.tool.value,
        file=recording.file,
        drive_label=recording.drive_label,
        fio_version=recording.fio_version,
        reported_at_seconds=recording.unix_seconds or recording.clock_seconds,
        workload=cast(WorkloadFigures, asdict(workload)),
        read=_direction(recording, "read"),
        write=_direction(recording, "write"),
        mixed=_direction(recording, "mixed"),
        sync=_sync(recording.sync) if recording.sync else None,
        bad_blocks=recording.bad_blocks,
        verified=VerifyFigures(good_bytes=found.good_bytes, bad_bytes=found.bad_bytes)
        if (found := recording.verified)
        else None,
        steady_state=_steady_state(recording),
        curve=None,
        temperature=temperature_figures(recording.heat),
        latency_histogram=histogram_bars(main_totals.latency, trace),
        warnings=list(recording.warnings),
    )
    if trace:
        logged = Totals(round(trace.bytes[-1]), float(trace.seconds[-1]), None, Latency())
        figures["curve"], warnings = measure_curve(
            trace,
            totals.get(trace.direction, logged),
            may_have_cliff=is_sequential_write(figures),
            # A buffered write's cliff may be the computer's, and a ramp shifts the log's clock.
            heat=() if workload.direct is False or workload.ramp else recording.heat,
        )
        figures["warnings"] += warnings
    if workload.ramp and (curve := figures["curve"]) and curve["cliff"]:
        # The ramp took an unknown share of the cache, and may have taken all its fastest part.
        curve["cliff"]["at_bytes"] = curve["burst_bytes_per_second"] = None
    if has_warning(figures, WarningCode.SLOW_SOURCE) and (curve := figures["curve"]):
        # Past a cliff the drive sets the pace. Before it, the source may have.
        curve["burst_bytes_per_second"] = None
    if recording.slow_link:
        link = Conditions(link_speed=recording.slow_link, link_below_best=True)
        figures["warnings"] += ceiling_faults(figures, "", link)
    return figures


def _steady_state(recording: Recording) -> SteadyFigures | None:
    if not (found := recording.steady_state):
        return None
    if not (found.attained and found.iops):
        return SteadyFigures(reached=False, iops=None, latency_seconds=None)
    # fio gives no latency for its window. It follows by Little's law, as the queue stays as full.
    in_flight = sum(
        (each.io_count or 0) * (each.latency.mean or 0) / each.seconds
        for each in recording.totals.values()
    )
    latency_seconds = in_flight / found.iops or None
    return SteadyFigures(reached=True, iops=found.iops, latency_seconds=latency_seconds)


def _sync(flushes: Totals) -> SyncFigures:
    return SyncFigures(
        count=round(flushes.io_count) if flushes.io_count else None,
        iops=flushes.io_count / flushes.seconds if flushes.io_count else None,
        latency_seconds=whole_latency(flushes.latency, None),
    )


def _direction(recording: Recording, name: str) -> DirectionFigures | None:
    if not (totals := recording.totals.get(name)):
        return None
    trace = recording.trace if recording.trace and recording.trace.direction == name else None
    return DirectionFigures(
        bytes=None if totals.speed_only else totals.bytes,
        seconds=None if totals.speed_only else totals.seconds,
        bytes_per_second=totals.bytes / totals.seconds,
        iops=totals.io_count / totals.seconds if totals.io_count else None,
        latency_seconds=whole_latency(totals.latency, trace),
    )
