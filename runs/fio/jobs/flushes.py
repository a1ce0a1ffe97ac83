"""A job's flushes: how often they came, and how long a write took to be safe."""

from dataclasses import replace
from math import isclose

from runs.fio.jobs.options import opens_synchronously, whole_number
from runs.fio.jobs.sums import sum_totals
from runs.fio.records import Job, Latency, Totals

# An asynchronous engine ends with a queue of blocks that no flush follows.
EACH_BLOCK_SHARE = 0.9
# fio counts flushes in its table of depths but not in the table's total, so they show as excess.
LEAST_EXCESS_PERCENT = 1
# A ramp swells that table too, but leaves no time between the writes.
LEAST_IDLE_SHARE = 0.1
ABOUT_ONE_EACH = 0.25


def flushes_each_block(job: Job) -> bool | None:
    """For a job whose options are unknown. O_SYNC leaves no mark, so no flushes is no answer."""
    writes = job.totals.get("write")
    if not writes or not writes.io_count or not (count := _flush_count(job)):
        return None
    return count >= EACH_BLOCK_SHARE * writes.io_count


def flush_count(jobs: list[Job]) -> float:
    return sum(_flush_count(job) or 0 for job in jobs)


def sync_totals(jobs: list[Job]) -> Totals | None:
    found = [totals for job in jobs if (totals := _sync(job))]
    return sum_totals(found) if found else None


def _sync(job: Job) -> Totals | None:
    if not (writes := job.totals.get("write") or job.totals.get("mixed")):
        return None
    # windowsaio starts a flush's clock only when the flush is over.
    if job.sync and job.options.get("ioengine") != "windowsaio":
        return replace(job.sync, io_count=_flush_count(job))
    if opens_synchronously(job.options):
        return writes
    # Terse output and old versions give no sync figures. At depth 1 they are the time left over.
    count, idle_seconds = _flush_count(job), _idle_seconds(job)
    if count and idle_seconds and job.usual_depth in (1, None):
        return Totals(0, writes.seconds, count, Latency(mean=idle_seconds / count))
    return None


def _flush_count(job: Job) -> float | None:
    if job.sync and job.sync.io_count:
        return job.sync.io_count
    writes = job.totals.get("write")
    every = whole_number(job.options, "fsync") or whole_number(job.options, "fdatasync")
    if every and writes and writes.io_count:
        return writes.io_count / every
    if job.sync:
        return _count_behind(job, job.sync.latency)
    if job.options_complete or not writes or len(job.totals) > 1:
        return None
    one_each = abs(_excess_percent(job) - 100) <= LEAST_EXCESS_PERCENT
    waited = (_idle_seconds(job) or 0) > LEAST_IDLE_SHARE * job.seconds * job.least_jobs
    return writes.io_count if one_each and waited else None


def _count_behind(job: Job, flushes: Latency) -> float | None:
    """Text gives no count of fdatasync. The table of depths shows it, or the time they took."""
    if shows_flushes(job):
        io_count = sum(totals.io_count or 0 for totals in job.totals.values())
        return round(io_count * _excess_percent(job) / 100)
    if job.percent_at_depth or not flushes.mean or "write" not in job.totals:
        return None
    # With no table, all that the time can show is whether there was about one for each write.
    waited_seconds = _idle_seconds(job) or job.seconds * job.least_jobs
    writes = job.totals["write"].io_count or 0
    return (
        writes if isclose(waited_seconds / flushes.mean, writes, rel_tol=ABOUT_ONE_EACH) else None
    )


def shows_flushes(job: Job) -> bool:
    return _excess_percent(job) >= LEAST_EXCESS_PERCENT


def _excess_percent(job: Job) -> float:
    return sum(job.percent_at_depth.values()) - 100


def _idle_seconds(job: Job) -> float | None:
    """The time, summed over clones, with no read or write in flight. It holds at depth 1."""
    if (busy_seconds := job.io_seconds) is None:
        return None
    return max(job.seconds * max(job.least_jobs, 1) - busy_seconds, 0)
