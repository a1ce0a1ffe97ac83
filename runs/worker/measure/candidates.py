"""This machine's disks: what each is, and what the worker's guards say of it. Nothing writes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runs.worker.config import DiskConfig
from runs.worker.devices import disks, safety
from runs.worker.devices.disks import Disk
from runs.worker.devices.storage import public_model
from runs.worker.devices.survey import check_ready
from runs.worker.errors import Refusal

# Nothing on these stands between Linux and the drive, and answers in the drive's place.
DIRECT_TRANSPORTS = ("nvme", "sata", "sas")


@dataclass(frozen=True)
class Candidate:
    disk: Disk
    identity: str = ""
    insertion: str = ""
    # Why it may not be measured.
    refusal: Refusal | None = None

    @property
    def model(self) -> str:
        return public_model(self.disk.model, self.disk.identities)

    @property
    def names_itself(self) -> bool:
        """An enclosure or a card reader gives its own name, and a stick cannot be told from one."""
        disk = self.disk
        is_direct = disk.transport in DIRECT_TRANSPORTS and not disk.controller.behind_raid
        return bool(self.model and (disk.own_interface or is_direct))

    @property
    def interface(self) -> str:
        """As the catalog names it."""
        disk = self.disk
        if disk.own_interface or disk.transport in (*DIRECT_TRANSPORTS, "usb"):
            return disk.own_interface or disk.transport
        return "other" if disk.node.name.startswith("mmcblk") else "unknown"

    @property
    def kind(self) -> str:
        """As the catalog names it. Many USB bridges call any drive rotational."""
        if self.disk.rotational is False and self.interface not in ("other", "unknown"):
            return "ssd"
        return "hdd" if self.disk.rotational and self.names_itself else "other"

    def as_json(self) -> dict[str, Any]:
        disk = self.disk
        return {
            "path": str(disk.node),
            "model": self.model,
            "identity": self.identity or disk.identity,
            "size_bytes": disk.size_bytes,
            "kind": self.kind,
            "interface": self.interface,
            "rpm": disk.rpm,
            "link_speed": disk.link_speed,
            "supports_trim": disk.supports_trim,
            "erasable": not self.refusal,
            "problem": str(self.refusal or ""),
            "remedy": self.refusal.remedy if self.refusal else "",
        }


def examine(disk: Disk, *, erase: bool = True, smartctl: bool = True) -> Candidate:
    """A run makes the same checks again, under its lock."""
    identity = insertion = ""
    try:
        with safety.opened(disk.node, exclusive=False) as fd:
            insertion = _insertion(disk)
            disk = safety.describe_opened(fd, smartctl=smartctl)
            identity = disks.unique_identity(disk)
            check_ready(fd, disk, DiskConfig("", disk.node, identity, erase))
    except Refusal as refusal:
        return Candidate(disk, identity, insertion, refusal)
    return Candidate(disk, identity, insertion)


def all_candidates(*, smartctl: bool) -> list[Candidate]:
    return [examine(disk, smartctl=smartctl) for disk in disks.list_disks() if disk.size_bytes]


def candidate_at(path: Path, *, erase: bool, smartctl: bool) -> Candidate:
    if not path.is_block_device():
        cause = "is not a disk" if path.exists() else "does not exist"
        raise Refusal(f"{path} {cause}. `benchcatalog measure` alone lists the disks.")
    if not (found := disks.list_disks(path)):
        raise Refusal(f"{path} has no medium in it.")
    return examine(found[0], erase=erase, smartctl=smartctl)


def check_still_there(candidate: Candidate) -> None:
    """Another card or drive in the same reader has the same identity, and may have its size."""
    # The kernel looks for a new medium when the device is opened.
    with safety.opened(candidate.disk.node, exclusive=False):
        if _insertion(candidate.disk) != candidate.insertion:
            raise Refusal("The drive has been unplugged or changed since it was described.")


def _insertion(disk: Disk) -> str:
    return disks.insertion(Path("/sys/class/block", disk.node.name))
