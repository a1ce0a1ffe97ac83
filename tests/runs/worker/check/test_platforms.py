"""Windows and macOS, on invented answers in the form that those systems give."""

import json
import plistlib
import struct
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

from benchcatalog import cli
from runs.worker.check import command
from runs.worker.check.plan import jobs, make_plan, sized_plan
from runs.worker.devices.platforms import macos
from runs.worker.devices.platforms.windows_drives import Answers, storage_from
from runs.worker.errors import Refusal
from tests.logs import MB
from tests.programs import wait_for
from tests.rig.loops import MIB
from tests.rig.paced import Pace
from tests.rig.processes import children
from tests.runs.worker.check.rig import paced_file_system
from tests.runs.worker.check.test_command import has_ended

TB = 10**12


def descriptor(bus, maker="", product="Testco N1 1TB", serial="S3R14L"):
    texts, starts = b"", []
    for text in (maker, product, "1.0", serial):
        starts.append(40 + len(texts) if text else 0)
        texts += text.encode() + b"\0"
    return struct.pack("<IIBB??4III4x", 40, 40 + len(texts), 0, 0, 0, 1, *starts, bus, 0) + texts


def extents(*disks):
    spans = (struct.pack("<I4xqq", disk, MIB, TB // 2) for disk in disks)
    return struct.pack("<I4x", len(disks)) + b"".join(spans)


NTFS = Answers(
    drive_type=3,
    file_system="NTFS",
    extents=extents(1, 1),
    device=descriptor(17),
    geometry=struct.pack("<qIIIIq", 121601, 12, 255, 63, 512, TB),
    seek_penalty=struct.pack("<II?3x", 12, 12, False),
    write_cache=struct.pack("<6I???x", 28, 28, 2, 2, 2, 2, True, False, False),
)


@pytest.mark.parametrize(
    ("device", "seeks", "expected"),
    [
        (descriptor(17), False, ("Testco N1 1TB", "nvme", False)),
        (descriptor(8, "NVMe    "), False, ("Testco N1 1TB", "nvme", False)),
        (descriptor(11, "ATA", "Testco HD1"), True, ("Testco HD1", "sata", True)),
        (descriptor(7, "Testco ", "Stick S3R14L"), True, ("Testco Stick", "usb", False)),
    ],
)
def test_windows_names_the_drive_without_its_serial_number(device, seeks, expected):
    seek_penalty = struct.pack("<II?3x", 12, 12, seeks)
    storage = storage_from(replace(NTFS, device=device, seek_penalty=seek_penalty))
    drive = storage.drive
    assert (drive.model, drive.transport, drive.is_hard_drive) == expected
    assert (drive.kernel_name, drive.capacity_bytes, storage.doubts) == ("Disk 1", TB, [])


@pytest.mark.parametrize(
    ("changes", "doubt"),
    [
        ({"extents": extents(0, 2)}, "several_drives"),
        ({"device": descriptor(16)}, "several_drives"),
        ({"device": descriptor(8, "Testco", "Array")}, "raid"),
        ({"device": descriptor(9)}, "network_disk"),
        ({"device": descriptor(15)}, "virtual_disk"),
        ({"device": descriptor(11, "", "VBOX HARDDISK")}, "virtual_disk"),
        ({"device": b"", "extents": b""}, "overlay"),
        ({"write_cache": struct.pack("<6I???x", *[2] * 6, True, True, False)}, "no_flushes"),
    ],
)
def test_windows_doubts_what_would_flatter(changes, doubt):
    assert storage_from(replace(NTFS, **changes)).doubts == [doubt]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"drive_type": 4}, "network"),
        ({"drive_type": 6}, "RAM disk"),
        ({"device": descriptor(1, "Testco", "RAM Disk")}, "RAM disk"),
        ({"folder_attributes": 0x810}, "compressed"),
        ({"folder_attributes": 0x4010}, "encrypted"),
        ({"volume_flags": 0x80000}, "read-only"),
        ({"label": "Google Drive"}, "synced by Google Drive"),
    ],
)
def test_windows_refuses_what_is_not_the_drive(changes, cause):
    with pytest.raises(Refusal, match=cause):
        storage_from(replace(NTFS, **changes))


