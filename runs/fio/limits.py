"""Bounds on what one input may cost. Each is set by BENCHCATALOG_MAX_<NAME>."""

import os
from dataclasses import dataclass, fields
from typing import Self

from drives.units import GB, MB, format_bytes
from runs.fio.records import BadFileError, InputError


class LimitError(InputError):
    def __init__(self, what: str, limit: str) -> None:
        super().__init__(f"{what}, the limit set by BENCHCATALOG_MAX_{limit.upper()}")


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = 1 * GB
    unpacked_bytes: int = 4 * GB
    files: int = 20_000
    line_bytes: int = 65_536
    json_bytes: int = 64 * MB
    json_depth: int = 32
    log_seconds: int = 30 * 86_400
    curve_points: int = 30_000_000

    @classmethod
    def from_environment(cls) -> Self:
        values = {}
        for limit in fields(cls):
            variable = f"BENCHCATALOG_MAX_{limit.name.upper()}"
            text = os.environ.get(variable) or str(limit.default)
            if not text.isdecimal():
                raise InputError(f"{variable} must be a whole number, not {text!r}")
            values[limit.name] = int(text)
        return cls(**values)

    def require_report_size(self, size_bytes: int) -> None:
        """For any file that is read whole."""
        if size_bytes > self.json_bytes:
            limit = f"{format_bytes(self.json_bytes)} (BENCHCATALOG_MAX_JSON_BYTES)"
            raise BadFileError(f"is not a log, and a report may be at most {limit}")


@dataclass
class Budget:
    """What one pass over an input has used so far."""

    limits: Limits
    unpacked_bytes: int = 0
    files: int = 0
    entries: int = 0
    curve_points: int = 0

    def require_room(self, size_bytes: int) -> None:
        if self.unpacked_bytes + size_bytes > self.limits.unpacked_bytes:
            size = format_bytes(self.limits.unpacked_bytes)
            raise LimitError(f"The files unpack to more than {size}", "unpacked_bytes")

    def spend_bytes(self, size_bytes: int) -> None:
        self.require_room(size_bytes)
        self.unpacked_bytes += size_bytes

    def count(self, *, files: int = 0, entries: int = 0) -> None:
        """Entries include an archive's folders and its `._` files, so they get more room."""
        self.files += files
        self.entries += entries
        if self.files > self.limits.files or self.entries > 3 * self.limits.files:
            raise LimitError(f"There are more than {self.limits.files:,} files", "files")

    def spend_points(self, points: int) -> None:
        self.curve_points += points
        if self.curve_points > self.limits.curve_points:
            most = self.limits.curve_points
            raise LimitError(f"The logs make more than {most:,} curve points", "curve_points")
