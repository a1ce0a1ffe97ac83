"""The demo's invented drives. No name here is a real product's, and no figure was measured."""

from dataclasses import dataclass
from typing import Any

from drives.units import GB, MB, TB


@dataclass(frozen=True)
class Stretch:
    """The drive writes at about this speed until this many GB are written, or to its end."""

    mb_per_second: float
    until_gb: float | None = None
    noise: float = 0.015
    stall_every_seconds: int = 0
    longest_stall_seconds: int = 0


@dataclass(frozen=True)
class Cache:
    """The first stretch is a cache. It shrinks with the free space, and idle time frees it."""

    gb_when_full: float
    freed_mb_per_second: float


@dataclass(frozen=True)
class FormerParts:
    firmware: str
    stretches: tuple[Stretch, ...]
    cache: Cache


@dataclass(frozen=True)
class DemoDrive:
    manufacturer: str
    model: str
    capacity_bytes: int
    details: dict[str, Any]
    prices: tuple[str, ...]
    """Oldest first."""
    stretches: tuple[Stretch, ...]
    read_mb_per_second: float
    # 4 KiB random IOPS at queue depth 1, and the most that deeper queues reach.
    read_iops: tuple[int, int]
    write_iops: tuple[int, int]
    flush_milliseconds: float = 2
    cache: Cache | None = None
    # A fake drive keeps less than it claims to hold.
    kept_bytes: int | None = None
    # Its first stretch ends not with a cache, but when it gets this hot.
    throttles_at_celsius: int | None = None
    firmware: str = "1.0"
    # How it wrote before its maker swapped its parts.
    former_parts: FormerParts | None = None


def _ssd(
    interface: str, flash: str, dram: str, advertised_mb_s: int, **more: Any
) -> dict[str, Any]:
    return {
        "kind": "ssd",
        "interface": interface,
        "form_factor": "M.2 2280" if interface == "nvme" else "2.5-inch",
        "flash_type": flash,
        "dram": dram,
        "advertised_write_bytes_per_second": advertised_mb_s * MB,
    } | more


def _hdd(rpm: int, recording: str, **more: Any) -> dict[str, Any]:
    basics = {"kind": "hdd", "interface": "sata", "form_factor": "3.5-inch"}
    return basics | {"rpm": rpm, "recording": recording} | more


def _zones(outer_mb_s: float, inner_mb_s: float, capacity_gb: float) -> tuple[Stretch, ...]:
    """A platter's tracks get shorter, and so slower, towards its centre."""
    count = 24
    return tuple(
        Stretch(
            outer_mb_s - (outer_mb_s - inner_mb_s) * (zone / (count - 1)) ** 1.5,
            capacity_gb * (zone + 1) / count,
        )
        for zone in range(count)
    )