def whole_disk(protocol, name, kind="Physical", **more):
    facts = {"BusProtocol": protocol, "MediaName": name, "VirtualOrPhysical": kind}
    return facts | {"TotalSize": TB, "WholeDisk": True} | more


def apfs_volume(*stores):
    return {
        "ParentWholeDisk": "disk3",
        "APFSPhysicalStores": [{"APFSPhysicalStore": each} for each in stores],
    }


DISKUTIL = {
    "disk0": whole_disk("Apple Fabric", "Testco N1", "Unknown", SolidState=True),
    "disk3": whole_disk("Apple Fabric", "AppleAPFSMedia", "Virtual"),
    "disk4": whole_disk("SATA", "Testco HD1", SolidState=False),
    "disk5": whole_disk("Disk Image", "Disk Image", "Virtual"),
    **{f"disk{number}s2": {"ParentWholeDisk": f"disk{number}"} for number in (0, 4, 5)},
    "disk3s5": apfs_volume("disk0s2"),
    "disk6s1": apfs_volume("disk0s2", "disk4s2"),
}


@pytest.fixture
def _mac(monkeypatch):
    def run_tool(name, *arguments):
        assert (name, *arguments[:2]) == ("diskutil", "info", "-plist")
        facts = DISKUTIL.get(arguments[2].removeprefix("/dev/"))
        text = plistlib.dumps(facts or {"Error": True}).decode()
        return subprocess.CompletedProcess(name, 0 if facts else 1, text, "")

    monkeypatch.setattr(macos, "run_tool", run_tool)


@pytest.mark.usefixtures("_mac")
@pytest.mark.parametrize(
    ("device", "kind", "drives", "doubts"),
    [
        ("disk3s5", "apfs", [("Testco N1", "nvme", False)], []),
        ("disk4s2", "hfs", [("Testco HD1", "sata", True)], []),
        ("disk4s2", "exfat", [("Testco HD1", "sata", True)], ["no_flushes"]),
        ("disk4s2", "macfuse", [("Testco HD1", "sata", True)], ["fuse", "no_flushes"]),
        ("disk5s2", "hfs", [("Disk Image", "", False)], ["virtual_disk"]),
        ("disk9s1", "apfs", [], ["overlay"]),
    ],
)
def test_macos_finds_the_real_drive_under_a_volume(tmp_path, device, kind, drives, doubts):
    storage = macos.storage_on(f"/dev/{device}", kind)
    assert [(each.model, each.transport, each.is_hard_drive) for each in storage.drives] == drives
    assert storage.doubts == doubts
    plan = sized_plan(tmp_path, storage, None, free_bytes=TB, total_bytes=TB)
    assert any(job.flushes for job in jobs(plan, direct=True)) == ("no_flushes" not in doubts)


@pytest.mark.usefixtures("_mac")
def test_a_fusion_drive_is_no_one_drive():
    assert macos.storage_on("/dev/disk6s1", "apfs").doubts == ["several_drives"]


@pytest.mark.parametrize("kind", ["smbfs", "afpfs", "nfs", "webdav"])
def test_macos_refuses_a_share(monkeypatch, tmp_path, kind):
    listing = (
        "Filesystem 512-blocks Used Available Capacity  Mounted on\n"
        "//me@nas/My Share 1953525168 1000 1953524168     1%    /Volumes/My Share 1\n"
    )
    monkeypatch.setattr(macos, "run_tool", lambda *_: SimpleNamespace(stdout=listing))
    mounted = [SimpleNamespace(mountpoint="/Volumes/My Share 1", fstype=kind)]
    monkeypatch.setattr(macos.psutil, "disk_partitions", lambda all: mounted)
    with pytest.raises(Refusal, match=rf"network file system \({kind}\)"):
        macos.storage_under(tmp_path)


