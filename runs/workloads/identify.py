"""Which test a measurement is, told from what the tool really did."""

from math import log2

from runs.fio.records import Recording, Tool
from runs.fio.warnings import WarningCode
from runs.workloads.definitions import WORKLOADS, workload_naming
from runs.workloads.steps import KIB, Job

OTHER = "other"
NOT_ONE_DRIVES_SPEED = {WarningCode.RATE_LIMITED, WarningCode.SEVERAL_TARGETS}
LARGEST_SYNC_BLOCK_BYTES = 64 * KIB
# A rarer flush, such as fsync=10000 in a long write, does not set the speed.
MIN_WRITES_PER_FLUSH = 100


def identify(recording: Recording) -> str:
    """The name of a workload, or "other"."""
    ran, codes = recording.workload, {each["code"] for each in recording.warnings}
    if recording.tool in (Tool.F3, Tool.H2TESTW):
        return "verify"
    if ran.engine == "null" or NOT_ONE_DRIVES_SPEED & codes:
        return OTHER
    if WarningCode.BURST_ONLY in codes and ran.pattern == "write":
        return OTHER
    # A flush after each block takes a buffered write to the drive too.
    if not ran.flushes and (ran.direct is False or _flushes_often(recording)):
        return OTHER
    if named := workload_naming(recording.job_name):
        return named.name
    candidates = [
        (_distance(recording, job), workload.name)
        for workload in WORKLOADS.values()
        if not workload.known_by_job_names
        for job in workload.jobs
        if _is_of_kind(recording, job)
    ]
    return min(candidates, key=lambda each: each[0])[1] if candidates else OTHER


def _flushes_often(recording: Recording) -> bool:
    writes, flushes = recording.totals.get("write"), recording.flush_count
    # One flush for each job is only end_fsync.
    if not writes or not writes.io_count or flushes <= (recording.workload.jobs or 1):
        return False
    return writes.io_count < MIN_WRITES_PER_FLUSH * flushes


def _is_of_kind(recording: Recording, job: Job) -> bool:
    ran = recording.workload
    only_writes = set(recording.totals) == {"write"}
    if bool(ran.flushes) != job.flushes:
        return False
    if job.flushes:
        # The flush takes the time, so it hardly matters where the block goes.
        small = (ran.block_bytes or 0) <= max(job.block_bytes, LARGEST_SYNC_BLOCK_BYTES)
        in_flight = (ran.queue_depth or 1) * (ran.jobs or 1)
        return only_writes and ran.pattern != "other" and small and in_flight == job.queue_depth
    if ran.pattern is None:
        # A write log that nothing describes counts as sequential.
        return only_writes and recording.trace is not None and job.pattern == "write"
    return ran.pattern == job.pattern


def _distance(recording: Recording, job: Job) -> tuple[float, float]:
    """Of workloads with the same pattern, the nearest block size wins, then the nearest depth."""
    ran = recording.workload
    return (
        abs(log2((ran.block_bytes or job.block_bytes) / job.block_bytes)),
        abs(log2((ran.queue_depth or job.queue_depth) / job.queue_depth)),
    )
