"""Which drive each job ran on, as far as its options and fio's disk statistics tell."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from posixpath import dirname, join, normpath

from runs.fio.jobs.options import DEVICE_PATH
from runs.fio.records import Job, Note, Options, Report
from runs.fio.warnings import WarningCode, warning

# Partitions, and an NVMe drive's namespaces and paths, are all of one drive.
PART_OF_DRIVE = re.compile(
    r"((?:sd|hd|vd|xvd)[a-z]+)\d+|(nvme\d+)(?:c\d+)?n\d+(?:p\d+)?|((?:mmcblk|loop)\d+)p\d+"
    r"|(disk/.+)-part\d+"
    # macOS, FreeBSD, and OpenBSD or NetBSD. An r in front is the same disk without its cache.
    r"|r?(disk\d+)(?:s\d+)*|((?:a?da|nda|nvd|vtbd|mmcsd)\d+)(?:p\d+|s\d+[a-h]?)|(nvme\d+)ns\d+"
    r"|r?((?:sd|wd|ld)\d+)[a-p]"
)
KERNEL_NAME = re.compile(
    r"(?:sd|hd|vd|xvd)[a-z]{1,3}|(?:nvme|mmcblk|loop|disk|a?da|nda|nvd|vtbd|mmcsd|sd|wd|ld)\d+"
)
# Stands for the drives below one RAID or volume, which no job can be given to singly.
ARRAY = "an array"
MEMORY_DEVICE = re.compile(r"null|zero|(?:z?ram|nullb)\d+")
# fio splits a list of targets at each colon that is not escaped.
SEPARATOR = re.compile(r"(?<!\\):")
WINDOWS_DRIVE = re.compile(r"^([A-Za-z]):(?=[\\/]|$)")
# A Windows volume: in a file's path, opened raw, or as Cygwin names it.
DRIVE_LETTER = re.compile(r"(?i)(?:\\\\[.?]\\)?([a-z]):|/cygdrive/([a-z])(?=/|$)")


@dataclass(frozen=True)
class DiskUse:
    name: str
    ios: int
    # LVM, RAID or encryption. fio lists the disks below it too.
    is_layer: bool = False


@dataclass(frozen=True)
class Place:
    """A raw drive, a folder, or a file whose folder is not given."""

    name: str
    is_drive: bool = False

    @property
    def is_memory(self) -> bool:
        if self.is_drive:
            return MEMORY_DEVICE.fullmatch(self.name) is not None
        return f"{self.name}/".startswith("/dev/shm/")

    @property
    def is_plain_drive(self) -> bool:
        """Not a link, a volume or an array."""
        return self.is_drive and KERNEL_NAME.fullmatch(self.name) is not None


def drive_of(device: str) -> str:
    name = device.lower() if device.startswith("\\") else device.removeprefix("/dev/")
    part = PART_OF_DRIVE.fullmatch(name)
    return next(filter(None, part.groups())) if part else name


def drives_in_use(disks: Iterable[DiskUse]) -> tuple[str, ...]:
    listed = list(disks)
    physical = [disk for disk in listed if not disk.is_layer]
    if len(physical) == len(listed):
        return tuple(dict.fromkeys(drive_of(disk.name) for disk in physical))
    # A volume may lie on only some of the disks below it. Some layers count no I/O on any.
    used = {drive_of(disk.name) for disk in [disk for disk in physical if disk.ios] or physical}
    return tuple(used) if len(used) <= 1 else (ARRAY,)


def places_of(jobs: Iterable[Job]) -> frozenset[Place]:
    return frozenset(
        place
        for job in jobs
        for options in job.all_options
        if job.options_complete
        for place in _places(job.name, options)
    )


def _places(job_name: str, options: Options) -> Iterable[Place]:
    # A job that is named after a device runs on it.
    named = job_name if DEVICE_PATH.match(job_name) else ""
    for file in listed_paths(options.get("filename", named)):
        if DEVICE_PATH.match(file) and not drive_letter(file):
            yield Place(drive_of(file), is_drive=True)
            continue
        for folder in listed_paths(options.get("directory", "")):
            path = join(folder, file).replace("\\", "/")
            letter = drive_letter(file) or drive_letter(folder)
            yield Place(letter or normpath(dirname(path) or path))


def drive_letter(path: str) -> str:
    """Such as "E:". All its files are on one drive, but another letter may be on that too."""
    found = DRIVE_LETTER.match(path)
    return f"{(found[1] or found[2]).upper()}:" if found else ""


def listed_paths(text: str) -> list[str]:
    paths = SEPARATOR.split(WINDOWS_DRIVE.sub(r"\1\\:", text)) if "trtype=" not in text else [text]
    return [path.replace("\\:", ":") for path in paths]


def by_drive(report: Report, jobs: list[Job]) -> list[list[Job]]:
    """One group's jobs, parted by host, and by drive where the report shows that they differ."""
    parts: dict[object, list[Job]] = {}
    for job in jobs:
        parts.setdefault((job.host, job.port), []).append(job)
    return [part for on_host in parts.values() for part in _by_place(report, on_host)]


