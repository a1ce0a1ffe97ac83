"""The totals of a job with ramp_time, made to agree with each other.

When the ramp ends, fio starts its counts anew with a full queue. Its bytes include that queue, its
count of I/Os does not, and its runtime may or may not include the draining of the last one.
"""

from dataclasses import replace
from math import ceil

from runs.fio.jobs.options import parse_seconds, whole_number, workload_from_options
from runs.fio.records import Job, Totals

# A runtime that leaves out the drain is over its limit by no more than this.
LATE_STOP_SECONDS = 0.1
LEAST_EXTRA_BLOCKS = 0.5
# io_uring counts a few blocks more than one queue.
MOST_EXTRA_QUEUES = 2


def with_ramp_allowed_for(job: Job) -> Job:
    """Without options, a queue of blocks too many is itself the sign of a ramp."""
    if job.options_complete and not parse_seconds(job.options.get("ramp_time", "")):
        return job
    totals = {name: _agreeing(job, name) for name in job.totals}
    shows_ramp = any(totals[name] is not job.totals[name] for name in totals)
    return replace(job, totals=totals, shows_ramp=shows_ramp)


def _agreeing(job: Job, direction: str) -> Totals:
    totals = job.totals[direction]
    asked = workload_from_options(job.options | {"rw": direction}, complete=job.options_complete)
    if not (totals.io_count and asked.block_bytes and asked.queue_depth):
        return totals
    jobs = max(job.least_jobs, whole_number(job.options, "numjobs") or 1)
    blocks = totals.bytes / asked.block_bytes
    if (
        not LEAST_EXTRA_BLOCKS
        < blocks - totals.io_count
        <= MOST_EXTRA_QUEUES * asked.queue_depth * jobs
    ):
        return totals
    # The counted I/Os give the speed. The bytes were all moved, and took their time at that speed.
    counted_share = totals.io_count / blocks
    limit_seconds = _time_limit(job, counted_share, asked.queue_depth * job.least_jobs)
    seconds = max(limit_seconds / counted_share, totals.seconds)
    return replace(totals, seconds=seconds, io_count=blocks)


def _time_limit(job: Job, counted_share: float, in_flight: int) -> float:
    """0 if the job ended for another reason. Then all its bytes were done within its runtime."""
    if limit_seconds := parse_seconds(job.options.get("runtime", "")):
        return limit_seconds if job.seconds >= limit_seconds else 0
    if job.options_complete:
        return 0
    # Text alone does not give the limit, but limits are whole seconds.
    before_drain = job.seconds * counted_share
    limits = [int(before_drain), min(ceil(before_drain), int(job.seconds))]
    if job.seconds % 1 <= LATE_STOP_SECONDS:
        limits.append(int(job.seconds))
    # Among these, Little's law tells about how long the counted I/Os took.
    likely_seconds = (job.io_seconds or 0) / in_flight or job.seconds
    return min(limits, key=lambda seconds: abs(seconds - likely_seconds))
