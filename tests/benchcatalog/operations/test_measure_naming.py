"""Which drive `measure` takes a disk for."""

from pathlib import Path

import pytest

from benchcatalog.operations.measure.naming import drive_for, split_name
from drives.models import Drive
from runs.worker.devices.disks import Disk
from runs.worker.errors import Refusal
from runs.worker.measure.candidates import Candidate

SIZE_BYTES = 120_034_123_776


def disk(model, transport="sata", **more):
    facts = {"rotational": False, "serial": "S3R14L"} | more
    return Candidate(
        Disk(Path("sdx"), "disk", SIZE_BYTES, model=model, transport=transport, **facts)
    )


def add_drive(model="X100", capacity_bytes=120 * 10**9, **more):
    return Drive.objects.create(
        manufacturer="Testco", model=model, capacity_bytes=capacity_bytes, kind="ssd", **more
    )


@pytest.mark.parametrize(
    ("reported", "maker", "model"),
    [
        ("Samsung SSD 100 PRO 1TB", "Samsung", "100 PRO"),
        ("KINGSTON SX100S120G", "Kingston", "SX100S120G"),
        ("WDC WD10XXXX-00X00X0", "Western Digital", "WD10XXXX-00X00X0"),
        ("X100 NVMe SK hynix 256GB", "SK hynix", "X100 NVMe"),
        ("CT120XX100SSD1", "Crucial", "CT120XX100SSD1"),
        ("Testco X100", "Testco", "X100"),
        ("SATA SSD", "", "SATA SSD"),
        ("256GB", "", ""),
    ],
)
def test_a_name_is_split_into_maker_and_model(reported, maker, model):
    assert split_name(reported) == (maker, model)


def test_a_disk_is_matched_at_its_own_capacity(db):
    add_drive(capacity_bytes=240 * 10**9)
    drive = add_drive()
    assert drive_for(disk("TESTCO X100 120GB"), None) == drive
    assert drive_for(disk("Bridge", "usb"), drive.slug) == drive


def test_a_new_drive_is_made_from_what_the_disk_reports(db):
    made = drive_for(disk("Testco H200 S3R14L", rotational=True, rpm=7200), None)
    facts = made.pk, made.name, made.kind, made.interface, made.rpm
    assert facts == (None, "Testco H200 120 GB", "hdd", "sata", 7200)
    boxed = drive_for(disk("Testco X300", "usb", own_interface="nvme"), None)
    assert (boxed.kind, boxed.interface) == ("ssd", "nvme")
    assert drive_for(disk("Bridge", "usb", rotational=True), "Testco X400").kind == "other"


@pytest.mark.parametrize(
    ("candidate", "given", "why"),
    [
        (disk("Testco Dock", "usb"), None, "may not be the drive's own name"),
        (disk("SATA SSD"), None, "both a maker and a model"),
        (disk("Testco X100"), "testco-typo-120gb", "is no drive's slug"),
        (disk("Testco X100"), "large", "but Testco X100 240 GB holds 240 GB"),
        (disk("Testco X100"), "Testco X500 1 TB", "holds 1 TB"),
        (disk("Testco X100"), "invented", "demo"),
    ],
)
def test_a_doubt_is_refused_before_the_erase(db, candidate, given, why):
    add_drive(capacity_bytes=240 * 10**9, slug="large")
    add_drive(slug="invented", simulated=True)
    with pytest.raises(Refusal, match=why):
        drive_for(candidate, given)
