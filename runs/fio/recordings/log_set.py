"""The logs of one start of fio, summed for each reporting group as they are read."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import TextIO

from runs.fio.inventory import LogFile
from runs.fio.jobs.groups import Group, total_jobs
from runs.fio.jobs.names import beginnings, endings, workload_from_name
from runs.fio.jobs.options import whole_number
from runs.fio.limits import Budget
from runs.fio.logs.reader import MAX_JOBS_IN_FILE, JobLog, LogContext, LogReader
from runs.fio.logs.rows import LogRows
from runs.fio.logs.tracks import Delays, Flow
from runs.fio.logs.window import MERGED_WINDOWS
from runs.fio.pairing import Pairing
from runs.fio.recordings.pauses import held_bytes_of
from runs.fio.records import BadFileError, Note, Skipped
from runs.fio.warnings import WarningCode, warning


@dataclass
class Summed:
    """All of one group's logs of one kind."""

    jobs: int = 0
    per_io: bool = False
    flows: dict[str, Flow] = field(default_factory=dict)
    delays: dict[str, Delays] = field(default_factory=dict)
    mixes_directions: bool = False
    trims: bool = False

    def add(self, job: JobLog) -> None:
        self.mixes_directions |= job.mixes_directions
        self.trims |= job.trims
        self.jobs += 1
        self.per_io = job.per_io
        for direction, flow in job.flows.items():
            if self.flows.setdefault(direction, flow) is not flow:
                self.flows[direction].merge(flow)
        for direction, delays in job.delays.items():
            if self.delays.setdefault(direction, delays) is not delays:
                self.delays[direction].merge(delays)


@dataclass
class GroupLogs:
    context: LogContext
    by_kind: dict[str, Summed] = field(default_factory=lambda: defaultdict(Summed))
    warnings: list[Note] = field(default_factory=list)

    @property
    def points(self) -> int:
        return sum(
            sum(flow.points for flow in summed.flows.values())
            + sum(delays.points for delays in summed.delays.values())
            for summed in self.by_kind.values()
        )


