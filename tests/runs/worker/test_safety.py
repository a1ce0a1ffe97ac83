"""Every refusal, on loop devices over files whose every byte is checked afterwards."""

import os
import struct
import subprocess
import threading
import tomllib
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from runs.worker import list_devices
from runs.worker.benchmark.runner import Benchmark
from runs.worker.config import DiskConfig
from runs.worker.devices import safety
from runs.worker.devices.survey import survey
from runs.workloads.definitions import WORKLOADS
from tests.programs import wait_for
from tests.rig.loops import MIB, Loop, disk_image, loop_device, run
from tests.rig.paced import Pace, paced_disk

pytestmark = pytest.mark.slow


@pytest.fixture
def refused(run_on):
    def refused(loop, reason, device=None, workload="sustained-write", queued=None, **changes):
        before = loop.checksum()
        result = run_on(device or loop.config(), workload, queued or loop, **changes)
        assert loop.checksum() == before
        assert (result.outcome, result.files) == ("failed", {})
        assert result.error.startswith("Refused.")
        assert reason in result.error
        assert not any(text in result.error for text in ("SERIAL", "/dev/", "`", "DEVICE"))

    return refused


def partition(loop, label):
    run(
        "sfdisk",
        "-q",
        "--no-reread",
        "--no-tell-kernel",
        loop.path,
        package="fdisk",
        input=f"label: {label}\n,8M\n",
    )


def overwrite(loop, offset, data):
    with loop.path.open("r+b") as device:
        device.seek(offset)
        device.write(data)
        device.flush()
        os.fsync(device.fileno())


@contextmanager
def kernel_partition(loop):
    """A partition that the kernel knows of, though no table on the disk does."""
    run("addpart", loop.path, 1, 2048, 16384)
    try:
        yield Path(f"{loop.path}p1")
    finally:
        if partitions(loop):
            run("delpart", loop.path, 1)


def partitions(loop):
    return list(Path("/sys/block", loop.path.name).glob("*/partition"))


def follow_the_advice(loop):
    remedy = survey(DiskConfig("bay1", loop.path, loop.identity, erase=True)).remedy
    assert str(loop.path) in remedy
    subprocess.run(remedy.replace("sudo ", ""), shell=True, check=True)


def write_phantom_table(loop):
    """An entry that the kernel's Atari parser accepts: active, three letters, within the disk."""
    overwrite(loop, 0x1C6, struct.pack(">B3sII", 0x35, b"q7Z", 2048, 16384))


@pytest.mark.parametrize("workload", [name for name, each in WORKLOADS.items() if each.writes])
def test_no_write_without_erase_in_the_config(loop, refused, workload):
    refused(loop, "erase = true", loop.config(erase=False), workload)


@pytest.mark.parametrize("confirmed, reason", [("", "No maintainer"), ("SERIAL-2", "another")])
def test_no_write_without_confirmation_of_this_disk(loop, refused, confirmed, reason):
    refused(loop, reason, confirmed_identity=confirmed)


def test_mounted(loop, refused, tmp_path):
    loop.make_file_system()
    with loop.mounted(tmp_path / "mounted"):
        refused(loop, "in use")


def test_unmounted_file_system_until_cleared_as_the_message_says(loop, refused, run_on):
    loop.make_file_system()
    refused(loop, "(found: ext4). If all of it may be lost, clear it with wipefs")
    follow_the_advice(loop)
    assert run_on(loop.config(), "sustained-write", loop).outcome == "done"


def test_swap(loop, refused):
    run("mkswap", loop.path)
    refused(loop, "found: swap")


@pytest.mark.parametrize("label", ["dos", "gpt"])
def test_partition_table(loop, refused, label):
    partition(loop, label)
    refused(loop, label)


def test_backup_gpt_at_the_far_end(loop, refused):
    partition(loop, "gpt")
    overwrite(loop, 0, bytes(MIB))
    refused(loop, "found: gpt")


def test_partitions_known_only_to_the_kernel(loop, refused):
    with kernel_partition(loop):
        refused(loop, "still lists partitions")


