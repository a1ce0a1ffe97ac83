"""Hardware that the tests do not have, as invented lsblk, smartctl and sysfs output."""

import json
import tomllib
from contextlib import nullcontext
from pathlib import Path

import pytest

from runs.fio.warnings import WarningCode
from runs.worker import list_devices
from runs.worker.config import DirectoryConfig
from runs.worker.devices import disks, safety, survey
from runs.worker.devices.controllers import Controller, find_controller
from runs.worker.devices.smart import Smart, parse_smartctl
from runs.worker.devices.storage import Drive, Storage
from runs.worker.measure import candidates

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


def test_a_card_readers_empty_slots_are_no_twins(monkeypatch):
    slot = ROW | {"tran": "usb", "rm": True, "serial": "000000001532", "wwn": None}
    found = parse(slot, slot | {"path": "/dev/sdy", "size": 0})
    monkeypatch.setattr(disks, "list_disks", lambda: found)
    assert disks.nodes_known_as("000000001532", found[0]) == {Path("/dev/sdx")}


@pytest.fixture
def listing(monkeypatch, capsys, tmp_path):
    """What list_devices prints for these rows of lsblk, if each is blank."""

    def listing(*rows, flags=()):
        found = {disk.node: disk for disk in parse(*rows)}
        monkeypatch.setattr(disks, "list_disks", lambda: list(found.values()))
        monkeypatch.setattr(disks, "BY_ID", tmp_path)
        monkeypatch.setattr(safety, "opened", lambda node, exclusive: nullcontext(node))
        monkeypatch.setattr(safety, "describe_opened", lambda node, smartctl: found[node])
        monkeypatch.setattr(candidates, "check_ready", lambda *_: None)
        assert list_devices.main(list(flags)) == 0
        return capsys.readouterr().out

    return listing


def test_nvme_namespaces_are_offered_by_their_wwn(listing, tmp_path):
    wwns = {f"/dev/nvme9n{n}": f"eui.00000000000000{n}0" for n in (1, 2)}
    for node, wwn in wwns.items():
        (tmp_path / f"nvme-{wwn}").symlink_to(node)
    (tmp_path / "nvme-Example_SSD_EX001").symlink_to("/dev/nvme9n2")
    rows = [ROW | {"path": node, "wwn": wwn, "tran": "nvme"} for node, wwn in wwns.items()]
    tables = tomllib.loads(listing(*rows))["devices"]
    assert [(table["identity"], table["path"]) for table in tables] == [
        (wwn, str(tmp_path / f"nvme-{wwn}")) for wwn in wwns.values()
    ]
    assert tomllib.loads(listing(rows[0]))["devices"][0]["identity"] == "EX001"


def test_a_card_is_offered_with_a_warning_and_without_smartctl_if_asked(listing):
    output = listing(ROW | {"tran": "usb", "rm": True}, flags=["--no-smartctl"])
    assert "another blank card of this size is not noticed" in output
    assert tomllib.loads(output)["devices"][0]["smartctl"] is False
    assert "not noticed" not in listing(ROW | {"rm": False})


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


@pytest.mark.parametrize(
    "model_key, revision_key", [("scsi_model_name", "scsi_revision"), ("model_name", "revision")]
)
def test_smartctl_names_a_sas_drive(model_key, revision_key):
    report = {"device": {"type": "scsi", "protocol": "SCSI"}, "rotation_rate": 7200}
    report |= {model_key: "EXAMPLE SAS8000", revision_key: "E004", "serial_number": "EX001"}
    expected = Smart("EXAMPLE SAS8000", "EX001", "E004", rotational=True, rpm=7200)
    assert parse_smartctl(json.dumps(report)) == expected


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
    (link := controller / "ata1/link1/ata_link/link1").mkdir(parents=True)
    (link / "sata_spd").write_text("3.0 Gbps\n")
    assert find_controller(controller / "ata1/host0/block/sdx").link_speed == "3 Gb/s"


