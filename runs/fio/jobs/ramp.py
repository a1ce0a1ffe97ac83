"""The totals of a job with ramp_time, made to agree with each other.

When the ramp ends, fio starts its counts anew with a full queue. Its bytes include that queue, its
count of I/Os does not, and its runtime may or may not include the draining of the last one.
"""

from dataclasses import replace

from runs.fio.jobs.options import parse_seconds, whole_number, workload_from_options
from runs.fio.records import Job, Totals

# The last queue drains in about one mean latency.
MAX_DRAIN_LATENCIES = 1.5
LEAST_EXTRA_BLOCKS = 0.5
# io_uring counts a few blocks more than one queue.
MOST_EXTRA_QUEUES = 2


def with_ramp_allowed_for(job: Job) -> Job:
    """Without options, a queue of blocks too many is itself the sign of a ramp."""
    if job.options_complete and not parse_seconds(job.options.get("ramp_time", "")):
        return job
    return replace(job, totals={name: _agreeing(job, name) for name in job.totals})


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
    in_flight = max(asked.queue_depth * job.least_jobs, blocks - totals.io_count)
    counted_seconds = _issuing_seconds(job, in_flight)
    seconds = max(counted_seconds * blocks / totals.io_count, totals.seconds)
    return replace(totals, seconds=seconds, io_count=blocks)


def _issuing_seconds(job: Job, in_flight: float) -> float:
    """The time in which the counted I/Os were issued: the job's time limit, if it reached one."""
    limit_seconds = parse_seconds(job.options.get("runtime", ""))
    if limit_seconds and job.seconds >= limit_seconds:
        return limit_seconds
    if not job.io_seconds:
        return 0
    # By Little's law. It comes out too short if the queue was not full, and then changes nothing.
    seconds = min(job.io_seconds / in_flight, job.seconds)
    # Text alone does not give the limit, but limits are whole seconds.
    whole_seconds = min(round(seconds), int(job.seconds))
    mean_latency = job.io_seconds / sum(each.io_count or 0 for each in job.totals.values())
    fits = job.seconds - whole_seconds <= MAX_DRAIN_LATENCIES * mean_latency
    return whole_seconds if fits and not job.options_complete else seconds