@pytest.mark.parametrize(
    ("made", "folder", "client"),
    [
        ("Dropbox/.dropbox.cache", "Dropbox/a/b", "Dropbox"),
        ("Cloud/.sync_0a1b2c.db", "Cloud", "Nextcloud"),
        ("Library/CloudStorage", "Library/CloudStorage/Box/a", "a cloud client"),
        ("Library/Mobile Documents", "Library/Mobile Documents/a", "iCloud"),
        ("Work", "Work/a", "OneDrive"),
    ],
)
def test_a_synced_folder_is_refused_and_one_beside_it_is_not(
    tmp_path, monkeypatch, made, folder, client
):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("OneDriveCommercial", str(tmp_path / "Work"))
    monkeypatch.setattr(command.native, "storage_under", lambda _: storage_from(NTFS))
    for name in (made, folder, ".dropbox"):
        (tmp_path / name).mkdir(parents=True, exist_ok=True)
    with pytest.raises(Refusal, match=f"synced by {client}"):
        make_plan(tmp_path / folder, None)
    assert make_plan(tmp_path, None).folder == tmp_path


@pytest.mark.parametrize(
    ("printed", "message"),
    [
        (None, "fio is not installed.*`brew install fio`"),
        ("fio-3.9", "fio 3.9 is too old: 3.33 or newer"),
        ("fio, version 1.10.1", "is not fio, the I/O tester"),
    ],
)
def test_a_missing_or_unfit_fio_is_named_with_its_remedy(monkeypatch, printed, message):
    monkeypatch.setattr(command, "native", macos)
    monkeypatch.setattr(command, "find_fio", lambda: printed and "fio")
    monkeypatch.setattr(command, "run_tool", lambda *_: SimpleNamespace(stdout=printed))
    with pytest.raises(Refusal, match=message):
        command._require_fio()


@pytest.mark.parametrize("arguments", [["serve"], ["measure"], ["worker"], ["check", "--deploy"]])
def test_the_other_commands_say_that_they_need_linux(monkeypatch, arguments):
    monkeypatch.setattr(cli, "sys", SimpleNamespace(**vars(sys) | {"platform": "darwin"}))
    cli.sys.argv = ["benchcatalog", *arguments]
    with pytest.raises(SystemExit, match="needs Linux"):
        cli.main()


# Linux has no F_NOCACHE and no diskutil. The rest is macOS's code, on small files.
AS_ON_MACOS = """
import fcntl, sys
from runs.worker.devices import platforms
from runs.worker.devices.platforms import macos
from runs.worker.devices.storage import Storage
platforms.native = macos
macos.F_NOCACHE, macos.storage_on = fcntl.F_SETFD, lambda device, kind: Storage(kind)
from runs.worker.benchmark import jobfile
from runs.worker.devices import scratch
jobfile.GROWING_FILE_BYTES = scratch.GROWING_FILE_BYTES = 20 * 2**20
from runs.worker.check.command import main
sys.exit(main(["--yes", "--backed-up", "--json", *sys.argv[1:]]))
"""


@pytest.mark.slow
def test_macos_jobs_flush_and_a_killed_check_leaves_nothing(tmp_path):
    pace = Pace(400 * MIB, 20 * MB, 40e6, 10e6, kept_bytes=400 * MIB, flush_seconds=0.004)
    with paced_file_system(tmp_path, pace) as top:
        (folder := top / "a:b å").mkdir()
        start = [sys.executable, "-c", AS_ON_MACOS, folder]
        done = subprocess.run([*start, "--size", "30MB"], capture_output=True, text=True)
        assert (done.returncode, list(folder.iterdir())) == (0, []), done.stderr
        with subprocess.Popen(start, stderr=subprocess.DEVNULL) as process:
            wait_for(lambda: any(f.stat().st_size > MB for f in folder.glob("*/data-0")), "a write")
            helpers = children(process.pid)
            process.kill()
        wait_for(lambda: all(map(has_ended, helpers)), "fio and the shells to end")
        assert not any(folder.iterdir())
    result = json.loads(done.stdout)
    assert (result["file_system"], result["findings"]["verify"]) == ("ext4", None)
    assert {each["workload"]["engine"] for each in result["measurements"]} == {"psync"}
    assert result["uses"]["databases"]["figure"] >= pace.flush_seconds
