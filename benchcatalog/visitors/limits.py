"""Bounds on what visitors' checks may cost. Each is set by BENCHCATALOG_CHECK_<NAME>."""

from dataclasses import dataclass

from drives.units import GB, MB


@dataclass(frozen=True)
class CheckLimits:
    upload_bytes: int = 20 * MB
    unpacked_bytes: int = 100 * MB
    files: int = 200
    per_hour: int = 10
    # Of `total_bytes`, for one address.
    share_percent: int = 10
    # These two are for all checks together.
    total_bytes: int = 1 * GB
    waiting: int = 50
    cpu_seconds: int = 30
    memory_bytes: int = 500 * MB
    days: int = 7

    @property
    def share_bytes(self) -> int:
        return self.total_bytes * self.share_percent // 100
