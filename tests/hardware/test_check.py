"""`check` through each common file system, on a drive whose speeds are set."""

import json

import pytest

from tests.hardware.drives import CLIFF, FORMATTED
from tests.programs import require
from tests.rig.machine import Speed

pytestmark = pytest.mark.hardware


@pytest.mark.parametrize(
    ("kind", "options", "package"),
    [
        ("ext4", "-q -E lazy_itable_init=0,lazy_journal_init=0", "e2fsprogs"),
        ("xfs", "-q", "xfsprogs"),
        ("btrfs", "-q", "btrfs-progs"),
        ("exfat", "", "exfatprogs"),
        ("vfat", "-F 32 -I", "dosfstools"),
    ],
    ids=["ext4", "xfs", "btrfs", "exfat", "fat32"],
)
def test_check_finds_the_set_speeds(machine, kind, options, package):
    require(f"mkfs.{kind}", package)
    disk = machine.node(FORMATTED)
    machine.set_speed(FORMATTED, Speed(0))
    machine.run(f"wipefs -aq {disk} && mkfs.{kind} {options} {disk}")
    machine.run(f"mkdir {kind} && mount -t {kind} {disk} {kind} && sync")
    try:
        machine.set_speed(FORMATTED, CLIFF)
        result = json.loads(machine.run(f"benchcatalog check --yes --json --size 260MB {kind}"))
        assert machine.run(f"ls {kind}").split() in ([], ["lost+found"])
    finally:
        machine.run(f"umount {kind}")
    figures = result["figures"]
    assert result["drive"]["model"] == FORMATTED.model
    assert figures["sustained_bytes_per_second"], result["warnings"]
    assert figures["sustained_bytes_per_second"] == pytest.approx(CLIFF.bytes_per_second, rel=0.2)
    assert figures["burst_bytes_per_second"] == pytest.approx(CLIFF.burst_bytes_per_second, rel=0.3)
    assert figures["cache_bytes"] == pytest.approx(CLIFF.cache_bytes, rel=0.3)
