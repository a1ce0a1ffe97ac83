"""The small file that `benchcatalog check` puts beside fio's: what those cannot say."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, replace
from math import ceil
from posixpath import basename, dirname

from runs.fio import doubts
from runs.fio.records import MAX_COUNT, BadFileError, CheckNote, Recording
from runs.fio.sources import printable
from runs.fio.warnings import WarningCode, warning

FILE_NAME = "benchcatalog-check.json"
WRITE_JOB = "sustained-write"
MAX_MODEL_CHARACTERS = 100
MAX_DOUBTS = 10
MAX_DOUBT_CHARACTERS = 300
LINK_SPEED = re.compile(r"USB [\d.]{1,6} [MG]b/s|PCIe [\d.]{1,6} GT/s x\d\d?")
STOPPED_PAST_CLIFF = warning(
    WarningCode.STOPPED_PAST_CLIFF,
    "The write was ended early, once its cliff had lasted. The drive may fall again later.",
)


def note_text(note: CheckNote) -> str:
    return json.dumps(asdict(note), indent=2) + "\n"


def is_check_note(file: str) -> bool:
    return basename(file) == FILE_NAME


def parse_check_note(text: str) -> CheckNote:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        fields = None
    match fields:
        case {"doubts": list(listed)} if "doubt_codes" not in fields:
            fields |= _as_implied_by([str(each) for each in listed])
    match fields:
        case {
            "model": str(model),
            "capacity_bytes": int() | None as capacity_bytes,
            "stopped_past_cliff": bool(stopped),
            "doubts": list(sentences),
            "doubt_codes": list(codes),
            "slow_link": str(link),
            "lost_fraction": int() | float() as lost_fraction,
        }:
            shown = (printable(str(each)[:MAX_DOUBT_CHARACTERS]) for each in sentences[:MAX_DOUBTS])
            return CheckNote(
                printable(model[:MAX_MODEL_CHARACTERS]),
                capacity_bytes if 1 < (capacity_bytes or 0) < MAX_COUNT else None,
                stopped,
                tuple(shown),
                doubts.known_codes(map(str, codes)),
                found[0] if (found := LINK_SPEED.search(link)) else "",
                min(lost_fraction, 1) if lost_fraction > 0 else 0,
            )
    raise BadFileError("is not as `benchcatalog check` writes it")


def _as_implied_by(sentences: list[str]) -> dict[str, object]:
    """The fields that a note of release 0.2.0 lacks."""
    return {
        "doubt_codes": doubts.codes_of_old_sentences(sentences),
        "slow_link": next((each for each in sentences if each.startswith("The link (")), ""),
        "lost_fraction": 0,
    }


def with_notes(recordings: list[Recording], notes: Mapping[str, CheckNote]) -> list[Recording]:
    """A note, given by its file, is of the results in its folder. With none there, of them all."""
    folders = {dirname(each.file) for each in recordings}
    for file, note in notes.items():
        is_apart = dirname(file) not in folders
        recordings = [
            _with_note(each, note) if is_apart or dirname(each.file) == dirname(file) else each
            for each in recordings
        ]
    return recordings


def _with_note(recording: Recording, note: CheckNote) -> Recording:
    warnings, bad_blocks = recording.warnings, recording.bad_blocks
    if recording.job_name == WRITE_JOB:
        if note.stopped_past_cliff:
            # To fio, the stop that `check` chose is a signal like any other.
            warnings = [
                STOPPED_PAST_CLIFF if each["code"] == WarningCode.INTERRUPTED else each
                for each in warnings
            ]
        write, block_bytes = recording.totals.get("write"), recording.workload.block_bytes
        if note.lost_fraction and write and block_bytes:
            bad_blocks = ceil(note.lost_fraction * write.bytes / block_bytes)
    return replace(
        recording,
        warnings=[
            *warnings,
            *(each for each in doubts.warnings_for(recording, note) if each not in warnings),
        ],
        bad_blocks=bad_blocks,
        slow_link=note.slow_link or recording.slow_link,
    )
