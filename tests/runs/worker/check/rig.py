"""File systems on the tests' own loop devices, and the command as a user who is not root."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.programs import BENCHCATALOG, require, require_root
from tests.rig.loops import loop_device, run
from tests.rig.paced import paced_disk

USER_ID = 12345


@contextmanager
def open_folder():
    """pytest's own folders are closed to other users."""
    with tempfile.TemporaryDirectory(prefix="check-test-") as name:
        os.chown(name, USER_ID, USER_ID)
        yield Path(name)


@contextmanager
def mounted(source, *options):
    require_root("to mount a file system")
    with open_folder() as folder:
        run("mount", *options, source, folder, package="mount")
        try:
            os.chown(folder, USER_ID, USER_ID)
            yield folder
        finally:
            run("umount", folder, package="mount")


@contextmanager
def file_system_on(device, kind="ext4", mount_options="rw"):
    # Or the kernel would cache the device's data, and the check would rate less.
    run("losetup", "--direct-io=on", device, package="mount")
    # With few inodes and a small journal, making it takes little of a paced disk's cache.
    options = ["-q", "-F", "-m0", "-N64", "-b4096", "-Jsize=4"]
    options.append("-Enodiscard,lazy_itable_init=0,packed_meta_blocks=1")
    if kind == "btrfs":
        run("mkfs.btrfs", "-q", "--nodiscard", device, package="btrfs-progs")
    else:
        run(f"mkfs.{kind}", *options, device, package="e2fsprogs")
    with mounted(device, "-o", mount_options) as folder:
        yield folder


@contextmanager
def plain_file_system(tmp_path, size_bytes):
    image = tmp_path / "SERIAL-0001.img"
    image.touch()
    os.truncate(image, size_bytes)
    with loop_device(image) as loop, file_system_on(loop.path) as folder:
        yield folder


@contextmanager
def paced_file_system(tmp_path, pace, *how):
    with paced_disk(tmp_path / "paced", pace) as loop, file_system_on(loop.path, *how) as folder:
        yield folder


def start_check(*arguments, **options):
    """The user may read any file, since Python itself may be in root's home. It may do no more."""
    require("fio", "fio")
    user = [f"--reuid={USER_ID}", f"--regid={USER_ID}", "--clear-groups"]
    reading = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    command = [require("setpriv", "util-linux"), *user, *reading, BENCHCATALOG, "check"]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*command, *map(str, arguments)], text=True, **streams | options)


def check(*arguments, **options):
    with start_check(*arguments, **options) as process:
        output, errors = process.communicate(timeout=180)
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)
