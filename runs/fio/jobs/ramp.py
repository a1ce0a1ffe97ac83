"""The totals of a job with ramp_time, made to agree with each other.

When the ramp ends, fio starts its counts anew with a full queue. Its bytes include that queue, its
count of I/Os does not, and its runtime may or may not include the draining of the last one.
Some of the first queue may have been done before the ramp ended, and no report says how much.
"""

from dataclasses import replace
from math import ceil, isclose

from runs.fio.jobs.options import parse_seconds, whole_number, workload_from_options
from runs.fio.records import Job, Note, Totals, Workload
from runs.fio.warnings import WarningCode, warning

# A runtime that leaves out the drain is over its limit by no more than this.
LATE_STOP_SECONDS = 0.1
LEAST_EXTRA_BLOCKS = 0.5
# io_uring counts a few blocks more than one queue.
MOST_EXTRA_QUEUES = 2
# Without a known time limit, the speed can be off by the first queue's share of the bytes.
MOST_QUEUE_SHARE = 0.05
SHORT_AFTER_RAMP = warning(
    WarningCode.SHORT_AFTER_RAMP,
    "So little followed ramp_time that the queue left over from it hides the drive's speed. "
    "Run it for longer, or without ramp_time.",
)


def with_ramp_allowed_for(job: Job) -> Job:
    totals = {name: _agreeing(job, name) for name in job.totals}
    shows_ramp = any(totals[name] is not job.totals[name] for name in totals)
    return replace(job, totals=totals, shows_ramp=shows_ramp)


def ramp_warnings(jobs: list[Job]) -> list[Note]:
    """Of jobs as fio reported them."""
    is_unknown = any(
        1 - _counted_share(job, direction) > MOST_QUEUE_SHARE and not _stated_limit(job, direction)
        for job in jobs
        for direction in job.totals
    )
    return [SHORT_AFTER_RAMP] if is_unknown else []


def _agreeing(job: Job, direction: str) -> Totals:
    totals, counted_share = job.totals[direction], _counted_share(job, direction)
    if not totals.io_count or counted_share == 1:
        return totals
    # The counted I/Os give the speed. The bytes were all moved, and took their time at that speed.
    if job.options_complete or "runtime" in job.options:
        limit_seconds = _stated_limit(job, direction)
    else:
        in_flight = (_asked(job, direction).queue_depth or 1) * job.least_jobs
        limit_seconds = _likely_limit(job, counted_share, in_flight)
    seconds = max(limit_seconds / counted_share, totals.seconds)
    return replace(totals, seconds=seconds, io_count=totals.io_count / counted_share)


def _asked(job: Job, direction: str) -> Workload:
    return workload_from_options(job.options | {"rw": direction}, complete=job.options_complete)


def _counted_share(job: Job, direction: str) -> float:
    """1 if there was no ramp. Without options, a queue of blocks too many is the sign of one."""
    if job.options_complete and not parse_seconds(job.options.get("ramp_time", "")):
        return 1
    totals, asked = job.totals[direction], _asked(job, direction)
    if not (asked.block_bytes and asked.queue_depth):
        return 1
    jobs = max(job.least_jobs, whole_number(job.options, "numjobs") or 1)
    blocks, counted = totals.bytes / asked.block_bytes, totals.io_count or 0
    iops = counted / totals.seconds
    # Text without its line of counts has only the IOPS, which fio rounds down.
    is_rounded = not job.options_complete and isclose(iops, round(iops))
    least = max(LEAST_EXTRA_BLOCKS, totals.seconds if is_rounded else 0)
    is_queue = least < blocks - counted <= MOST_EXTRA_QUEUES * asked.queue_depth * jobs
    return counted / blocks if is_queue else 1


def _stated_limit(job: Job, direction: str) -> float:
    """The job's `runtime`, or 0 unless that is known to be what ended it."""
    limit_seconds = parse_seconds(job.options.get("runtime", "")) or 0
    totals, asked = job.totals[direction], _asked(job, direction)
    if job.seconds < limit_seconds or not totals.io_count:
        return 0
    # A job that runs out of bytes just before its limit drains its queue past it.
    ramp_seconds = parse_seconds(job.options.get("ramp_time", "")) or 0
    done_bytes = totals.bytes * (1 + ramp_seconds / totals.seconds)
    queue_bytes = (asked.queue_depth or 0) * (asked.block_bytes or 0)
    has_run_out = asked.area_bytes and abs(done_bytes - asked.area_bytes) < queue_bytes / 2
    return 0 if has_run_out and "time_based" not in job.options else limit_seconds


def _likely_limit(job: Job, counted_share: float, in_flight: int) -> float:
    """Text alone does not give the limit, but limits are whole seconds."""
    before_drain = job.seconds * counted_share
    limits = [int(before_drain), min(ceil(before_drain), int(job.seconds))]
    if job.seconds % 1 <= LATE_STOP_SECONDS:
        limits.append(int(job.seconds))
    # Among these, Little's law tells about how long the counted I/Os took.
    likely_seconds = (job.io_seconds or 0) / in_flight or job.seconds
    return min(limits, key=lambda seconds: abs(seconds - likely_seconds))
