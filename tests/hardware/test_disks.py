"""What `measure` makes of a real kernel's disks, and which it refuses."""

import json

import pytest

from tests.hardware import drives
from tests.programs import require

pytestmark = pytest.mark.hardware
TAKEN = {
    drives.MOUNTED: ("mkfs.ext4 -q $disk && mkdir mnt && mount -o ro $disk mnt", "is in use"),
    drives.PARTITIONED: ("echo , | sfdisk -q --label gpt $disk", "holds data (found: PMBR, gpt)"),
    drives.LVM: ("vgcreate emulated $disk && lvcreate -l1 emulated", "is in use"),
    # Stopped, since a running array writes to its members by itself.
    drives.RAID: (
        "mdadm -CR /dev/md0 -l1 -n2 $disk missing && udevadm settle && mdadm --stop /dev/md0",
        "holds data (found: linux_raid_member)",
    ),
}


@pytest.fixture(scope="module")
def taken(machine):
    for program, package in (("sfdisk", "fdisk"), ("lvcreate", "lvm2"), ("mdadm", "mdadm")):
        require(program, package)
    machine.run("modprobe --all ext4 dm_mod raid1")
    for drive, (commands, _) in TAKEN.items():
        machine.run(f"disk={machine.node(drive)}; {commands} && udevadm settle")


@pytest.fixture(scope="module")
def listed(machine, taken):
    for drive in drives.ALL:
        machine.node(drive)
    disks = json.loads(machine.run("benchcatalog measure --json"))["disks"]
    return {each["identity"]: each for each in disks}


@pytest.mark.in_ci
@pytest.mark.parametrize(
    ("drive", "model", "kind", "interface", "link", "trims"),
    [
        (drives.NVME, "QEMU NVMe Ctrl", "ssd", "nvme", "PCIe 2.5 GT/s x1", True),
        (drives.SSD, "Emulated Plain 100", "ssd", "sata", "1.5 Gb/s", True),
        (drives.HDD, "Emulated Spinner 200", "hdd", "sata", "1.5 Gb/s", False),
        (drives.STICK, "QEMU HARDDISK", "other", "usb", "USB 5 Gb/s", False),
        (drives.ENCLOSURE, "QEMU HARDDISK", "other", "usb", "USB 5 Gb/s", True),
        (drives.CARD, "QEMU!", "other", "other", "", True),
    ],
    ids=["nvme", "ssd", "hdd", "stick", "enclosure", "card"],
)
def test_each_kind_is_listed_as_it_is(machine, listed, drive, model, kind, interface, link, trims):
    assert listed[drive.serial] == {
        "path": machine.node(drive),
        "model": model,
        "identity": drive.serial,
        "size_bytes": drive.size_bytes,
        "kind": kind,
        "interface": interface,
        "rpm": 7200 if kind == "hdd" else None,
        "link_speed": link,
        "supports_trim": trims,
        "erasable": True,
        "problem": "",
        "remedy": "",
    }


@pytest.mark.in_ci
def test_the_list_says_why_a_disk_may_not_be_erased(listed):
    for drive, (_, why) in TAKEN.items():
        assert not listed[drive.serial]["erasable"]
        assert why in listed[drive.serial]["problem"]


@pytest.mark.in_ci
@pytest.mark.parametrize("drive", TAKEN, ids=lambda drive: drive.name)
def test_a_disk_that_is_taken_is_refused_and_unchanged(machine, taken, drive):
    before = machine.checksum(drive)
    options = f"--confirm-erase {drive.serial} --rest-seconds 0 --out refused.zip"
    refused = machine.attempt(f"benchcatalog measure {machine.node(drive)} {options}")
    assert refused.returncode == 1
    assert TAKEN[drive][1] in refused.stderr
    assert machine.checksum(drive) == before