@pytest.mark.parametrize(
    "driver, raid", [("smartpqi", True), ("aacraid", True), ("hpsa", True), ("mpt3sas", False)]
)
def test_a_raid_card_of_the_sas_class_is_known_by_its_driver(tmp_path, driver, raid):
    card = pci_device(tmp_path / "0000:5c:00.0", "0x010700", driver)
    assert find_controller(card / "host0/target0:1:0/0:1:0:0/block/sdx").behind_raid is raid


def test_nvme_under_intel_vmd_is_not_behind_raid(tmp_path):
    vmd = pci_device(tmp_path / "0000:00:0e.0", "0x010400", "vmd")
    port = pci_device(vmd / "pci10000:e0/10000:e0:06.0", "0x060400", "pcieport")
    drive = pci_device(port / "10000:e1:00.0", "0x010802", "nvme")
    expected = Controller("PCI abcd:0001, nvme driver, NVMe mode, through Intel VMD", False)
    assert find_controller(drive / "nvme/nvme0/nvme0n1") == expected


def usb_disk(host_controller, megabits):
    """Behind a root hub that is faster than the device."""
    hub = host_controller / "usb2"
    for folder, speed in ((hub, 20000), (hub / "2-1", megabits)):
        folder.mkdir(parents=True)
        (folder / "idVendor").write_text("abcd\n")
        (folder / "speed").write_text(f"{speed}\n")
    return hub / "2-1/2-1:1.0/host4/target4:0:0/4:0:0:0/block/sdx"


SATA = Smart(link_speed="6 Gb/s", link_below_best=False)


@pytest.mark.parametrize(
    "megabits, own_report, expected",
    [
        (480, SATA, ("USB 480 Mb/s", True)),
        (5000, SATA, ("USB 5 Gb/s", True)),
        (10000, SATA, ("6 Gb/s", False)),
        (10000, parse_smartctl('{"device": {"protocol": "NVMe"}}'), ("USB 10 Gb/s", True)),
        (480, Smart(), ("USB 480 Mb/s", None)),
    ],
)
def test_the_slower_link_of_a_usb_enclosure_counts(tmp_path, megabits, own_report, expected):
    xhci = pci_device(tmp_path / "0000:00:14.0", "0x0c0330", "xhci_hcd")
    [disk] = parse(ROW | {"tran": "usb"})
    disk = disks.with_details(disk, own_report, find_controller(usb_disk(xhci, megabits)))
    assert (disk.link_speed, disk.link_below_best) == expected


def test_usb_on_a_board_without_pci(tmp_path):
    sysfs = usb_disk(tmp_path / "platform/soc/3f980000.usb", 480)
    assert find_controller(sysfs).link_speed == "USB 480 Mb/s"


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


@pytest.mark.parametrize(
    ("row", "own_report", "is_own"),
    [
        ({}, Smart(), True),
        ({"serial": "000000000001"}, Smart(), False),
        ({"type": "loop"}, Smart(), False),
        ({"rm": True}, Smart(), False),
        ({"tran": "usb"}, Smart(), False),
        ({"tran": "usb"}, Smart(serial="BRIDGE7"), False),
        ({"tran": "usb"}, Smart(serial="EX001", is_ata=True), True),
    ],
)
def test_whose_identity_a_disk_has(row, own_report, is_own):
    [disk] = parse(ROW | row)
    assert disks.with_details(disk, own_report, Controller()).identity_is_own is is_own


@pytest.mark.parametrize(
    ("models", "doubt", "found"),
    [
        (["Example SSD"], "raid", ("Example SSD", 10**9)),
        (["QEMU HARDDISK"], "virtual_disk", ("", None)),
        (["Example SSD"] * 2, "several_drives", ("", None)),
        ([""], "raid", ("", None)),
    ],
)
def test_the_disk_under_a_directory(monkeypatch, tmp_path, models, doubt, found):
    drives = [Drive("sdx", model, 10**9) for model in models]
    storage = Storage("ext4", drives, doubts=[WarningCode(doubt)])
    monkeypatch.setattr(survey, "storage_under", lambda folder: storage)
    report = survey.survey(DirectoryConfig("scratch", tmp_path, 2**20))
    assert (report.model, report.disk_bytes) == found
