"""What a maintainer should know before placing an order."""

from collections.abc import Sequence

from drives.models import Drive
from drives.names.matching import is_named
from drives.units import MB
from runs.models import Device
from runs.rankings.filing import UNIDENTIFIED, other_raw_disk
from runs.workloads.definitions import WORKLOADS
from runs.workloads.estimates import Estimate, estimate

# For the estimate, while a drive has no measured speed.
ASSUMED_BYTES_PER_SECOND = 100 * MB


def mismatches(device: Device, drive: Drive) -> list[str]:
    """Signs that the device is not the catalog drive that its results would be filed under."""
    if not device.is_disk:
        return [] if device.disk_bytes else [UNIDENTIFIED]
    found = []
    if why := other_raw_disk(device.size_bytes, drive):
        found.append(f"{why} Check the device and the drive, or correct the drive's capacity.")
    if device.model and not is_named(device.model, drive):
        found.append(f"The device calls itself “{device.model}”, which does not look like {drive}.")
    return found


def estimate_order(
    device: Device,
    drive: Drive,
    workloads: Sequence[str],
    rest_seconds: int,
    duration_seconds: int | None,
    pause_seconds: Sequence[int] = (),
) -> Estimate:
    parts = [
        estimate(
            WORKLOADS[name],
            size_bytes=device.size_bytes or 0,
            write_bytes_per_second=drive.standing.sustained_bytes_per_second
            or ASSUMED_BYTES_PER_SECOND,
            rest_seconds=rest_seconds,
            duration_seconds=duration_seconds,
            directory=not device.is_disk,
            pause_seconds=pause_seconds,
        )
        for name in workloads
    ]
    return Estimate(sum(part.seconds for part in parts), sum(part.written_bytes for part in parts))
