"""What `check` doubted about the way to the drive, as warnings on the measurements it spoils.

The warnings' words are fixed here, so nothing that a visitor wrote in a note is published.
"""

import re
from collections.abc import Iterable, Iterator

from runs.fio.records import CheckNote, Note, Recording
from runs.fio.warnings import WarningCode as Code
from runs.fio.warnings import warning

MESSAGES = {
    Code.CACHE_LAYER: "A cache (bcache or dm-cache) lies before the drive.",
    Code.COMPRESSION: "ZFS or VDO lies before the drive, and compresses or caches what is written.",
    Code.FUSE: "The folder is on a FUSE file system, which may cache data and skip flushes.",
    Code.LOOP_DEVICE: "A loop device without direct I/O is cached in the computer's memory.",
    Code.NETWORK_DISK: "The disk is reached over a network, through its server's cache.",
    Code.NO_DIRECT_IO: "The file system has no O_DIRECT, so the computer's memory caches the data.",
    Code.NO_FLUSHES: "The file system skips flushes, or does not promise them to the drive.",
    Code.OVERLAY: "The folder is on a layer, as in a container, that hides what lies under it.",
    Code.RAID: "The drive is behind a RAID controller, which may have a cache of its own.",
    Code.SEVERAL_DRIVES: "The folder lies on several drives, so the result is not of any one.",
    Code.UNKNOWN_DOUBT: "The check noted a doubt that this version does not know.",
    Code.VIRTUAL_DISK: "The disk is virtual, and its host may cache data and skip flushes.",
    Code.ZEROED_FIRST: "The test file was filled with zeros first, which used up the cache.",
}
WRITE, SYNC_WRITE, READ = ALL_JOBS = ("long write", "sync write", "read")
# Every other doubt spoils them all. A flush takes a write through memory to the drive.
SPOILS = {
    Code.LOOP_DEVICE: (WRITE, READ),
    Code.NO_DIRECT_IO: (WRITE, READ),
    Code.NO_FLUSHES: (SYNC_WRITE,),
    Code.ZEROED_FIRST: (WRITE,),
}
DATA_LOST = warning(Code.DATA_LOST, "The drive did not keep what was written.")

# Release 0.2.0 noted only sentences. None stands for one that needs no warning of its own.
OLD_SENTENCES = {
    # Random data is not compressed.
    r"This \w+ compresses": None,
    "ZFS usually|VDO compresses": Code.COMPRESSION,
    "The folder is on a FUSE": Code.FUSE,
    "The folder is on a layer": Code.OVERLAY,
    "This file system is mounted to skip": Code.NO_FLUSHES,
    r"\w+ may fill the test file with zeros": Code.ZEROED_FIRST,
    r"A cache \(bcache": Code.CACHE_LAYER,
    "The folder lies on": Code.SEVERAL_DRIVES,
    "A loop device": Code.LOOP_DEVICE,
    "This is a virtual": Code.VIRTUAL_DISK,
    "The disk is reached over": Code.NETWORK_DISK,
    "The drive is behind a RAID": Code.RAID,
    "This file system has no O_DIRECT": Code.NO_DIRECT_IO,
    # The link is read apart, and the job that failed says so in its own report.
    r"The link \(|The check did not finish": None,
}
# Not a warning: a mark on every note of that release.
UNNAMED_FILE = "unnamed_file"
# Few drives answer a flush sooner. A file system that skips it does.
LEAST_FLUSH_SECONDS = 50e-6


def codes_of_old_sentences(sentences: Iterable[str]) -> list[str]:
    found = (
        next((c for start, c in OLD_SENTENCES.items() if re.match(start, each)), Code.UNKNOWN_DOUBT)
        for each in sentences
    )
    return [UNNAMED_FILE, *filter(None, found)]


def known_codes(codes: Iterable[str]) -> tuple[str, ...]:
    known = (each if each in (*MESSAGES, UNNAMED_FILE) else Code.UNKNOWN_DOUBT for each in codes)
    return tuple(dict.fromkeys(map(str, known)))


def slow_link(link_speed: str) -> Note:
    return warning(Code.SLOW_LINK, f"The link ({link_speed}) may be slower than the drive.")


def _flushes_at_once(recording: Recording) -> bool:
    """btrfs may skip the flush of an unnamed file, and an old note names no file system."""
    if not recording.sync:
        return False
    latency = recording.sync.latency
    return (latency.percentiles.get(50) or latency.mean or 0) < LEAST_FLUSH_SECONDS


def warnings_for(recording: Recording, note: CheckNote) -> Iterator[Note]:
    codes = list(note.doubt_codes)
    if UNNAMED_FILE in codes and _flushes_at_once(recording):
        codes.append(Code.NO_FLUSHES)
    if note.lost_fraction:
        yield DATA_LOST
    job = READ
    if "write" in recording.totals:
        job = SYNC_WRITE if recording.workload.flushes else WRITE
    for code, message in MESSAGES.items():
        if code in codes and job in SPOILS.get(code, ALL_JOBS):
            yield warning(code, message)
    if note.slow_link:
        yield slow_link(note.slow_link)
