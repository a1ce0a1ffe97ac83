"""The options that fit fio to the host, so that neither its CPU nor its memory spoils a run."""

import json
import logging
import secrets
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from runs.worker.devices import controllers
from runs.worker.devices.platforms import native
from runs.worker.devices.system import find_tool, memory_bytes, run_tool
from runs.workloads.steps import MIB

logger = logging.getLogger(__name__)

# One thread makes the data and submits it, so making it must be this much faster than the link.
REFILL_HEADROOM = 3
# What a long write can sink to, on a cheap card or stick and on any other drive.
SLOWEST_CARD_BYTES_PER_SECOND = 4e6
SLOWEST_DRIVE_BYTES_PER_SECOND = 20e6
LOG_SHARE_OF_MEMORY = 1 / 8
# Room for the header that fio puts in each block that it will verify.
HEADER_BYTES = 64


@dataclass(frozen=True)
class Tuning:
    # If not, large blocks come from random buffers that fio alters a little for each write.
    refills_buffers: bool = True
    slowest_bytes_per_second: float = SLOWEST_DRIVE_BYTES_PER_SECOND
    # fio holds every log in memory until its job ends.
    log_memory_bytes: float = 1e9
    # Differs from run to run, so that blocks left by an earlier `verify` do not pass.
    header_offset_bytes: int = HEADER_BYTES


def find_fio() -> str | None:
    return find_tool("fio", *native.FIO.folders)


def tune(disk_sysfs: Path, link_speed: str, *, writes: bool) -> Tuning:
    slow_media = controllers.transport(disk_sysfs) in ("usb", "mmc")
    return Tuning(
        refills_buffers=not writes or _refilling_keeps_ahead(disk_sysfs, link_speed),
        slowest_bytes_per_second=(
            SLOWEST_CARD_BYTES_PER_SECOND if slow_media else SLOWEST_DRIVE_BYTES_PER_SECOND
        ),
        log_memory_bytes=LOG_SHARE_OF_MEMORY * memory_bytes(),
        header_offset_bytes=HEADER_BYTES * (1 + secrets.randbelow(MIB // HEADER_BYTES - 2)),
    )


def _refilling_keeps_ahead(disk_sysfs: Path, link_speed: str) -> bool:
    ceiling = controllers.ceiling_bytes_per_second(disk_sysfs, link_speed)
    return refill_bytes_per_second() >= REFILL_HEADROOM * ceiling


@cache
def refill_bytes_per_second() -> float:
    """How fast this host's fio makes fresh random data. The null engine writes nowhere."""
    options = ["--name=refill", "--ioengine=null", "--thread", "--rw=write", "--bs=1M", "--size=1G"]
    options += ["--refill_buffers=1", "--time_based", "--runtime=1", "--output-format=json"]
    timing = run_tool(find_fio() or "fio", *options)
    try:
        speed = 1024 * float(json.loads(timing.stdout)["jobs"][0]["write"]["bw"])
    except (ValueError, LookupError):
        logger.warning("Could not time fio's random data. %s", timing.stderr)
        return 0
    logger.info("fio makes %.1f GB of random data a second on this host.", speed / 1e9)
    return speed
