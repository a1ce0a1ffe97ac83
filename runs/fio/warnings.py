"""Every warning that a measurement can carry, and what each means for its figures."""

from enum import Enum, StrEnum
from typing import Self

from runs.fio.records import Note


class Soundness(Enum):
    SOUND = "sound"
    # Right as far as it goes, but the run or its log ended early.
    CUT_SHORT = "cut short"
    # Not the drive's own figure, or not known to be.
    UNSOUND = "unsound"


class WarningCode(StrEnum):
    """Stored and printed as plain strings. docs/fio-files.md explains each."""

    soundness: Soundness

    def __new__(cls, code: str, soundness: Soundness = Soundness.SOUND) -> Self:
        member = str.__new__(cls, code)
        member._value_ = code
        member.soundness = soundness
        return member

    DEPTH_IGNORED = "depth_ignored", Soundness.SOUND
    LATENCY_UNIT_ASSUMED = "latency_unit_assumed", Soundness.SOUND
    LOG_EMPTY = "log_empty", Soundness.SOUND
    LOG_MISMATCH = "log_mismatch", Soundness.SOUND
    LOG_UNUSABLE = "log_unusable", Soundness.SOUND
    SLOW_LINK = "slow_link", Soundness.SOUND
    WAVES = "waves", Soundness.SOUND

    INTERRUPTED = "interrupted", Soundness.CUT_SHORT
    LOG_TRUNCATED = "log_truncated", Soundness.CUT_SHORT
    STOPPED_PAST_CLIFF = "stopped_past_cliff", Soundness.CUT_SHORT

    CPU_BOUND = "cpu_bound", Soundness.UNSOUND
    IO_ERROR = "io_error", Soundness.UNSOUND
    JOBS_ASSUMED_TOGETHER = "jobs_assumed_together", Soundness.UNSOUND
    LOG_AMBIGUOUS = "log_ambiguous", Soundness.UNSOUND
    LOG_MISSING = "log_missing", Soundness.UNSOUND
    RATE_LIMITED = "rate_limited", Soundness.UNSOUND
    REPORT_INCOMPLETE = "report_incomplete", Soundness.UNSOUND
    SEVERAL_TARGETS = "several_targets", Soundness.UNSOUND
    UNLIKE_JOBS = "unlike_jobs", Soundness.UNSOUND

    # From the note that `check` puts beside fio's files.
    CACHE_LAYER = "cache_layer", Soundness.UNSOUND
    COMPRESSION = "compression", Soundness.UNSOUND
    DATA_LOST = "data_lost", Soundness.UNSOUND
    FUSE = "fuse", Soundness.UNSOUND
    LOOP_DEVICE = "loop_device", Soundness.UNSOUND
    NETWORK_DISK = "network_disk", Soundness.UNSOUND
    NO_DIRECT_IO = "no_direct_io", Soundness.UNSOUND
    NO_FLUSHES = "no_flushes", Soundness.UNSOUND
    OVERLAY = "overlay", Soundness.UNSOUND
    RAID = "raid", Soundness.UNSOUND
    SEVERAL_DRIVES = "several_drives", Soundness.UNSOUND
    UNKNOWN_DOUBT = "unknown_doubt", Soundness.UNSOUND
    VIRTUAL_DISK = "virtual_disk", Soundness.UNSOUND
    ZEROED_FIRST = "zeroed_first", Soundness.UNSOUND


def warning(code: WarningCode, message: str) -> Note:
    return Note(code=code.value, message=message)