def _by_place(report: Report, jobs: list[Job]) -> list[list[Job]]:
    if len(jobs) == 1:
        return [jobs]
    parts: dict[frozenset[Place], list[Job]] = {}
    for job in jobs:
        parts.setdefault(places_of([job]), []).append(job)
    if all(len(places) == 1 for places in parts) and _are_drives(report, places_of(jobs)):
        return list(parts.values())
    return [jobs]


def _are_drives(report: Report, places: frozenset[Place]) -> bool:
    """Whether each of these places is known to be on a drive of its own."""
    if all(place.is_plain_drive for place in places):
        return True
    if len(report.disks) == 1:
        return False
    one_each = bool(report.disks) and len(report.disks) == len(places_of(report.jobs))
    return one_each or all(place.is_drive for place in places)


def device_of(report: Report, jobs: list[Job]) -> str:
    """What tells the drive of these jobs from others: its name, or their folder on it."""
    places = places_of(jobs)
    place = next(iter(places)) if len(places) == 1 else None
    if place and place.is_drive:
        # A name under /dev/disk stays with the drive, whatever the kernel calls it today.
        names_drive = place.name.startswith("disk/") or place.is_plain_drive
        return report.disks[0] if len(report.disks) == 1 and not names_drive else place.name
    if len(report.disks) == 1:
        return report.disks[0]
    if report.disks and not places:
        return f"group {jobs[0].group_id}"  # With no options, each group may have had its own.
    return place.name if place and report.disks and _are_drives(report, places) else ""


def several_targets(report: Report, jobs: list[Job]) -> Note | None:
    """A warning if a figure is not of one drive: it may add up several, or be of none."""
    places, disk_count = places_of(jobs), len(report.disks)
    if any(place.is_memory for place in places):
        return warning(WarningCode.VIRTUAL_DISK, "The job ran on the host's memory, not a drive.")
    if len(places) > 1 and _are_drives(report, places):
        message = f"This figure adds up {len(places)} drives."
    elif ARRAY in report.disks and not any(place.is_plain_drive for place in places):
        message = "The job ran on a RAID or a volume of several drives."
    elif disk_count > 1 and disk_count > _targets_told_apart(report):
        message = f"The run used {disk_count} drives, and this figure may add up several."
    elif len(places) > 1 and disk_count != 1:
        message = f"This figure adds up {len(places)} targets, which may be on different drives."
    else:
        return None
    return warning(WarningCode.SEVERAL_TARGETS, message)


def _targets_told_apart(report: Report) -> int:
    """How many drives the report can hold with each figure still being of one."""
    if all(job.options_complete for job in report.jobs):
        return len(places_of(report.jobs))
    return len({job.group_id for job in report.jobs})
