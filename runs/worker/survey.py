"""The configured devices as the site's report wants them. Nothing here writes."""

from dataclasses import dataclass, replace

from runs.worker import disks, safety
from runs.worker.config import DeviceConfig, DirectoryConfig, DiskConfig
from runs.worker.controllers import Controller, find_controller
from runs.worker.disks import Disk
from runs.worker.errors import Refusal
from runs.worker.targets import check_directory


@dataclass(frozen=True)
class DeviceReport:
    name: str
    kind: str
    identity: str = ""
    model: str = ""
    serial: str = ""
    firmware: str = ""
    size_bytes: int | None = None
    link_speed: str = ""
    supports_trim: bool | None = None
    rotational: bool | None = None
    controller: str = ""
    erase_allowed: bool = False
    problem: str = ""


def survey(config: DeviceConfig) -> DeviceReport:
    if isinstance(config, DirectoryConfig):
        return _survey_directory(config)
    report = DeviceReport(config.name, "disk", erase_allowed=config.erase)
    try:
        with safety.opened(config.path, exclusive=False) as fd:
            disk = safety.describe_opened(fd)
            report = _with_facts(report, disk, config)
            check_ready(fd, disk, config)
    except Refusal as refusal:
        return replace(report, problem=str(refusal))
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
    return replace(
        report,
        identity=config.identity if config.identity in disk.identities else disk.identity,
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
    return replace(report, controller=controller.description, link_speed=controller.link_speed)


def directory_controller(config: DirectoryConfig) -> Controller:
    """From sysfs alone: the disk under a directory is never opened."""
    sysfs = disks.sysfs_folder(config.directory.stat().st_dev)
    return find_controller(sysfs.parent if (sysfs / "partition").exists() else sysfs)
