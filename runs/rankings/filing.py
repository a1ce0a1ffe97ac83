"""Whether a test host's disk or directory is the drive that its results are filed under."""

from drives.models import Drive
from drives.names.matching import is_named
from drives.units import format_bytes
from runs.analysis.figures import note
from runs.analysis.rules.ranking import WRONG_DRIVE
from runs.fio.records import Note
from runs.models import Run
from runs.models.runs import Target

SIZE_TOLERANCE = 0.1
UNIDENTIFIED = (
    "The test file is on a disk that could not be identified, so its results count for no drive."
)


def is_misfiled(run: Run) -> bool:
    """As it was last judged, by its disk or by what it wrote."""
    return any(reason["code"] == WRONG_DRIVE for reason in run.reasons)


def is_other_size(size_bytes: int, drive: Drive) -> bool:
    return abs(size_bytes / drive.capacity_bytes - 1) > SIZE_TOLERANCE


def other_raw_disk(size_bytes: int | None, drive: Drive) -> str:
    """Why a whole disk is not that drive, or "". By size alone: enclosures hide a model's name."""
    if not size_bytes or not is_other_size(size_bytes, drive):
        return ""
    held, expected = format_bytes(size_bytes), format_bytes(drive.capacity_bytes)
    return f"The disk holds {held}, but {drive} holds {expected}, so its results do not count."


def other_disk(model: str, size_bytes: int, drive: Drive) -> str:
    """Why a directory on this disk is not on that drive, or "" if it is."""
    disk = f"The test file is on “{model}”, {format_bytes(size_bytes)}"
    if is_other_size(size_bytes, drive):
        return f"{disk}, but {drive} holds {format_bytes(drive.capacity_bytes)}."
    if drive.simulated or not is_named(model, drive):
        return f"{disk}, which is not among the names of {drive}."
    return ""


def misfiling(run: Run) -> Note | None:
    """By the disk that the worker found at the start of the run, and the run's drive today."""
    if not run.device:
        # `benchcatalog measure` and `check` note their disk's size. No other upload has one.
        why = other_raw_disk(run.device_size_bytes, run.drive)
        return note(WRONG_DRIVE, why) if why else None
    # Not the device's kind today: the host's config may have given its name to another.
    is_disk = run.target == Target.DEVICE if run.target else run.device.is_disk
    if is_disk and not run.disk_bytes:
        why = other_raw_disk(run.device_size_bytes, run.drive)
    elif run.disk_model and run.disk_bytes:
        why = other_disk(run.disk_model, run.disk_bytes, run.drive)
    else:
        why = UNIDENTIFIED
    return note(WRONG_DRIVE, why) if why else None
