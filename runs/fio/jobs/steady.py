"""What fio's own `steadystate` option found, for a group of jobs."""

from runs.fio.records import Job, SteadyState

# fio checks each job once a second.
SAME_END_SECONDS = 1.5


def steady_state(jobs: list[Job]) -> SteadyState | None:
    """Without group_reporting, fio judges and stops each job by itself."""
    found = [job.steady_state for job in jobs if job.steady_state]
    if len(found) < len(jobs):
        return None
    if not all(each.attained for each in found):
        return SteadyState(attained=False, iops=0)
    # A job that outlasted the others had the drive to itself, so their sum would be too high.
    if max(job.seconds for job in jobs) - min(job.seconds for job in jobs) > SAME_END_SECONDS:
        return None
    return SteadyState(attained=True, iops=sum(each.iops for each in found))
