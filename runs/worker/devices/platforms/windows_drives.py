"""What Windows answers about a volume, as Storage. The layouts are those of winioctl.h."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass

from runs.fio.warnings import WarningCode
from runs.worker.devices import mounts
from runs.worker.devices.storage import VIRTUAL_MODEL, Drive, Storage, public_model
from runs.worker.errors import Refusal

DRIVE_REMOTE, DRIVE_RAMDISK = 4, 6
FILE_VOLUME_IS_COMPRESSED, FILE_READ_ONLY_VOLUME = 0x8000, 0x80000
FILE_ATTRIBUTE_COMPRESSED, FILE_ATTRIBUTE_ENCRYPTED = 0x800, 0x4000
# By STORAGE_BUS_TYPE.
TRANSPORTS = {3: "sata", 7: "usb", 10: "sas", 11: "sata", 12: "mmc", 13: "mmc", 17: "nvme"}
DOUBT_BY_BUS = {
    6: WarningCode.NETWORK_DISK,
    8: WarningCode.RAID,
    9: WarningCode.NETWORK_DISK,
    14: WarningCode.VIRTUAL_DISK,
    15: WarningCode.VIRTUAL_DISK,
    16: WarningCode.SEVERAL_DRIVES,
}
BUS_RAID, BUS_NVME = 8, 17
# Drivers put these where a drive gives no maker.
NO_MAKER = {"ATA", "NVMe"}
RAM_DISK = re.compile(r"\bRAM ?(disk|drive)", re.IGNORECASE)
EXTENT_BYTES = 24
# Where UserDefinedPowerProtection stands: "Turn off Windows write-cache buffer flushing".
SKIPS_FLUSHES_AT = 25


@dataclass(frozen=True)
class Answers:
    """Each structure is empty if the driver refused the question."""

    drive_type: int
    file_system: str
    label: str = ""
    volume_flags: int = 0
    folder_attributes: int = 0
    # VOLUME_DISK_EXTENTS, STORAGE_DEVICE_DESCRIPTOR and DISK_GEOMETRY_EX.
    extents: bytes = b""
    device: bytes = b""
    geometry: bytes = b""
    # DEVICE_SEEK_PENALTY_DESCRIPTOR and STORAGE_WRITE_CACHE_PROPERTY.
    seek_penalty: bytes = b""
    write_cache: bytes = b""


def storage_from(answers: Answers) -> Storage:
    _require_a_plain_folder(answers)
    numbers = disk_numbers(answers.extents)
    if len(numbers) > 1 or not answers.device:
        # RAM disks and VeraCrypt's volumes answer nothing.
        doubt = WarningCode.SEVERAL_DRIVES if len(numbers) > 1 else WarningCode.OVERLAY
        return Storage(answers.file_system, doubts=[doubt], shares_drive=True)
    maker, product, _, serial = (_text(answers.device, place) for place in (12, 16, 20, 24))
    bus = _number(answers.device, 28, "<I")
    # Intel's RAID mode, which most laptops come in, passes a single NVMe drive through.
    if bus == BUS_RAID and maker == "NVMe":
        bus = BUS_NVME
    transport = TRANSPORTS.get(bus, "")
    model = public_model(product if maker in NO_MAKER else f"{maker} {product}".strip(), [serial])
    if RAM_DISK.search(model):
        raise mounts.in_memory(model)
    drive = Drive(
        kernel_name=f"Disk {numbers[0]}" if numbers else "Disk",
        model=model,
        capacity_bytes=_number(answers.geometry, 24, "<q"),
        transport=transport,
        is_hard_drive=transport in ("sata", "sas") and bool(_number(answers.seek_penalty, 8, "B")),
    )
    doubts = list(dict.fromkeys(_doubts(answers, bus, model)))
    return Storage(answers.file_system, [drive], doubts=doubts, shares_drive=True)


def disk_numbers(extents: bytes) -> list[int]:
    places = (8 + EXTENT_BYTES * each for each in range(_number(extents, 0, "<I")))
    return sorted({_number(extents, place, "<I") for place in places})


def _require_a_plain_folder(answers: Answers) -> None:
    if answers.drive_type == DRIVE_REMOTE:
        raise mounts.over_network("a share")
    if answers.drive_type == DRIVE_RAMDISK:
        raise mounts.in_memory(answers.file_system)
    if answers.label == "Google Drive":
        raise mounts.synced_by(answers.label)
    if answers.volume_flags & FILE_READ_ONLY_VOLUME:
        raise Refusal("The drive is read-only, so nothing can be written to it.")
    attributes = answers.folder_attributes
    if attributes & FILE_ATTRIBUTE_COMPRESSED or answers.volume_flags & FILE_VOLUME_IS_COMPRESSED:
        raise _through_memory("compressed")
    if attributes & FILE_ATTRIBUTE_ENCRYPTED:
        raise _through_memory("encrypted")


def _through_memory(how: str) -> Refusal:
    return Refusal(
        f"The folder is {how} by NTFS, so the test would measure the computer and not the drive. "
        f"Name a folder that is not {how}: see Advanced in its Properties."
    )


def _doubts(answers: Answers, bus: int, model: str) -> Iterator[WarningCode]:
    if bus in DOUBT_BY_BUS:
        yield DOUBT_BY_BUS[bus]
    if VIRTUAL_MODEL.search(model):
        yield WarningCode.VIRTUAL_DISK
    if "Optane+" in model:
        yield WarningCode.CACHE_LAYER
    if _number(answers.write_cache, SKIPS_FLUSHES_AT, "B"):
        yield WarningCode.NO_FLUSHES


def _number(structure: bytes, place: int, form: str) -> int:
    """0 where the answer ends too soon."""
    return int(struct.unpack_from(form, structure[place:].ljust(8, b"\0"))[0])


def _text(structure: bytes, place: int) -> str:
    """The structure holds where the text starts, or 0 if there is none."""
    start = _number(structure, place, "<I")
    return structure[start:].partition(b"\0")[0].decode("latin-1").strip() if start else ""
