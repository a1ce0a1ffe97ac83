"""A small file system of the test's own, which it can fill."""

import errno
from contextlib import contextmanager

import pytest

from tests.programs import require_root
from tests.rig.loops import run
from tests.rig.postgres import open_folder


@contextmanager
def small_disk(megabytes):
    require_root("to mount a tmpfs")
    with open_folder() as folder:
        run("mount", "-t", "tmpfs", f"-osize={megabytes}m,mode=755", "tmpfs", folder)
        try:
            yield folder
        finally:
            run("umount", "--lazy", folder)


@contextmanager
def filled(disk, free_bytes=0):
    assert disk.is_mount()
    filler = disk / "filler"
    try:
        with filler.open("wb", buffering=0) as stream:
            with pytest.raises(OSError) as refusal:
                while True:
                    stream.write(bytes(2**20))
            assert refusal.value.errno == errno.ENOSPC
            stream.truncate(stream.tell() - free_bytes)
        yield
    finally:
        filler.unlink()
