"""Stand-ins for the names in a visitor's files: of jobs, hosts, disks, files and folders.

Names tie reports to their logs and tell drives apart. So equal names get equal aliases, and a name
stays only if it says nothing but which test ran.
"""

import re
from collections import Counter
from collections.abc import Iterable
from posixpath import basename

from runs.fio.check_note import FILE_NAME as NOTE_NAME
from runs.fio.check_note import is_check_note
from runs.fio.jobs.names import (
    BENCH_FIO_NAMES,
    SUMMED_DIRECTION,
    LogName,
    endings,
    stem,
    workload_from_name,
)
from runs.fio.jobs.options import DEVICE_PATH
from runs.fio.jobs.targets import DRIVE_LETTER, drive_letter, drive_of
from runs.fio.pairing import LOG_FOLDER
from runs.fio.recordings.labels import SETTING_FOLDER, without_occasion
from runs.fio.reports.terse_report import SUM_OF_SERVERS
from runs.fio.temperature_log import is_temperature_log
from runs.workloads.definitions import workload_naming

WORD = (
    r"(?:(?:seq|rand|random)?(?:read|write|rw|readwrite)|seq|sequential|rand|random|mixed|sync"
    r"|sustained|consistency|check|test|job|run|results?|report|pasted|fio|log|agg|trim"
    r"|\d{1,4}[km]|qd\d{1,3})"
)
PLAIN_NAME = re.compile(rf"(?i)(?:{WORD}(?:[-_]{WORD})*(?:[-_]?\d{{1,3}})?)?")
KERNEL_DEVICE = re.compile(
    r"(?:sd|hd|vd|xvd)[a-z]{1,2}\d{0,3}|(?:nvme|ng)\d{1,3}(?:c\d{1,3})?(?:n\d{1,3})?(?:p\d{1,3})?"
    r"|(?:mmcblk|loop|md|dm-|nullb|ram|zram|nbd|rbd|pmem|zd|r?disk)\d{1,3}(?:p\d{1,3})?|null|zero"
    r"|r?(?:disk|a?da|nda|nvd|vtbd|mmcsd|sd|wd|ld|nvme)\d{1,3}(?:(?:p|n?s)\d{1,3}){0,2}[a-p]?"
)
# More digits in a row than any setting has may be a serial number.
LONG_NUMBER = re.compile(r"\d{6}")


class Aliases:
    def __init__(self, run_names: Iterable[str], hosts: Iterable[str]) -> None:
        """`run_names` are those of the jobs and reports."""
        self._run_names = {basename(name).lower() for name in run_names}
        self._hosts = {host.lower() for host in hosts}
        self._given: dict[tuple[str, str], str] = {}
        self._counts: Counter[str] = Counter()

    def numbered(self, kind: str, original: str) -> str:
        if (kind, original) not in self._given:
            self._counts[kind] += 1
            self._given[kind, original] = f"{kind}-{self._counts[kind]}"
        return self._given[kind, original]

    def name(self, name: str) -> str:
        """Of a job, a report or a set of logs."""
        if "/" in name or DEVICE_PATH.match(name):
            return self.path(name)
        if _names_only_a_test(name) or name == SUM_OF_SERVERS:
            return name
        lower = name.lower()
        # A log belongs to the job whose name it begins or ends with.
        if end := next((each for each in endings(lower) if each and each in self._run_names), ""):
            return f"{self.name(name[: -len(end) - 1])}-{self.name(end)}"
        job = _longest_beginning(lower, self._run_names, "-_.")
        alias = self.numbered(f"{self.name(job)}-name" if job else "name", lower)
        # Random writes must not pass for sequential ones.
        pattern = workload_from_name("", name).pattern
        return f"{alias}-{pattern}" if pattern else alias

    def host(self, host: str) -> str:
        """A server's logs may bear its full name, and its report the first part."""
        lower = host.lower()
        if short := _longest_beginning(lower, self._hosts, "."):
            return self.numbered(f"{self.host(short)}.domain", lower)
        return host and self.numbered("host", lower)

    def disk(self, disk: str) -> str:
        return disk if KERNEL_DEVICE.fullmatch(disk) else self.numbered("device", disk)

    def path(self, path: str) -> str:
        """Of a device, folder or file on the visitor's machine."""
        if link := re.fullmatch(r"/dev/disk/(.+?)(-part\d{1,3})?", path):
            return f"/dev/disk/by-id/{self.numbered('drive', link[1])}{link[2] or ''}"
        if letter := drive_letter(path):
            raw = "\\\\.\\" if DEVICE_PATH.match(path) else ""
            return raw + letter + self.path(DRIVE_LETTER.sub("", path, count=1).replace("\\", "/"))
        if DEVICE_PATH.match(path):
            device = drive_of(path) if path.startswith("\\") else path.removeprefix("/dev/")
            return f"/dev/{self.disk(device)}"
        parts = path.replace("\\", "/").split("/")
        return "/".join(
            part if part in (".", "..") else self.name(part.replace("trtype=", ""))
            for part in parts
        )

    def folder(self, folder: str) -> str:
        """Of a folder among the files that were sent."""
        return "/".join(map(self._folder_name, folder.split("/")))

    def _folder_name(self, name: str) -> str:
        """Repeats on one drive stay repeats, but lose their dates."""
        if not name or is_setting_folder(name):
            return name
        rest, holds_logs = without_occasion(name), LOG_FOLDER.search(name)
        drive = rest and self.numbered("logs-folder" if LOG_FOLDER.search(rest) else "folder", rest)
        occasion = self.numbered("logs" if holds_logs else "repeat", name) if rest != name else ""
        return "-".join(filter(None, (drive, occasion)))

    def log_name(self, file: str, log: LogName) -> str:
        if log.sums_all_jobs and (summed := SUMMED_DIRECTION.match(basename(file).lower())):
            return f"{summed[0]}_bw.log"
        kind = "clat_hist" if log.kind == "hist" else log.kind
        parts = [
            f"{self.name(log.prefix)}_{kind}" if log.prefix else kind,
            "" if log.job_number is None else str(log.job_number),
            "log",
            self.host(log.host),
        ]
        return ".".join(filter(None, parts))

    def file_name(self, file: str) -> str:
        """Of any file but a log."""
        if is_check_note(file):
            return NOTE_NAME
        if is_temperature_log(file):
            return basename(file)
        if file.endswith(".fio"):
            return f"{self.name(basename(file).removesuffix('.fio'))}.fio"
        suffix = basename(file).removeprefix(stem(file))
        return f"{self.name(stem(file))}{suffix or '.txt'}"


def is_setting_folder(name: str) -> bool:
    return bool(SETTING_FOLDER.fullmatch(name)) and not LONG_NUMBER.search(name)


def _names_only_a_test(name: str) -> bool:
    spelled_out = re.sub(r"rand(om)?[-_]?(?=read|write|rw)", "rand", name.lower())
    known = any(form.fullmatch(spelled_out) for form in (PLAIN_NAME, *BENCH_FIO_NAMES))
    return (known or bool(workload_naming(name))) and not LONG_NUMBER.search(name)


def _longest_beginning(name: str, known: set[str], separators: str) -> str:
    starts = (name[:end] for end in range(len(name) - 1, 0, -1) if name[end] in separators)
    return next((start for start in starts if start in known), "")