def test_a_phantom_table_from_an_earlier_release_goes_as_the_message_says(loop, refused, run_on):
    write_phantom_table(loop)
    with kernel_partition(loop):
        refused(loop, "zero its first sector")
        follow_the_advice(loop)
        assert loop.backing_file.read_bytes()[:512] == bytes(512)
        assert run_on(loop.config(), "sustained-write", loop).outcome == "done"


def test_a_run_leaves_no_phantom_table_and_still_knows_its_fill(loop, run_on, monkeypatch):
    run_job = Benchmark._run_job
    with ExitStack() as stack, monkeypatch.context() as patch:

        def unlucky_job(*arguments):
            run_job(*arguments)
            write_phantom_table(loop)
            stack.enter_context(kernel_partition(loop))

        patch.setattr(Benchmark, "_run_job", unlucky_job)
        assert run_on(loop.config(), "sustained-write", loop).outcome == "done"
        assert (loop.backing_file.read_bytes()[:512], partitions(loop)) == (bytes(512), [])
    assert run_on(loop.config(), "sync-write", loop).conditions["filled_first"] is True


def test_a_run_cancelled_before_its_first_write_changes_nothing(loop, site, make_host):
    before = loop.checksum()
    run_id = site.add_run("random-write", "bay1", loop, rest_seconds=3600)

    def cancel_once_resting():
        beats = site.heartbeats[run_id]
        wait_for(lambda: beats and beats[-1]["step"] == "Resting", "the rest")
        site.cancelled.add(run_id)

    threading.Thread(target=cancel_once_resting).start()
    make_host(loop.config()).run_benchmark(run_id)
    assert (site.results[run_id].outcome, loop.checksum()) == ("cancelled", before)


def test_a_partition_is_not_a_whole_disk(loop, refused):
    with kernel_partition(loop) as node:
        refused(loop, "not a whole disk", loop.config(path=str(node)))


def test_mounted_partition(loop, refused, tmp_path):
    with kernel_partition(loop) as node:
        part = Loop(node, loop.backing_file)
        part.make_file_system()
        with part.mounted(tmp_path / "mounted"):
            refused(loop, "in use")


def test_wrong_identity(loop, refused):
    device = loop.config(identity="SERIAL-2")
    refused(loop, "identity in the host's config", device, confirmed_identity="SERIAL-2")


def test_swapped_after_queuing(loop, refused, tmp_path):
    with loop_device(disk_image(tmp_path / "SERIAL-2.img", loop.size_bytes)) as other:
        refused(other, "identity in the host's", loop.config(path=str(other.path)), queued=loop)
        refused(other, "confirmed for another", queued=loop)
        reader = other.config(identity="", erase=False)
        refused(other, "meant for", reader, "sequential-read", queued=loop)


def test_size_changed_after_queuing(loop, refused):
    refused(loop, "meant for", size_bytes=loop.size_bytes + 512)


def test_checked_again_after_the_rest(loop, run_on, monkeypatch):
    checksums = []

    def resize_instead_of_resting(*_):
        os.truncate(loop.backing_file, 40 * MIB)
        run("losetup", "--set-capacity", loop.path, package="mount")
        checksums.append(loop.checksum())

    monkeypatch.setattr(Benchmark, "_rest", resize_instead_of_resting)
    result = run_on(loop.config(), "random-write", loop)
    assert "meant for" in result.error
    assert checksums == [loop.checksum()]


def test_checked_again_after_a_pause(loop, run_on, monkeypatch):
    checksums = []

    def resize_in_the_pause(_, rest):
        if rest.is_pause:
            os.truncate(loop.backing_file, 40 * MIB)
            run("losetup", "--set-capacity", loop.path, package="mount")
            checksums.append(loop.checksum())

    monkeypatch.setattr(Benchmark, "_rest", resize_in_the_pause)
    assert "meant for" in run_on(loop.config(), "cache-recovery", loop).error
    assert checksums == [loop.checksum()]


