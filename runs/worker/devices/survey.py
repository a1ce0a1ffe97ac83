"""The configured devices as the site's report wants them. Nothing here writes."""

import os
from dataclasses import replace
from pathlib import Path

from runs.fio.warnings import WarningCode
from runs.worker.config import DeviceConfig, DirectoryConfig, DiskConfig
from runs.worker.devices import disks, safety
from runs.worker.devices.controllers import Controller, find_controller
from runs.worker.devices.disks import Disk
from runs.worker.devices.storage import Storage, storage_under
from runs.worker.devices.system import read_attribute
from runs.worker.devices.targets import check_directory
from runs.worker.errors import Refusal
from runs.worker.protocol import DeviceReport

# In a disk's `stat` file: sectors written, and sectors discarded.
CHANGE_COUNTERS = (6, 13)
NOT_THE_DRIVE = {WarningCode.NETWORK_DISK, WarningCode.CACHE_LAYER}


class Surveys:
    """Probes a disk only when something about it has changed, so that an idle one can sleep.

    A run never relies on these: it makes its own checks.
    """

    def __init__(self) -> None:
        self._last: dict[DiskConfig, tuple[object, DeviceReport]] = {}

    def report(self, config: DeviceConfig) -> DeviceReport:
        if isinstance(config, DirectoryConfig):
            return survey(config)
        state = _outward_state(config)
        if config not in self._last or self._last[config][0] != state:
            self._last[config] = state, survey(config)
        return self._last[config][1]

    def forget(self) -> None:
        self._last.clear()


def _outward_state(config: DiskConfig) -> object:
    """What the kernel can tell without reading from the disk."""
    try:
        # Fails if the disk is gone or in use.
        with safety.opened(config.path, exclusive=True) as fd:
            sysfs = disks.sysfs_folder(os.fstat(fd).st_rdev)
    except Refusal as refusal:
        return str(refusal), config.path.resolve()
    counters = read_attribute(sysfs / "stat").split()
    return (
        sysfs,
        os.access(config.path, os.W_OK),
        # diskseq goes up with every new disk or medium.
        [read_attribute(sysfs / name) for name in ("diskseq", "size", "ro", "loop/backing_file")],
        [counters[index] for index in CHANGE_COUNTERS if index < len(counters)],
        sorted([*sysfs.glob("*/partition"), *sysfs.glob("holders/*")]),
        _possible_twins(sysfs),
    )


def _possible_twins(sysfs: Path) -> object:
    """Other disks, and loop devices that are built on this one or share its file."""
    related = {str(Path("/dev", sysfs.name)), read_attribute(sysfs / "loop/backing_file")} - {""}
    loops = [node for node, file in disks.loop_backing_files().items() if file in related]
    others = [each for each in Path("/sys/block").iterdir() if not each.name.startswith("loop")]
    return sorted(loops), {each.name: read_attribute(each / "size") for each in others}


def survey(config: DeviceConfig) -> DeviceReport:
    if isinstance(config, DirectoryConfig):
        return _survey_directory(config)
    report = DeviceReport(config.name, "disk", erase_allowed=config.erase)
    try:
        with safety.opened(config.path, exclusive=False) as fd:
            disk = safety.describe_opened(fd, smartctl=config.smartctl)
            report = _with_facts(report, disk, config)
            check_ready(fd, disk, config)
    except Refusal as refusal:
        return replace(report, problem=str(refusal), remedy=refusal.remedy)
    except OSError as error:
        return replace(report, problem=f"The device could not be examined: {error.strerror}.")
    return report


def check_ready(fd: int, disk: Disk, config: DiskConfig) -> None:
    """A run's checks, but with the lock let go at once so that it is in nobody's way."""
    safety.check_usable(disk, config)
    with safety.opened(disk.node, exclusive=True):
        pass
    if config.erase:
        safety.check_erasable(fd, disk, config.identity)


def _with_facts(report: DeviceReport, disk: Disk, config: DiskConfig) -> DeviceReport:
    configured = config.identity in disk.identities
    return replace(
        report,
        identity=config.identity if configured else disks.unique_identity(disk),
        model=disk.model,
        serial=disk.serial,
        firmware=disk.firmware,
        size_bytes=disk.size_bytes,
        link_speed=disk.link_speed,
        supports_trim=disk.supports_trim,
        rotational=disk.rotational,
        controller=disk.controller.description,
    )


def _survey_directory(config: DirectoryConfig) -> DeviceReport:
    report = DeviceReport(config.name, "directory", size_bytes=config.size_bytes)
    try:
        check_directory(config)
    except Refusal as refusal:
        return replace(report, problem=str(refusal))
    controller = directory_controller(config)
    if (storage := identified_storage(config)) and (disk := storage.drive):
        report = replace(report, model=disk.model, disk_bytes=disk.capacity_bytes)
    return replace(report, controller=controller.description, link_speed=controller.link_speed)


def identified_storage(config: DirectoryConfig) -> Storage | None:
    """None unless the directory is on one physical drive that says what it is."""
    try:
        storage = storage_under(config.directory)
    except (Refusal, OSError):
        return None
    is_named = storage.drive and storage.drive.model
    is_direct = not storage.is_virtual and NOT_THE_DRIVE.isdisjoint(storage.doubts)
    return storage if is_named and is_direct else None


def directory_controller(config: DirectoryConfig) -> Controller:
    return find_controller(disks.sysfs_folder_under(config.directory))
