"""The temperature log of an invented drive's sustained write."""

import numpy as np

from benchcatalog.demo.drives import DemoDrive
from drives.units import GB, MB
from runs.fio.records import Heat, HeatReading
from runs.worker.benchmark.thermometer import CLOSE_SECONDS, USUAL_SECONDS

IDLE_CELSIUS = 31
WARNING_CELSIUS = 82
# It covers two thirds of the way to its working temperature in this time.
WARMING_SECONDS = 120
WORKING_CELSIUS = {"nvme": 63, "sata": 49, "sas": 44}


def heat_readings(drive: DemoDrive, job_seconds: float) -> list[HeatReading]:
    is_nvme = drive.details["interface"] == "nvme"
    # As on a test host, but only the drive that overheats is worth so many rows.
    interval = CLOSE_SECONDS if drive.throttles_at_celsius else USUAL_SECONDS
    moments = [*np.arange(0, job_seconds, interval).tolist(), job_seconds]
    if limit_celsius := drive.throttles_at_celsius:
        return [HeatReading(at, _overheating(drive, limit_celsius, at)) for at in moments]
    rise = WORKING_CELSIUS[drive.details["interface"]] - IDLE_CELSIUS
    celsius = (IDLE_CELSIUS + rise * (1 - np.exp(-np.array(moments) / WARMING_SECONDS))).round()
    limit = WARNING_CELSIUS if is_nvme else None
    return [
        HeatReading(at, Heat(c, limit)) for at, c in zip(moments, celsius.tolist(), strict=True)
    ]


def _overheating(drive: DemoDrive, limit_celsius: int, seconds: float) -> Heat:
    """It reaches its limit as its first stretch ends, and throttles from then on to stay there."""
    first = drive.stretches[0]
    onset_seconds = (first.until_gb or 0) * GB / (first.mb_per_second * MB)
    share = min(seconds / onset_seconds, 1) ** 0.7
    throttled_seconds = max(seconds - onset_seconds, 0)
    return Heat(
        round(IDLE_CELSIUS + share * (limit_celsius - IDLE_CELSIUS)),
        WARNING_CELSIUS,
        light_throttles=int(throttled_seconds > 0),
        light_throttle_seconds=int(throttled_seconds),
    )
