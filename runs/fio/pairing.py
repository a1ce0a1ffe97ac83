"""Which logs belong to which report, and to which of its groups."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from posixpath import dirname

from runs.fio.groups import Group, groups_of, log_prefixes, with_job_file
from runs.fio.inventory import Inventory, LogFile
from runs.fio.names import stem, workload_from_name
from runs.fio.options import parse_job_file
from runs.fio.records import Options, Report, Skipped

JobFile = dict[str, Options]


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

    @property
    def prefixes(self) -> set[str]:
        return {prefix for group in self.groups for prefix in group.log_prefixes}


def pair(inventory: Inventory) -> list[Pairing]:
    """Adds to the inventory's skipped files those that repeat others or hold no I/O."""
    job_files: dict[str, list[JobFile]] = defaultdict(list)
    for file, text in inventory.job_files.items():
        job_files[dirname(file)].append(parse_job_file(text))
    pairings = _distinct_reports(inventory, job_files)
    log_sets: dict[tuple[str, str], list[LogFile]] = defaultdict(list)
    for log in inventory.logs:
        log_sets[log.name.folder, log.name.prefix].append(log)

    owners = _Owners(pairings, log_sets)
    bare: dict[str, Pairing] = {}
    for (folder, prefix), logs in log_sets.items():
        if owner := owners.find(folder, prefix):
            owner.logs += logs
        elif folder in bare and owners.is_one_run(folder):
            bare[folder].logs += logs
        else:
            options = _options_naming(prefix, job_files[folder])
            interrupted = folder in inventory.interrupted_folders
            bare[folder] = Pairing(None, logs=list(logs), options=options, interrupted=interrupted)
            pairings.append(bare[folder])
    return pairings


def _distinct_reports(inventory: Inventory, job_files: dict[str, list[JobFile]]) -> list[Pairing]:
    pairings: list[Pairing] = []
    seen: dict[object, Pairing] = {}
    # JSON goes first, so that of one run saved in both forms the exact one stays.
    for report in sorted(inventory.reports, key=lambda report: not report.is_json):
        folder = dirname(report.file)
        matching = [
            jobs for jobs in job_files[folder] if {j.name for j in report.jobs} <= set(jobs)
        ]
        if len(matching) == 1:
            report = with_job_file(report, matching[0])
        if folder in inventory.interrupted_folders:
            report = replace(report, interrupted=True)
        groups = groups_of(report)
        if not groups:
            inventory.skipped.append(Skipped(report.file, _why_empty(report)))
            continue
        likeness = _likeness(report, groups)
        identity = (
            (stem(report.file), report.unix_seconds, likeness) if report.is_json else likeness
        )
        if original := seen.get(identity):
            inventory.skipped.append(Skipped(report.file, f"repeats {original.report_files[0]}"))
            original.report_files.append(report.file)
        else:
            pairings.append(Pairing(report, groups, report_files=[report.file]))
            seen[identity] = seen[likeness] = pairings[-1]
    return pairings


def _likeness(report: Report, groups: list[Group]) -> object:
    """Rounded, so that it is equal for a run's text and its JSON."""
    return tuple(
        (job.name, job.group_id, direction, totals.seconds, f"{totals.latency.mean or 0:.3e}")
        for job in report.jobs
        for direction, totals in job.totals.items()
    ), tuple((group.workload.queue_depth, group.workload.block_bytes) for group in groups)


def _why_empty(report: Report) -> str:
    error_number = next((job.error_number for job in report.jobs if job.error_number), 0)
    return "reports no reads or writes" + (f", only error {error_number}" if error_number else "")


def _options_naming(prefix: str, job_files: list[JobFile]) -> Options:
    named = [
        options
        for jobs in job_files
        for name, options in jobs.items()
        if prefix in log_prefixes(name, options)
    ]
    return named[0] if len(named) == 1 else {}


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
        self.by_clue["name", folder, _name_clue(name)].append(pairing)

    def find(self, folder: str, prefix: str) -> Pairing | None:
        named = self.by_clue["name", folder, _name_clue(prefix)]
        if asking := self.by_clue["option", folder, prefix]:
            # Runs that share a prefix overwrite each other's logs, so the newest owns them.
            return max(reversed(asking), key=lambda p: (p.report and p.report.unix_seconds) or 0)
        if named:
            return named[-1]
        elsewhere = self.by_clue["elsewhere", prefix]
        if len(elsewhere) == 1 and not any(log.name.prefix == prefix for log in elsewhere[0].logs):
            return elsewhere[0]
        beside = self.by_folder[folder]
        if len(beside) == 1 and self.is_one_run(folder) and _may_own(beside[0], prefix):
            return beside[0]
        return None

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