class LogSet:
    def __init__(self, pairing: Pairing, merged_windows: float = MERGED_WINDOWS) -> None:
        self.pairing = pairing
        version = pairing.report.version if pairing.report else ()
        contexts = [
            LogContext(group.options, version, merged_windows, held_bytes_of(group.workload))
            for group in pairing.groups
        ] or [LogContext(pairing.options, version, merged_windows)]
        if any(log.name.sums_all_jobs for log in pairing.logs):
            # Each of its rows covers all the time since the last.
            contexts = [replace(each, merged_windows=inf, held_bytes=0) for each in contexts]
        self.groups = [*map(GroupLogs, contexts)]
        self.skipped: list[Skipped] = []
        self.wanted = self._choose_logs()

    def _choose_logs(self) -> list[LogFile]:
        """Only the logs that add something: clat repeats lat, and IOPS repeat bandwidth."""
        if self._numbering_is_unknown():
            reason = "is one of more logs than the report has jobs, so its group is unknown"
            self.skipped += [Skipped(log.file, reason) for log in self.pairing.logs]
            return []
        distinct: dict[object, LogFile] = {}
        for log in self.pairing.logs:
            name = log.name
            key = (
                log.file
                if name.sums_all_jobs
                else (name.prefix, name.kind, name.job_number, name.host)
            )
            if (first := distinct.setdefault(key, log)) is not log:
                self.skipped.append(Skipped(log.file, f"is the same job's log as {first.file}"))
        present = {(log.name.job_number, log.name.kind) for log in distinct.values()}
        better = {"clat": "lat"} | ({"iops": "bw"} if self.pairing.report else {})
        return [
            log
            for log in distinct.values()
            if log.name.kind != "slat"
            and (log.name.job_number, better.get(log.name.kind)) not in present
        ]

    def _numbering_is_unknown(self) -> bool:
        """A group's job count is partly inferred. A wrong one would give logs to the next group."""
        report, groups = self.pairing.report, self.pairing.groups
        highest = max((log.name.job_number or 0 for log in self.pairing.logs), default=0)
        return report is not None and len(groups) > 1 and highest > total_jobs(report)

    def read(self, log: LogFile, text: TextIO, budget: Budget) -> None:
        """Nothing of a log counts unless all of it can be read."""
        rows = LogRows(text, log.layout, budget.limits)
        owners = self._owners(log)
        # A shared log may start with what earlier runs left in it.
        jobs: deque[JobLog] = deque(maxlen=len(owners) or None)
        for job in LogReader(rows, log.name.kind, (owners or self.groups)[0].context).jobs():
            budget.spend_points(job.points)
            jobs.append(job)
        if not jobs and rows.cut_at_line:
            raise BadFileError(f"is cut short in line {rows.cut_at_line}, its only row")
        if not jobs:
            raise BadFileError("holds only rows of zeros")
        if not owners and _share_a_direction(jobs):
            message = (
                f"Time restarts in {log.file}. Its {len(jobs)} parts are summed as jobs that ran "
                "together, but without the report they could be separate runs."
            )
            self.groups[0].warnings.append(warning(WarningCode.LOG_AMBIGUOUS, message))
        owners = owners or self.groups * len(jobs)
        distinct_owners = {id(owner): owner for owner in owners}.values()
        before = sum(owner.points for owner in distinct_owners)
        for owner, job in zip(owners, jobs, strict=False):
            budget.spend_points(-job.points)
            owner.by_kind[log.name.kind].add(job)
        budget.spend_points(sum(owner.points for owner in distinct_owners) - before)
        if rows.cut_at_line:
            message = f"{log.file} is cut short in line {rows.cut_at_line}; the rest is missing."
            owners[-1].warnings.append(warning(WarningCode.LOG_TRUNCATED, message))

    def _owners(self, log: LogFile) -> list[GroupLogs]:
        """The group of each job in this file. Empty if nothing says how many there are."""
        name = log.name
        if not self.pairing.report:
            stated = whole_number(self.pairing.options, "numjobs")
            jobs = stated or workload_from_name(name.folder, name.prefix).jobs or 0
            return self.groups * (1 if name.job_number else min(jobs, MAX_JOBS_IN_FILE))
        paired = _on_host(list(zip(self.pairing.groups, self.groups, strict=True)), name.host)
        candidates = [pair for pair in paired if name.prefix in pair[0].log_prefixes] or paired
        if name.job_number is None:
            job_names = sorted(beginnings(name.prefix) + endings(name.prefix), key=len)
            by_name = (
                [p for p in candidates if each in p[0].job_names] for each in job_names[::-1]
            )
            named = next(filter(None, by_name), [])
            if not candidates[0][0].log_prefixes and named:
                candidates = named
            by_number = {n: logs for g, logs in candidates for n in g.job_numbers[g.host]}
            return [by_number[number] for number in sorted(by_number)[:MAX_JOBS_IN_FILE]]
        if numbered := [logs for group, logs in candidates if group.may_log_as(name)]:
            return numbered[:1]
        # Old reports do not say how many jobs a group had.
        if len(candidates) == 1 and not candidates[0][0].options:
            return [candidates[0][1]]
        raise BadFileError(
            f"is of job {name.job_number}, which has no reads or writes in the report"
        )


def _share_a_direction(jobs: Sequence[JobLog]) -> bool:
    """Parts that only write and parts that only read are never added to each other."""
    directions = [name for job in jobs for name in job.flows | job.delays]
    return len(directions) > len(set(directions))


def _on_host(paired: list[tuple[Group, GroupLogs]], host: str) -> list[tuple[Group, GroupLogs]]:
    """The groups of the server that wrote a log. It is named by address, or by its host's name."""
    if len(_servers(paired)) > 1:
        paired = [p for p in paired if f"{host}.".lower().startswith(f"{p[0].host}.".lower())]
    if len(_servers(paired)) != 1:
        raise BadFileError("is of one of several servers, and its name does not tell which")
    return paired


def _servers(paired: list[tuple[Group, GroupLogs]]) -> set[tuple[str, int]]:
    return {(job.host, job.port) for group, _ in paired for job in group.jobs[:1]}
