"""A mock sysfs and mount table, for what a test cannot set up."""

import pytest

from runs.worker.devices import disks
from runs.worker.devices.mounts import file_system_doubts, parse_mount, require_a_local_drive
from runs.worker.devices.storage import storage_on
from runs.worker.errors import Refusal


def mount(kind, source="/dev/sda1", options="rw"):
    return parse_mount(f"36 35 8:1 / /my\\040folder rw shared:1 - {kind} {source} {options}")


def device(path, *lower, **files):
    for name, text in ({"size": "2000000000"} | files).items():
        file = path / name.replace("__", "/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{text}\n")
    (path / "slaves").mkdir()
    for each in lower:
        (path / "slaves" / each.name).symlink_to(each)
    return path


@pytest.fixture(autouse=True)
def _lsblk(monkeypatch, tmp_path):
    listed = [
        disks.Disk(tmp_path / "sda", "disk", 1, model="Testco_SSD_100_PRO_1TB", serial="S3R14L"),
        disks.Disk(tmp_path / "sdc", "disk", 1, model="Testco Stick S3R14L", serial="S3R14L"),
    ]
    monkeypatch.setattr(disks, "list_disks", lambda: listed)


@pytest.mark.parametrize(
    ("kind", "source", "reason"),
    [
        ("tmpfs", "tmpfs", "RAM disk"),
        ("ramfs", "none", "RAM disk"),
        ("nfs4", "server:/export", "network"),
        ("cifs", "//server/share", "network"),
        ("fuse.sshfs", "server:", "network"),
        ("fuse", "https://dav.example/", "network"),
        ("9p", "C:\\134", "shared"),
    ],
)
def test_what_is_no_local_drive_is_refused(kind, source, reason):
    with pytest.raises(Refusal, match=reason):
        require_a_local_drive(mount(kind, source))


@pytest.mark.parametrize(
    ("kind", "options", "expected"),
    [
        ("ext4", "rw", set()),
        ("btrfs", "rw,ssd", set()),
        ("btrfs", "rw,compress=zstd:1", set()),
        ("f2fs", "rw,fsync_mode=nobarrier", {"no_flushes"}),
        ("zfs", "rw", {"compression"}),
        ("fuseblk", "rw", {"fuse"}),
        ("overlay", "rw,upperdir=/up", {"overlay"}),
        ("ext4", "rw,nobarrier", {"no_flushes"}),
        ("exfat", "rw", set()),
    ],
)
def test_a_file_system_that_would_flatter_is_warned_of(kind, options, expected):
    require_a_local_drive(mount(kind, options=options))
    assert set(file_system_doubts(mount(kind, options=options))) == expected


def test_the_drive_is_named_through_lvm_luks_and_two_partitions(tmp_path):
    disk = device(tmp_path / "ata1/sda", device__model="Testco SSD 100 P", queue__rotational=0)
    parts = [device(disk / f"sda{number}", partition=number, size=5) for number in (1, 2)]
    luks = device(tmp_path / "dm-0", parts[0], dm__uuid="CRYPT-LUKS2-0a1b-root")
    volume = device(tmp_path / "dm-1", luks, parts[1], dm__uuid="LVM-abc", dm__name="vg-home")
    storage = storage_on("ext4", [volume], [])
    assert str(storage.drive) == "Testco SSD 100 PRO 1TB, 1.02 TB (sda)"
    assert (storage.layers, storage.doubts) == (["LVM", "LUKS"], [])
    assert storage.shares_drive


@pytest.mark.parametrize(
    ("path", "files", "model"),
    [
        ("nvme0n1", {"device__model": "Testco N1 1TB    "}, "Testco N1 1TB"),
        ("mmc_host/mmcblk0", {"device__name": "SD64G"}, "SD64G"),
        ("usb1/sdc", {}, "Testco Stick"),
        ("sdd", {"device__model": "Odd\x1b[2J name"}, "Odd?[2J name"),
    ],
)
def test_a_model_name_is_plain_text_with_no_serial_number(tmp_path, path, files, model):
    assert storage_on("ext4", [device(tmp_path / path, **files)], []).drive.model == model


@pytest.mark.parametrize(("name", "kind"), [("zram0", "zram"), ("ram1", "brd")])
def test_a_ram_disk_is_refused_under_any_layer(tmp_path, name, kind):
    with pytest.raises(Refusal, match=rf"RAM disk \({kind}\)"):
        storage_on("ext4", [device(tmp_path / "dm-0", device(tmp_path / name))], [])


@pytest.mark.parametrize(
    ("top", "files", "path", "expected"),
    [
        ("bcache0", {}, "sdb", "cache_layer"),
        ("dm-2", {"dm__name": "vg-home_corig"}, "sdb", "cache_layer"),
        ("dm-2", {}, "virtio2/block/vda", "virtual_disk"),
        ("dm-2", {}, "host3/session1/sdb", "network_disk"),
    ],
)
def test_a_device_that_would_flatter_is_warned_of(tmp_path, top, files, path, expected):
    stack = device(tmp_path / top, device(tmp_path / path), **files)
    assert set(storage_on("ext4", [stack], []).doubts) == {expected}


@pytest.mark.parametrize(("direct", "doubts"), [(0, ["loop_device"]), (1, [])])
def test_only_a_cached_loop_device_is_doubted(tmp_path, direct, doubts):
    storage = storage_on("ext4", [device(tmp_path / "loop7", loop__dio=direct)], [])
    assert (storage.doubts, storage.is_virtual) == (doubts, True)


@pytest.mark.parametrize("count", [1, 2])
def test_another_partition_shares_the_drive(tmp_path, count):
    disk = device(tmp_path / "usb1/sdc")
    parts = [device(disk / f"sdc{n}", partition=n) for n in range(1, count + 1)]
    assert storage_on("exfat", parts[:1], []).shares_drive == (count == 2)


def test_an_array_is_no_one_drive(tmp_path):
    members = [device(tmp_path / name) for name in ("sda", "sdb")]
    storage = storage_on("xfs", [device(tmp_path / "md0", *members, md__level="raid1")], [])
    assert (storage.drive, storage.layers) == (None, ["RAID1"])
    assert set(storage.doubts) == {"several_drives"}
