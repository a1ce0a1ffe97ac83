"""Hardware that the tests do not have, as invented lsblk, smartctl and sysfs output."""

import json
from pathlib import Path

import pytest

from runs.worker import disks
from runs.worker.controllers import Controller, find_controller
from runs.worker.smart import Smart, parse_smartctl

ROW = {
    "name": "sdx",
    "path": "/dev/sdx",
    "type": "disk",
    "size": 120034123776,
    "ro": False,
    "rota": False,
    "disc-max": 2147450880,
    "model": "Example SSD     ",
    "serial": "EX001",
    "wwn": "0x5000000000000abc",
    "rev": "1.0",
    "tran": "sata",
}


def parse(*rows):
    return disks.parse_lsblk(json.dumps({"blockdevices": rows}))


def test_lsblk():
    [disk] = parse(ROW)
    assert (disk.model, disk.size_bytes, disk.supports_trim) == ("Example SSD", 120034123776, True)
    assert disk.identities == ["EX001", "0x5000000000000abc"]


def test_a_disk_without_serial_or_wwn_has_no_identity():
    [disk] = parse(ROW | {"serial": "  ", "wwn": None, "disc-max": 0})
    assert (disk.identities, disk.identity, disk.supports_trim) == ([], "", False)


def test_a_usb_dock_does_not_lend_its_identity_to_the_drive():
    [dock] = parse(ROW | {"tran": "usb", "serial": "DOCK"})
    assert disks.with_details(dock, Smart(serial="EX001"), Controller()).identities == ["EX001"]


def test_twins_are_found_by_serial_or_wwn(monkeypatch):
    found = parse(ROW, ROW | {"path": "/dev/sdy", "serial": "EX002"})
    monkeypatch.setattr(disks, "list_disks", lambda: found)
    assert disks.nodes_known_as("EX001", found[0]) == {Path("/dev/sdx")}
    assert disks.nodes_known_as(ROW["wwn"], found[0]) == {Path("/dev/sdx"), Path("/dev/sdy")}


def test_smartctl_on_a_sata_drive_with_a_slow_link():
    report = {
        "model_name": "Example SSD",
        "serial_number": "EX001",
        "firmware_version": "FW1.0.3",
        "interface_speed": {
            "max": {"units_per_second": 60, "bits_per_unit": 10**8},
            "current": {"units_per_second": 15, "bits_per_unit": 10**8},
        },
        "temperature": {"current": 38},
    }
    expected = Smart("Example SSD", "EX001", "FW1.0.3", "1.5 Gb/s", True, 38)
    assert parse_smartctl(json.dumps(report)) == expected


def test_smartctl_on_a_sas_drive():
    report = {"scsi_environmental_reports": {"temperature_1": {"current": 33}}}
    assert parse_smartctl(json.dumps(report)) == Smart(celsius=33)


@pytest.mark.parametrize("output", ["", "=======> UNRECOGNIZED OPTION", '{"smartctl": {}}'])
def test_smartctl_with_nothing_to_say(output):
    assert parse_smartctl(output) == Smart()


def pci_device(folder, pci_class, driver, **attributes):
    folder.mkdir(parents=True)
    for name, value in {
        "class": pci_class,
        "vendor": "0xabcd",
        "device": "0x0001",
        **attributes,
    }.items():
        (folder / name).write_text(f"{value}\n")
    (folder / "drivers" / driver).mkdir(parents=True)
    (folder / "driver").symlink_to(f"drivers/{driver}")
    return folder


@pytest.mark.parametrize("pci_class, mode", [("0x010601", "AHCI"), ("0x010400", "RAID")])
def test_a_sata_controller(tmp_path, pci_class, mode):
    controller = pci_device(tmp_path / "0000:00:17.0", pci_class, "ahci")
    expected = Controller(f"PCI abcd:0001, ahci driver, {mode} mode", mode == "RAID")
    assert find_controller(controller / "ata1/host0/block/sdx") == expected


def test_nvme_on_a_narrow_link_behind_a_multipath_subsystem(tmp_path):
    link = {"current_link_speed": "8.0 GT/s PCIe", "max_link_speed": "8.0 GT/s PCIe"}
    link |= {"current_link_width": 2, "max_link_width": 4}
    drive = pci_device(tmp_path / "0000:00:1d.0/0000:03:00.0", "0x010802", "nvme", **link)
    subsystem = tmp_path / "virtual/nvme-subsys0"
    for child, device in (("nvme0", drive), ("nvme0n1", subsystem)):
        (subsystem / child).mkdir(parents=True)
        (subsystem / child / "device").symlink_to(device)
    controller = find_controller(subsystem / "nvme0n1")
    assert (controller.link_speed, controller.link_below_best) == ("PCIe 8 GT/s x2", True)
