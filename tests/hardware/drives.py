"""The emulated machine's drives. Tests share one boot, so each test has drives of its own."""

from tests.rig.loops import MIB
from tests.rig.machine import Drive, Speed

MB = 10**6
CLIFF = Speed(6 * MB, burst_bytes_per_second=24 * MB, burst_seconds=5)
STEADY = Speed(8 * MB)

NVME = Drive("nvme", "nvme", 256 * MIB, "EMUNVME01")
SSD = Drive("ssd", "sata", 80 * MIB, "EMUSATA01")
HDD = Drive("hdd", "sata", 80 * MIB, "EMUDISK01", "Emulated Spinner 200", rpm=7200)
STICK = Drive("stick", "usb", 80 * MIB, "EMUSTICK01")
ENCLOSURE = Drive("enclosure", "uas", 80 * MIB, "EMUBOX01")
CARD = Drive("card", "sd", 16 * MIB, "0xdeadbeef")
PULLED = Drive("pulled", "usb", 128 * MIB, "EMUPULLED01")
FORMATTED = Drive("formatted", "sata", 1024 * MIB, "EMUFILES01")
MOUNTED, PARTITIONED, LVM, RAID = (
    Drive(name, "sata", 32 * MIB, f"EMU{name.upper()}01")
    for name in ("mounted", "partitioned", "lvm", "raid")
)
ALL = (NVME, SSD, HDD, STICK, ENCLOSURE, CARD, PULLED, FORMATTED, MOUNTED, PARTITIONED, LVM, RAID)
