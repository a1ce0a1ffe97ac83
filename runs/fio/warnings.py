"""Every warning that a measurement can carry, and what each means for its figures."""

from enum import Enum, StrEnum
from typing import Self

from runs.fio.records import Note


class Effect(Enum):
    USABLE = "usable"
    # Right as far as it goes, but the run or its log ended early.
    CUT_SHORT = "cut short"
    # Not the drive's own figure, or not known to be.
    UNUSABLE = "unusable"


class WarningCode(StrEnum):
    """Stored and printed as plain strings. docs/formats.md explains each."""

    effect: Effect

    def __new__(cls, code: str, effect: Effect = Effect.USABLE) -> Self:
        member = str.__new__(cls, code)
        member._value_ = code
        member.effect = effect
        return member

    DEPTH_IGNORED = "depth_ignored", Effect.USABLE
    LATENCY_UNIT_ASSUMED = "latency_unit_assumed", Effect.USABLE
    LOG_EMPTY = "log_empty", Effect.USABLE
    LOG_MISMATCH = "log_mismatch", Effect.USABLE
    LOG_UNUSABLE = "log_unusable", Effect.USABLE
    SLOW_LINK = "slow_link", Effect.USABLE
    SLOW_SOURCE = "slow_source", Effect.USABLE
    WAVES = "waves", Effect.USABLE

    INTERRUPTED = "interrupted", Effect.CUT_SHORT
    LOG_TRUNCATED = "log_truncated", Effect.CUT_SHORT
    STOPPED_PAST_CLIFF = "stopped_past_cliff", Effect.CUT_SHORT

    BURST_ONLY = "burst_only", Effect.UNUSABLE
    COMMAND_MISSING = "command_missing", Effect.UNUSABLE
    CPU_BOUND = "cpu_bound", Effect.UNUSABLE
    IO_ERROR = "io_error", Effect.UNUSABLE
    JOBS_ASSUMED_TOGETHER = "jobs_assumed_together", Effect.UNUSABLE
    LOG_AMBIGUOUS = "log_ambiguous", Effect.UNUSABLE
    LOG_MISSING = "log_missing", Effect.UNUSABLE
    PARTIAL_VERIFY = "partial_verify", Effect.UNUSABLE
    RATE_LIMITED = "rate_limited", Effect.UNUSABLE
    REPORT_INCOMPLETE = "report_incomplete", Effect.UNUSABLE
    SEVERAL_TARGETS = "several_targets", Effect.UNUSABLE
    SHORT_AFTER_RAMP = "short_after_ramp", Effect.UNUSABLE
    UNLIKE_JOBS = "unlike_jobs", Effect.UNUSABLE

    # From the note that `check` puts beside fio's files.
    CACHE_LAYER = "cache_layer", Effect.UNUSABLE
    COMPRESSION = "compression", Effect.UNUSABLE
    DATA_LOST = "data_lost", Effect.UNUSABLE
    FUSE = "fuse", Effect.UNUSABLE
    LOOP_DEVICE = "loop_device", Effect.UNUSABLE
    NETWORK_DISK = "network_disk", Effect.UNUSABLE
    NO_DIRECT_IO = "no_direct_io", Effect.UNUSABLE
    NO_FLUSHES = "no_flushes", Effect.UNUSABLE
    OVERLAY = "overlay", Effect.UNUSABLE
    RAID = "raid", Effect.UNUSABLE
    SEVERAL_DRIVES = "several_drives", Effect.UNUSABLE
    UNKNOWN_DOUBT = "unknown_doubt", Effect.UNUSABLE
    VIRTUAL_DISK = "virtual_disk", Effect.UNUSABLE
    ZEROED_FIRST = "zeroed_first", Effect.UNUSABLE


def warning(code: WarningCode, message: str) -> Note:
    return Note(code=code.value, message=message)


PARTIAL_VERIFY = warning(
    WarningCode.PARTIAL_VERIFY,
    "It verified only part of the drive, which cannot show that the rest is real.",
)
