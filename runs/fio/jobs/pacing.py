"""The warnings for a speed that the job itself or the CPU set, and not the drive."""

import re

from runs.fio.jobs.flushes import shows_flushes
from runs.fio.jobs.options import is_on, parse_size, whole_number
from runs.fio.records import Job, Note, Options, Trace
from runs.fio.warnings import WarningCode, warning

PAUSING_OPTIONS = ("thinktime", "latency_target", "flow")
NOTHING = re.compile(r"(?i)0*[a-z]*")
# A limit did no harm if the job's mean and its fastest window both stayed well under it.
MEAN_NEAR_LIMIT = 0.5
PEAK_NEAR_LIMIT = 0.9
# Without options: a job that fills under this share of its queue and its CPU is waiting by choice.
IDLE_JOB_SHARE = 0.3
# Unless its samples are faster than its mean, when the time went into a closing flush.
EVEN_PACE = 1.25
# Or its log has gaps this many times its slowest I/O. One or two may be the host freezing.
LONG_GAP = 4
LEAST_PAUSES = 3
CPU_BOUND_PERCENT = 90
LEAST_TELLING_SECONDS = 1
POLLING_OPTIONS = ("hipri", "sqthread_poll")


def pacing_warnings(jobs: list[Job], trace: Trace | None) -> list[Note]:
    if why := _why_limited(jobs, trace):
        return [
            warning(
                WarningCode.RATE_LIMITED, f"{why}, so its speed and stalls are not the drive's."
            )
        ]
    if percent := max((job.cpu_percent or 0 for job in jobs if _is_cpu_bound(job)), default=0):
        message = f"fio kept a CPU {min(percent, 100):.0f}% busy, so the speed is not the drive's."
        return [warning(WarningCode.CPU_BOUND, message)]
    return []


def _why_limited(jobs: list[Job], trace: Trace | None) -> str | None:
    peak_bytes_per_second = trace.peak_bytes_per_second if trace else 0
    for job in jobs:
        for options in job.all_options:
            if pausing := [name for name in PAUSING_OPTIONS if _is_set(options.get(name, ""))]:
                return f"The job holds itself back ({pausing[0]})"
            for name in ("rate", "rate_iops"):
                if _reaches_limit(job, options, name, peak_bytes_per_second):
                    return f"The job limits its own speed ({name})"
        if not job.options_complete and _idles(job):
            return "The job left its queue mostly empty, as under a rate limit or with pauses"
    if trace and not any(job.options_complete for job in jobs) and _pauses(jobs, trace):
        return "The job paused, as its log has gaps far longer than its slowest read or write"
    return None


def _is_set(value: str) -> bool:
    return not NOTHING.fullmatch(value.strip())


def _reaches_limit(job: Job, options: Options, name: str, peak_bytes_per_second: float) -> bool:
    for direction, totals in job.totals.items():
        if not _is_set(value := _for_direction(options.get(name, ""), direction)):
            continue
        limit = parse_size(value, kb_base=whole_number(options, "kb_base") or 1024)
        if not limit or not totals.io_count:
            return True
        limit_bytes = limit * totals.bytes / totals.io_count if name == "rate_iops" else limit
        near_on_average = totals.bytes / totals.seconds >= MEAN_NEAR_LIMIT * limit_bytes
        if near_on_average or peak_bytes_per_second >= PEAK_NEAR_LIMIT * limit_bytes:
            return True
    return False


def _for_direction(value: str, direction: str) -> str:
    """fio takes one value for all directions, or a list: reads, writes, trims."""
    reads, comma, others = value.partition(",")
    writes = others.partition(",")[0] if comma else reads
    return {"read": reads, "write": writes}.get(direction, reads or writes)


def _idles(job: Job) -> bool:
    busy_seconds, sampled = job.io_seconds, job.sampled_bytes_per_second
    if busy_seconds is None or job.cpu_percent is None or not sampled or not job.usual_depth:
        return False
    # Flushes take time that no read or write shows.
    if job.sync or job.trims or shows_flushes(job):
        return False
    queue_share = busy_seconds / (job.seconds * job.usual_depth * max(job.least_jobs, 1))
    mean = sum(totals.bytes for totals in job.totals.values()) / job.seconds
    return queue_share + job.cpu_percent / 100 < IDLE_JOB_SHARE and sampled < EVEN_PACE * mean


def _pauses(jobs: list[Job], trace: Trace) -> bool:
    """While a drive stalls, some I/O waits. A gap at the very end may be a closing flush."""
    slowest = [totals.latency.maximum or 0 for job in jobs for totals in job.totals.values()]
    if not all(slowest) or any(job.sync or job.trims or shows_flushes(job) for job in jobs):
        return False
    gaps_seconds = (end - start for start, end in trace.stalls if end < trace.seconds[-1])
    return sum(gap > LONG_GAP * max(slowest) for gap in gaps_seconds) >= LEAST_PAUSES


def _is_cpu_bound(job: Job) -> bool:
    """A job that polls keeps a CPU busy however slow the drive is."""
    polls = any(is_on(job.options, name) for name in POLLING_OPTIONS)
    return (
        (job.cpu_percent or 0) >= CPU_BOUND_PERCENT
        and job.seconds >= LEAST_TELLING_SECONDS
        and not (polls or "spdk" in job.options.get("ioengine", ""))
    )
