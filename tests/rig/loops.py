"""Loop devices on the tests' own files: the only block devices that a test may touch."""

import hashlib
import random
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.programs import require, require_root, wait_for

MIB = 2**20


def run(program, *arguments, package="util-linux", **options):
    command = [require(program, package), *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def disk_image(path, size_bytes=32 * MIB):
    """A file of seeded noise with no signature, so that any write or discard shows."""
    path.write_bytes(random.Random(path.name).randbytes(size_bytes))
    run("wipefs", "--all", "--force", path)
    return path


def checksum(path):
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Loop:
    path: Path
    backing_file: Path

    @property
    def identity(self):
        return str(self.backing_file)

    @property
    def size_bytes(self):
        return 512 * int(Path("/sys/block", self.path.name, "size").read_text())

    def written_bytes(self):
        """The kernel's count, which carries on from whoever had this loop number before."""
        return 512 * int(Path("/sys/block", self.path.name, "stat").read_text().split()[6])

    def checksum(self):
        """Of the file, once the kernel has written out what it held for the device."""
        run("blockdev", "--flushbufs", self.path)
        return checksum(self.backing_file)

    def config(self, name="bay1", **changes):
        """A [[devices]] table that allows an erase."""
        table = {"name": name, "path": str(self.path), "identity": self.identity, "erase": True}
        return table | changes

    def make_file_system(self):
        options = ("-q", "-F", "-E", "nodiscard,lazy_itable_init=0,lazy_journal_init=0")
        run("mkfs.ext4", *options, self.path, package="e2fsprogs")

    @contextmanager
    def mounted(self, folder):
        """Read-only, so that the mount itself leaves the checksum alone."""
        folder.mkdir(exist_ok=True)
        run("mount", "-o", "ro", self.path, folder, package="mount")
        try:
            yield folder
        finally:
            run("umount", folder, package="mount")


@contextmanager
def loop_device(backing_file, *losetup_options):
    """To swap a disk, point a symbolic link at one loop and then at another."""
    require_root("to attach loop devices")
    backing_file = backing_file.resolve()
    node = run("losetup", "--find", "--show", *losetup_options, backing_file, package="mount")
    loop = Loop(Path(node.strip()), backing_file)
    try:
        yield loop
    finally:
        run("losetup", "--detach", loop.path, package="mount")
        wait_for(lambda: not _is_attached(loop), f"{loop.path} to detach")


def _is_attached(loop):
    # The kernel puts a detach off until the device's last user has closed it.
    try:
        attached = Path("/sys/block", loop.path.name, "loop/backing_file").read_text()
    except OSError:
        return False
    return attached.strip() == loop.identity