DEMO_DRIVES = (
    DemoDrive(
        "Fablewick",
        "Spark",
        240 * GB,
        _ssd("sata", "tlc", "none", 450),
        ("19.90", "17.50", "15.90"),
        (Stretch(455, 14), Stretch(47, None, 0.4, 35, 6)),
        510,
        (4800, 28_000),
        (9000, 16_000),
        flush_milliseconds=7,
        cache=Cache(1.5, 22),
    ),
    DemoDrive(
        "Makebelief",
        "Penny",
        120 * GB,
        _ssd("sata", "tlc", "none", 490),
        ("15.20", "13.90"),
        (Stretch(470, 2.2), Stretch(36, None, 0.5, 20, 9)),
        500,
        (3900, 22_000),
        (6000, 9000),
        flush_milliseconds=14,
        cache=Cache(2.2, 9),
    ),
    DemoDrive(
        "Fictiva",
        "Lite",
        256 * GB,
        _ssd("sata", "qlc", "none", 460),
        ("18.40", "16.40"),
        (Stretch(440, 60), Stretch(62, None, 0.45, 60, 4)),
        520,
        (4200, 31_000),
        (8000, 14_000),
        flush_milliseconds=9,
        cache=Cache(2, 40),
    ),
    DemoDrive(
        "Imaginel",
        "Steady",
        120 * GB,
        _ssd("sata", "tlc", "none", 350),
        ("21.90", "20.50"),
        (Stretch(360, 4), Stretch(102, None, 0.04)),
        490,
        (5200, 36_000),
        (12_000, 21_000),
        flush_milliseconds=4,
        cache=Cache(4, 45),
        firmware="2.1",
        former_parts=FormerParts(
            "1.0", (Stretch(360, 12), Stretch(185, None, 0.03)), Cache(12, 80)
        ),
    ),
    DemoDrive(
        "Imaginel",
        "Everyday",
        TB,
        _ssd("sata", "tlc", "own", 510),
        ("74.00", "69.00", "62.00"),
        (Stretch(480, 36), Stretch(128, 372, 0.05), Stretch(42, None, 0.2)),
        550,
        (9500, 92_000),
        (28_000, 70_000),
        flush_milliseconds=1.4,
        cache=Cache(6, 70),
    ),
    DemoDrive(
        "Fictiva",
        "Bulk",
        2 * TB,
        _ssd("nvme", "qlc", "host_buffer", 3000),
        ("109.00", "94.00"),
        (Stretch(2950, 480), Stretch(96, None, 0.15)),
        3400,
        (13_000, 380_000),
        (48_000, 300_000),
        flush_milliseconds=2.6,
        cache=Cache(14, 290),
    ),
    DemoDrive(
        "Fablewick",
        "Comet",
        TB,
        _ssd("nvme", "tlc", "host_buffer", 4800),
        ("79.00", "68.00"),
        (Stretch(4700, 150), Stretch(1550, 520, 0.04), Stretch(720, None, 0.08)),
        5000,
        (16_000, 600_000),
        (60_000, 520_000),
        flush_milliseconds=1.1,
        cache=Cache(12, 420),
    ),
    DemoDrive(
        "Makebelief",
        "Vault",
        4 * TB,
        _hdd(7200, "cmr", role="hdd_baseline"),
        ("112.00", "104.00"),
        _zones(250, 125, 4000),
        248,
        (80, 190),
        (150, 210),
        flush_milliseconds=12,
    ),
    DemoDrive(
        "Makebelief",
        "Attic",
        2 * TB,
        _hdd(5400, "smr"),
        ("61.00", "58.00"),
        (Stretch(178, 32, 0.03), Stretch(58, None, 0.35, 400, 15)),
        180,
        (55, 130),
        (60, 70),
        flush_milliseconds=24,
        cache=Cache(32, 40),
    ),
    DemoDrive(
        "Fablewick",
        "Dervish",
        600 * GB,
        _hdd(10_000, "cmr", interface="sas"),
        ("89.00",),
        _zones(205, 120, 600),
        204,
        (125, 340),
        (210, 330),
        flush_milliseconds=8,
    ),
    DemoDrive(
        "Imaginel",
        "Regent",
        TB,
        _ssd("sata", "mlc", "own", 530, role="premium_reference"),
        ("149.00", "139.00"),
        (Stretch(505, None, 0.006),),
        555,
        (11_000, 98_000),
        (36_000, 88_000),
        flush_milliseconds=0.55,
    ),
    DemoDrive(
        "Fictiva",
        "Summit",
        2 * TB,
        _ssd("nvme", "tlc", "own", 6800, role="premium_reference"),
        ("199.00", "179.00"),
        (Stretch(6600, 225), Stretch(1900, None, 0.03)),
        7100,
        (21_000, 900_000),
        (75_000, 800_000),
        flush_milliseconds=0.3,
        cache=Cache(10, 900),
    ),
    DemoDrive(
        "Imaginel",
        "Ember",
        500 * GB,
        _ssd("nvme", "tlc", "own", 3300),
        ("58.00", "54.00"),
        (Stretch(3200, 130), Stretch(640, None, 0.12)),
        3500,
        (15_000, 420_000),
        (52_000, 380_000),
        flush_milliseconds=1.2,
        throttles_at_celsius=78,
    ),
)

# Quick and cheap on paper, until verify shows that it keeps an eighth of what it is given.
FAKE_DRIVE = DemoDrive(
    "Makebelief",
    "Mirage",
    512 * GB,
    _ssd("sata", "qlc", "none", 550),
    ("12.90",),
    (Stretch(140, None, 0.05),),
    190,
    (1900, 4000),
    (900, 1200),
    flush_milliseconds=18,
    kept_bytes=62 * GB,
)
