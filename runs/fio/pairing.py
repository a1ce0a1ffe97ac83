"""Which logs belong to which report, and to which of its groups."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from posixpath import basename, dirname

from runs.fio.inventory import Inventory, LogFile
from runs.fio.jobs.groups import Group, groups_of, log_prefixes
from runs.fio.jobs.names import (
    GAP,
    LogName,
    beginnings,
    endings,
    parse_log_name,
    stem,
    workload_from_name,
)
from runs.fio.jobs.options import parse_job_file, parse_size, with_job_file
from runs.fio.records import Options, Report, Skipped
from runs.fio.reports.repeats import SeenReports

JobFile = dict[str, Options]

ONLY_TRIMS = "only trims; benchcatalog measures reads and writes"
LOG_FOLDER = re.compile(r"(?i)(?<![a-z])logs?(?![a-z])")


@dataclass
class Pairing:
    """One start of fio: its report, its logs, or both."""

    report: Report | None
    groups: list[Group] = field(default_factory=list)
    logs: list[LogFile] = field(default_factory=list)
    # For logs without a report: the options of the job file that names them.
    options: Options = field(default_factory=dict)
    interrupted: bool = False
    # The report's file, and those of its copies, whose logs are the same run's too.
    report_files: list[str] = field(default_factory=list)
    # For logs without a report: each of the job file's jobs that may have written them.
    members: list[Options] = field(default_factory=list)
    empty_logs: list[LogName] = field(default_factory=list)

    @property
    def prefixes(self) -> set[str]:
        return {prefix for group in self.groups for prefix in group.log_prefixes}


def pair(inventory: Inventory) -> list[Pairing]:
    """Adds to the inventory's skipped files those that repeat others or hold no I/O."""
    job_files: dict[str, list[JobFile]] = defaultdict(list)
    for file, text in inventory.job_files.items():
        job_files[dirname(file)].append(parse_job_file(text))
    pairings = _distinct_reports(inventory, job_files)
    log_sets = _log_sets(inventory)
    owners = _Owners(pairings, log_sets)
    bare: dict[tuple[str, str, str], Pairing] = {}
    for (folder, prefix), logs in log_sets.items():
        if owner := owners.find(folder, prefix):
            owner.logs += logs
            continue
        if folder in owners.reported and all(log.name.host for log in logs):
            reason = "is a server's log, and nothing says which of the reports it belongs to"
            inventory.skipped += [Skipped(log.file, reason) for log in logs]
            continue
        members = _options_naming(prefix, job_files[folder])
        options = members[0] if len(members) == 1 else {}
        interrupted = folder in inventory.interrupted_folders
        run = "" if owners.is_one_run(folder) else prefix
        for log in logs:
            blank = Pairing(None, options=options, interrupted=interrupted, members=members)
            bare.setdefault((folder, run, log.name.host), blank).logs.append(log)
    for empty in inventory.empty_logs:
        name = parse_log_name(empty.file)
        if name and name.kind == "bw" and (owner := owners.find(name.folder, name.prefix)):
            owner.empty_logs.append(name)
    return pairings + list(bare.values())


def _log_sets(inventory: Inventory) -> dict[tuple[str, str], list[LogFile]]:
    """By folder and prefix. The files of --bandwidth-log count only where there is nothing else."""
    better = {dirname(report.file) for report in inventory.reports}
    better |= {log.name.folder for log in inventory.logs if _is_jobs_bandwidth(log.name)}
    log_sets = defaultdict(list)
    for log in inventory.logs:
        if log.name.sums_all_jobs and log.name.folder in better:
            reason = "is from --bandwidth-log, and only repeats the run; write_bw_log gives a curve"
            inventory.skipped.append(Skipped(log.file, reason))
        else:
            log_sets[log.name.folder, log.name.prefix].append(log)
    return dict(log_sets)


def _is_jobs_bandwidth(name: LogName) -> bool:
    return name.kind == "bw" and not name.sums_all_jobs


def _distinct_reports(inventory: Inventory, job_files: dict[str, list[JobFile]]) -> list[Pairing]:
    pairings: dict[int, Pairing] = {}
    seen = SeenReports()
    for found in sorted(inventory.reports, key=lambda report: not report.is_json):
        report = _completed(found, inventory, job_files[dirname(found.file)])
        if not (groups := groups_of(report)):
            inventory.skipped.append(Skipped(report.file, _why_empty(report)))
            continue
        first = seen.original_of(report)
        pairing = pairings.setdefault(id(first), Pairing(first, groups, report_files=[first.file]))
        if report.file not in pairing.report_files:
            inventory.skipped.append(Skipped(report.file, f"repeats {first.file}"))
            pairing.report_files.append(report.file)
    return list(pairings.values())


def _completed(report: Report, inventory: Inventory, job_files: list[JobFile]) -> Report:
    """With what the other files of its folder say."""
    matching = [jobs for jobs in job_files if {job.name for job in report.jobs} <= set(jobs)]
    if len(matching) == 1:
        report = with_job_file(report, matching[0])
    if dirname(report.file) in inventory.interrupted_folders:
        report = replace(report, interrupted=True)
    return report


def _why_empty(report: Report) -> str:
    if any(job.trims for job in report.jobs):
        return f"reports {ONLY_TRIMS}"
    error_number = next((job.error_number for job in report.jobs if job.error_number), 0)
    return "reports no reads or writes" + (f", only error {error_number}" if error_number else "")