def test_identity_shared_with_another_device(loop, refused):
    with loop_device(loop.backing_file):
        refused(loop, "same identity")


def test_read_only(tmp_path, refused):
    with loop_device(disk_image(tmp_path / "disk.img"), "--read-only") as loop:
        refused(loop, "read-only")


def test_held_by_another_program(loop, refused):
    with safety.opened(loop.path, exclusive=True):
        refused(loop, "in use")


def test_another_device_built_on_it(loop, refused):
    with loop_device(loop.path, "--offset", MIB) as upper:
        refused(loop, "built on it")
        refused(loop, "identity in the host's config", upper.config(), queued=upper)


def test_a_regular_file_or_a_missing_path(loop, refused, tmp_path):
    refused(loop, "not a block device", loop.config(path=loop.identity))
    refused(loop, "not attached", loop.config(path=str(tmp_path / "ata-SERIAL")))
    assert not (tmp_path / "ata-SERIAL").exists()


@pytest.mark.parametrize("tool", ["blkid", "wipefs"])
def test_a_probe_that_fails(loop, refused, tmp_path, monkeypatch, tool):
    (tmp_path / tool).write_text("#!/bin/sh\necho cannot open >&2\nexit 2\n")
    (tmp_path / tool).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    refused(loop, "could not be probed")


def test_a_disk_that_cannot_be_read(tmp_path, run_on):
    with paced_disk(tmp_path / "paced", Pace(readable=False)) as loop:
        result = run_on(loop.config(), "sustained-write", loop)
    assert (result.outcome, result.files) == ("failed", {})
    assert "could not be read" in result.error


def test_own_data_passes_even_if_it_looks_like_a_signature(loop, run_on, refused, monkeypatch):
    run_job = Benchmark._run_job

    def unlucky_job(*arguments):
        run_job(*arguments)
        # Past the first sector, which is zeroed anyway.
        overwrite(loop, 8182, b"SWAP-SPACE")
        with safety.opened(loop.path, exclusive=False) as fd:
            assert "swap" in safety.find_signatures(fd)

    monkeypatch.setattr(Benchmark, "_run_job", unlucky_job)
    for _ in range(2):
        assert run_on(loop.config(), "sustained-write", loop).outcome == "done"
    loop.make_file_system()
    refused(loop, "found: ext4")


def test_reading_needs_no_erase_and_changes_nothing(loop, run_on):
    loop.make_file_system()
    before = loop.checksum()
    result = run_on(loop.config(erase=False), "sequential-read", loop, confirmed_identity="")
    assert result.outcome == "done"
    assert loop.checksum() == before


def test_report_says_what_each_device_is_and_what_is_wrong(loop, site, make_host, tmp_path):
    loop.make_file_system()
    before = loop.checksum()
    make_host(loop.config(), {"name": "gone", "path": str(tmp_path / "gone")}).report()
    disk, gone = site.reports[0]["devices"]
    assert (disk["identity"], disk["size_bytes"]) == (loop.identity, 32 * MIB + 8192)
    assert disk["erase_allowed"] and disk["supports_trim"]
    assert "found: ext4" in disk["problem"]
    assert (gone["problem"], gone["size_bytes"]) == ("The device is not attached.", None)
    assert loop.checksum() == before


def test_list_devices_offers_config_for_safe_disks_only(loop, tmp_path, capsys):
    with loop_device(disk_image(tmp_path / "used.img")) as used:
        used.make_file_system()
        assert list_devices.main([str(loop.path), str(used.path)]) == 0
    output = capsys.readouterr().out
    assert tomllib.loads(output) == {"devices": [loop.config(loop.path.name, erase=False)]}
    assert "NOT SAFE to erase. The device holds data (found: ext4)" in output
    assert f"sudo wipefs --all {used.path}" in output


def test_list_devices_names_a_path_that_is_no_device(tmp_path, capsys):
    assert list_devices.main([str(tmp_path)]) == 1
    assert f"{tmp_path} is not a block device" in capsys.readouterr().err