def _options_naming(prefix: str, job_files: list[JobFile]) -> list[Options]:
    """The jobs that log under this prefix, if just one job file has any."""
    named = [
        [options for name, options in jobs.items() if prefix in log_prefixes(name, options)]
        for jobs in job_files
    ]
    naming = [jobs for jobs in named if jobs]
    return naming[0] if len(naming) == 1 else []


class _Owners:
    def __init__(
        self, pairings: list[Pairing], log_sets: dict[tuple[str, str], list[LogFile]]
    ) -> None:
        self.log_sets = log_sets
        self.by_folder: dict[str, list[Pairing]] = defaultdict(list)
        self.by_clue: dict[object, list[Pairing]] = defaultdict(list)
        self.prefixes_in: dict[str, set[str]] = defaultdict(set)
        for folder, prefix in log_sets:
            self.prefixes_in[folder].add(prefix)
        self.reported = {dirname(file) for pairing in pairings for file in pairing.report_files}
        for pairing in pairings:
            for file in pairing.report_files:
                self._index(pairing, dirname(file), stem(file))

    def _index(self, pairing: Pairing, folder: str, name: str) -> None:
        self.by_folder[folder].append(pairing)
        for prefix in pairing.prefixes:
            self.by_clue["option", folder, prefix].append(pairing)
            if prefix not in self.prefixes_in[folder]:
                self.by_clue["elsewhere", prefix].append(pairing)
        undescribed = [group for group in pairing.groups if not group.log_prefixes]
        for job_name in {name for group in undescribed for name in group.job_names}:
            self.by_clue["job", folder, job_name].append(pairing)
        self.by_clue["name", folder, _name_clue(name)].append(pairing)

    def find(self, folder: str, prefix: str) -> Pairing | None:
        named = self.by_clue["name", folder, _name_clue(prefix)]
        if asking := self.by_clue["option", folder, prefix]:
            # Runs that share a prefix overwrite each other's logs, so the newest owns them.
            return max(reversed(asking), key=lambda p: (p.report and p.report.unix_seconds) or 0)
        if named:
            return named[-1]
        home = folder if folder in self.reported else dirname(folder)
        if by_job := self._by_job_name(folder, home, prefix):
            return by_job
        elsewhere = self.by_clue["elsewhere", prefix]
        if len(elsewhere) == 1 and not any(log.name.prefix == prefix for log in elsewhere[0].logs):
            return elsewhere[0]
        beside = self.by_folder[home if LOG_FOLDER.search(basename(folder)) else folder]
        if len(beside) == 1 and self.is_one_run(folder) and _may_own(beside[0], prefix):
            return beside[0]
        return None

    def _by_job_name(self, folder: str, home: str, prefix: str) -> Pairing | None:
        """A text report has no options, but a log's name often begins or ends with its job's."""
        starting, ending = (
            [p for name in names for p in self.by_clue["job", home, name] if self._lacks(p, folder)]
            for names in (beginnings(prefix), endings(prefix))
        )
        if exact := [p for p in starting if any(prefix in g.job_names for g in p.groups)]:
            return exact[-1]
        # One job file may have made many reports, all with the same jobs.
        fitting = {id(p): p for p in (*starting, *ending) if _may_own(p, prefix)}.values()
        most = max((_likeness(p, prefix) for p in fitting), default=0)
        best = [p for p in fitting if _likeness(p, prefix) == most]
        return best[0] if len(best) == 1 else next(iter(starting), None)

    @staticmethod
    def _lacks(pairing: Pairing, folder: str) -> bool:
        """One run's logs are all in one folder."""
        return all(log.name.folder == folder for log in pairing.logs)

    def is_one_run(self, folder: str) -> bool:
        """One run may give each kind of log, or each job, a prefix of its own."""
        prefixes = self.prefixes_in[folder]
        if len({workload_from_name("", prefix) for prefix in prefixes}) > 1:
            return False
        names = [log.name for prefix in prefixes for log in self.log_sets[folder, prefix]]
        slots = {(name.kind, name.job_number, name.host) for name in names}
        by_kind = len({(name.kind, name.prefix) for name in names}) == len({n.kind for n in names})
        # Without a report, jobs with prefixes of their own may as well have run in turn.
        return len(prefixes) == 1 or (
            len(slots) == len(names) and (by_kind or folder in self.reported)
        )


def _likeness(pairing: Pairing, prefix: str) -> int:
    """How many of the prefix's words are in the report's name, or are its pattern or block size."""
    words = {word for file in pairing.report_files for word in GAP.split(stem(file).lower())}
    words |= {group.workload.pattern or "" for group in pairing.groups}
    blocks = {group.workload.block_bytes for group in pairing.groups} - {None}
    return sum(word in words or parse_size(word) in blocks for word in GAP.split(prefix))


def _name_clue(name: str) -> object:
    """bench-fio names a report and its logs differently, but both by mode, depth and jobs."""
    workload = workload_from_name("", name)
    if workload.queue_depth:
        return workload.pattern, workload.queue_depth, workload.jobs or 1
    return name.lower()


def _may_own(pairing: Pairing, prefix: str) -> bool:
    named = workload_from_name("", prefix)
    return any(
        named.pattern in (None, ran.pattern or named.pattern)
        and named.queue_depth in (None, ran.queue_depth or named.queue_depth)
        for ran in (group.workload for group in pairing.groups)
    )
